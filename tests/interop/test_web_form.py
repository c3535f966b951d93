"""The form that is made from a contract, in a real browser."""

import json
import re

import pytest
from harness import CHECKOUT, outside_data
from playwright.sync_api import expect
from server import job
from web_page import PHONE
from web_reviews import FINDINGS, output_of, reload_once_saved, with_verdict

pytest_plugins = ["web_page", "web_reviews"]

BIG = 3544790567247868102
FIND_FAULTS = """async (cases) => {
    const load = (name) => import(`/web/${name}.js`);
    const [{ parse }, { Editor }, { Quoter }, { recap }] = await Promise.all(
        ["json", "editor", "quoter", "recap"].map(load));
    return cases.map(([contract, text]) => {
        const editor = (isRaw) => new Editor(parse(contract), new Quoter("", []), { text, isRaw });
        editor(false).read();
        recap(parse(contract), parse(text));
        return editor(true).read().faults.length > 0;
    });
}"""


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
    reload_once_saved(tab)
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
    expect(tab.group("Verdict")).to_contain_text("Choose one.")
    expect(tab.group("Evidence")).not_to_contain_text("needs")

    tab.field("reject").check()
    expect(tab.group("Evidence")).to_contain_text("A reject needs evidence.")
    tab.assert_accessible()
    tab.field("Reason").fill("On second thoughts, it holds.")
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
    reload_once_saved(tab)
    tab.send()
    assert output_of(admin, handoff_id)["seed"] == BIG


def test_plain_work_without_a_contract_is_answered_in_json(admin, review):
    handoff_id, tab = review(job=None, return_contract=None, instructions="Count the lamps.")
    tab.field("The answer as JSON").fill("[3]")
    tab.send()
    assert output_of(admin, handoff_id) == [3]
