"""Clients that do not read their replies cannot use up a server's memory."""

import http.client
import json
import socket

import pytest
from harness import memory_cap, wait_until
from server import answer, held

MB = 1_000_000
OVERLOADED = (429, "overloaded")
EXPORT = {"op": "export", "body": {"session_id": "draft"}}
LARGE = {"policy": {"max_question_bytes": 8 << 20}}


@pytest.fixture
def api(server):
    """A server in 1 GB, with a 17 MB export. Nobody is cut off for being slow."""
    api = server.start("--client-timeout-ms", 600_000, **memory_cap())
    for number in range(17):
        api.ask(f"chapter-{number}", text="x" * MB)
    return api


def unread(server, count, line, body=None):
    """Sends a request on so many sockets. Returns each with its status, having taken nothing."""
    content = json.dumps(body).encode() if body else b""
    request = server.head(line, f"Content-Length: {len(content)}") + content
    sockets = [server.raw(request) for _ in range(count)]
    starts = [sock.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) for sock in sockets]
    assert all(starts), "the server has died"
    return [(sock, int(start[9:])) for sock, start in zip(sockets, starts, strict=True)]


def test_exports_beyond_the_bound_are_refused_while_other_work_goes_on(server, api):
    replies = unread(server, 60, "GET /v1/export?session_id=draft")

    by_status = {status: sock for sock, status in replies}
    assert [status for _, status in replies].count(200) == (128 << 20) // (17 * MB)
    refused = server.reply_on(by_status[429], "export")
    assert (refused.refusal, refused.headers["Retry-After"]) == (OVERLOADED, "1")
    assert len(api.list_handoffs(limit=1)["handoffs"]) == 1
    api.complete(**answer(api.lease()))
    assert len(server.reply_on(by_status[200], "export").body["handoffs"]) == 17
    assert len(api.export(session_id="draft")["handoffs"]) == 17


def test_clients_that_leave_give_their_room_back(server, api):
    replies = unread(server, 10, "GET /v1/export?session_id=draft")
    assert api.refused("export", session_id="draft") == OVERLOADED

    for sock, _ in replies:
        sock.close()

    wait_until(lambda: api.call("export", session_id="draft").status == 200, "room")


def test_a_connection_that_stays_open_keeps_nothing_of_its_last_reply(server, api):
    for _ in range(70):
        assert server.client(validates=False).call("export", session_id="draft").status == 200


def test_batches_of_exports_are_bounded(server, api):
    replies = unread(server, 20, "POST /v1/batch", {"operations": [EXPORT] * 20})

    assert {status for _, status in replies} == {200, 429}
    assert api.readyz() == {"status": "ready"}


def test_so_are_batches_of_large_results(server, api):
    lease = api.lease()
    api.complete(**answer(lease, {"reason": "x" * MB, "verdict": "pass"}))
    consume = {"op": "consume", "body": {"handoff_id": lease["handoff_id"], "consumer": "editor"}}

    replies = unread(server, 60, "POST /v1/batch", {"operations": [consume] * 40})

    assert {status for _, status in replies} == {200, 429}


@pytest.mark.parametrize("query", ["", "?wait_ms=1"])
def test_so_are_single_large_questions(server, api, query):
    handoff_id = api.ask("book", text="x" * 8 * MB, **LARGE)

    replies = unread(server, 200, f"GET /v1/handoffs/{handoff_id}{query}")

    assert {status for _, status in replies} == {200, 429}


@pytest.mark.parametrize("query", ["", "?wait_ms=60000"])
def test_so_are_pages_of_events(server, api, query):
    for number in range(17):
        api.post_event(type="eval_request", idempotency_key=f"{number}", payload={"a": "x" * MB})

    replies = unread(server, 100, f"GET /v1/events{query}")

    assert {status for _, status in replies} == {200, 429}


def test_a_long_poll_has_its_whole_reply_and_counts_as_one_call(api):
    view = api.get_handoff(handoff_id=api.ask(), wait_ms=1)
    assert api.list_events(wait_ms=1)["events"] == []

    assert view["question"]["input"] == {"text": "Mira opened the letter."}
    for operation in ("get_handoff", "list_events"):
        assert api.measures()[f'bailiff_calls_total{{operation="{operation}",status="200"}}'] == 1


def test_exports_over_mcp_are_bounded(server, api):
    params = {"name": "export", "arguments": {"session_id": "draft"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}

    replies = unread(server, 40, "POST /mcp", call)

    results = []
    for sock, _ in replies:
        with http.client.HTTPResponse(sock) as reply:
            reply.begin()
            results.append(json.load(reply)["result"]["isError"])
    assert results.count(False) == (128 << 20) // (2 * 17 * MB)


def test_a_write_is_refused_before_it_is_made_or_not_at_all(server, api):
    lease = api.lease()
    statuses = []
    for number in range(4):
        event = {"type": "eval_request", "idempotency_key": f"{number}", "payload": {}}
        batch = {"operations": [{"op": "post_event", "body": event}, *[EXPORT] * 4]}
        statuses += [status for _, status in unread(server, 1, "POST /v1/batch", batch)]

    assert statuses == [200, 200, 429, 429]
    assert len(api.list_events(type="eval_request")["events"]) == 2
    assert api.refused("claim", worker_class="reviewer", worker_session_id="desk") == OVERLOADED
    assert len(api.list_handoffs(state="leased")["handoffs"]) == 1
    api.heartbeat(**held(lease))
    api.complete(**answer(lease))
    api.ask("one more")
