"""The dialog that sends an answer, and what any dialog does while the server is slow or away."""

from playwright.sync_api import expect
from server import answer
from web_reviews import output_of, with_verdict

pytest_plugins = ["web_page", "web_reviews"]

# A network that holds back the calls whose paths end so, until `release()`.
HOLD_BACK = """(ending) => {
    const real = fetch;
    const released = new Promise((resolve) => (window.release = resolve));
    window.fetch = async (url, request) => {
        if (url.endsWith(ending)) await released;
        return real(url, request);
    };
}"""
# It loses the first reply to an answer, and carries no hold, which would learn of that answer.
LOSE_A_REPLY = """() => {
    const real = fetch;
    let answers = 0;
    window.fetch = async (url, request) => {
        if (url.endsWith("/hold")) throw new TypeError("no network");
        const reply = await real(url, request);
        if (url.endsWith("/answer") && ++answers === 1) throw new TypeError("no reply");
        return reply;
    };
}"""


def fill_in(tab, reason="Fine."):
    tab.field("Reason").fill(reason)
    tab.field("pass").check()


def test_the_dialog_shows_the_answer_as_the_form_did(review):
    levels = {"oneOf": [{"const": "s1", "title": "Slight"}, {"const": "s2", "title": "Grave"}]}
    slip = {"type": "object", "properties": {"sev": levels | {"title": "How bad"}}}
    contract = with_verdict(
        is_canon={"type": "boolean"},
        open_threads={"type": "array", "items": {"type": "string"}},
        slips={"type": "array", "items": slip},
        word_count={"type": ["integer", "null"]},
    )
    _, tab = review(return_contract=contract)
    tab.field("No").check()
    tab.group("Slips").get_by_role("button", name="Add an item").click()
    tab.field("Grave").check()
    tab.field("pass").check()
    tab.press("Send answer…")
    expect(tab.region("What is sent")).to_have_text(
        "Is canon No Open threads None Slips How bad Grave Word count None Verdict pass",
        use_inner_text=True,
    )
    tab.assert_accessible()


def test_a_slow_send_cannot_be_left_for_the_form(admin, review):
    handoff_id, tab = review()
    fill_in(tab)
    tab.page.evaluate(HOLD_BACK, "/answer")
    tab.send()
    dialog = tab.page.get_by_role("dialog")
    expect(dialog).to_contain_text("Waiting for the server…")
    expect(tab.button("Go back")).to_be_disabled()
    for _ in range(3):
        tab.page.keyboard.press("Escape")
    expect(dialog).to_be_visible()

    # A browser may close it all the same, as for a phone's Back.
    dialog.evaluate("(dialog) => dialog.close()")
    reason = tab.page.locator("textarea")
    reason.focus()
    tab.page.keyboard.type("No!")
    expect(reason).to_have_value("Fine.")
    tab.page.evaluate("release()")
    tab.shows("Answer recorded")
    assert output_of(admin, handoff_id)["reason"] == "Fine."


def lose_the_reply(admin, review):
    handoff_id, tab = review()
    fill_in(tab)
    tab.page.evaluate(LOSE_A_REPLY)
    tab.send()
    expect(tab.page.get_by_role("dialog")).to_contain_text("may have been recorded all the same")
    assert output_of(admin, handoff_id)["reason"] == "Fine."
    tab.press("Go back")
    tab.shows("The answer that you sent may have been recorded.")
    return handoff_id, tab


def test_an_answer_whose_reply_was_lost_can_be_sent_again(admin, review):
    handoff_id, tab = lose_the_reply(admin, review)
    tab.send()
    tab.shows("Answer recorded")
    assert admin.view(handoff_id)["flags"] == []


def test_a_change_after_a_lost_reply_is_not_said_to_be_recorded(admin, review):
    handoff_id, tab = lose_the_reply(admin, review)
    tab.expects_failure(409)
    fill_in(tab, "On second thoughts.")
    tab.send()
    tab.shows("was not recorded")
    assert output_of(admin, handoff_id)["reason"] == "Fine."


def test_an_answer_outlasts_a_crash_of_the_server(admin, server, review):
    handoff_id, tab = review()
    tab.expects_failure("ERR_CONNECTION")
    fill_in(tab)
    server.kill()
    tab.send()
    expect(tab.page.get_by_role("dialog")).to_contain_text("The server cannot be reached.")
    server.start()
    tab.press("Send")
    assert output_of(admin, handoff_id)["verdict"] == "pass"


def test_a_refusal_is_shown_though_its_dialog_went_with_its_view(admin, open_tab):
    handoff_id = admin.ask(target_worker_class="nobody")
    tab = open_tab().sign_in(admin.token, f"handoffs/{handoff_id}")
    tab.expects_failure(409)
    tab.page.evaluate(HOLD_BACK, "/cancel")
    tab.press("Cancel…")
    tab.press("Cancel the handoff")
    tab.go("effects")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)

    admin.complete(**answer(admin.lease(worker_class="nobody")))
    tab.page.evaluate("release()")
    late = tab.page.get_by_role("dialog", name="Something went wrong")
    expect(late).to_contain_text("Cancel this handoff?")
    expect(late).to_contain_text("it cannot be cancelled")
