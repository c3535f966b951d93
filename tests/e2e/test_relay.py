"""A question goes to another chat by copy and paste, and its reply comes back the same way."""

import json
import re

import pytest
from harness import CONTRACT, PASS, REJECT, handoff, statuses
from server import OTHER_HASH, PASSED, REJECTED, answer, job

SIGNED = {"reviewer": "second-chat", "worker_session_id": "chat-2"}
SIGNATURE = ("--reviewer", "second-chat", "--session", "chat-2")
INDEPENDENT = {"rubric": ["No slips."], "input": "Mira left.", "independent_gate": True}


def envelope(relay, output=PASSED, **members):
    names = {name: relay[name] for name in ("attempt_id", "fingerprint")}
    return json.dumps(names | {"output": output} | members, indent=2, ensure_ascii=False)


def exported(api, resource_id="letter", **fields):
    return api.relay_export(handoff_id=api.ask(resource_id, **fields))


def paste(api, text, **members):
    return api.call("relay_import", text=text, **SIGNED | members)


def export_by_command(project, **fields):
    project.bailiff("submit", project.write("one.json", handoff(**fields)))
    return project.bailiff("relay", "export", "letter", "--json").value


def import_by_command(project, content, *arguments, status=0):
    file = project.write("reply.txt", content)
    return project.bailiff("relay", "import", file, *SIGNATURE, *arguments, status=status)


def test_a_chat_answers_from_the_printed_packet_alone(project):
    project.bailiff("submit", project.write("one.json", handoff()))
    printed = project.bailiff("relay", "export", "letter")
    assert "bailiff relay import" in printed.stderr
    waiting = project.show("letter")["waiting"]
    assert (waiting["status"], waiting["cause"]) == ("awaiting_user", "with_person")
    assert "relay import" in project.bailiff("run", "one.json", status=3).stdout

    reply = re.search(r'^\{"attempt_id".*', printed.stdout, re.M)[0].replace("OUTPUT", REJECT)
    done = import_by_command(project, reply, "--provider", "vendor", "--model", "chat-model")
    assert "letter: reject" in done.stdout

    result = project.ask(status=1)["result"]
    assert result["output"] == REJECTED
    declared = {"transport": "relay", "attested_by": "declared", "model": "chat-model"}
    assert result["provenance"].items() >= (SIGNED | declared).items()
    assert project.calls() == []
    project.assert_sound(handoffs=1, results=1, receipts=1)


def test_the_packet_holds_the_whole_question_and_nothing_private(server, api):
    handoff_id = api.ask(
        text='第一回\n"Mira" left.',
        instructions="Read it twice.",
        artifact_refs=["notes/map.md"],
        input_fingerprints=["outline-3"],
        context_policy={"spoilers": "withheld"},
        private={"expected": "the gold answer"},
        forbidden_text=["the butler did it"],
    )
    relay = server.caller("courier", "relay").relay_export(handoff_id=handoff_id)
    shown = ['第一回\n"Mira" left.', "Read it twice.", "No slips.", "notes/map.md", "outline-3"]
    shown += ["spoilers", json.dumps(CONTRACT, separators=(",", ":")), relay["attempt_id"]]
    for text in [*shown, api.view(handoff_id)["fingerprint"]]:
        assert text in relay["text"]
    assert not re.search("gold answer|butler|blf_|lease_token", json.dumps(relay))

    leak = paste(api, envelope(relay, {"reason": "So the butler did it.", "verdict": "pass"}))
    assert leak.refusal == (422, "semantic_invalid")
    assert "butler" not in json.dumps([leak.body, api.entries(), api.view(handoff_id)["attempts"]])


def test_an_export_that_is_repeated_gives_the_same_packet(server, api):
    handoff_id = api.ask()
    first = api.relay_export(handoff_id=handoff_id, request_key="once")
    assert api.relay_export(handoff_id=handoff_id, request_key="once") == first
    assert api.relay_export(handoff_id=handoff_id) == first
    server.crash_and_restart()
    assert api.relay_export(handoff_id=handoff_id, request_key="once") == first
    assert statuses(api.view(handoff_id)) == ["active"]
    assert api.leases() == []


def test_an_export_in_the_wrong_state_says_what_to_do(api):
    decided, leased = api.decided("one"), api.ask("two")
    api.lease()
    cancelled = api.ask("three")
    api.cancel(handoff_id=cancelled)
    for handoff_id, advice in [(decided, "show"), (leased, "cancel"), (cancelled, "retry")]:
        response = api.call("relay_export", handoff_id=handoff_id)
        assert response.refusal == (409, "wrong_state")
        assert f"bailiff {advice}" in response.body["detail"]
    assert api.refused("relay_export", handoff_id="nothing") == (404, "not_found")


def test_relaying_needs_the_scope_and_the_reach(server, api):
    relay = exported(api)
    for caller in [
        server.caller("others", "manage", "work"),
        server.caller("poems", "relay", resource_prefix="poems/"),
        server.caller("later", "relay", session_prefix="later"),
        server.caller("editors", "relay", worker_classes=["editor"]),
    ]:
        assert caller.refused("relay_export", handoff_id=relay["handoff_id"]) == (403, "forbidden")
        assert paste(caller, envelope(relay)).refusal == (403, "forbidden")


def test_a_paste_cannot_answer_for_a_worker(api):
    api.ask()
    lease = api.lease()
    assert paste(api, envelope(lease)).refusal == (404, "not_found")
    api.complete(**answer(lease))


GOOD_PASTES = {
    "fenced": lambda reply, _: f"```json\n{reply}\n```\n",
    "amid prose": lambda reply, _: f"Sure! Here it is {{as asked}}:\n\n{reply}\n\nAnything else?",
    "twice": lambda reply, _: f"{reply}\nOnce more, to copy:\n```\n{reply}\n```",
    "BOM": lambda reply, _: reply.encode("utf-8-sig"),
    "UTF-16": lambda reply, _: reply.replace("\n", "\r\n").encode("utf-16"),
    "CRLF": lambda reply, _: f"```json\n{reply}\n```\n".replace("\n", "\r\n"),
    "think block": lambda reply, _: f"<think>Perhaps {REJECT}? No.</think>\n{reply}",
    "whole chat": lambda reply, packet: f"You said:\n{packet}\nAssistant said:\n{reply}\n",
}


@pytest.mark.parametrize("form", GOOD_PASTES)
def test_a_reply_is_taken_as_it_was_pasted(project, form):
    relay = export_by_command(project)
    output = {"reason": "“读得通”, and {so} on.", "verdict": "pass"}
    import_by_command(project, GOOD_PASTES[form](envelope(relay, output), relay["text"]))
    view = project.show("letter")
    assert (view["result"]["output"], view["flags"]) == (output, [])


@pytest.mark.parametrize("file", [(), ("-",)])
def test_a_reply_can_come_on_stdin(project, file):
    path = project.folder / project.write("reply.txt", envelope(export_by_command(project)))
    with path.open() as stdin:
        done = project.bailiff("relay", "import", *file, *SIGNATURE, "--json", stdin=stdin)
    assert done.value["verdict"] == "pass"


BAD_PASTES = {
    "typographic quotes": (lambda r: re.sub(r'"(.*?)"', r"“\1”", envelope(r)), "quot"),
    "cut off": (lambda r: envelope(r)[:-30], "does not parse"),
    "no envelope": (lambda r: PASS, "envelope"),
    "prose": (lambda r: "It reads well, so I would pass it.", "no JSON object"),
    "empty": (lambda r: "", "empty"),
    "the question": (lambda r: r["text"], "reply"),
    "wrong fingerprint": (lambda r: envelope(r, fingerprint=OTHER_HASH), "fingerprint"),
    "wrong attempt": (lambda r: envelope(r, attempt_id="a_0_1_1"), "attempt_id"),
    "extra member": (lambda r: envelope(r, note="Done."), "beside"),
    "broken contract": (lambda r: envelope(r, {"verdict": "pass"}), "reason"),
    "two answers": (lambda r: envelope(r) + envelope(r, PASSED | {"reason": "Or so."}), "two"),
}


@pytest.mark.parametrize("form", BAD_PASTES)
def test_a_bad_paste_says_what_is_wrong_and_can_be_tried_again(project, form):
    relay = export_by_command(project, policy={"max_attempts": 1})
    spoil, words = BAD_PASTES[form]
    assert words in import_by_command(project, spoil(relay), status=2).stderr
    import_by_command(project, envelope(relay))
    view = project.show("letter")
    assert (statuses(view), view["flags"]) == (["valid"], [])


REFUSED_REJECTS = {
    "broken contract": lambda r: envelope(r, {"verdict": "reject"}),
    "cut off": lambda r: envelope(r, REJECTED).rstrip("}\n "),
    "typographic quotes": lambda r: re.sub(r'"(.*?)"', r"“\1”", envelope(r, REJECTED)),
    "output as a string": lambda r: envelope(r, REJECT),
    "extra member": lambda r: envelope(r, REJECTED, note="Done."),
}


@pytest.mark.parametrize("form", REFUSED_REJECTS)
def test_a_refused_reject_flags_a_later_pass(project, form):
    relay = export_by_command(project)
    import_by_command(project, REFUSED_REJECTS[form](relay), status=2)
    import_by_command(project, envelope(relay, {"verdict": "pass"}), status=2)
    import_by_command(project, envelope(relay))
    assert project.ask(status=1)["flags"] == ["discarded_negative"]


def flags_after_a_pass(api, relay):
    assert paste(api, envelope(relay)).status == 200
    return api.view(relay["handoff_id"])["flags"]


def test_a_bare_reject_in_the_whole_chat_flags_a_later_pass(api):
    relay = exported(api)
    assert paste(api, relay["text"] + REJECT).refusal == (422, "semantic_invalid")
    assert flags_after_a_pass(api, relay) == ["discarded_negative"]


def test_a_bare_reject_whose_attempt_is_named_flags_a_later_pass(api):
    relay = exported(api)
    assert paste(api, REJECT, attempt_id=relay["attempt_id"]).refusal == (422, "semantic_invalid")
    assert flags_after_a_pass(api, relay) == ["discarded_negative"]


def test_a_reject_earlier_in_the_pasted_chat_is_not_lost(api):
    relay = exported(api)
    chat = [relay["text"], envelope(relay, REJECTED), relay["text"], envelope(relay)]
    paste(api, "\n".join(chat))
    assert flags_after_a_pass(api, relay) == ["discarded_negative"]


def test_a_reject_of_another_fingerprint_flags_nothing(api):
    relay = exported(api)
    assert paste(api, envelope(relay, REJECTED, fingerprint=OTHER_HASH)).status == 422
    assert flags_after_a_pass(api, relay) == []


def test_an_independent_gate_takes_another_reviewer_and_says_that_this_is_declared(api):
    relay = exported(api, job=INDEPENDENT)
    for author in [{"reviewer": "admin"}, {"worker_session_id": "draft"}]:
        response = paste(api, envelope(relay), **author)
        assert response.refusal == (422, "semantic_invalid")
        assert "independent" in response.body["detail"]
    assert flags_after_a_pass(api, relay) == ["independence_declared"]


def test_a_repeat_is_harmless_and_another_answer_is_a_conflict(server, api):
    relay = exported(api)
    first = paste(api, envelope(relay, REJECTED)).body
    assert paste(api, f"```\n{envelope(relay, REJECTED)}\n```").body == first
    assert paste(api, envelope(relay)).refusal == (409, "result_hash_conflict")
    assert api.view(relay["handoff_id"])["result"]["output"] == REJECTED
    server.assert_sound(results=1)


def test_a_relay_that_is_not_answered_expires(api):
    handoff_id = api.ask()
    relay = api.relay_export(handoff_id=handoff_id, lease_ms=100)
    assert statuses(api.await_state(handoff_id, "queued")) == ["expired"]
    assert paste(api, envelope(relay, REJECTED)).refusal == (409, "lease_lost")
    again = api.relay_export(handoff_id=handoff_id)
    assert again["fingerprint"] == relay["fingerprint"]
    assert flags_after_a_pass(api, again) == ["discarded_negative"]


def test_a_cancel_ends_the_relay(project):
    relay = export_by_command(project)
    project.bailiff("cancel", "letter")
    assert "cancelled" in import_by_command(project, envelope(relay), status=2).stderr
    assert project.show("letter")["result"] is None


def test_a_relay_and_its_refused_reject_outlive_a_kill(server, api):
    relay = exported(api)
    assert paste(api, envelope(relay, {"verdict": "reject"})).status == 422
    server.crash_and_restart()
    assert api.view(relay["handoff_id"])["waiting"]["status"] == "awaiting_user"
    assert flags_after_a_pass(api, relay) == ["discarded_negative"]
    server.crash_and_restart()
    assert statuses(api.view(relay["handoff_id"])) == ["valid"]
    server.assert_sound(results=1)


def test_a_waiting_run_ends_with_the_pasted_verdict(project):
    relay = export_by_command(project)
    run = project.start("run", "one.json", "--wait")
    run.await_message("relay")
    import_by_command(project, envelope(relay, REJECTED))
    assert "It has a fault." in run.finish(1).stdout


def test_an_export_and_a_claim_never_both_win(server, api):
    for turn in range(30):
        handoff_id = api.submit(**job(f"letter-{turn}"))["handoff_id"]
        calls = {
            "relay_export": {"handoff_id": handoff_id},
            "claim": {"worker_class": "reviewer", "worker_session_id": "desk"},
        }
        order = sorted(calls, reverse=turn % 2 == 0)
        replies = server.at_once([(name, calls[name]) for name in order])
        export, claim = replies[order.index("relay_export")], replies[order.index("claim")]
        if export.status == 200:
            assert claim.body["attempts"] == []
            assert paste(api, envelope(export.body)).status == 200
        else:
            assert export.refusal == (409, "wrong_state")
            api.complete(**answer(claim.body["attempts"][0]))
        assert statuses(api.view(handoff_id)) == ["valid"]
    server.assert_sound(results=30)


@pytest.mark.parametrize("reply", [REJECT, "I reject it.", "Verdict: reject\n{envelope}"])
def test_a_reject_outside_the_envelope_flags_the_pass_of_the_only_relay(api, reply):
    relay = exported(api)

    assert paste(api, reply.replace("{envelope}", envelope(relay))).status == 422

    assert "discarded_negative" in paste(api, envelope(relay)).body["flags"]
