"""A signed delivery from GitHub becomes one typed event, and grants nothing."""

import hmac
import json
from urllib.parse import urlencode

import pytest
from consumer import CommandConsumer
from provider import stored_bytes
from server import Client

# From GitHub's documentation.
SECRET = "It's a Secret to Everybody"
SIGNED_GREETING = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"

PATH = "/v1/webhooks/hub"
EVENTS = {"pull_request.closed": "acceptance_observation", "issues": "feedback_observation"}
MERGED = {
    "action": "closed",
    "pull_request": {"id": 3544790567247868102, "merged": True, "title": "1 + 1 & 信 = 100%"},
    "repository": {"full_name": "octo/novel"},
}


def signature(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def configure(project, events=EVENTS, **sections):
    webhook = {"name": "hub", "kind": "github", "secret_env": "HUB_SECRET", "events": events}
    project.write("bailiff.yaml", {"webhooks": [webhook]} | sections)
    project.environment["HUB_SECRET"] = SECRET


def deliver(server, body=MERGED, event="pull_request", delivery="d-1", path=PATH, **headers):
    """A header of None is left out."""
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    usual = {
        "content_type": "application/json",
        "x_github_event": event,
        "x_github_delivery": delivery,
        "x_hub_signature_256": signature(body),
    }
    sent = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value}
    return Client(server, None, validates=False).request("POST", path, body, sent)


@pytest.fixture
def api(project, server):
    configure(project)
    return server.start("--log-level", "debug")


def events_of(api):
    return api.list_events()["events"]


def test_the_documented_signature_is_accepted_and_no_other(server, api):
    greeting = b"Hello, World!"
    signed = deliver(server, greeting, x_hub_signature_256=SIGNED_GREETING)
    assert signed.refusal == (400, "malformed_json")

    body = json.dumps(MERGED).encode()
    for wrong in (None, "sha256=", SIGNED_GREETING, signature(body, "other"), signature(body)[7:]):
        assert deliver(server, x_hub_signature_256=wrong).refusal == (401, "unauthenticated")
    by_admin = deliver(server, x_hub_signature_256=None, authorization=f"Bearer {api.token}")
    assert by_admin.refusal == (401, "unauthenticated")
    assert events_of(api) == []


@pytest.mark.parametrize("as_form", [False, True])
def test_a_delivery_becomes_an_external_event(project, server, api, as_form):
    form = {
        "body": urlencode({"payload": json.dumps(MERGED, ensure_ascii=False)}).encode(),
        "content_type": "application/x-www-form-urlencoded",
    }

    response = deliver(server, **form if as_form else {})

    (event,) = events_of(api)
    assert (response.status, response.body["event_id"]) == (201, event["event_id"])
    assert (event["type"], event["resource_id"]) == ("acceptance_observation", "octo/novel")
    assert event["external"] is True
    expected = {"event": "pull_request", "action": "closed", "delivery_id": "d-1", "body": MERGED}
    assert event["payload"] == expected
    server.assert_sound()
    log = server.stop().stderr
    assert SECRET not in log
    assert "100%" not in log
    assert SECRET.encode() not in stored_bytes(project)


def test_a_redelivery_is_harmless_even_after_a_crash(server, api):
    first = deliver(server)
    server.crash_and_restart()

    again = deliver(server)

    assert (again.status, again.body["event_id"]) == (200, first.body["event_id"])
    assert deliver(server, MERGED | {"number": 2}).refusal == (409, "idempotency_conflict")
    assert len(events_of(api)) == 1
    assert deliver(server, delivery="d-2").status == 201


def test_what_is_not_mapped_is_acknowledged_and_dropped(server, api):
    for event, body in [("pull_request", {"action": "opened"}), ("push", {}), ("ping", {})]:
        response = deliver(server, body, event)
        assert (response.status, response.body) == (200, {"ignored": True})

    assert events_of(api) == []


def test_the_narrowest_mapping_wins_and_a_ping_is_not_news(project, server):
    configure(project, {"*": "research_refresh", "pull_request": "resume_request"} | EVENTS)
    api = server.start()
    deliveries = [
        ("pull_request", MERGED),
        ("pull_request", {"action": "opened"}),
        ("push", {"repository": None}),
        ("ping", {"zen": "Keep it logically awesome.", "hook_id": 1}),
    ]

    replies = [deliver(server, body, event, f"d-{n}") for n, (event, body) in enumerate(deliveries)]

    assert [reply.status for reply in replies] == [201, 201, 201, 200]
    types = [event["type"] for event in events_of(api)]
    assert types == ["acceptance_observation", "resume_request", "research_refresh"]


def test_a_delivery_needs_its_headers_and_a_webhook_that_exists(server, api):
    assert deliver(server, delivery=None).refusal == (422, "invalid_request")
    assert deliver(server, event=None).refusal == (422, "invalid_request")
    assert deliver(server, b"[]").refusal == (400, "malformed_json")
    assert deliver(server, b"payload=%zz").refusal == (400, "malformed_json")
    assert deliver(server, path="/v1/webhooks/other").refusal == (404, "not_found")


def test_a_query_on_the_webhooks_url_is_harmless(server, api):
    assert deliver(server, path=PATH + "?from=github").status == 201


def test_a_large_delivery_is_taken_and_a_huge_one_is_refused_unread(server, api):
    assert deliver(server, MERGED | {"padding": "x" * 500_000}).status == 201

    head = [f"POST {PATH} HTTP/1.1", "Host: 127.0.0.1", f"Content-Length: {12 << 20}"]
    head += ["X-GitHub-Event: push", "X-GitHub-Delivery: d", f"X-Hub-Signature-256: sha256={0:064}"]
    sock = server.raw("\r\n".join([*head, "", ""]).encode())

    assert server.reply_on(sock).refusal == (413, "too_large")


def test_a_delivery_reaches_the_configured_consumer_and_settles_nothing(project, server):
    settlement = CommandConsumer(project, "settlement")
    configure(project, consumers=[settlement.entry(events=["acceptance_observation"])])
    api = server.start()
    handoff_id = api.ask()
    claims = {"type": "semantic_result", "handoff_id": handoff_id, "verdict": "pass"}
    claims |= {"permissions": {"canon_write": True}, "session_id": "draft"}

    event_id = deliver(server, MERGED | claims).body["event_id"]

    assert settlement.await_noted("effects")[0]["event_id"] == event_id
    (event,) = events_of(api)
    assert (event["type"], event["session_id"]) == ("acceptance_observation", None)
    assert (api.view(handoff_id)["state"], api.view(handoff_id)["result"]) == ("queued", None)
    assert server.client(SECRET).refused("list_events") == (401, "unauthenticated")
    as_webhook = {"name": "webhook/hub", "scopes": ["manage"]}
    assert api.refused("create_token", **as_webhook) == (422, "invalid_request")


def test_a_server_does_not_start_without_the_webhooks_secret(project):
    configure(project)
    del project.environment["HUB_SECRET"]

    done = project.bailiff("serve", "--listen", "127.0.0.1:0", status=2)

    assert "HUB_SECRET is not set" in done.stderr
