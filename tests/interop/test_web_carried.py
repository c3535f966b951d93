"""Verdicts that are carried, and a second judge's, in a real browser."""

from book import Book
from playwright.sync_api import expect
from server import REJECTED, answer

pytest_plugins = ["web_page"]

TEXT = {"item": {"source": "book"}, "job": {"input": {"text": "A slip."}, "rubric": "No slips."}}


def test_a_handoff_follows_its_twin_and_then_shows_the_carried_verdict(server, open_tab):
    admin = server.start()
    admin.ask("first", **TEXT)
    lease = admin.lease()
    admin.ask("twin", **TEXT)
    tab = open_tab().sign_in(admin.token, "handoffs")
    expect(tab.rows.filter(has_text="twin")).to_contain_text("same question")
    tab.link("twin").click()
    tab.shows("Same question. The same question is being asked as")
    expect(tab.region("Details")).to_contain_text("Follows")

    admin.complete(**answer(lease, REJECTED))
    timeline = tab.region("Timeline")
    expect(timeline).to_contain_text("Verdict carried")
    expect(timeline).to_contain_text("given by desk")
    expect(timeline).not_to_contain_text("took")
    expect(tab.region("Result")).to_contain_text("reject")
    expect(tab.region("Details")).not_to_contain_text("Follows")
    tab.link("another handoff").click()
    expect(tab.page.locator("h1")).to_have_text("first")


def test_a_panel_is_carried_with_its_votes(server, open_tab):
    admin = server.start()
    fields = TEXT | {"panel": {"seats": ["reader", "editor"]}, "target_worker_class": None}
    admin.ask("first", **fields)
    voters = {seat: server.caller(seat, "work") for seat in ("reader", "editor")}
    leases = {it: voters[it].lease(worker_class=it, worker_session_id=it) for it in voters}
    tab = open_tab().sign_in(admin.token, "handoffs/" + admin.ask("twin", **fields))
    tab.shows("Same question.")
    expect(tab.region("Panel")).not_to_contain_text("settle a tie")
    for seat, lease in leases.items():
        voters[seat].complete(**answer(lease))
    expect(tab.region("Timeline")).to_contain_text("Verdict carried")
    expect(tab.region("Timeline")).not_to_contain_text("given by")
    tab.region("Panel").get_by_role("link", name="reader").click()
    expect(tab.region("Timeline")).to_contain_text("given by reader")


def test_a_follower_says_why_it_failed_and_leads_to_its_origin(server, open_tab):
    admin = server.start()
    first = admin.ask("first", **TEXT)
    twin = admin.ask("twin", **TEXT)
    admin.cancel(handoff_id=first)
    tab = open_tab().sign_in(admin.token, f"handoffs/{twin}")
    tab.shows("The handoff that it follows ended without an answer.")
    tab.link(first).click()
    expect(tab.page.locator("h1")).to_have_text("first")


def test_a_reject_that_cannot_be_carried_says_so(server, open_tab):
    admin = server.start()
    admin.ask("first", **TEXT)
    admin.complete(**answer(admin.lease(), REJECTED))
    twin = admin.ask("twin", forbidden_text=[REJECTED["reason"]], **TEXT)
    tab = open_tab().sign_in(admin.token, f"handoffs/{twin}")
    tab.shows("The reject of the same question cannot be carried here.")
    expect(tab.region("Timeline")).to_contain_text("Verdict not carried")


def test_a_second_judge_is_listed_and_a_book_with_a_lost_chapter_has_a_sound_bundle(
    project, server, open_tab
):
    book = Book(project)
    project.write("chapters/1.txt", "The ferry ran.\n")
    project.write("chapters/2.txt", "The lamp burned.\n")
    book.run()
    (project.folder / "chapters/2.txt").unlink()
    project.configure(project.route("reader", name="another"))
    book.run()
    admin = server.start()
    actions = {entry["action"] for entry in admin.whole("journal", "entries")}
    assert {"item_asked", "item_gone"} <= actions

    tab = open_tab().sign_in(admin.token, "handoffs")
    tab.rows.filter(has_text="gate#judge-2").get_by_role("link").click()
    expect(tab.region("Timeline")).to_contain_text("route another")
    tab.link("History").click()
    expect(tab.main.get_by_role("heading", level=3)).to_have_text(["gate", "gate#judge-2"])
    project.bailiff("check", tab.download("Download the bundle", project.root / "bundle.json"))
    tab.link("gate#judge-2").click()
    tab.region("Details").get_by_role("link", name="gate#judge-2").click()
    expect(tab.rows).to_contain_text(["gate#judge-2"])
