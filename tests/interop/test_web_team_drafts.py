"""What a browser keeps of an answer that is not sent yet."""

from harness import wait_until
from playwright.sync_api import expect
from web_page import await_review
from web_reviews import FINDINGS
from web_team import answer_with, drafts_in, overlook, stored, token_for, write_draft

pytest_plugins = ["web_page", "web_reviews"]

NOTE_WRITES = """() => {
    const { setItem } = Storage.prototype;
    window.written = [];
    Storage.prototype.setItem = function (key, value) {
        if (this === localStorage) written.push(key, value, atob(value.split(" ").at(-1)));
        setItem.call(this, key, value);
    };
}"""
LEAVE_PLAIN_DRAFTS = """() => {
    const draft = JSON.stringify({ text: "{}", reviewer: "guest", savedAt: Date.now() });
    for (const storage of [localStorage, sessionStorage]) {
        storage.setItem('bailiff.draft.["reader","h_1"]', draft);
    }
}"""
DAY_MS = 24 * 3600 * 1000


def test_a_draft_survives_a_reload_and_not_signing_out(admin, token, review):
    handoff_id, tab = review(return_contract=FINDINGS)
    tab.field("Reason").fill("Half a thou")
    tab.press("Add an item")
    tab.field("Line").fill("12b")
    tab.field("reject").check()
    tab.link("Inbox").click()
    expect(tab.rows).to_contain_text(["draft"])
    tab.link("letter").click()
    tab.page.reload()
    expect(tab.field("Reason")).to_have_value("Half a thou")
    expect(tab.field("Line")).to_have_value("12b")
    expect(tab.field("reject")).to_be_checked()

    place = await_review(admin, handoff_id)
    tab.press("Sign out")
    assert stored(tab) == "[]"
    tab.sign_in(token, place)
    expect(tab.field("Reason")).to_have_value("")
    write_draft(tab, "A whole thought.")
    answer_with(tab, "pass")
    assert drafts_in(tab) == 0


def test_a_draft_is_kept_encrypted_for_its_token_and_for_30_days(admin, token, review):
    handoff_id, tab = review()
    place = await_review(admin, handoff_id)
    tab.page.evaluate(NOTE_WRITES)
    write_draft(tab, "Half a thought")
    written = "".join(tab.page.evaluate("written"))
    assert ".draft." in written
    for secret in ("Half a thought", "reason", "reader", "letter", handoff_id, token):
        assert secret not in written

    later = tab.sibling()
    tab.page.close()
    later.sign_in(token_for(admin, "other"), place)
    expect(later.field("Reason")).to_have_value("")
    later.press("Sign out")
    later.sign_in(token, place)
    expect(later.field("Reason")).to_have_value("Half a thought")

    later.page.evaluate(LEAVE_PLAIN_DRAFTS)
    later.page.clock.set_system_time((later.page.evaluate("Date.now()") + 31 * DAY_MS) / 1000)
    later.page.reload()
    expect(later.field("Reason")).to_have_value("")
    assert drafts_in(later) == drafts_in(later, "sessionStorage") == 0


def test_without_web_crypto_a_draft_stays_in_its_tab(admin, token, open_tab):
    tab = open_tab()
    tab.page.add_init_script("delete Crypto.prototype.subtle")
    tab.sign_in(token, await_review(admin, admin.ask()))
    tab.field("Reason").fill("Half a thought")
    tab.shows("Draft saved until this tab is closed")
    assert drafts_in(tab) == 0
    tab.page.reload()
    expect(tab.field("Reason")).to_have_value("Half a thought")
    tab.press("Sign out")
    assert stored(tab, "sessionStorage") == "[]"


def test_a_stale_tab_takes_up_the_newer_draft(admin, token, review):
    handoff_id, tab = review()
    write_draft(tab, "An early thought")
    awake = tab.duplicate()
    asleep = tab.sibling()
    overlook(asleep, "storage")
    asleep.sign_in(token, await_review(admin, handoff_id))
    for each in (awake, asleep):
        expect(each.field("Reason")).to_have_value("An early thought")

    early = stored(asleep)
    tab.field("Reason").fill("A later thought")
    expect(awake.field("Reason")).to_have_value("A later thought")
    wait_until(lambda: stored(asleep) != early, "the storage to be shared")
    asleep.field("pass").click()
    expect(asleep.field("Reason")).to_have_value("A later thought")
    asleep.shows("newer draft from another tab")
    tab.page.reload()
    expect(tab.field("Reason")).to_have_value("A later thought")
