"""What an operator sees of a server: its start, metrics, log and stop."""

import json

from harness import statuses, wait_until
from jsonschema import Draft202012Validator
from server import LONG_MS, LONGEST_WAIT_MS, answer, held, job

TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def test_port_0_takes_a_free_port(project):
    command = project.start("serve", "--listen", "127.0.0.1:0", "--json")

    wait_until(lambda: "\n" in command.stdout.so_far(), "the announcement")

    host, port = json.loads(command.stdout.so_far())["url"].rsplit(":", 1)
    assert (host, int(port) > 0) == ("http://127.0.0.1", True)


def test_the_document_describes_requests_as_they_are_taken(server, api):
    described = server.document.operations["submit"]["requestBody"]["content"]["application/json"]
    validator = Draft202012Validator(described["schema"])

    assert validator.is_valid(job(request_key="k"))
    assert not validator.is_valid(job(colour="red"))
    for schema in api.openapi()["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)


def test_metrics_count_the_queue_the_attempts_and_the_commits(project, server):
    project.configure(project.route("judge", classes=["routed"]))
    api = server.start()
    api.await_state(api.ask("routed", target_worker_class="routed"), "validated")
    api.decided("pulled")
    for name in "ab":
        api.ask(name)
    api.fail(**held(api.lease()), reason="No luck.")

    measures = api.measures()

    assert measures["bailiff_queue_depth"] == 2
    assert measures['bailiff_handoffs{state="validated"}'] == 2
    for outcome, route in [("valid", "judge"), ("valid", "http"), ("failed", "http")]:
        assert measures[f'bailiff_attempts_total{{outcome="{outcome}",route="{route}"}}'] == 1
    assert measures['bailiff_calls_total{operation="submit",status="201"}'] == 4
    assert measures["bailiff_commit_seconds_count"] >= 4
    wait_until(lambda: api.measures()["bailiff_queue_oldest_age_seconds"] > 0, "the queue to age")


def test_trace_context_reaches_the_handoff_the_journal_and_the_log(server):
    api = server.start("--log-level", "debug")
    body = json.dumps(job(handoff_id="h"))
    api.request("POST", "/v1/handoffs", body, {"traceparent": TRACEPARENT}, "submit")
    lease = api.lease()
    api.complete(**answer(lease))

    assert api.view("h")["trace"] == api.entries()[-1]["trace"] == {"traceparent": TRACEPARENT}
    lines = [json.loads(line) for line in server.stop().stderr.splitlines()]
    (ended,) = [line for line in lines if line["message"] == "attempt ended"]
    expected = {"handoff_id": "h", "attempt_id": lease["attempt_id"], "traceparent": TRACEPARENT}
    assert expected.items() <= ended.items()


def test_the_log_leaves_out_the_steps_of_a_job_that_goes_well(server, api):
    api.consume(handoff_id=api.decided(), consumer="editor")
    troubled = api.ask("troubled")
    api.fail(**held(api.lease()), reason="It crashed.")
    api.cancel(handoff_id=troubled)

    lines = [json.loads(line) for line in server.stop().stderr.splitlines()]

    told = [(line["handoff_id"], line["message"]) for line in lines if "handoff_id" in line]
    assert told == [(troubled, "attempt ended"), (troubled, "call answered")]


def test_a_stop_answers_long_polls_and_leaves_leases_standing(server, api):
    handoff_id = api.ask()
    lease = api.lease()
    delayed = api.ask("delayed", target_worker_class="editor", policy={"delay_ms": LONG_MS})
    poller = server.client()
    poller.begin("claim", worker_class="editor", worker_session_id="w", wait_ms=LONGEST_WAIT_MS)
    wait_until(lambda: api.view(delayed)["waiting"]["cause"] == "delay", "the long poll")

    server.stop()

    reply = poller.receive("claim")
    assert reply.body == {"attempts": []} or reply.refusal == (503, "store_unavailable")
    server.start()
    api.complete(**answer(lease))
    assert statuses(api.view(handoff_id)) == ["valid"]


def test_a_stop_lets_a_running_route_answer(project, server):
    project.configure(project.route("held"))
    handoff_id = server.start().ask()
    project.await_calls(1)

    server.command.process.terminate()
    server.command.await_message("stopping")
    project.let_answer()

    server.command.finish()
    assert statuses(project.show(handoff_id)) == ["valid"]


def test_a_second_server_is_refused_and_told_who_holds_the_folder(project, server, api):
    message = project.bailiff("serve", "--listen", "127.0.0.1:0", status=2).stderr

    assert f"process {server.command.process.pid}" in message
    assert api.readyz() == {"status": "ready"}


def test_a_port_that_is_taken_is_reported(project, server, api):
    listen = f"127.0.0.1:{server.port}"

    message = project.bailiff("serve", "--listen", listen, "--data", "other", status=2).stderr

    assert f"Cannot listen on {listen}" in message
    assert api.readyz() == {"status": "ready"}
