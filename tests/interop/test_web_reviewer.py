"""A person reviews in a real browser."""

import pytest
from harness import outside_data
from playwright.sync_api import expect
from web_page import MARKUP, PHONE, await_review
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


def test_a_draft_survives_a_reload_and_not_signing_out(admin, token, review):
    handoff_id, tab = review(return_contract=FINDINGS)
    tab.field("Reason").fill("Half a thou")
    tab.press("Add an item")
    tab.field("Line").fill("12b")
    tab.field("reject").check()
    tab.page.reload()
    expect(tab.field("Reason")).to_have_value("Half a thou")
    expect(tab.field("Line")).to_have_value("12b")
    expect(tab.field("reject")).to_be_checked()

    place = await_review(admin, handoff_id)
    tab.press("Sign out")
    assert tab.page.evaluate("localStorage.length") == 0
    tab.sign_in(admin.create_token(name="other", scopes=["work"])["token"], place)
    expect(tab.field("Reason")).to_have_value("")
    tab.press("Sign out")
    tab.sign_in(token, place)
    tab.field("Reason").fill("A whole thought.")
    tab.field("pass").check()
    tab.send()
    tab.shows("Answer recorded")
    assert tab.page.evaluate("localStorage.length") == 0


def test_a_link_opens_one_review_and_its_holder_must_give_a_name(admin, open_tab):
    handoff_id = admin.ask(private={"expected": "a hidden verdict"})
    await_review(admin, handoff_id)
    operator = open_tab().sign_in(admin.token, f"handoffs/{handoff_id}")
    operator.press("Link for a reviewer…")
    url = operator.field("Link").input_value()

    tab = open_tab()
    tab.page.goto(url)
    tab.shows("Mira opened the letter.")
    assert tab.page.url == tab.url + "/"
    assert "a hidden verdict" not in tab.page.content()
    expect(tab.page.get_by_role("navigation")).to_have_count(0)
    tab.field("pass").check()
    tab.press("Send answer…")
    expect(tab.field("Your name")).to_be_focused()
    tab.field("Your name").fill("guest")
    tab.page.reload()
    tab.send()
    tab.shows("Answer recorded")
    provenance = admin.view(handoff_id)["result"]["provenance"]
    assert (provenance["reviewer"], provenance["attested_by"]) == ("guest", "declared")

    tab.expects_failure(409)
    tab.page.reload()
    tab.shows("Review closed")
    tab.expects_failure(401)
    tab.page.goto(url[:-4])
    tab.shows("This link does not work")


def test_a_wrong_or_revoked_token_leads_to_the_sign_in(admin, token, open_tab):
    tab = open_tab()
    tab.expects_failure(401)
    tab.go()
    tab.field("Token").fill("不是")
    tab.press("Sign in")
    tab.shows("The server does not know this token.")
    tab.sign_in(token)
    tab.shows("Nothing is waiting for you.")
    assert tab.page.context.cookies() == []
    admin.revoke_token(name="reader")
    tab.shows("The server no longer accepts your token.")
    assert tab.page.evaluate("sessionStorage.length") == 0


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
    tab.enter(tab.link("Next review"))
    expect(tab.page.get_by_role("heading", name="postscript")).to_be_focused()
