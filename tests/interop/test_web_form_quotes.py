"""Quotes: how they are made, and that the page judges them as the server does."""

import json
import re

from harness import outside_data
from playwright.sync_api import expect
from server import answer, job
from web_page import PHONE
from web_reviews import FINDINGS, output_of, with_verdict

pytest_plugins = ["web_page", "web_reviews"]

CHECKED = {"return_contract": FINDINGS, "policy": {"quote_pointers": ["/evidence/*/quote"]}}
MISTYPED = re.compile("These words are not in the text")

# A text, quotes that it has, and quotes that it lacks.
AWKWARD = [
    (
        "“Oh dear!” she\nsaid—_twice_—and **ran**.",
        ['"oh dear!" She said - twice', "andran", "ran;", ", twice", "", " ... ", "“”"],
        ["Oh dear she", "ran!", "said, twice", "shes aid x"],
    ),
    (
        "One. Two… three [...] four (...) five. . . six",
        ["one … four", "One[...]six", "two three", "two...three", "five six", "One (...) five"],
        ["four ... one", "One Two", "two. three", "one ... one", "three [..] four"],
    ),
    (
        "他说：「你好。」然后\n走了……再见⋯完",
        ["他说:“你好.”", "然后走了", "他说……再见", "走了再见完"],
        ["他說", "你好然后", "他说，你好"],
    ),
    (
        "Straße ẞ ΟΔΟΣ ıI İz ᾴ ǅ ﬁn Ꭰ",
        ["STRASSE ss", "οδοσ", "οδος", "ıi", "i\u0307z", "α\u0301\u0345", "dž", "FIN", "ꭰ"],
        ["iI İ", "iz", "strase", "αι"],
    ),
    (
        "cafe\u0301 q\u0323\u0307 ｶﾞ 한글 ①Ａ㎒ so\u00adft\u200b e\u200d\u0301! ´",
        ["café", "q\u0307\u0323", "ガ", "\u1112\u1161\u11ab", "1amhz", "soft", "é!", "ㅎㅏ\u11ab"],
        ["cafe", "カ", "하", "e!"],
    ),
    (
        "a\u00a0b\u2028c\x85d\te−f─g«h»i`jʼk👩\u200d👧l\ufeffm\x1fn\u2800o",
        ["abcdefghijk", "👩👧", "👧lm"],
        ["mn", "no", "👨"],
    ),
    ("z" + "\u0301" * 40 + "y", ["z" + "\u0301" * 35 + "y"], ["z\u0301y"]),
    (
        {"text": "The end", "notes": ["of it", {"deep": "down here"}], "count": 12},
        ["of it", "down here"],
        ["end of it", "The ... here", "deep", "12"],
    ),
]

UNFOUND = """async (cases) => {
    const [{ parse }, { Quoter }] = await Promise.all(
        ["json", "quoter"].map((name) => import(`/web/${name}.js`)));
    return cases.map(([input, output, pointers]) => new Quoter(parse(input), pointers)
        .unfound(parse(output)).map(({ path }) => `/${path.join("/")}`));
}"""

MARKED = """async ([text, quotes]) => {
    const [{ QuoteFinder }, { prose }] = await Promise.all(
        ["quotes", "reader"].map((name) => import(`/web/${name}.js`)));
    const finder = new QuoteFinder(text);
    const marks = quotes.flatMap((quote, id) =>
        finder.find(quote).map(([start, end]) => ({ start, end, id: String(id) })));
    const element = prose(text, { marks });
    const under = (id) => [...element.querySelectorAll(`[data-finding="${id}"]`)];
    const marked = quotes.map((_, id) => under(id).map((mark) => mark.textContent).join(""));
    return [element.textContent, ...marked];
}"""

# Whether the browser would act on a key that an input method has taken, but has let through.
KEY_OF_COMPOSITION = """(key) => document.activeElement.dispatchEvent(
    new KeyboardEvent("keydown", { key, isComposing: true, bubbles: true, cancelable: true }))"""


def test_the_page_and_the_server_find_the_same_quotes(server, open_tab):
    admin = server.start()
    cases = [(text, {"quotes": has + lacks}, ["/quotes"]) for text, has, lacks in AWKWARD]
    wanted = [
        [f"/quotes/{len(has) + index}" for index in range(len(lacks))] for _, has, lacks in AWKWARD
    ]
    nested = {"a": [{"q": ["lamp", ["lump"]]}, {"q": None}, {"q": 7}, {"r": "x"}], "b": ["x", "y"]}
    cases.append(("A lamp.", nested, ["/a/*/q", "/b/1"]))
    wanted.append(["/a/0/q/1/0", "/a/2/q", "/b/1"])

    unverified = []
    for number, (text, output, pointers) in enumerate(cases):
        question = {"job": {"rubric": "Any.", "input": text}, "return_contract": {"type": "object"}}
        asked = admin.submit(
            **job(f"case-{number}", policy={"quote_pointers": pointers}, **question)
        )
        admin.complete(**answer(admin.lease(), output | {"verdict": "reject"}))
        unverified.append(
            re.findall(r"/[\w/]+", admin.view(asked["handoff_id"])["attempts"][0]["detail"])
        )
    assert unverified == wanted

    tab = open_tab()
    tab.go()
    written = [(json.dumps(text), json.dumps(output), each) for text, output, each in cases]
    assert tab.page.evaluate(UNFOUND, written) == wanted

    text = "😀 The ﬁrst—cafe\u0301\nshut. “Go!” she said.\n"
    quotes = ["first café shut", "CAFÉ … she", "“Go!” she said."]
    marked = ["ﬁrst—cafe\u0301\nshut", "cafe\u0301she", "“Go!” she said."]
    assert tab.page.evaluate(MARKED, [text, quotes]) == [text, *marked]


def test_a_mistyped_quote_holds_back_a_reject_and_as_json_is_warned_of(admin, review):
    handoff_id, tab = review(**CHECKED)
    tab.field("Reason").fill("A slip.")
    tab.press("Add an item")
    tab.field("Line").fill("1")
    tab.field("Quote").fill("Mira opend")
    tab.field("reject").check()
    tab.press("Send answer…")
    expect(tab.field("Quote")).to_have_accessible_description(MISTYPED)
    expect(tab.field("Quote")).to_be_focused()

    tab.press("Edit as JSON")
    tab.press("Send answer…")
    expect(tab.page.get_by_role("dialog")).to_contain_text("a reject is flagged.Mira opend")
    tab.press("Go back")
    tab.press("Use the form")
    tab.field("Quote").fill("“mira … letter”")
    tab.send()
    assert admin.await_state(handoff_id, "validated")["flags"] == []


def test_only_what_the_pointers_name_is_checked_and_any_such_field_takes_a_passage(admin, review):
    text = {"type": "string"}
    contract = with_verdict(quote=text, worst=text, others={"type": "array", "items": text})
    policy = {"quote_pointers": ["/worst", "/others"]}
    handoff_id, tab = review(return_contract=contract, policy=policy)
    tab.field("Quote").fill("Words of my own.")
    tab.select("Mira", line=1)
    tab.button("Quote the selection").first.click()
    tab.select("letter", line=1)
    tab.group("Others").get_by_role("button", name="Quote the selection").click()
    tab.field("pass").check()
    tab.send()
    quotes = {"quote": "Words of my own.", "worst": "Mira", "others": ["letter"]}
    assert output_of(admin, handoff_id) == quotes | {"verdict": "pass"}


def test_a_quote_is_made_by_keyboard_alone(admin, review):
    text = "Rain.\nMr. Hale lit the lamp. It smoked.\n\nAt dawn the lamp went out! He slept. Rain."
    handoff_id, tab = review(text=text, **CHECKED)
    keyboard = tab.page.keyboard
    tab.tab_to(tab.field("Reason"))
    keyboard.type("Lamps.")
    tab.enter(tab.button("Find a passage…"))
    keyboard.type("THE LAMP")
    expect(tab.page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        ["Line 2 Mr. Hale lit the lamp.", "Line 4 At dawn the lamp went out!"]
    )
    tab.assert_accessible()
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    expect(tab.field("Line", "Evidence 1")).to_be_focused()

    tab.enter(tab.button("Find a passage…"))
    keyboard.type("dawn...slept\n")
    expect(tab.field("Line", "Evidence 2")).to_be_focused()
    tab.tab_to(tab.field("pass"))
    keyboard.press("ArrowRight")
    tab.enter(tab.button("Send answer…"))
    tab.enter(tab.button("Send"))
    assert output_of(admin, handoff_id)["evidence"] == [
        {"line": 2, "quote": "Mr. Hale lit the lamp."},
        {"line": 4, "quote": "At dawn the lamp went out! He slept."},
    ]


def test_a_quote_is_made_by_touch_on_a_phone(review):
    # Firefox takes no touch below the edge of its window, which a taller phone overhangs.
    small = PHONE | {"viewport": {"width": 360, "height": 640}}
    _, tab = review(small, text=outside_data("novels/alice/01.txt").read_text(), **CHECKED)
    tab.touch_select("dear! I shall", line=17)
    tab.tap(tab.button("↓ Quote this"))
    expect(tab.field("Quote")).to_have_value("dear! I shall")
    expect(tab.field("Line")).to_have_value("17")
    expect(tab.field("Quote")).to_be_in_viewport()
    tab.tap(tab.button("↑ Text"))
    expect(tab.page.locator('[data-line="17"]')).to_be_in_viewport()


def test_a_selection_that_runs_past_the_text_is_cut_to_it(review):
    _, tab = review(**CHECKED)
    tab.select("letter", line=1)
    tab.field("Reason").evaluate("(field) => getSelection().extend(field.parentNode, 0)")
    tab.press("Quote the selection")
    expect(tab.field("Quote")).to_have_value("letter.")


def test_an_input_method_is_left_to_finish_and_its_enter_sends_nothing(admin, review):
    handoff_id, tab = review(text="他说你好。她走了。", **CHECKED)
    tab.field("reject").check()
    tab.press("Send answer…")
    reason = tab.field("Reason")
    expect(reason).to_be_focused()
    tab.compose("b", "bu", "buhao")
    expect(reason).to_have_value("buhao")
    expect(reason).to_have_accessible_description("Fill this in.")
    tab.commit("不好")
    expect(reason).to_have_value("不好")
    expect(reason).to_have_accessible_description("")

    tab.press("Find a passage…")
    tab.compose("你好")
    expect(tab.page.get_by_role("dialog")).to_contain_text("1 passage.")
    assert not tab.page.evaluate(KEY_OF_COMPOSITION, "Escape")
    assert not tab.page.evaluate(KEY_OF_COMPOSITION, "Enter")
    tab.commit("你好")
    tab.page.keyboard.press("Enter")

    expect(tab.field("Line")).to_be_focused()
    tab.field("Line").clear()
    tab.compose("１")
    tab.page.keyboard.press("Enter")
    tab.commit("１")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    tab.page.keyboard.press("Enter")
    tab.press("Send")
    evidence = [{"line": 1, "quote": "他说你好。"}]
    assert output_of(admin, handoff_id) == {
        "reason": "不好",
        "evidence": evidence,
        "verdict": "reject",
    }
