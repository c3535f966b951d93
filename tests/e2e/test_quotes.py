"""A quote that is not in the text voids a pass, and only flags a reject."""

import json

import pytest
from harness import handoff, statuses
from jury import PAIR
from server import job

FLAG = ["unverified_quote"]
TEXT = "Mira opened\tthe  letter,\r\nand wept.\n　　混沌未分天地乱，\n　　茫茫渺渺无人见。𠮷"
FINDING = {"type": "object", "properties": {"quote": {}}}
CONTRACT = {
    "type": "object",
    "required": ["verdict"],
    "properties": {
        "verdict": {"enum": ["pass", "reject"]},
        "findings": {"type": "array", "items": FINDING},
    },
}
QUOTING = {
    "return_contract": CONTRACT,
    "policy": {"quote_pointers": ["/findings/*/quote"]},
    "job": {
        "rubric": ["No slips of the pen."],
        "input": {"text": TEXT, "notes": ["Tobias is dead.", {"place": "The mill"}]},
    },
}
FOUND = [
    "Mira opened the letter, and wept.",
    "opened\nthe\u00a0letter",
    "  the\u2009let\u200bter\u2028",
    "混沌未分天地乱，茫茫渺渺无人见。",
    "天地乱， 茫茫\u3000渺渺",
    "见。𠮷",
    "The mill",
    "“mira opened”",
    "Mira opened … and wept.",
    "混沌未分天地乱,茫茫",
    ["Mira", "Tobias is dead."],
    ["Mira"] * 1000,
    [],
    None,
]
NOT_FOUND = [
    "Mira burned the letter",
    "and wept ... Mira opened",
    "混沌未分天地亂",
    "is dead. The mill",
    "No slips of the pen.",
    "notes",
    ["Mira", "Tobias is alive."],
    ["Mira"] * 1001,
    7,
    {"text": "Mira"},
]


def quoting(*quotes, verdict="reject"):
    return {"verdict": verdict, "findings": [{"quote": quote} for quote in quotes]}


@pytest.mark.parametrize(
    ("quotes", "flags"), [(FOUND, []), (NOT_FOUND, FLAG)], ids=["found", "not found"]
)
def test_a_quote_must_be_in_one_string_of_the_input_typography_aside(server, api, quotes, flags):
    for number, quote in enumerate(quotes):
        view = api.view(api.decided(f"ch{number}", quoting(quote), **QUOTING))
        assert (view["flags"], statuses(view)) == (flags, ["valid"]), quote
        assert view["result"]["output"] == quoting(quote)
    server.assert_sound()


def test_a_misquoting_reject_stands_and_names_the_places(server, api):
    handoff_id = api.decided(output=quoting("Mira", "made up", "wept", "invented"), **QUOTING)
    server.crash_and_restart()

    (attempt,) = api.view(handoff_id)["attempts"]
    assert attempt["code"] == "unverified_quote"
    named = [f"/findings/{n}/quote" in attempt["detail"] for n in range(4)]
    assert named == [False, True, False, True]
    assert api.refused("retry", handoff_id=handoff_id) == (409, "wrong_state")
    assert api.leases() == []
    delivery = api.consume(handoff_id=handoff_id, consumer="editor")
    assert (delivery["flags"], delivery["result"]["verdict"]) == (FLAG, "reject")
    assert "made up" not in json.dumps(api.entries())
    assert api.check_bundle(bundle=api.export(resource_id="letter"))["faults"] == []
    server.assert_sound()


def test_saying_where_the_quotes_are_does_not_ask_anew(server, api):
    handoff_id = api.decided(output=quoting("made up"), **QUOTING | {"policy": {}})

    reply = api.submit(**job(**QUOTING))

    assert (reply["handoff_id"], reply["ignored"]) == (handoff_id, ["policy"])
    assert api.view(handoff_id)["flags"] == []
    server.assert_sound(handoffs=1)


def test_a_pointer_that_could_find_nothing_is_refused(server, api):
    for pointer in ("findings", "/finding/*/quote", "/findings/*/qoute", "/findings/~2", 7):
        question = job(**QUOTING | {"policy": {"quote_pointers": ["/findings/0/quote", pointer]}})
        response = api.call("submit", **question)
        assert response.status == 422, pointer
        assert response.body["pointer"] == "/policy/quote_pointers/1"
    assert api.refused("submit", **job(**QUOTING | {"job": None})) == (422, "invalid_request")
    server.assert_sound(handoffs=0)


def test_a_tally_and_an_appeal_carry_the_flag(api, jury):
    panel_id = jury.convene(PAIR, **QUOTING)
    jury.vote("first", quoting("Mira", verdict="pass"))
    jury.vote("second", quoting("made up"))
    appeal = api.appeal(handoff_id=panel_id, reason="It is made up.", target_worker_class="senior")
    jury.vote("senior", quoting("invented"))

    assert api.view(panel_id)["flags"] == api.view(appeal["handoff_id"])["flags"] == FLAG


def test_a_pass_on_an_invented_quote_is_invalid(project):
    replies = [json.dumps(quoting(quote, verdict="pass")) for quote in ("made up", "wept")]
    project.configure(project.scripted(*replies))

    view = project.ask(**QUOTING | {"policy": QUOTING["policy"] | {"backoff_ms": 0}})

    assert [attempt["code"] for attempt in view["attempts"]] == ["unverified_quote", None]
    assert (statuses(view), view["flags"]) == (["invalid", "valid"], [])


def test_a_run_mentions_the_misquote_of_a_reject(project):
    project.configure(project.scripted(json.dumps(quoting("made up"))))

    done = project.bailiff("run", project.write("one.json", handoff(**QUOTING)), status=1)

    assert "is not in the text" in done.stdout
    assert "/findings/0/quote" in project.bailiff("show", "letter").stdout
    assert len(project.calls()) == 1
    project.assert_sound(results=1, receipts=1)
