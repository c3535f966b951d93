"""The official MCP clients ask and answer, and a job is the same whatever carries it."""

import json
import re

import pytest
from harness import wait_until
from mcp_clients import connect, on_http, on_stdio
from server import REJECTED, answer, held, job

# With the revision that each settles on. The first has no way to tell.
CLIENTS = [
    ("sdk", "legacy", None),
    ("client", "legacy", "2025-11-25"),
    ("client", "auto", "2026-07-28"),
    ("python", "legacy", "2025-11-25"),
    ("python", "auto", "2026-07-28"),
]
CHAPTER = "米拉打开了信。\nShe read it\u2028twice. 🕯"
INDEPENDENT = job(job={"rubric": ["No slips."], "input": CHAPTER, "independent_gate": True})


@pytest.fixture(params=["stdio", "http"])
def places(request, project, server):
    """Where a manager connects, and where a worker does."""
    project.configure()
    if request.param == "stdio":
        return on_stdio(project, "manager", "drafter"), on_stdio(project, "worker", "critic")
    server.start()
    return [on_http(server, server.caller(scope, scope).token) for scope in ("manage", "work")]


def claim(session, **members):
    return session.call("claim", worker_class="reviewer", **members)["attempts"]


@pytest.mark.parametrize(("library", "mode", "revision"), CLIENTS)
def test_a_whole_lifecycle(project, places, library, mode, revision):
    with connect(library, mode, places[0]) as manager:
        submitted = manager.call("submit", **INDEPENDENT)
        named = {"handoff_id": submitted["handoff_id"]}
        assert manager.call("get_handoff", **named, wait_ms=10)["status"] == "pending"
        assert manager.refused("submit", **job(task_or_gate="a#b")) == "invalid_request"
        manager.refused("consume", **named, consumer="editor")

        with connect(library, mode, places[1]) as worker:
            assert (manager.revision, worker.revision) == (revision, revision)
            assert not set(manager.tools) & set(worker.tools)
            (lease,) = claim(worker, wait_ms=25_000)
            assert lease["question"]["input"] == CHAPTER
            worker.call("heartbeat", **held(lease))
            completed = worker.call("complete", **answer(lease, REJECTED))
            assert worker.call("claim", worker_class="reviewer")["status"] == "pending"

        result = manager.call("get_handoff", **named, wait_ms=25_000)["result"]
        first, second = (manager.call("consume", **named, consumer="editor") for _ in range(2))

    assert (result["output"], result["result_hash"]) == (REJECTED, completed["result_hash"])
    assert result["provenance"]["transport"] == "mcp"
    assert (first["status"], second["status"]) == ("consumed", "already_consumed")
    assert first["fingerprint"] == lease["fingerprint"] == submitted["fingerprint"]
    project.assert_sound(handoffs=1, results=1, receipts=1)


def test_a_job_that_crosses_three_transports_has_one_fingerprint_and_one_receipt(project, server):
    project.configure()
    api = server.start()
    with connect("client", "auto", on_stdio(project, "manager", "drafter")) as manager:
        submitted = manager.call("submit", **INDEPENDENT)
        handoff_id, fingerprint = submitted["handoff_id"], submitted["fingerprint"]

        worker = server.caller("deserter", "work")
        abandoned = worker.lease(lease_ms=100)
        wait_until(lambda: api.view(handoff_id)["state"] == "queued", "the lease to run out")

        packet = project.bailiff("relay", "export", handoff_id).stdout
        (envelope,) = re.findall(r'^\{"attempt_id".*OUTPUT\}$', packet, re.MULTILINE)
        reply = envelope.replace("OUTPUT", json.dumps(REJECTED))
        paste = project.write("reply.txt", f"Here it is.\n\n```json\n{reply}\n```\n")
        project.bailiff("relay", "import", paste, "--reviewer", "Ada", "--session", "another-chat")
        assert worker.refused("complete", **answer(abandoned))[1] == "lease_lost"

        taken = manager.call("consume", handoff_id=handoff_id, consumer="editor")
        view = manager.call("get_handoff", handoff_id=handoff_id)

    again = api.consume(handoff_id=handoff_id, consumer="editor")
    assert (again["status"], again["receipt_id"]) == ("already_consumed", taken["receipt_id"])
    assert api.submit(**INDEPENDENT)["handoff_id"] == handoff_id
    assert {each["fingerprint"] for each in (abandoned, json.loads(reply), taken)} == {fingerprint}
    assert [each["provenance"]["transport"] for each in view["attempts"]] == ["http", "relay"]
    assert (view["result"]["output"], view["flags"]) == (REJECTED, ["independence_declared"])
    server.assert_sound(handoffs=1, results=1, receipts=1)


def test_the_agent_that_submitted_an_independent_job_cannot_claim_it(project, server):
    project.configure()
    server.start()
    both = server.caller("author", "manage", "work")
    with connect("python", "auto", on_http(server, both.token)) as author:
        handoff_id = author.call("submit", **INDEPENDENT)["handoff_id"]
        assert claim(author) == claim(author, worker_session_id="a-disguise") == []
        assert both.leases() == []
        # It is the independence that stands in the way.
        ordinary = author.call("submit", **job("other"))["handoff_id"]
        assert [lease["handoff_id"] for lease in claim(author, max=2)] == [ordinary]

    with connect("python", "auto", on_stdio(project, "worker", "critic")) as critic:
        assert [lease["handoff_id"] for lease in claim(critic)] == [handoff_id]
