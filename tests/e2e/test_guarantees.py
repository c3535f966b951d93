"""Guarantees that cut across features. docs/internals/tests.md names the tests of the others."""

import json
import shutil

from consumer import CommandConsumer
from harness import CONTRACT, endings, wait_until
from server import PASSED, REJECTED, answer, checkpoint, job
from test_mcp import OnHttp

BUILT_IN_EVENTS = [
    *("resume_request", "semantic_job", "semantic_result", "eval_request", "eval_result"),
    *("maintenance_request", "research_refresh", "feedback_observation", "acceptance_observation"),
]


def test_a_request_key_is_new_in_another_session_or_operation(api):
    handoff_id = api.decided()
    for session in ("draft", "other"):
        written = api.put_session(**checkpoint(0, session, session), request_key="k")
        assert (written["session_id"], written["version"]) == (session, 1)
    assert api.consume(handoff_id=handoff_id, consumer="m", request_key="k")["status"] == "consumed"


def test_a_command_repeats_a_write_of_unknown_outcome_under_its_key(project, server):
    api = server.start("--fault", "session.after_commit=error")
    project.environment["BAILIFF_TOKEN"] = api.token

    put = ("session", "put", "draft", "--expect", 0, "--state", "{next: 4}")
    assert project.bailiff(*put, "--server", server.url, "--json").value["version"] == 1
    assert "fault injected" in server.stop().stderr


def test_a_request_key_does_not_show_a_tokens_secret_again(api):
    terms = {"name": "ci", "scopes": ["observe"], "request_key": "k"}
    secret = api.create_token(**terms)["token"]

    repeat = api.call("create_token", **terms)
    assert repeat.refusal == (409, "idempotency_conflict")
    assert secret not in json.dumps(repeat.body)


def test_the_built_in_event_types_are_taken_and_no_other(api):
    for kind in BUILT_IN_EVENTS:
        api.post_event(type=kind, idempotency_key=kind, payload={})
    refusal = api.refused("post_event", type="canon_write", idempotency_key="k", payload={})

    assert refusal == (422, "unknown_event_type")
    assert [event["type"] for event in api.list_events()["events"]] == BUILT_IN_EVENTS


def test_neither_a_checkpoint_nor_a_referenced_file_is_added_to_a_packet(project, api):
    notes = str(project.folder / project.write("notes.md", "MARKER of the file"))
    api.ask(artifact_refs=[notes], checkpoint=checkpoint(0, "MARKER of the checkpoint"))

    lease = api.lease()
    assert lease["question"]["artifact_refs"] == [notes]
    assert "MARKER" not in json.dumps(lease)


def test_another_input_rubric_contract_or_permission_is_another_fingerprint(project):
    first = job()
    others = [
        job(text="Another text."),
        first | {"job": first["job"] | {"rubric": ["Another rule."]}},
        job(return_contract=CONTRACT | {"additionalProperties": False}),
        job(permissions={"canon_write": True}),
    ]
    rerouted = job(target_worker_class="editor", policy={"priority": 1}, private="A note.")
    file = project.write("all.json", [first, *others, rerouted])

    *distinct, last = project.bailiff("fingerprint", file).stdout.split()
    assert len(set(distinct)) == 1 + len(others)
    assert last == distinct[0]


def test_a_question_and_its_result_have_one_identity_over_every_transport(project, server, api):
    agent = OnHttp(server, api.token)
    submits = [
        project.bailiff("submit", project.write("one.json", job()), "--json").value,
        api.submit(**job()),
        agent.call("submit", **job()),
    ]
    assert len({(s["handoff_id"], s["job_id"], s["fingerprint"]) for s in submits}) == 1

    api.complete(**answer(api.lease(), REJECTED))
    api.ask(task_or_gate="by-agent")
    agent.call("complete", **answer(agent.lease(), REJECTED))
    relay = api.relay_export(handoff_id=api.ask(task_or_gate="by-relay"))
    envelope = {name: relay[name] for name in ("attempt_id", "fingerprint")} | {"output": REJECTED}
    api.relay_import(text=json.dumps(envelope), reviewer="chat", worker_session_id="chat")

    views = api.list_handoffs()["handoffs"]
    assert [view["result"]["provenance"]["transport"] for view in views] == ["http", "mcp", "relay"]
    assert len({(view["fingerprint"], view["result"]["result_hash"]) for view in views}) == 1


def test_provenance_names_both_sessions_and_the_attempt_and_no_credential(server, api):
    worker = server.caller("worker", "work")
    handoff_id = api.ask()
    lease = worker.lease(worker_session_id="night-shift")
    worker.complete(**answer(lease))

    provenance = api.view(handoff_id)["result"]["provenance"]
    expected = {
        "source_session_id": "draft",
        "worker_session_id": "night-shift",
        "handoff_id": handoff_id,
        "attempt_id": lease["attempt_id"],
        "transport": "http",
        "provider": None,
        "requested_model": None,
        "model": None,
        "attested_by": "token",
    }
    assert {name: provenance[name] for name in expected} == expected
    for secret in (worker.token, lease["lease_token"]):
        assert secret not in json.dumps(provenance)


def test_a_confidence_score_decides_nothing(project):
    unsure, sure = REJECTED | {"confidence": 0.01}, PASSED | {"confidence": 0.99}
    routes = [project.scripted(json.dumps(r), name=r["verdict"]) for r in (unsure, sure)]
    project.configure(*routes)

    view = project.ask(status=1)
    assert (endings(view), view["result"]["output"]) == ([("reject", "valid", None)], unsure)


def test_a_receipt_has_the_same_id_in_a_copy_of_the_store_that_was_put_back(project):
    handoff_id = project.ask()["handoff_id"]
    no_socket = shutil.ignore_patterns("*.sock")
    shutil.copytree(project.database.parent, project.folder / "earlier", ignore=no_socket)
    project.ask("--data", "unrelated")

    def receipt(consumer, *where):
        taken = project.bailiff("consume", handoff_id, "--consumer", consumer, "--json", *where)
        assert taken.value["status"] == "consumed"
        return taken.value["receipt_id"]

    first = {name: receipt(name) for name in ("repair", "archive")}
    # In the other order, so that a counter would swap them.
    assert {name: receipt(name, "--data", "earlier") for name in ("archive", "repair")} == first
    assert len({*first.values(), receipt("repair", "--data", "unrelated")}) == 3


def test_a_consumer_that_is_added_later_is_owed_nothing_older(project, server, api):
    older = api.decided("older", REJECTED)
    server.stop()
    repair = CommandConsumer(project, "repair")
    project.write("bailiff.yaml", {"consumers": [repair.entry(polarity=["negative"])]})
    server.start()
    newer = api.decided("newer", REJECTED)

    wait_until(lambda: api.measures()["bailiff_deliveries_owed"] == 0, "the deliveries")
    assert [call["handoff_id"] for call in repair.await_noted("calls")] == [newer]
    assert [api.view(each)["owed_to"] for each in (older, newer)] == [[], ["repair"]]


def test_a_worker_reads_only_the_packets_that_it_has_leased(server, api):
    owner, other = server.caller("owner", "work"), server.caller("other", "work")
    handoff_id = api.ask()
    lease = owner.lease()

    assert owner.get_attempt(attempt_id=lease["attempt_id"])["question"] == lease["question"]
    assert other.refused("get_attempt", attempt_id=lease["attempt_id"]) == (404, "not_found")
    assert other.refused("get_handoff", handoff_id=handoff_id) == (403, "forbidden")
    assert other.refused("list_handoffs") == (403, "forbidden")
