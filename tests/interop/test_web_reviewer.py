"""A person reviews in a real browser."""

import pytest
from harness import outside_data
from playwright.sync_api import expect
from web_page import MARKUP, PHONE
from web_reviews import FINDINGS, output_of

pytest_plugins = ["web_page", "web_reviews"]


def test_markup_in_a_chapter_an_id_or_evidence_stays_text(admin, review, open_tab):
    handoff_id, tab = review(
        handoff_id=MARKUP + "/?#%41",
        resource_id=MARKUP,
        task_or_gate=MARKUP,
        instructions=MARKUP,
        job={"input": {"text": MARKUP}, "rubric": [MARKUP]},
        return_contract=FINDINGS,
    )
    for part in (tab.page.get_by_role("article"), tab.page.locator("h1"), tab.region("Rubric")):
        expect(part).to_contain_text(MARKUP)
    tab.field("Reason").fill(MARKUP)
    tab.select(MARKUP, line=1)
    tab.press("Quote the selection")
    tab.field("reject").check()
    tab.press("Send answer…")
    expect(tab.page.get_by_role("dialog")).to_contain_text(MARKUP)
    tab.assert_no_markup()
    tab.press("Send")
    assert output_of(admin, handoff_id)["evidence"] == [{"line": 1, "quote": MARKUP}]

    operator = open_tab().sign_in(admin.token, "handoffs")
    expect(operator.rows).to_contain_text([MARKUP])
    operator.assert_no_markup()
    operator.link(MARKUP).click()
    expect(operator.region("Result")).to_contain_text(MARKUP)
    operator.assert_no_markup()


def test_bidi_controls_in_an_id_are_spelled_out(review):
    _, tab = review(resource_id="a\u2069\u202etxt.exe")
    expect(tab.page.locator("h1")).to_have_text("a[U+2069][U+202E]txt.exe")


@pytest.mark.parametrize(
    ("chapter", "language"), [("xiyouji/001.txt", "zh-Hans"), ("alice/01.txt", "")]
)
def test_a_chapter_fits_a_phone_and_keeps_the_readers_place(review, chapter, language):
    text = outside_data(f"novels/{chapter}").read_text()
    _, tab = review(PHONE, text=text, resource_id="x" * 400)
    prose = tab.page.locator(".prose")
    expect(prose).to_have_attribute("lang", language)
    assert prose.text_content().rstrip("\n") == text.rstrip("\n")
    tab.assert_fits_its_width()

    line = tab.page.locator("[data-line]:not(.blank)").nth(30)
    line.scroll_into_view_if_needed()
    tab.press("↓ Answer")
    expect(tab.field("Reason")).to_be_in_viewport()
    tab.press("↑ Text")
    expect(line).to_be_in_viewport()


def test_a_review_needs_only_the_keyboard(admin, token, open_tab):
    handoff_id = admin.ask(return_contract=FINDINGS)
    admin.ask("postscript")
    tab = open_tab()
    keyboard = tab.page.keyboard
    tab.go()
    expect(tab.field("Token")).to_be_focused()
    keyboard.type(token + "\n")
    tab.enter(tab.link("letter"))
    tab.tab_to(tab.field("Reason"))
    keyboard.type("A slip.")
    tab.enter(tab.button("Add an item"))
    keyboard.type("1")
    tab.tab_to(tab.field("Quote"))
    keyboard.type("Mira")
    tab.tab_to(tab.field("pass"))
    keyboard.press("ArrowRight")
    tab.enter(tab.button("Send answer…"))
    tab.enter(tab.button("Send"))
    assert output_of(admin, handoff_id) == {
        "reason": "A slip.",
        "evidence": [{"line": 1, "quote": "Mira"}],
        "verdict": "reject",
    }
    tab.enter(tab.button("Next review"))
    expect(tab.page.get_by_role("heading", name="postscript")).to_be_focused()
