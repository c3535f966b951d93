"""A handoff without its text keeps what stops its result from counting twice."""

from datetime import datetime

import pytest
from consumer import CommandConsumer
from erasing import MARK, PRUNED, consumed, erase, event, prune
from harness import GATE, REJECT, wait_until
from jury import PAIR, on_panel, seat_route
from keeping import await_doubts, configure_consumers
from provider import flowing, stored_bytes
from server import OTHER_HASH, REJECTED, answer, checkpoint, held, ids, job
from test_mcp import OnHttp


def test_only_the_text_is_gone_from_a_view(project, server, start):
    api = start()
    withheld = {"private": {"expected": "reject"}, "forbidden_text": ["the butler did it"]}
    handoff_id = api.ask(relay_or_native_refs={"pr": 7}, trace={"run": 7}, **withheld)
    api.fail(reason="The model is down.", **held(api.lease()))
    api.refused("complete", **answer(api.lease(), {"verdict": "reject"}))
    measured = {"usage": {"input_tokens": 9}, "provenance": {"model": "small"}}
    api.complete(**answer(api.lease(), **measured))
    api.consume(handoff_id=handoff_id, consumer="editor")
    before = api.view(handoff_id)
    assert (before["pruned_at"], before["flags"]) == (None, ["discarded_negative"])

    prune(project)

    after = api.view(handoff_id)
    assert datetime.fromisoformat(after["pruned_at"]) >= datetime.fromisoformat(after["created_at"])
    expected = {name: value for name, value in before.items() if name not in withheld}
    expected |= {"pruned_at": after["pruned_at"], "question": None, "relay_or_native_refs": {}}
    expected["result"] = before["result"] | {"output": None}
    for attempt in expected["attempts"]:
        attempt |= {name: attempt[name] and None for name in ["detail"]}
        attempt |= {"reasons": []} if "reasons" in attempt else {}
    assert {name: value for name, value in after.items() if name not in withheld} == expected
    assert not any(after.get(name) for name in withheld)
    server.stop()
    assert start().view(handoff_id) == after


def test_a_pruned_result_is_never_applied_twice(project, server, start):
    api = start()
    handoff_id = api.decided()
    terms = {"handoff_id": handoff_id, "consumer": "editor", "checkpoint": checkpoint(0, "done")}
    first = api.consume(**terms, request_key="once")
    (announced,) = api.list_events()["events"]
    event_id = announced["event_id"]

    prune(project)

    for key in ({}, {"request_key": "once"}):
        again = api.consume(**terms, **key)
        assert (again["status"], again["receipt_id"]) == ("already_consumed", first["receipt_id"])
        assert again["result"] == first["result"] | {"output": None}
    assert api.consume_event(event_id=event_id, consumer="editor")["status"] == "already_consumed"
    assert api.refused("consume", **terms, result_hash=OTHER_HASH) == (409, "result_hash_conflict")
    newcomer = {"consumer": "indexer", "checkpoint": checkpoint(1, "again")}
    assert api.refused("consume", handoff_id=handoff_id, **newcomer) == PRUNED
    assert api.refused("consume_event", event_id=event_id, **newcomer) == PRUNED
    assert api.get_session(session_id="draft")["version"] == 1
    server.assert_sound(receipts=1)


def test_a_pruned_question_is_asked_again_only_at_another_gate(project, server, start):
    api = start()
    decided = consumed(api, output=REJECTED)
    cancelled = api.cancel(handoff_id=api.ask("cancelled"))["handoff_id"]

    prune(project)

    assert api.ask(source_session_id="another") == decided
    assert api.ask("cancelled", private=MARK, target_worker_class="other") == cancelled
    assert api.refused("submit", **job(handoff_id="new")) == (409, "already_asked")
    assert api.refused("appeal", handoff_id=decided, reason=MARK) == PRUNED
    for operation in ("retry", "relay_export"):
        refused = api.call(operation, handoff_id=cancelled)
        assert refused.refusal == PRUNED
        assert "another gate" in refused.body["detail"]
    assert api.leases() == api.leases(worker_class="other") == []
    assert api.view(decided)["result"]["verdict"] == "reject"
    assert api.view(cancelled)["question"] is None

    second = api.decided(task_or_gate="continuity-2")
    assert api.consume(handoff_id=second, consumer="indexer")["result"]["output"] is not None
    assert ids(api.view(second)["related"]) == [decided]
    server.assert_sound()


def test_an_unchanged_repeat_has_nothing_ignored(project, api):
    fields = {
        "private": "gold",
        "forbidden_text": ["the butler"],
        "relay_or_native_refs": {"pr": 7},
    }
    consumed(api, "derived", **fields)
    consumed(api, "named", handoff_id="named", **fields)

    prune(project)

    assert api.submit(**job("named", handoff_id="named", **fields))["ignored"] == []
    other = job("named", handoff_id="named", text="Another.")
    assert api.refused("submit", **other) == (409, "idempotency_conflict")
    assert api.submit(**job("derived", **fields))["ignored"] == []


def test_a_repeated_submit_does_not_move_its_session_again(project, api):
    request = job(checkpoint=checkpoint(0, "asked"), request_key="once")
    api.submit(**request)

    project.bailiff("forget", "letter")

    assert api.submit(**request)["state"] == "cancelled"
    session = api.get_session(session_id="draft")
    assert (session["version"], session["state"]) == (1, "asked")


def test_a_pruned_event_is_still_known_by_its_key_and_its_receipts(project, server, start):
    api = start()
    posted = api.post_event(**event("wake"))
    terms = {"event_id": posted["event_id"], "consumer": "editor", "request_key": "once"}
    first = api.consume_event(**terms)

    prune(project)

    (view,) = api.list_events()["events"]
    assert (view["payload"], view["payload_hash"]) == (None, posted["payload_hash"])
    assert api.post_event(**event("wake")) == posted
    other = event("wake", payload="Another.")
    assert api.refused("post_event", **other) == (409, "idempotency_conflict")
    repeated = api.consume_event(**terms)
    assert (repeated["receipt_id"], repeated["event"]["payload"]) == (first["receipt_id"], None)
    # Whoever is told `consumed` acts on the payload.
    assert repeated["status"] == "already_consumed"
    assert repeated["event"]["pruned_at"] == view["pruned_at"]
    assert api.refused("consume_event", event_id=posted["event_id"], consumer="new") == PRUNED
    server.assert_sound(receipts=1)


def test_the_resume_view_offers_no_result_that_cannot_be_consumed(project, api):
    api.decided("forgotten")
    kept = api.decided("kept")

    project.bailiff("forget", "forgotten")

    assert ids(api.get_session(session_id="draft", consumer="editor")["unconsumed"]) == [kept]


@pytest.mark.parametrize("idempotent", [False, True])
def test_a_configured_consumer_is_not_called_without_the_text(project, server, start, idempotent):
    repair = CommandConsumer(project, "repair")
    repair.switch("stop-before")
    wanted = {"polarity": ["negative"], "events": ["resume_request"], "idempotent": idempotent}
    configure_consumers(project, repair.entry(**wanted))
    api = start()
    api.decided("ahead", REJECTED)
    repair.await_noted("calls")
    api.decided(output=REJECTED)
    api.post_event(**event("wake"))

    assert erase(project, "forget", "letter") == {"handoffs": 1, "events": 1, "open_effects": 2}

    repair.switch("stop-before", on=False)
    for doubt, applied in zip(await_doubts(api, 2), (False, True), strict=True):
        assert "erased" in doubt["detail"]
        terms = {"receipt_id": doubt["receipt_id"], "applied": applied}
        assert api.settle_effect(**terms)["effect"] == "done"
    api.decided("behind", REJECTED)
    repair.await_noted("effects", 2)
    assert [each["resource_id"] for each in repair.noted("calls")] == ["ahead", "behind"]
    server.assert_sound()


def test_settling_a_forgotten_effect_promises_no_further_call(project, server):
    repair = CommandConsumer(project, "repair")
    repair.switch("fail")
    configure_consumers(project, repair.entry(polarity=["negative"]))
    api = server.start()
    api.decided(output=REJECTED)
    (doubt,) = await_doubts(api, 1)
    project.bailiff("forget", "letter")

    said = project.bailiff("settle", doubt["receipt_id"], "--not-applied").stdout

    assert "called again" not in said
    assert api.list_effects()["effects"] == []


def test_forget_ends_a_running_call_and_the_run_says_why(project):
    project.configure(project.route("held"))
    (chapter,) = project.write_chapters(1)
    run = project.start("run", *GATE)
    project.await_calls(1)

    assert erase(project, "forget", chapter) == {"handoffs": 1, "cancelled": 1}

    run.finish(3)
    project.await_no_processes()
    said = project.bailiff("run", *GATE, "--retry-failed", status=3).stdout
    assert "erased" in said
    assert "bailiff retry" not in said
    plan = project.bailiff("run", *GATE, "--retry-failed", "--dry-run", "--json").value
    assert (plan["stopped"], plan["open"]) == (1, 0)
    assert len(project.calls()) == 1
    assert b"Chapter 1." not in stored_bytes(project)
    project.assert_sound()


@pytest.mark.parametrize("panel", [False, True])
def test_the_commands_show_a_pruned_verdict_and_call_nobody(project, panel):
    classes = ["reviewer", "senior", *PAIR["seats"]]
    project.configure(*(seat_route(project, name, REJECT) for name in classes))
    if panel:
        project.write_gate(**on_panel(PAIR))
    (chapter,) = project.write_chapters(1, slips=[1])
    (view,) = project.gate(status=1)
    project.bailiff("appeal", chapter, "--reason", "It is a dream.", "--class", "senior")
    project.gate(status=1)
    history = project.bailiff("history", chapter, "--json").value
    calls = len(project.calls())

    said = project.bailiff("forget", f"./{chapter}").stdout

    assert "Erased the text of 2 handoffs and 0 events." in said
    assert "Backups and exports from before now still have the text." in said
    again = project.gate(status=1)[0]
    assert again["consume"] == "already_consumed"
    assert again["result"]["result_hash"] == view["result"]["result_hash"]
    for name in ("report.html", "report.xml"):
        assert "erased" in project.bailiff("run", *GATE, "--report", name, status=1).stdout
        assert "erased" in (project.folder / name).read_text()
    assert "Pruned" in project.bailiff("show", view["handoff_id"]).stdout
    assert "erased" in project.bailiff("show", view["handoff_id"], "--prompt", status=2).stderr
    assert "reject" in project.bailiff("list").stdout
    assert "reject" in project.bailiff("history", chapter).stdout
    assert project.bailiff("run", *GATE, "--dry-run", "--json").value["new"] == 0
    (version,) = project.bailiff("history", chapter, "--json").value["versions"]
    assert version["input_hash"] == history["versions"][0]["input_hash"]
    refused = project.bailiff("run", *GATE, "--consumer", "indexer", status=None)
    assert "another gate" in flowing(refused.stdout)
    assert len(project.calls()) == calls
    project.assert_sound()


@pytest.mark.parametrize("finding", ["--applied", "--not-applied"])
def test_a_forgotten_effect_is_settled_though_no_server_has_come_to_it(project, server, finding):
    repair = CommandConsumer(project, "repair")
    repair.switch("fail")
    configure_consumers(project, repair.entry(polarity=["negative"], idempotent=True))
    api = server.start()
    api.decided(output=REJECTED)
    (failed,) = wait_until(
        lambda: [each for each in api.list_effects()["effects"] if each["detail"]], "a failure"
    )
    server.stop()
    configure_consumers(project)
    project.bailiff("forget", "letter")

    settled = project.bailiff("settle", failed["receipt_id"], finding, "--json").value

    assert settled["effect"] == "done"
    assert project.bailiff("settle", failed["receipt_id"], finding, "--json").value == settled
    project.assert_sound()


def test_a_call_that_fails_after_its_effect_was_settled_does_not_reopen_it(project, server):
    waits = 'cd "$0"; [ -e began ] && { touch again; exit; }; touch began; '
    waits += "until [ -e end ]; do sleep 0.05; done; exit 1"
    entry = {"name": "repair", "command": ["sh", "-c", waits, str(project.folder)]}
    configure_consumers(
        project, entry | {"polarity": ["negative"], "idempotent": True, "concurrency": 1}
    )
    api = server.start()
    handoff_id = api.decided(output=REJECTED)
    wait_until((project.folder / "began").exists, "the call")
    project.bailiff("forget", "letter")
    (effect,) = api.list_effects()["effects"]
    api.settle_effect(receipt_id=effect["receipt_id"], applied=False)

    (project.folder / "end").touch()
    api.decided("next", REJECTED)
    wait_until((project.folder / "again").exists, "the next call")

    assert [receipt["effect"] for receipt in api.view(handoff_id)["receipts"]] == ["done"]
    server.assert_sound()


def test_a_late_reject_flags_a_pass_whose_text_is_gone(project, server, api):
    request = job()
    request["job"]["subject_id"] = "scene-4"
    handoff_id = api.submit(**request)["handoff_id"]
    first = api.lease()
    api.release(**held(first))
    api.complete(**answer(api.lease()))
    project.bailiff("forget", "letter")

    late = answer(first, REJECTED) | {"subject_id": "scene-4"}
    assert api.refused("complete", **late) == (409, "lease_lost")

    assert api.view(handoff_id)["flags"] == ["discarded_negative"]
    server.assert_sound()


def test_a_run_does_not_pass_on_a_result_that_it_could_not_consume(project):
    project.write_chapters(1)
    project.gate()
    prune(project)

    assert project.gate("--consumer", "indexer", status=3)[0]["consume"] is None
    assert project.gate()[0]["consume"] == "already_consumed"


def test_an_agent_reads_a_pruned_handoff_and_has_no_tool_to_erase(project, server, api):
    handoff_id = consumed(api)
    prune(project)
    agent = OnHttp(server, api.token)

    assert agent.view(handoff_id)["question"] is None
    assert agent.problem("consume", handoff_id=handoff_id, consumer="new")["code"] == "pruned"
    assert not agent.tools() & {"prune", "forget", "compact"}


def test_a_pruned_store_is_copied_to_postgres_as_it_is(postgres, project, server, api):
    handoff_id = consumed(api)
    api.post_event(**event("wake"))
    project.bailiff("forget", "letter")
    before = (api.view(handoff_id), api.list_events()["events"], api.check())
    server.stop()
    database = postgres.new_database()

    project.bailiff("store", "copy", database.url)

    api = server.start("--store", database.url)
    assert (api.view(handoff_id), api.list_events()["events"], api.check()) == before
    assert api.refused("consume", handoff_id=handoff_id, consumer="new") == PRUNED
    assert prune(project, "--unconsumed") == {}
