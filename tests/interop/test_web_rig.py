"""What the other browser tests rest on: a fault is noticed, and input is the real thing."""

import pytest
from harness import wait_until
from playwright.sync_api import expect
from web_page import DARK, IS_DARK, PHONE

pytest_plugins = ["web_page"]

SHOW = """([tag, members]) => {
    const element = Object.assign(document.createElement(tag), members);
    document.body.prepend(element);
    return element;
}"""
TO_THE_FOOT = """(field) => {
    Object.assign(field.style, {position: "fixed", bottom: 0, minHeight: 0, height: "30px"});
}"""
RECORD = """(types) => {
    window.seen = new Set();
    for (const type of types)
        addEventListener(type, (event) => event.isTrusted && seen.add(type), {capture: true});
}"""


@pytest.fixture
def sign_in_page(server, open_tab):
    server.start()

    def sign_in_page(**options):
        tab = open_tab(**options)
        tab.go()
        expect(tab.field("Token")).to_be_focused()
        return tab

    return sign_in_page


def show(tab, tag, **members):
    return tab.page.evaluate_handle(SHOW, [tag, members])


def await_events(tab, *types):
    wait_until(lambda: tab.page.evaluate("[...seen]") == list(types), types)


def test_an_error_or_a_breach_of_the_policy_fails_a_test(sign_in_page):
    tab = sign_in_page()
    profile = tab.profile
    for script, sign in [
        ("import('/web/json.js').then(({parse}) => queueMicrotask(parse))", "Error"),
        ("import('/web/json.js').then(({parse}) => void Promise.resolve().then(parse))", "Error"),
        ("document.body.setAttribute('style', 'color: red')", "style-src"),
        ("try { document.body.innerHTML = '<b>' } catch {}", "trusted-types"),
    ]:
        tab.page.evaluate(script)
        # Playwright delivers events only during a call.
        wait_until(lambda sign=sign: tab.page.title() and sign in str(profile.errors), script)
        with pytest.raises(AssertionError):
            profile.assert_clean()
        tab.page.reload()
        profile.errors.clear()


def test_the_accessibility_check_finds_a_missing_name_and_what_only_the_dark_hides(sign_in_page):
    tab = sign_in_page()
    show(tab, "input")
    show(tab, "p", textContent="Ink").evaluate("(ink) => { ink.style.color = '#333' }")
    with pytest.raises(AssertionError) as failure:
        tab.assert_accessible()
    found = str(failure.value)
    assert "In the light, label" in found
    assert "In the dark, color-contrast" in found
    assert "In the light, color-contrast" not in found


def test_a_duplicate_has_a_copy_of_the_session_and_a_sibling_has_none(sign_in_page):
    tab = sign_in_page()
    tab.page.evaluate("sessionStorage.mark = 'tab'; localStorage.mark = 'profile'")
    marks = "[sessionStorage.mark, localStorage.mark]"
    duplicate = tab.duplicate()
    assert duplicate.page.evaluate(marks) == ["tab", "profile"]
    duplicate.page.evaluate("sessionStorage.mark = 'duplicate'")
    duplicate.field("Token").click()
    assert tab.page.evaluate(marks) == ["tab", "profile"]
    tab.field("Token").click()
    sibling = tab.sibling()
    sibling.go()
    assert sibling.page.evaluate(marks) == [None, "profile"]


def test_a_dark_phone_is_touched_and_typed_on_by_an_input_method(sign_in_page):
    tab = sign_in_page(**PHONE, **DARK)
    assert tab.page.evaluate(f"{IS_DARK} && matchMedia('(pointer: coarse)').matches")
    assert tab.page.evaluate("innerWidth") == PHONE["viewport"]["width"]
    show(tab, "textarea", ariaLabel="Note").evaluate(TO_THE_FOOT)
    show(tab, "p", textContent="Mira opened the letter.").evaluate("(p) => { p.dataset.line = 1 }")

    tab.page.evaluate(RECORD, ["touchstart", "selectstart"])
    tab.touch_select("opened the", line=1)
    await_events(tab, "touchstart", "selectstart")
    assert tab.page.evaluate("String(getSelection())") == "opened the"

    note = tab.field("Note")
    tab.tap(note)
    expect(note).to_be_focused()
    tab.page.evaluate(RECORD, ["compositionstart", "compositionupdate"])
    tab.compose("ni", "nihao")
    expect(note).to_have_value("nihao")
    tab.commit("你好")
    expect(note).to_have_value("你好")
    await_events(tab, "compositionstart", "compositionupdate")
