"""An operator follows panels and appeals, and takes the evidence away, in a real browser."""

import codecs
import json
import re

import pytest
from harness import PASS, REJECT, Reply
from playwright.sync_api import expect
from server import PASSED, REJECTED, answer, job
from web_page import MARKUP, PEOPLE, PHONE

pytest_plugins = ["web_page"]

PANEL = {"seats": ["north", "south"], "tie_break": "chair"}
BEYOND_A_DOUBLE = 3544790567247868102


def ask_panel(admin, resource_id="letter", **fields):
    return admin.ask(resource_id, **{"target_worker_class": None, "panel": PANEL} | fields)


def voter(server, name):
    """A function that votes in the seat of this class."""
    worker = server.caller(name, "work")

    def vote(output, **members):
        lease = worker.lease(worker_class=name, worker_session_id=name)
        return worker.call("complete", **answer(lease, output, **members))

    return vote


def seats(tab):
    return tab.region("Panel").locator(".cards > li")


def test_a_panel_shows_its_rule_and_each_vote_as_it_comes(server, open_tab):
    admin = server.start()
    tab = open_tab().sign_in(admin.token, f"handoffs/{ask_panel(admin)}")
    tab.shows("2 seats and a tie-break. A pass needs 2 positive votes. No model votes twice.")
    expect(seats(tab)).to_contain_text(["queued", "queued", "Opens only if"])

    voter(server, "north")(PASSED | {"seed": BEYOND_A_DOUBLE})
    voter(server, "south")(REJECTED | {"reason": MARKUP})
    tab.skip_to_next_poll()
    tab.shows("2 votes so far, 1 positive.")
    expect(seats(tab)).to_contain_text([str(BEYOND_A_DOUBLE), MARKUP, "queued"])

    voter(server, "chair")(REJECTED)
    tab.skip_to_next_poll()
    tab.shows("Votes counted")
    tab.page.reload()
    tab.shows("3 votes, 1 positive.")
    expect(seats(tab)).to_contain_text([str(BEYOND_A_DOUBLE), MARKUP, "It has a fault."])
    tab.assert_no_markup()

    tab.link("south").click()
    expect(tab.region("Result")).to_contain_text(MARKUP)
    expect(tab.button("Appeal…")).to_have_count(0)
    tab.link("a panel").click()
    expect(seats(tab)).to_have_count(3)


@pytest.mark.parametrize("by_panel", [False, True])
def test_a_forgotten_handoff_shows_its_verdict_and_none_of_its_text(server, open_tab, by_panel):
    admin = server.start()
    handoff_id = ask_panel(admin) if by_panel else admin.ask("letter")
    for name in PANEL["seats"] if by_panel else ["reviewer"]:
        voter(server, name)(REJECTED)
    tab = open_tab().sign_in(admin.token, f"handoffs/{handoff_id}")
    expect(tab.main).to_contain_text(REJECTED["reason"])
    expect(tab.button("Appeal…")).to_have_count(1)

    admin.forget(resource_id="letter")
    tab.skip_to_next_poll()

    tab.shows("Its text was erased")
    expect(tab.button("Appeal…")).to_have_count(0)
    expect(tab.main).not_to_contain_text(REJECTED["reason"])
    tab.link("History").click()
    tab.shows("Version 1")
    expect(tab.main).to_contain_text("Its text was erased")
    expect(tab.main).to_contain_text("reject")
    expect(tab.main).not_to_contain_text(REJECTED["reason"])


def test_the_list_leaves_seats_out_until_they_are_asked_for(server, open_tab):
    admin = server.start()
    ask_panel(admin)
    tab = open_tab().sign_in(admin.token, "handoffs")
    expect(tab.rows).to_have_count(1)
    tab.link("Show panels' seats").click()
    expect(tab.rows).to_have_count(3)
    tab.link("Hide panels' seats").click()
    expect(tab.rows).to_have_count(1)

    tab.field("Gate").fill("continuity#south")
    tab.press("Filter")
    expect(tab.rows).to_contain_text(["continuity#south"])

    tab.link("Overview").click()
    queued = tab.page.get_by_role("link", name="queued")
    expect(queued.locator("strong")).to_have_text("3")
    queued.click()
    expect(tab.rows).to_have_count(3)


def test_an_undecided_panel_is_no_verdict_and_can_be_retried(project, server, open_tab):
    project.configure(
        project.scripted(PASS, name="steady", classes=["north"]),
        project.scripted(Reply(status=1), PASS, name="shaky", classes=["south"]),
    )
    admin = server.start()
    panel_id = ask_panel(admin, panel={"seats": ["north", "south"]}, policy={"max_attempts": 1})
    admin.await_state(panel_id, "failed")
    tab = open_tab().sign_in(admin.token, f"handoffs/{panel_id}")
    tab.shows("Too few seats voted to decide it.")
    expect(seats(tab)).to_contain_text(["It reads well.", "This is not a vote."])

    tab.press("Retry…")
    expect(tab.field("Worker class")).to_have_count(0)
    tab.press("Retry")
    tab.shows("2 votes, 2 positive.")


def test_votes_are_sealed_until_the_reader_has_voted(project, server, open_tab):
    project.configure(PEOPLE | {"classes": ["north", "south", "west"]})
    admin = server.start()
    panel_id = ask_panel(admin, panel={"seats": ["north", "south", "west"]})
    first, second = (server.caller(name, "work", "manage") for name in ("first", "second"))
    for seat in admin.view(panel_id)["panel"]["seats"]:
        admin.await_state(seat["handoff_id"], "leased")

    def vote(reviewer, output):
        (review,) = reviewer.list_reviews()["reviews"]
        packet = reviewer.get_review(attempt_id=review["attempt_id"])
        named = {name: packet[name] for name in ("attempt_id", "fingerprint")}
        reviewer.answer_review(**named, output=output)

    def assert_sealed():
        expect(tab.main.locator(".badge.sealed")).to_have_count(1)
        expect(tab.main).not_to_contain_text(re.compile("reject|negative|fault|not a vote"))

    vote(first, REJECTED)
    tab = open_tab().sign_in(second.token, "handoffs?seats=shown")
    expect(tab.rows.filter(has_text="panel").first).to_contain_text("1 vote")
    assert_sealed()
    tab.go("evidence/letter")
    tab.page.get_by_text("The votes").click()
    assert_sealed()
    tab.go(f"handoffs/{panel_id}")
    tab.shows("1 vote so far, sealed until you have voted.")
    assert_sealed()
    tab.assert_accessible()
    seats(tab).filter(has_text="sealed").get_by_role("link").click()
    expect(tab.region("Timeline")).to_contain_text("by first")
    assert_sealed()
    expect(tab.main.get_by_role("button")).to_have_count(0)

    vote(second, PASSED)
    tab.skip_to_next_poll()
    expect(tab.region("Result")).to_contain_text(REJECTED["reason"])
    expect(tab.main).not_to_contain_text(re.compile("sealed", re.IGNORECASE))


def test_a_name_typed_at_a_link_is_unverified_and_that_of_a_token_is_not(project, server, open_tab):
    project.configure(PEOPLE)
    admin = server.start()

    def review(name, reviewer=None):
        handoff_id = admin.ask(name, text=name, item={"source": "book"})
        view = admin.await_state(handoff_id, "leased")
        link = admin.review_link(handoff_id=handoff_id)
        signed = {} if reviewer else {"reviewer": "editor"}
        (reviewer or server.client(link["token"])).answer_review(
            attempt_id=link["attempt_id"], fingerprint=view["fingerprint"], output=PASSED, **signed
        )
        return handoff_id

    typed, proven = review("typed"), review("proven", server.caller("editor", "work"))
    carried = admin.ask("twin", text="typed", item={"source": "book"})
    tab = open_tab().sign_in(admin.token, f"handoffs/{proven}")
    expect(tab.region("Timeline")).to_contain_text("by editor")
    expect(tab.main).not_to_contain_text("unverified")
    for place, title in [
        (f"handoffs/{typed}", "typed"),
        (f"handoffs/{carried}", "twin"),
        ("evidence/typed", "History of typed"),
    ]:
        tab.go(place)
        expect(tab.page.locator("h1")).to_have_text(title)
        tab.shows("by editor (unverified)")


def test_a_second_vote_and_a_quote_that_is_not_there_are_explained(server, open_tab):
    admin = server.start()
    panel_id = ask_panel(admin, policy={"quote_pointers": ["/reason"]})
    one_model = {"provenance": {"model": "oracle"}}
    voter(server, "north")(REJECTED | {"reason": "Mira burnt the letter."}, **one_model)
    assert voter(server, "south")(PASSED, **one_model).status == 422

    tab = open_tab().sign_in(admin.token, f"handoffs/{panel_id}")
    tab.link("south").click()
    expect(tab.region("Timeline")).to_contain_text("Nobody may fill two seats of a panel")
    tab.link("a panel").click()
    tab.link("north").click()
    tab.shows("An answer quotes words that were not found in the text.")
    expect(tab.region("Timeline")).to_contain_text("/reason")


def test_an_appeal_is_lodged_and_each_end_shows_who_and_why(server, open_tab):
    admin = server.start()
    first = admin.decided(output=REJECTED)
    watcher = open_tab().sign_in(server.caller("eye", "observe").token, f"handoffs/{first}")
    watcher.shows("Timeline")
    expect(watcher.button("Appeal…")).to_have_count(0)

    tab = open_tab().sign_in(server.caller("editor", "manage").token, f"handoffs/{first}")
    tab.press("Appeal…")
    expect(tab.field("Reason")).to_be_focused()
    tab.press("Appeal")
    tab.shows("Say why the verdict is appealed.")
    tab.field("Reason").fill(MARKUP)
    tab.field("Worker class").fill("senior")
    tab.press("Appeal")
    expect(tab.region("Appealed").locator("dd")).to_contain_text(["queued", "editor", MARKUP])
    expect(tab.region("Result")).to_contain_text("reject")
    expect(tab.button("Appeal…")).to_have_count(0)
    tab.assert_no_markup()

    voter(server, "senior")(PASSED)
    tab.link("continuity#appeal").click()
    expect(tab.region("Appeal").locator("dd")).to_contain_text(["reject", "editor", MARKUP])
    expect(tab.region("Result")).to_contain_text("pass")
    tab.assert_no_markup()
    tab.region("Appeal").get_by_role("link").click()
    expect(tab.region("Appealed")).to_contain_text("continuity#appeal pass")


def test_an_appeal_against_a_panel_needs_a_class_and_is_lodged_once(server, open_tab):
    admin = server.start()
    panel_id = ask_panel(admin)
    for seat in PANEL["seats"]:
        voter(server, seat)(REJECTED)
    tab = open_tab().sign_in(admin.token, f"handoffs/{panel_id}")
    expect(seats(tab).last).to_contain_text("Not needed.")
    tab.press("Appeal…")
    tab.field("Reason").fill("It is a dream.")
    tab.press("Appeal")
    tab.shows("Name the worker class that hears the appeal.")

    admin.appeal(handoff_id=panel_id, reason="It is a ghost.", target_worker_class="senior")
    tab.field("Worker class").fill("senior")
    tab.press("Appeal")
    tab.shows("This verdict was appealed already")
    expect(tab.region("Appealed")).to_contain_text("It is a ghost.")


def test_a_history_goes_from_reject_to_repair_to_pass(server, open_tab):
    admin = server.start()
    resource = f"book/{MARKUP}?#%"
    first = admin.decided(resource, REJECTED, text="A slip.")
    admin.decided(resource, text="No slip.")
    admin.appeal(handoff_id=first, reason="It was meant.")
    tab = open_tab().sign_in(admin.token, f"handoffs/{first}")
    tab.link("History").click()

    old, new = tab.region("Version 1"), tab.region("Version 2")
    expect(old.locator(".cards > li")).to_contain_text(["reject", "It was meant."])
    expect(old.get_by_text("It has a fault.")).to_be_visible()
    expect(new.locator(".badge")).to_have_text("pass")
    expect(tab.page.locator("h1")).to_have_text(f"History of {resource}")
    tab.assert_no_markup()

    old.get_by_text("The answer").click()
    admin.ask(resource, text="A third draft.")
    tab.skip_to_next_poll()
    expect(tab.region("Version 3")).to_contain_text("queued")
    expect(old.get_by_text("It has a fault.")).to_be_hidden()

    tab.go("evidence/book")
    tab.shows("Nothing has been asked under this name.")
    tab.link("Look for it within names").click()
    expect(tab.page.locator("h1")).to_have_text(f"History of {resource}")


def test_a_bundle_is_saved_exactly_and_a_changed_one_fails_its_check(project, server, open_tab):
    admin = server.start()
    handoff_id = admin.decided(output=REJECTED | {"seed": BEYOND_A_DOUBLE}, text="悟空 📖")
    admin.decided("other")
    tab = open_tab().sign_in(server.caller("eye", "observe").token, "evidence/letter")
    of_resource = tab.download("Download the bundle", project.folder / "resource.json")
    (only,) = json.loads(of_resource.read_text())["handoffs"]
    assert only["result"]["output"]["seed"] == BEYOND_A_DOUBLE
    project.bailiff("check", of_resource)

    tab.link("Evidence").click()
    tab.field("Session").fill("draft")
    bundle = tab.download("Download the bundle", project.folder / "session.json")
    chooser = tab.field("Bundle file")
    chooser.set_input_files(bundle)
    tab.shows("The bundle is sound. 2 handoffs, 2 results")

    bundle.write_text(bundle.read_text().replace(str(BEYOND_A_DOUBLE), str(BEYOND_A_DOUBLE + 1)))
    chooser.set_input_files(bundle)
    tab.shows("The bundle is damaged.")
    expect(tab.link(handoff_id).first).to_be_visible()

    tab.expects_failure(422)
    for content, why in [
        ("{", "cannot be read as JSON"),
        ("{}", "This is not a bundle"),
        (" " * 2**24, "too large to send"),
    ]:
        bundle.write_text(content)
        chooser.set_input_files(bundle)
        tab.shows(why)


def test_a_bundle_checks_in_each_encoding_that_the_command_reads(project, server, open_tab):
    admin = server.start()
    admin.decided(text="悟空 📖")
    bundle = json.dumps(admin.export(resource_id="letter"), ensure_ascii=False, indent=1)
    tab = open_tab().sign_in(admin.token, "evidence")

    def choose(name, content):
        tab.field("Bundle file").set_input_files(project.folder / project.write(name, content))
        tab.shows(name)

    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        choose(f"{encoding}.json", ("\ufeff" + bundle.replace("\n", "\r\n")).encode(encoding))
        tab.shows("The bundle is sound.")
        project.bailiff("check", f"{encoding}.json")
    tab.assert_accessible()
    for name, content in [("gbk", bundle.encode("gb18030")), ("cut", codecs.BOM_UTF32_LE + b"{")]:
        choose(f"{name}.json", content)
        tab.shows("--encoding NAME")


def test_a_bundle_that_is_empty_or_not_whole_is_not_saved(server, open_tab):
    admin = server.start()
    for numbers in (range(1000), [1000]):
        calls = [{"op": "submit", "body": job(str(n), source_session_id="a b")} for n in numbers]
        admin.batch(operations=calls)
    tab = open_tab().sign_in(admin.token, "evidence")
    saved = []
    tab.page.on("download", lambda each: saved.append(each))
    for session, why in [("absent", "No handoff was found"), ("a b", "export --session 'a b'")]:
        tab.field("Session").fill(session)
        tab.press("Download the bundle")
        expect(tab.page.get_by_role("dialog")).to_contain_text(why)
        tab.press("Close")
    assert saved == []


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_the_longest_names_widen_no_view_of_a_panel(project, server, open_tab, device):
    long = "W" * 300
    project.configure(
        project.scripted(REJECT, name="one", classes=[long]),
        project.scripted(json.dumps(REJECTED | {"reason": long}), name="two", classes=["south"]),
    )
    admin = server.start()
    panel_id = ask_panel(admin, long, panel={"seats": [long, "south"], "votes_needed": 1})
    admin.await_state(panel_id, "validated")
    admin.appeal(handoff_id=panel_id, reason=long, target_worker_class="senior")
    tab = open_tab(**device).sign_in(admin.token)
    for place, sign in [
        (f"handoffs/{panel_id}", "Appealed by"),
        (f"evidence/{long}", "Version 1"),
        ("evidence", "Check a bundle"),
    ]:
        tab.go(place)
        tab.shows(sign)
        tab.assert_fits_its_width()
