"""What the form holds back, and how it says what to mend."""

from playwright.sync_api import expect
from web_reviews import output_of, with_verdict

pytest_plugins = ["web_page", "web_reviews"]

TEXT = {"type": "string"}
NUMBER = {"type": "integer"}
PLACE = {"type": "object", "properties": {"page": NUMBER, "line_number": NUMBER}}
EITHER = [{"required": ["page"]}, {"required": ["line_number"]}]

MESSAGES = """async (cases) => {
    const load = (name) => import(`/web/${name}.js`);
    const [{ parse }, { Editor }, { Quoter }] = await Promise.all(
        ["json", "editor", "quoter"].map(load));
    return cases.map(([contract, output]) => {
        const draft = { text: JSON.stringify(output), isRaw: true };
        const editor = new Editor(parse(JSON.stringify(contract)), new Quoter("", []), draft);
        const { faults } = editor.read();
        return faults.map(({ path, message }) => [...path, message].join(": ")).join(" | ");
    });
}"""


def kind(name, **members):
    properties = {"kind": {"const": name}} | members
    return {"type": "object", "required": list(properties), "properties": properties}


def when(name, condition, **branches):
    return {"type": "object", "if": {"properties": {name: condition}}} | branches


FIX = {"oneOf": [kind("cut", words=NUMBER), kind("swap", new_text=TEXT)]}
SAID = [
    (
        PLACE | {"anyOf": EITHER},
        {},
        "Page must be filled in, or else Line number must be filled in.",
    ),
    (
        PLACE | {"oneOf": EITHER},
        {"page": 1, "line_number": 2},
        "Keep only one of these, and clear the rest: Page; Line number.",
    ),
    (FIX, {}, "kind: Choose one."),
    (FIX, {"kind": "swap"}, "new_text: Fill this in."),
    (
        {"anyOf": [{"maximum": 0}, {"minimum": 10}]},
        5,
        "Must be at most 0, or at least 10.",
    ),
    ({"anyOf": [TEXT, NUMBER | {"minimum": 1}, {"type": "null"}]}, 0, "Must be at least 1."),
    (
        {"oneOf": [{"const": 1, "title": "Slight"}, {"const": 2, "title": "Grave"}]},
        3,
        "Must be “Slight”, or “Grave”.",
    ),
    (
        {"oneOf": [{"title": "Small", "maximum": 5}, {"title": "Large", "minimum": 5}]},
        5,
        "Must fit only one of these, so change it: Small; Large.",
    ),
    (
        when("score", {"maximum": 2}, then={"required": ["advice"]}),
        {"score": 1},
        "advice: Since Score is 1, fill this in.",
    ),
    (
        when("is_sure", {"const": True}, **{"else": {"properties": {"why": {"minLength": 9}}}}),
        {"is_sure": False, "why": "Hm."},
        "why: Since Is sure is “No”, this needs at least 9 characters.",
    ),
    (
        PLACE | {"not": {"required": ["page", "line_number"]}},
        {"page": 1, "line_number": 2},
        "It is not allowed that Page is 1 and Line number is 2.",
    ),
    (
        {"pattern": r"^[A-Z]{2}-\d+$", "examples": ["CH-12"]},
        "?",
        "Must be 2 capital letters (A–Z), then “-”, then one or more digits, as in “CH-12”.",
    ),
    ({"pattern": r"^ch\. \d{1,3}"}, "?", "Must start with “ch. ”, then 1 to 3 digits."),
    ({"pattern": "[.!]$"}, "?", "Must end with “.” or “!”."),
    ({"pattern": "^(low|high)$"}, "?", "Must be “low” or “high”."),
    ({"pattern": "^[^,]+$"}, ",", "Must be one or more characters other than “,”."),
    ({"pattern": r"\d"}, "?", "Must contain a digit."),
    ({"pattern": r"^a|b\b"}, "?", r"Must match the regular expression ^a|b\b"),
]


def test_a_fault_says_what_to_mend_in_the_words_of_the_form(admin, open_tab):
    tab = open_tab()
    tab.go()
    assert tab.page.evaluate(MESSAGES, SAID) == [message for *_, message in SAID]


def test_a_required_text_must_be_written_unless_it_has_to_be_empty(admin, review):
    contract = with_verdict(
        reason=TEXT,
        tags={"type": "array", "items": TEXT},
        fixed={"const": ""},
        unused=TEXT | {"maxLength": 0},
        advice=TEXT,
    )
    contract["properties"]["note"] = TEXT
    contract |= when("verdict", {"const": "pass"}, then={"properties": {"advice": {"const": ""}}})
    handoff_id, tab = review(return_contract=contract)
    tab.field("pass").check()
    tab.press("Send answer…")
    expect(tab.field("Reason")).to_have_accessible_description("Fill this in.")
    tab.field("Reason").fill("Fine.")
    expect(tab.page.get_by_role("alert")).to_be_hidden()
    tab.field("Reason").fill(" \n\u3000\u200b")
    tab.press("Send answer…")
    expect(tab.field("Reason")).to_have_accessible_description("Fill this in.")

    tab.field("Reason").fill("Fine.")
    tab.field("Note").fill(" ")
    tab.press("Add an item")
    tab.send()
    empties = {"fixed": "", "unused": "", "advice": ""}
    assert (
        output_of(admin, handoff_id) == {"reason": "Fine.", "tags": [], "verdict": "pass"} | empties
    )


def test_as_json_a_blank_text_is_sent_only_if_it_is_written(admin, review):
    handoff_id, tab = review()
    tab.field("pass").check()
    tab.press("Edit as JSON")
    tab.press("Send answer…")
    tab.shows("/reason Fill this in.")
    tab.field("The answer as JSON").fill('{"reason": " ", "verdict": "pass"}')
    tab.send()
    assert output_of(admin, handoff_id)["reason"] == " "


def test_a_choice_in_an_optional_group_can_be_cleared_and_each_alternative_has_fields(
    admin, review
):
    grade = {
        "type": "object",
        "required": ["level"],
        "properties": {"level": {"enum": ["low", "high"]}},
    }
    contract = with_verdict(fix=FIX, place=PLACE | {"anyOf": EITHER})
    contract["properties"]["risk"] = {
        "type": "object",
        "required": ["grade"],
        "properties": {"grade": grade},
    }
    handoff_id, tab = review(return_contract=contract)
    tab.field("high").check()
    tab.field("swap").check()
    tab.field("pass").check()
    tab.press("Send answer…")
    expect(tab.field("New text")).to_have_accessible_description("Fill this in.")
    expect(tab.group("Place")).to_contain_text("Page must be filled in, or else Line number must")
    expect(tab.button("Clear Verdict")).to_have_count(0)

    tab.press("Clear Level")
    tab.field("New text").fill("lamp")
    tab.field("Page").fill("3")
    tab.send()
    fix = {"kind": "swap", "new_text": "lamp"}
    assert output_of(admin, handoff_id) == {"fix": fix, "place": {"page": 3}, "verdict": "pass"}


def test_each_fault_that_the_server_finds_goes_once_its_value_is_mended(admin, review):
    # The page leaves these patterns to the server, since they could hang a browser.
    tag = TEXT | {"pattern": "^(a+)+$"}
    code = {"anyOf": [TEXT | {"pattern": r"^(\d)+$"}, TEXT | {"maxLength": 1}]}
    handoff_id, tab = review(return_contract=with_verdict(tag=tag, code=code))
    tab.expects_failure(422)
    tab.field("Tag").fill("a" * 60 + "b")
    tab.field("Code").fill("twelve")
    tab.field("pass").check()
    tab.send()
    tab.shows("The server refused the answer.")
    expect(tab.field("Tag")).to_be_focused()
    expect(tab.field("Tag")).to_have_accessible_description(
        "Must be one or more “a” one or more times."
    )

    tab.field("Tag").fill("aa")
    expect(tab.field("Tag")).to_have_accessible_description("")
    expect(tab.field("Code")).to_have_accessible_description(
        "Must be a digit one or more times, or else takes at most 1 character, and has 6."
    )
    tab.field("Code").fill("12")
    expect(tab.page.get_by_role("alert")).to_be_hidden()
    tab.send()
    assert output_of(admin, handoff_id) == {"tag": "aa", "code": "12", "verdict": "pass"}
