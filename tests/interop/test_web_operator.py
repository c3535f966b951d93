"""An operator watches and mends in a real browser."""

import signal

import pytest
from harness import REJECT, Reply, statuses
from playwright.sync_api import expect
from server import REJECTED, answer, held, job
from web_page import PHONE

pytest_plugins = ["web_page"]

SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def submit_many(admin, names):
    admin.batch(operations=[{"op": "submit", "body": job(name)} for name in names])


def test_the_overview_shows_counts_routes_and_spend_as_they_change(project, server, open_tab):
    project.configure(project.scripted(REJECT, name="judge", price={"per_call": 0.25}))
    admin = server.start()
    admin.put_budget(session_id="draft", usd=2)
    tab = open_tab().sign_in(admin.token, "overview")
    validated = tab.page.get_by_role("link", name="validated")
    expect(validated.locator("strong")).to_have_text("0")
    validated.focus()

    admin.ask()
    expect(validated.locator("strong")).to_have_text("1")
    expect(validated).to_be_focused()
    expect(tab.region("Routes").locator("tbody tr")).to_contain_text("open")
    expect(tab.region("Spend").locator("td")).to_contain_text(["draft", "$0.25", "$2.00"])
    validated.click()
    expect(tab.rows).to_contain_text(["reject"])


def test_a_hidden_tab_does_not_poll_and_a_lost_server_is_waited_for(server, open_tab):
    admin = server.start()
    tab = open_tab().sign_in(admin.token, "handoffs")
    tab.shows("Nothing has been submitted yet.")
    tab.page.evaluate(SET_HIDDEN, True)
    before = len(tab.requests)
    tab.skip_to_next_poll()
    admin.ask()
    tab.skip_to_next_poll()
    assert len(tab.requests) == before
    tab.page.evaluate(SET_HIDDEN, False)
    expect(tab.rows).to_have_count(1)

    tab.expects_failure("ERR_")
    server.kill()
    tab.shows("The server cannot be reached.")
    expect(tab.rows).to_have_count(1)
    server.start()
    expect(tab.page.get_by_role("status")).to_have_text("")


def test_the_list_is_filtered_and_paged_and_holds_still(server, open_tab):
    admin = server.start()
    submit_many(admin, [f"book/{n:02}" for n in range(60)])
    admin.cancel(handoff_id=admin.ask("notes/a b&c"))
    newest = [view["resource_id"] for view in admin.whole("list_handoffs", "handoffs")][::-1]
    tab = open_tab().sign_in(admin.token, "handoffs")
    links = tab.rows.get_by_role("link")
    expect(links).to_have_text(newest[:50])

    last = tab.link(newest[49])
    last.click()
    tab.shows("Timeline")
    tab.page.go_back()
    expect(last).to_be_in_viewport()
    last.focus()
    admin.ask("late")
    expect(tab.button("The list has changed. Refresh")).to_be_visible()
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport()
    tab.link("Next page").click()
    expect(links).to_have_text(newest[50:])

    tab.link("cancelled").click()
    expect(links).to_have_text(["notes/a b&c"])
    tab.link("all").click()
    expect(links.first).to_have_text("late")
    part = tab.field("Part of a name")
    part.fill("notes/a b&")
    part.press("Enter")
    expect(links).to_have_text(["notes/a b&c"])
    expect(part).to_be_focused()


@pytest.mark.parametrize(
    "mishap",
    [
        # As when a view loads within one frame, so that the page never shrinks.
        pytest.param("document.body.style.minHeight = '9000px'", id="page-stays-tall"),
        # As when scrolling comes to rest between the change of address and that of the view.
        pytest.param("addEventListener('popstate', () => document.body.click())", id="late-save"),
    ],
)
def test_a_view_opens_at_its_top_and_going_back_finds_the_place(server, open_tab, mishap):
    admin = server.start()
    submit_many(admin, [f"book/{n:02}" for n in range(50)])
    tab = open_tab().sign_in(admin.token, "handoffs")
    expect(tab.rows).to_have_count(50)
    tab.page.evaluate(mishap)

    last = tab.rows.get_by_role("link").last
    last.click()
    tab.shows("Timeline")
    expect(tab.page.get_by_role("heading", level=1)).to_be_in_viewport()
    tab.page.go_back()
    expect(tab.rows).to_have_count(50)
    expect(last).to_be_in_viewport()


def test_a_timeline_shows_attempts_verdict_and_receipts_and_nothing_withheld(server, open_tab):
    admin = server.start()
    handoff_id = admin.ask(private={"expected": "hush-1"}, forbidden_text=["hush-2 of the plot"])
    admin.fail(**held(admin.lease()), reason="The lamp went out.")
    admin.complete(**answer(admin.lease(), REJECTED | {"seed": 3544790567247868102}))
    admin.consume(handoff_id=handoff_id, consumer="editor")
    assert "private" in admin.view(handoff_id)

    tab = open_tab().sign_in(admin.token, "handoffs")
    tab.field("Handoff id").fill(handoff_id)
    tab.press("Open")
    entries = tab.region("Timeline").get_by_role("listitem")
    expect(entries).to_contain_text(["Submitted", "The lamp went out.", "valid", "editor"])
    expect(tab.region("Result")).to_contain_text("3544790567247868102")
    expect(tab.main.get_by_role("button")).to_have_text(["Appeal…"])
    tab.page.get_by_text("The question").click()
    tab.shows("Mira opened the letter.")
    assert "hush" not in tab.page.content()

    tab.expects_failure(404)
    tab.go("handoffs/absent")
    tab.shows("absent")


def test_cancel_and_retry_need_only_the_keyboard(project, server, open_tab):
    project.configure(project.scripted(Reply(status=1), REJECT))
    admin = server.start()
    handoff_id = admin.ask(target_worker_class="reviwer", policy={"max_attempts": 1})
    tab = open_tab().sign_in(admin.token, "handoffs")
    tab.enter(tab.link("letter"))
    expect(tab.region("Routes")).to_contain_text("does not serve the class 'reviwer'")

    tab.enter(tab.button("Cancel…"))
    tab.page.keyboard.press("Escape")
    expect(tab.button("Cancel…")).to_be_focused()
    assert admin.view(handoff_id)["state"] == "queued"
    tab.enter(tab.button("Cancel…"))
    tab.enter(tab.button("Cancel the handoff"))
    admin.await_state(handoff_id, "cancelled")
    expect(tab.page.locator("h1")).to_be_focused()

    tab.enter(tab.button("Retry…"))
    tab.page.keyboard.press("Control+a")
    tab.page.keyboard.type("reviewer")
    tab.enter(tab.button("Retry"))
    tab.shows("This is not a verdict.")
    tab.enter(tab.button("Retry…"))
    tab.enter(tab.button("Retry"))
    expect(tab.region("Result")).to_contain_text("reject")
    assert statuses(admin.view(handoff_id)) == ["failed", "valid"]


def test_an_action_that_comes_too_late_says_why(server, open_tab):
    admin = server.start()
    tab = open_tab().sign_in(admin.token, f"handoffs/{admin.ask()}")
    tab.press("Cancel…")
    admin.decided()
    tab.expects_failure(409)
    tab.press("Cancel the handoff")
    expect(tab.page.get_by_role("dialog")).to_contain_text("has a valid result, which stands")


def test_an_error_is_shown_though_its_dialog_has_closed_meanwhile(server, open_tab):
    admin = server.start()
    admin.ask()
    tab = open_tab().sign_in(admin.token, "handoffs")
    tab.link("letter").click()
    tab.press("Cancel…")
    admin.decided()
    tab.expects_failure(409)
    server.command.process.send_signal(signal.SIGSTOP)
    try:
        tab.press("Cancel the handoff")
        tab.page.go_back()
        expect(tab.page.get_by_role("dialog")).to_have_count(0)
    finally:
        server.command.process.send_signal(signal.SIGCONT)
    tab.shows("has a valid result, which stands")


def test_a_limited_observer_sees_its_own_handoffs_and_can_change_nothing(server, open_tab):
    admin = server.start()
    submit_many(admin, ["mine/1", "theirs/1"])
    tab = open_tab()
    tab.expects_failure(403)
    tab.sign_in(server.caller("eye", "observe", resource_prefix="mine/").token, "overview")
    tab.link("See its handoffs").click()
    expect(tab.rows.get_by_role("link")).to_have_text(["mine/1"])
    expect(tab.link("Inbox")).to_have_count(0)
    tab.link("mine/1").click()
    tab.shows("Timeline")
    expect(tab.main.get_by_role("button")).to_have_count(0)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_the_longest_ids_widen_no_view(project, server, open_tab, device):
    long = "W" * 400
    project.configure(project.scripted(REJECT, price={"per_call": 1}))
    admin = server.start()
    admin.await_state(
        admin.ask(long, handoff_id=long, task_or_gate=long, source_session_id=long), "validated"
    )
    tab = open_tab(**device).sign_in(admin.token)
    for place, sign in [
        ("overview", "Spend"),
        ("handoffs", "Attempts"),
        (f"handoffs/{long}", "Timeline"),
    ]:
        tab.go(place)
        expect(tab.main).to_contain_text(sign)
        tab.assert_fits_its_width()
