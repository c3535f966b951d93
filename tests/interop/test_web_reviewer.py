"""A person reviews in a real browser."""

import json
import re

import pytest
from harness import CHECKOUT, outside_data
from playwright.sync_api import expect
from server import job
from web_page import MARKUP, PEOPLE, PHONE, await_review

pytest_plugins = ["web_page"]

BIG = 3544790567247868102
FINDINGS = {
    "type": "object",
    "additionalProperties": False,
    "required": ["reason", "evidence", "verdict"],
    "properties": {
        "reason": {"type": "string", "minLength": 1},
        "evidence": {"type": "array", "items": {"$ref": "#/$defs/finding"}},
        "verdict": {"enum": ["pass", "reject"], "default": "pass"},
    },
    "if": {"properties": {"verdict": {"const": "reject"}}},
    "then": {"properties": {"evidence": {"minItems": 1}}},
    "$defs": {
        "finding": {
            "type": "object",
            "required": ["line", "quote"],
            "properties": {"line": {"type": "integer", "minimum": 1}, "quote": {"type": "string"}},
        }
    },
}

FIND_FAULTS = """async (cases) => {
    const load = (name) => import(`/web/${name}.js`);
    const [{ parse }, { check }, { makeForm }] = await Promise.all(
        ["json", "check", "form"].map(load));
    return cases.map(([contract, output]) => {
        makeForm(parse(contract), parse(output), () => null)?.read();
        return check(parse(contract), parse(output)).length > 0;
    });
}"""


def with_verdict(**members):
    """A contract that requires these members and a verdict."""
    properties = members | {"verdict": {"enum": ["pass", "reject"]}}
    return {"type": "object", "required": list(properties), "properties": properties}


@pytest.fixture
def admin(project, server):
    project.configure(PEOPLE)
    return server.start()


@pytest.fixture
def token(admin):
    return admin.create_token(name="reader", scopes=["work"])["token"]


@pytest.fixture
def review(admin, token, open_tab):
    """Asks a question, and returns its handoff's id and a tab that shows its review."""

    def review(device=None, **fields):
        handoff_id = admin.ask(**fields)
        tab = open_tab(**device or {}).sign_in(token, await_review(admin, handoff_id))
        expect(tab.button("Send answer…")).to_be_visible()
        return handoff_id, tab

    return review


def output_of(admin, handoff_id):
    return admin.await_state(handoff_id, "validated")["result"]["output"]


def test_a_reviewer_rejects_a_chapter_and_the_waiting_run_exits_1(project, token, open_tab):
    for name in ("gate.yaml", "bible.md"):
        project.write(name, (CHECKOUT / "examples" / name).read_bytes())
    project.write("alice/01.txt", outside_data("novels/alice/01.txt").read_bytes())
    run = project.start("run", "gate.yaml", "alice/01.txt", "--wait", "--json")

    tab = open_tab().sign_in(token)
    tab.link("alice/01.txt").click()
    expect(tab.region("Rubric")).to_contain_text("No sentence is repeated back to back.")
    tab.field("Reason").fill("The Rabbit repeats itself.")
    tab.select("Oh dear! I shall", line=17)
    tab.press("Quote the selection")
    tab.field("Fault", "Evidence 1").fill("It is said twice.")
    tab.field("reject").check()
    assert run.running
    tab.send()
    tab.shows("Answer recorded")

    line = run.finish(1).value
    result = line["result"]
    assert [(each["file"], each["line"]) for each in line["findings"]] == [("alice/01.txt", 17)]
    assert result["output"] == {
        "reason": "The Rabbit repeats itself.",
        "evidence": [{"quote": "Oh dear! I shall", "fault": "It is said twice."}],
        "verdict": "reject",
    }
    assert result["provenance"]["reviewer"] == "reader"
    tab.link("Back to the inbox").click()
    tab.shows("Nothing is waiting for you.")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_long_context_is_folded_above_the_text_and_can_be_quoted(project, token, open_tab, device):
    context = {
        "bible": {"file": "bible.md"},
        "previous": {"neighbour": -1},
        "title": {"name": True},
    }
    gate = {"rubric": ["The dead stay dead."], "texts": {"from": ["book"]}, "context": context}
    project.write("gate.yaml", gate)
    project.write("bible.md", "A fact.\n" * 200 + "There are no ghosts.\n")
    project.write("book/1.txt", "The lamp went out.\nTobias died.\n")
    project.write("book/2.txt", "Morning came.\nIt rained.\nTobias laughed.\n")
    run = project.start("run", "gate.yaml", "book/2.txt", "--wait", "--json")

    tab = open_tab(**device).sign_in(token)
    tab.link("book/2.txt").click()
    article = tab.page.get_by_role("article")
    expect(article.locator("summary")).to_have_text(["Context: bible", "Context: previous"])
    expect(article.get_by_role("heading")).to_have_text(["title", "text"])
    expect(article.get_by_text("Morning came.")).to_be_in_viewport()
    expect(article.get_by_text("There are no ghosts.")).to_be_hidden()
    tab.assert_fits_its_width()

    tab.select("Tobias laughed.", line=3)
    tab.press("Quote the selection")
    tab.field("Fault", "Evidence 1").fill("He is dead.")
    article.get_by_text("Context: bible").click()
    expect(article.get_by_text("There are no ghosts.")).to_be_visible()
    tab.select("no ghosts", line=201)
    tab.press("Quote the selection")
    tab.field("Fault", "Evidence 2").fill("Nor is he a ghost.")
    tab.field("Reason").fill("Tobias is back.")
    tab.field("reject").check()
    tab.send()
    tab.shows("Answer recorded")

    line = run.finish(1).value
    assert (line["standing"], line["judge"]) == ("reject", "reader")
    places = [(each["file"], each["line"]) for each in line["findings"]]
    assert places == [("book/2.txt", 3), ("bible.md", 201)]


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


def test_integers_keep_their_digits_and_members_their_order(admin, review):
    contract = with_verdict(**{"9": {"type": "integer", "maximum": BIG}, "1": {"enum": [BIG, 0]}})
    counting = {"input": {"20": BIG, "3": "x"}, "rubric": "Count."}
    handoff_id, tab = review(job=counting, return_contract=contract)
    expect(tab.page.get_by_role("article")).to_have_text(f"20{BIG}3x")

    tab.field("9").fill(str(BIG + 1))
    tab.field(str(BIG)).check()
    tab.field("pass").check()
    tab.press("Send answer…")
    tab.shows(f"Must be at most {BIG}.")
    tab.field("9").fill(str(BIG - 1))
    tab.page.reload()
    tab.send()
    assert list(output_of(admin, handoff_id).items()) == [
        ("9", BIG - 1),
        ("1", BIG),
        ("verdict", "pass"),
    ]


def test_the_form_holds_back_an_answer_that_the_server_would_refuse(admin, review):
    handoff_id, tab = review(return_contract=FINDINGS)
    expect(tab.page.get_by_role("radio", checked=True)).to_have_count(0)
    tab.press("Send answer…")
    expect(tab.field("Reason")).to_be_focused()
    expect(tab.group("Verdict")).to_contain_text("This is required.")
    expect(tab.group("Evidence")).not_to_contain_text("Needs")

    tab.field("Reason").fill("On second thoughts, it holds.")
    tab.field("reject").check()
    tab.press("Send answer…")
    expect(tab.group("Evidence")).to_contain_text("Needs at least 1 item.")
    tab.field("pass").check()
    tab.send()
    assert admin.await_state(handoff_id, "validated")["flags"] == []


def test_on_the_json_schema_test_suite_the_form_holds_back_no_valid_answer(admin, open_tab):
    files = sorted(outside_data("json-schema/draft2020-12").glob("*.json"))
    groups = [group for file in files for group in json.loads(file.read_text())]
    calls = [
        {"op": "estimate", "body": job(job=None, return_contract=group["schema"])}
        for group in groups
    ]
    replies = admin.batch(operations=calls)["results"]
    cases = [
        (json.dumps(group["schema"]), json.dumps(test["data"]), test["valid"])
        for group, reply in zip(groups, replies, strict=True)
        if reply["status"] == 200
        for test in group["tests"]
    ]
    tab = open_tab()
    tab.go()
    judged = list(zip(cases, tab.page.evaluate(FIND_FAULTS, cases), strict=True))
    assert len(judged) > 900
    assert [case for case, has_fault in judged if has_fault and case[2]] == []
    # Fractions in multipleOf, and some patterns, are left to the server.
    missed = [case for case, has_fault in judged if not has_fault and not case[2]]
    assert [case for case in missed if not re.search("multipleOf|pattern", case[0])] == []


def test_an_answer_that_the_server_refuses_can_be_corrected(admin, review):
    # The page leaves this pattern to the server, since it could hang a browser.
    handoff_id, tab = review(
        return_contract=with_verdict(tag={"type": "string", "pattern": "^(a+)+$"})
    )
    tab.expects_failure(422)
    tab.field("Tag").fill("a" * 60 + "b")
    tab.field("pass").check()
    tab.send()
    tab.shows("The server refused the answer.")
    expect(tab.field("Tag")).to_have_accessible_description(re.compile("pattern"))
    tab.field("Tag").fill("aa")
    tab.send()
    assert output_of(admin, handoff_id)["tag"] == "aa"


def test_the_form_follows_references_nulls_and_nesting(admin, review):
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}
    contract = with_verdict(
        note={"anyOf": [{"type": "string"}, {"type": "null"}]},
        score={"type": ["number", "null"]},
        sure={"type": "boolean"},
        tags={"type": "array", "items": {"type": "string"}},
        place={"allOf": [{"$ref": "#/$defs/place"}]},
        version={"const": 2},
        extra={},
    )
    contract["properties"]["chain"] = {"$ref": "#/$defs/node"}
    place = {"type": "object", "properties": {"month": {"enum": list(range(1, 13))}}}
    handoff_id, tab = review(return_contract=contract | {"$defs": {"node": node, "place": place}})

    tab.field("Score").fill(".5")
    tab.field("No").check()
    for number, tag in enumerate(["first", "second"], 1):
        tab.press("Add an item")
        tab.field(f"Tags {number}").fill(tag)
    tab.press("Remove Tags 1")
    tab.field("Month").select_option("11")
    tab.field("Extra").fill('{"a": [1]}')
    tab.field("pass").check()
    tab.send()
    assert output_of(admin, handoff_id) == {
        "note": None,
        "score": 0.5,
        "sure": False,
        "tags": ["second"],
        "place": {"month": 11},
        "version": 2,
        "extra": {"a": [1]},
        "verdict": "pass",
    }


def test_json_and_the_form_exchange_an_answer_without_losing_any_of_it(admin, review):
    handoff_id, tab = review()
    tab.field("Reason").fill("Fine.")
    tab.press("Edit as JSON")
    raw = tab.field("The answer as JSON")
    assert json.loads(raw.input_value()) == {"reason": "Fine."}
    raw.fill('{"reason": "Good.",\n}')
    tab.press("Send answer…")
    tab.shows("Line 2, column 1")
    raw.fill('{"reason": "Good.", "verdict": "pass"}')
    tab.press("Use the form")
    expect(tab.field("pass")).to_be_checked()

    tab.press("Edit as JSON")
    raw.fill(f'{{"reason": "Good.", "verdict": "pass", "seed": {BIG}}}')
    tab.press("Use the form")
    tab.shows("The form has no place for some of this.")
    tab.page.reload()
    tab.send()
    assert output_of(admin, handoff_id)["seed"] == BIG


def test_plain_work_without_a_contract_is_answered_in_json(admin, review):
    handoff_id, tab = review(job=None, return_contract=None, instructions="Count the lamps.")
    tab.field("The answer as JSON").fill("[3]")
    tab.send()
    assert output_of(admin, handoff_id) == [3]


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


def test_an_answer_outlasts_a_crash_of_the_server(admin, server, review):
    handoff_id, tab = review()
    tab.expects_failure("ERR_CONNECTION")
    tab.field("reject").check()
    server.kill()
    tab.send()
    tab.shows("The server cannot be reached.")
    server.start()
    tab.press("Send")
    assert output_of(admin, handoff_id)["verdict"] == "reject"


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
