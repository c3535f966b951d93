"""The list of handoffs and a resource's history tell the truth about what stands now."""

import re
from datetime import datetime, timedelta

from book import Book
from playwright.sync_api import expect
from server import PASSED, REJECTED, answer, held, job
from web_page import PEOPLE

pytest_plugins = ["web_page"]

UTC_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d")
# Half an hour off, so that the minutes tell it from UTC.
INDIA = {"timezone_id": "Asia/Kolkata"}


def submit_many(admin, names):
    admin.batch(operations=[{"op": "submit", "body": job(name)} for name in names])


def row_of(tab, handoff_id):
    return tab.page.locator(f'tbody tr[data-key="{handoff_id}"]')


def minutes_in_india(time):
    return (datetime.fromisoformat(time) + timedelta(hours=5, minutes=30)).strftime(":%M:%S")


def test_a_row_that_leaves_the_filtered_state_stays_put_and_shows_its_state(server, open_tab):
    admin = server.start()
    answered, cancelled, _ = (admin.ask(name) for name in ("first", "second", "third"))
    tab = open_tab().sign_in(admin.token, "handoffs?state=queued")
    expect(tab.rows).to_contain_text(["third", "second", "first"])

    admin.complete(**answer(admin.lease(), REJECTED))
    admin.cancel(handoff_id=cancelled)
    tab.skip_to_next_poll()
    expect(row_of(tab, answered).locator(".badge")).to_have_text(["validated", "reject"])
    expect(row_of(tab, cancelled).locator(".badge")).to_have_text(["cancelled"])
    expect(tab.rows).to_contain_text(["third", "second", "first"])
    tab.assert_accessible()
    tab.press("The list has changed. Refresh")
    expect(tab.rows).to_have_text([re.compile("third")])


def test_full_pages_end_without_an_empty_one_and_lead_back(server, open_tab):
    admin = server.start()
    submit_many(admin, [f"book/{n:03}" for n in range(150)])
    newest = [view["resource_id"] for view in admin.whole("list_handoffs", "handoffs")][::-1]
    tab = open_tab().sign_in(admin.token, "handoffs?name_part=book")
    names = tab.rows.get_by_role("link")

    def turn(link, start):
        tab.link(link).click()
        expect(names).to_have_text(newest[start : start + 50])

    turn("Next page", 50)
    turn("Next page", 100)
    expect(tab.link("Next page")).to_have_count(0)
    tab.page.reload()
    turn("Previous page", 50)
    turn("Previous page", 0)
    expect(tab.link("Previous page")).to_have_count(0)
    expect(tab.field("Part of a name")).to_have_value("book")


def test_any_part_of_a_name_finds_its_handoffs_and_its_history(server, open_tab):
    admin = server.start()
    submit_many(admin, ["chapters/097.txt", "chapters/098.txt", "notes/098.md"])
    tab = open_tab().sign_in(admin.token, "handoffs")

    def search(text):
        tab.field("Part of a name").fill(text)
        tab.field("Part of a name").press("Enter")

    search("./chapters/098.txt")
    expect(tab.rows.get_by_role("link")).to_have_text(["chapters/098.txt"])
    search("098")
    expect(tab.rows).to_have_count(2)

    tab.go("evidence")
    tab.shows("Check a bundle")
    search("./chapters/098.txt")
    expect(tab.page.locator("h1")).to_have_text("History of chapters/098.txt")
    tab.page.go_back()
    search("CHAPTERS")
    matches = tab.page.get_by_role("list", name="Matches").get_by_role("link")
    expect(matches).to_have_text(["chapters/097.txt", "chapters/098.txt"])
    tab.assert_accessible()
    search("absent")
    tab.shows("Nothing with that in its name has been asked about.")


def test_a_verdict_is_outdated_by_a_mend_and_stands_again_after_a_change_back(
    project, server, open_tab
):
    book = Book(project)
    admin = server.start()

    def judge(text, status):
        project.write("chapters/1.txt", text)
        return book.run(status=status)["chapters/1.txt"]["handoff_id"]

    reject, mend = judge("A SLIP.\n", 1), judge("Mended.\n", 0)
    tab = open_tab().sign_in(admin.token, "handoffs")
    expect(row_of(tab, reject)).to_contain_text("outdated: now pass")
    expect(row_of(tab, mend)).not_to_contain_text("outdated")

    assert judge("A SLIP.\n", 1) == reject
    tab.skip_to_next_poll()
    expect(row_of(tab, mend)).to_contain_text("outdated: now reject")
    expect(row_of(tab, reject)).not_to_contain_text("outdated")
    item_page = "#/items/chapters%2F1.txt?gate=gate"
    expect(tab.link("now reject")).to_have_attribute("href", item_page)

    tab.go("evidence/chapters%2F1.txt")
    expect(tab.region("Version 2")).to_contain_text("outdated: now reject")
    expect(tab.region("Version 1")).not_to_contain_text("outdated")
    tab.assert_accessible()

    tab.go(f"handoffs/{mend}")
    tab.shows("The item now stands as reject")
    expect(tab.link("The item")).to_have_attribute("href", item_page)
    tab.assert_accessible()
    tab.link("the present handoff").click()
    expect(tab.region("Result")).to_contain_text("A SLIP.")
    expect(tab.main).not_to_contain_text("Outdated")


def test_a_verdict_is_followed_across_a_rename_a_loss_and_a_new_judge(project, server, open_tab):
    book = Book(project)
    texts = {"mended": "A SLIP.", "moved": "Another SLIP.", "lost": "A last SLIP.", "kept": "Fine."}
    for name, text in texts.items():
        project.write(f"chapters/{name}.txt", text)
    first = book.run(status=1)
    book.rename("chapters/mended.txt", "chapters/1.txt")
    book.rename("chapters/moved.txt", "chapters/2.txt")
    (project.folder / "chapters/lost.txt").unlink()
    book.run(status=1)
    project.write("chapters/1.txt", "Mended.")
    project.configure(project.route("reader", "Fine", name="another"))
    book.run(status=1)

    server.start()
    limited = server.caller("eye", "observe", resource_prefix="chapters/")
    tab = open_tab().sign_in(limited.token, "handoffs")
    mended, moved, lost, kept = (
        row_of(tab, first[f"chapters/{name}.txt"]["handoff_id"]) for name in texts
    )
    expect(mended.get_by_role("link", name="now pass")).to_have_attribute(
        "href", "#/items/chapters%2F1.txt?gate=gate"
    )
    expect(lost).to_contain_text("outdated: the item is gone")
    expect(kept).to_contain_text("outdated: now reject")
    expect(moved).not_to_contain_text("outdated")


def test_an_appeal_shows_its_outcome_and_only_an_item_can_be_outdated(server, open_tab):
    admin = server.start()
    admin.decided("no item", REJECTED, text="A slip.")
    admin.decided("no item", text="No slip.")
    appealed = admin.decided("item", REJECTED, item={})
    measure = {"item": {"aside": "measure"}, "target_worker_class": "cheap", "text": "Another."}
    admin.ask("item", **measure)
    admin.complete(**answer(admin.lease(worker_class="cheap")))
    admin.ask("panel", item={}, text="Two.", target_worker_class=None, panel={"seats": ["a", "b"]})
    admin.appeal(handoff_id=appealed, reason="It was meant.", target_worker_class="senior")
    tab = open_tab().sign_in(admin.token, "handoffs?seats=shown")
    expect(row_of(tab, appealed)).to_contain_text("appeal waiting")

    for name in ("a", "b", "senior"):
        judge = server.caller(name, "work")
        judge.complete(**answer(judge.lease(worker_class=name, worker_session_id=name), PASSED))
    tab.skip_to_next_poll()
    expect(row_of(tab, appealed)).to_contain_text("overturned on appeal")
    expect(tab.rows.filter(has_text=re.compile("pass|reject"))).to_have_count(8)
    expect(tab.main).not_to_contain_text("outdated")
    for place in ("evidence/item", f"handoffs/{appealed}"):
        tab.go(place)
        tab.shows("Timeline" if "handoffs" in place else "Version 1")
        expect(tab.link("overturned on appeal")).to_be_visible()
        expect(tab.main).not_to_contain_text(re.compile("outdated", re.IGNORECASE))


def test_the_servers_times_are_local_and_those_of_users_are_left_alone(project, server, open_tab):
    project.configure(PEOPLE | {"classes": ["editor"], "lease_ms": 100})
    admin = server.start()
    own_words = "It broke at 2020-02-02T10:10:10.000Z again."
    expired = admin.ask("expired", target_worker_class="editor", policy={"max_attempts": 1})
    due = admin.await_state(expired, "failed")["attempts"][0]["expires_at"]
    resting = admin.ask("resting", text=own_words, policy={"backoff_ms": 600_000})
    admin.fail(**held(admin.lease()), reason=own_words)
    next_attempt = re.search(r"\S+Z", admin.view(resting)["waiting"]["reason"])[0]

    tab = open_tab(**INDIA).sign_in(admin.token, "handoffs")
    reason = row_of(tab, resting).get_by_text("backoff")
    expect(reason).to_have_attribute("title", re.compile(minutes_in_india(next_attempt)))
    tab.link("resting").click()
    notice = tab.main.locator(".notice")
    expect(notice).to_contain_text(minutes_in_india(next_attempt))
    expect(notice).not_to_contain_text(UTC_TIME)
    expect(tab.region("Timeline")).to_contain_text(own_words)
    tab.page.get_by_text("The question").click()
    expect(tab.page.locator("details")).to_contain_text(own_words)

    tab.go(f"handoffs/{expired}")
    expect(tab.page.get_by_text("Nobody had answered by")).to_contain_text(minutes_in_india(due))
    expect(tab.main).not_to_contain_text(UTC_TIME)
