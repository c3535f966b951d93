"""Awkward content goes through unchanged, and a full disk loses nothing."""

import hashlib
import resource

from harness import statuses, wait_until
from server import REJECTED, answer, checkpoint, held, job

UNAVAILABLE = (503, "store_unavailable")
AWKWARD = 'NUL \0, "quotes", \\, \r\n, \u2028, 悟 and 😀'
LARGE_ID = 3544790567247868102


def limit_files(server, size):
    """From now on, the server can write no byte at or beyond this place in a file."""
    pid = server.command.process.pid
    _, hard = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (hard if size is None else size, hard))


def test_payloads_round_trip_exactly(server, api):
    content = {AWKWARD: AWKWARD, "id": LARGE_ID}
    output = {"reason": AWKWARD, "verdict": "pass", "id": LARGE_ID}
    handoff_id = api.ask(text=content, checkpoint=checkpoint(0, content))
    api.post_event(type="eval_request", idempotency_key="k", payload=content)
    lease = api.lease()
    api.complete(**answer(lease, output))

    server.crash_and_restart()

    assert lease["question"]["input"] == {"text": content}
    assert api.consume(handoff_id=handoff_id, consumer="m")["result"]["output"] == output
    assert api.get_session(session_id="draft")["state"] == content
    assert api.list_events(type="eval_request")["events"][0]["payload"] == content
    server.assert_sound()


def test_a_large_integer_is_hashed_by_its_exact_digits(api):
    posted = api.post_event(type="eval_request", idempotency_key="k", payload=[LARGE_ID])

    assert posted["payload_hash"] == "sha256:" + hashlib.sha256(b"[%d]" % LARGE_ID).hexdigest()
    assert api.ask(text=LARGE_ID) != api.ask(text=LARGE_ID + 1)


def test_a_failure_is_recorded_whatever_its_reason_holds(api):
    handoff_id = api.ask()

    for reason in (AWKWARD, "悟😀" * 5000 + "a"):
        api.fail(**held(api.lease()), reason=reason)

    whole, cut = (attempt["detail"] for attempt in api.view(handoff_id)["attempts"])
    assert whole == AWKWARD
    assert set(cut) - {"…"} == set("悟😀a")
    assert len(cut) < 5000


def test_any_id_can_be_named_in_a_path(api):
    for name in ("a/b c?d#e%f+g&h", "第一章 😀", "悟" * 400, "x/cancel"):
        assert api.view(api.ask(name, handoff_id=name))["handoff_id"] == name
        assert api.put_session(**checkpoint(0, 1, name))["session_id"] == name
        assert len(api.list_handoffs(resource_id=name)["handoffs"]) == 1


def test_half_a_surrogate_pair_is_refused_by_its_field(api):
    response = api.call("submit", **job(text="\ud83d"))

    assert response.refusal == (400, "malformed_json")
    assert response.body["pointer"] == "/job/input/text"


def test_on_a_full_disk_writes_are_refused_and_then_work_resumes(server, api):
    answered, queued = api.ask("answered"), api.ask("queued")
    lease = api.lease()
    before = api.entries()

    limit_files(server, 0)

    refused = api.call("submit", **job("refused"))
    assert (refused.refusal, refused.headers["Retry-After"]) == (UNAVAILABLE, "1")
    assert api.refused("put_session", **checkpoint(0, 1)) == UNAVAILABLE
    assert api.refused("complete", **answer(lease, REJECTED)) == UNAVAILABLE
    assert api.refused("readyz") == UNAVAILABLE
    assert api.healthz() == {"status": "ok"}
    assert api.view(answered)["result"] is None
    assert api.entries() == before

    limit_files(server, None)

    # The answer was held, so it is stored although its worker does not repeat it.
    assert api.await_state(answered, "validated")["result"]["output"] == REJECTED
    assert api.readyz() == {"status": "ready"}
    assert api.lease()["handoff_id"] == queued
    server.crash_and_restart()
    server.assert_sound(handoffs=2, results=1)


def test_a_server_becomes_ready_again_without_a_write_to_prompt_it(server, api):
    limit_files(server, 0)
    assert api.refused("submit", **job()) == UNAVAILABLE

    limit_files(server, None)

    wait_until(lambda: api.call("readyz").status == 200, "readiness")


def test_a_lease_that_runs_out_on_a_full_disk_costs_no_attempt(server, api):
    handoff_id = api.ask(policy={"max_attempts": 1})
    api.lease(lease_ms=1500)
    limit_files(server, 0)

    # With no call that writes, only the lease's end can make the server notice.
    wait_until(lambda: api.call("readyz").status == 503, "the end of the lease")
    assert statuses(api.view(handoff_id)) == ["active"]
    limit_files(server, None)

    assert statuses(api.await_state(handoff_id, "queued")) == ["released"]


def test_a_reader_that_stalls_does_not_make_the_write_ahead_log_grow(project, server, api):
    bulk = "x" * 1_000_000
    for number in range(12):
        api.post_event(type="eval_request", idempotency_key=str(number), payload=bulk)
    stalled = server.raw(server.head("GET /v1/events"))
    assert stalled.recv(12) == b"HTTP/1.1 200"

    for version in range(40):
        api.put_session(**checkpoint(version, str(version % 10) * len(bulk)))

    assert project.database.with_name("bailiff.db-wal").stat().st_size < 30 * len(bulk)
