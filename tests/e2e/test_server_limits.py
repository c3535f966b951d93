"""Bad input, slow clients and overload are refused, and the server carries on."""

import json
import select

from harness import CONTRACT, DEADLINE_S, wait_until
from server import LONGEST_WAIT_MS, OTHER_HASH, answer, checkpoint, held, job

MALFORMED = (400, "malformed_json")
NOT_FOUND = (404, "not_found")
TOO_LARGE = (413, "too_large")
INVALID = (422, "invalid_request")
OVERLOADED = (429, "overloaded")
MIB = 1 << 20
CLAIM = {"worker_class": "reviewer", "worker_session_id": "desk"}
EVENT = {"type": "eval_request", "idempotency_key": "k", "payload": {}}

BAD_BODIES = [
    (b"not json", MALFORMED),
    (b'{"a": 1', MALFORMED),
    (b"{} {}", MALFORMED),
    (b'{"a": 1, "a": 2}', MALFORMED),
    (b'{"a": "\xff"}', MALFORMED),
    (b'{"a": "\\udc00"}', MALFORMED),
    (b'{"a": "\0"}', MALFORMED),
    (b'{"a": NaN}', MALFORMED),
    (b'{"a": 1e999}', MALFORMED),
    (b'{"a": 123456789012345678901234567890}', MALFORMED),
    (b'{"a":' + b"[" * 100_000, TOO_LARGE),
    (b"[]", INVALID),
    (b"null", INVALID),
    (b'{"no_such_member": 1}', INVALID),
    (b'{"request_key": 7}', INVALID),
]


def test_every_write_refuses_a_bad_body(server, api):
    before = api.entries()
    writes = [each for each in server.document.operations.values() if "requestBody" in each]
    assert len(writes) > 10

    for write in writes:
        path = write["path"].replace("{", "").replace("}", "")
        for body, refusal in BAD_BODIES:
            assert api.request(write["method"], path, body).refusal == refusal, (path, body[:50])

    assert api.entries() == before


def test_a_bad_member_gets_its_code_and_changes_nothing(server, api):
    api.ask(handoff_id="standing")
    lease = api.lease()
    stated = job("new")["job"] | {"fingerprint": OTHER_HASH}
    unenforceable = CONTRACT | {"unheardOf": 1}
    cases = [
        ("submit", job(resource_id=None), INVALID, "/resource_id"),
        ("submit", job(""), INVALID, "/resource_id"),
        ("submit", job("x" * 401), INVALID, "/resource_id"),
        ("submit", job("a\nb"), INVALID, "/resource_id"),
        ("submit", job("new", polcy={}), INVALID, "/polcy"),
        ("submit", job("new", policy={"max_attempts": "5"}), INVALID, "/policy/max_attempts"),
        ("submit", job("new", return_contract=unenforceable), (422, "unsupported_schema"), None),
        ("submit", job("new", job=stated), (409, "fingerprint_mismatch"), "/job/fingerprint"),
        ("submit", job("new", text="x" * MIB), TOO_LARGE, None),
        ("submit", job(handoff_id="second"), (409, "already_asked"), None),
        ("claim", CLAIM | {"lease_ms": 99}, INVALID, "/lease_ms"),
        ("claim", CLAIM | {"wait_ms": 60_001}, INVALID, "/wait_ms"),
        ("claim", CLAIM | {"max": 0}, INVALID, "/max"),
        ("complete", answer(lease, text="{}"), INVALID, "/output"),
        ("complete", answer(lease, {"reason": "x" * MIB}), TOO_LARGE, "/output"),
        ("complete", answer(lease, attempt_id="unknown"), NOT_FOUND, None),
        ("fail", held(lease), INVALID, "/reason"),
        ("get_handoff", {"handoff_id": "unknown"}, NOT_FOUND, None),
        ("cancel", {"handoff_id": "unknown"}, NOT_FOUND, None),
        ("consume", {"handoff_id": "standing", "consumer": "m"}, (409, "wrong_state"), None),
        ("consume_event", {"event_id": "unknown", "consumer": "m"}, NOT_FOUND, None),
        ("ack", {"receipt_id": "unknown"}, NOT_FOUND, None),
        ("list_handoffs", {"state": "asleep"}, INVALID, "/state"),
        ("list_handoffs", {"limit": "many"}, INVALID, "/limit"),
        ("list_handoffs", {"cursor": "nonsense"}, INVALID, "/cursor"),
        ("list_handoffs", {"colour": "red"}, INVALID, "/colour"),
        ("put_session", checkpoint(-1, 0), INVALID, "/expected_version"),
        ("post_event", EVENT | {"type": "grant"}, (422, "unknown_event_type"), "/type"),
        ("post_event", EVENT | {"payload": "x" * MIB}, TOO_LARGE, "/payload"),
        ("create_token", {"name": "t", "scopes": ["root"]}, INVALID, "/scopes/0"),
        ("create_token", {"name": "local", "scopes": ["admin"]}, INVALID, "/name"),
        ("revoke_token", {"name": "unknown"}, NOT_FOUND, None),
        ("batch", {"operations": [{"op": "journal"}] * 1001}, INVALID, "/operations"),
    ]
    before = api.entries()

    for operation, members, refusal, pointer in cases:
        response = api.call(operation, **members)
        assert response.refusal == refusal, response.body
        assert pointer in (None, response.body.get("pointer")), response.body

    assert api.entries() == before
    api.complete(**answer(lease))
    server.assert_sound(handoffs=1, results=1)


def test_a_request_that_is_not_for_any_operation_is_refused(server, api):
    assert api.request("GET", "/v1/nothing").refusal == NOT_FOUND
    assert api.request("GET", "/v1/handoffs/%ff").refusal == INVALID
    assert api.request("GET", "/v1/handoffs/%").refusal == INVALID
    assert api.request("GET", "/v1/handoffs?limit=1&limit=2").refusal == INVALID
    wrong_method = api.request("DELETE", "/v1/claims")
    assert wrong_method.refusal == (405, "method_not_allowed")
    assert wrong_method.headers["Allow"] == "POST"
    for garbled in (
        b"\x16\x03\x01 not HTTP\r\n\r\n",
        server.head("POST /v1/events", "Content-Length: -1"),
        server.head("POST /v1/events", "Content-Length: 2", "Content-Length: 3"),
        server.head("POST /v1/events", "Transfer-Encoding: chunked") + b"zz\r\n",
    ):
        assert server.reply_on(server.raw(garbled)).refusal == (400, "malformed_request")
    assert api.readyz() == {"status": "ready"}


def test_a_request_that_is_too_large_is_refused_before_its_body_is_sent(server, api):
    for start in (
        server.head("POST /v1/handoffs", f"Content-Length: {16 * MIB + 1}"),
        server.head("POST /v1/handoffs", "Transfer-Encoding: chunked") + b"1000001\r\n",
        server.head("GET /v1/handoffs", "Padding: " + "x" * 20_000),
    ):
        assert server.reply_on(server.raw(start)).refusal == TOO_LARGE

    assert api.request("POST", "/v1/handoffs", b" " * (16 * MIB + 1)).refusal == TOO_LARGE
    server.assert_sound(handoffs=0)


def test_chunked_and_pipelined_requests_are_understood(server, api):
    body = json.dumps(EVENT).encode()
    chunks = iter([body[:9], body[9:]])
    assert api.request("POST", "/v1/events", chunks, operation="post_event").status == 201

    sock = server.raw(server.head("GET /v1/no") + server.head("GET /healthz", "Connection: close"))

    with sock.makefile("rb") as stream:
        lines = [line.split()[1] for line in stream if line.startswith(b"HTTP/1.1")]
    assert lines == [b"404", b"200"]


def test_slow_clients_are_cut_off(server):
    server.start("--client-timeout-ms", 400)
    body = json.dumps(job()).encode()
    head = server.head("POST /v1/handoffs", f"Content-Length: {len(body)}")

    silent, half_head, half_body = (server.raw(sent) for sent in (b"", head[:20], head + body[:-1]))

    assert server.client().readyz() == {"status": "ready"}
    assert silent.recv(1) == b""
    for slow in (half_head, half_body):
        assert server.reply_on(slow).refusal == (408, "request_timeout")
    server.assert_sound(handoffs=0)


def crowd(server):
    """Starts one long poll more than `--max-calls 1` allows. Returns them, and the first reply."""
    pollers = [server.client() for _ in range(5)]
    for poller in pollers:
        poller.begin("claim", **CLAIM, wait_ms=LONGEST_WAIT_MS)
    by_socket = {poller.connection.sock: poller for poller in pollers}
    (answered,) = select.select(by_socket, [], [], DEADLINE_S)[0]
    return pollers, by_socket[answered].receive("claim")


def test_long_polls_are_bounded_while_heartbeats_and_answers_pass(server):
    api = server.start("--max-calls", 1)
    api.ask()
    lease = api.lease()

    _, refused = crowd(server)

    assert (refused.refusal, refused.headers["Retry-After"]) == (OVERLOADED, "1")
    assert api.refused("claim", **CLAIM, wait_ms=1) == OVERLOADED
    api.heartbeat(**held(lease))
    api.complete(**answer(lease))


def test_a_long_poll_whose_client_has_gone_makes_room(server):
    api = server.start("--max-calls", 1)
    pollers, _ = crowd(server)

    for poller in pollers:
        poller.hang_up()

    # It must come before the polls would have ended by themselves.
    wait_until(lambda: api.call("claim", **CLAIM, wait_ms=1).status == 200, "room", deadline_s=20)


def test_a_call_beyond_the_bound_does_nothing_while_heartbeats_pass(server):
    api = server.start("--max-calls", 1)
    api.ask()
    lease = api.lease()
    clients = [server.client() for _ in range(16)]
    stored = []

    def a_burst_overflows():
        for number, client in enumerate(clients):
            client.begin("submit", **job(f"{len(stored)}-{number}"))
        api.heartbeat(**held(lease))
        responses = [client.receive("submit") for client in clients]
        stored.extend(response for response in responses if response.status == 201)
        return {response.refusal for response in responses if response.status != 201}

    assert wait_until(a_burst_overflows, "a refusal") == {OVERLOADED}
    server.assert_sound(handoffs=1 + len(stored))
