"""Others' libraries accept bailiff's signatures, and bailiff accepts GitHub's deliveries."""

import base64
import hmac
import json
import uuid
from urllib.parse import urlencode

import pytest
from harness import PASS, wait_until
from packages import NODE_MODULES
from providers import Response
from server import REJECTED, Client
from standardwebhooks import Webhook, WebhookVerificationError

GITHUB_SECRET = "It's a Secret to Everybody"
# Bytes that a careless signer would count or encode otherwise than it sends them.
AWKWARD = 'Mira said "灯台 🕯",\n\tand left.\u2028'


def secret_of(length):
    return "whsec_" + base64.b64encode(bytes(range(255, 255 - length, -1))).decode()


def verified(request, secret):
    """The body, once the library has taken this request and refused it with any change."""
    for other_secret, body, headers in [
        (secret_of(33), request.body, {}),
        (secret, request.body + b" ", {}),
        (secret, request.body, {"webhook-id": "another"}),
    ]:
        with pytest.raises(WebhookVerificationError):
            Webhook(other_secret).verify(body, request.headers | headers)
    assert "." not in request.headers["webhook-id"]
    return Webhook(secret).verify(request.body, request.headers)


@pytest.mark.parametrize("length", [24, 32, 64])
def test_the_library_verifies_a_call_of_a_service(project, mock, length):
    project.environment["SIGNING"] = secret = secret_of(length)
    route = {"name": "desk", "kind": "service", "classes": ["reviewer"]}
    project.configure(route | {"url": mock.url, "secret_env": "SIGNING"})
    mock.give(Response(PASS))

    view = project.ask(text=AWKWARD)

    (request,) = mock.requests
    packet = verified(request, secret)
    assert packet["question"]["input"]["text"] == AWKWARD
    assert request.headers["webhook-id"] == view["result"]["attempt_id"]


def test_the_library_verifies_a_delivery_to_a_consumer_and_its_repeat(project, server, mock):
    project.environment["SIGNING"] = secret = secret_of(32)
    consumer = {"name": "repair", "polarity": ["negative"], "idempotent": True}
    consumer |= {"url": mock.url, "secret_env": "SIGNING"}
    project.write("bailiff.yaml", {"consumers": [consumer]})
    mock.give(Response(status=500), Response())

    server.start().decided(output=REJECTED | {"reason": AWKWARD})
    wait_until(lambda: len(mock.requests) == 2, "a delivery and its repeat")

    first, second = (verified(request, secret) for request in mock.requests)
    assert first["result"]["output"]["reason"] == AWKWARD
    assert first["receipt_id"] == second["receipt_id"]
    assert {request.headers["webhook-id"] for request in mock.requests} == {first["receipt_id"]}


def github_examples():
    index = NODE_MODULES / "@octokit/webhooks-examples/api.github.com/index.json"
    events = json.loads(index.read_bytes())
    return [(event["name"], example) for event in events for example in event["examples"]]


def deliver(client, event, payload, delivery_id, media_type):
    text = json.dumps(payload, ensure_ascii=False)
    body = (text if media_type == "application/json" else urlencode({"payload": text})).encode()
    signature = hmac.new(GITHUB_SECRET.encode(), body, "sha256").hexdigest()
    headers = {
        "Content-Type": media_type,
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery_id,
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    return client.request("POST", "/v1/webhooks/github", body, headers, "post_event")


def test_every_example_of_githubs_becomes_one_event_in_either_encoding(project, server):
    project.environment["GITHUB_SECRET"] = GITHUB_SECRET
    webhook = {"name": "github", "kind": "github", "secret_env": "GITHUB_SECRET"}
    webhook["events"] = {"*": "feedback_observation", "ping": "feedback_observation"}
    project.write("bailiff.yaml", {"webhooks": [webhook]})
    api = server.start()
    github = Client(server, token=None)
    examples = github_examples()
    assert len(examples) == 329
    deliveries = [(str(uuid.uuid4()), name, payload) for name, payload in examples]

    for delivery_id, name, payload in deliveries:
        first = deliver(github, name, payload, delivery_id, "application/json")
        again = deliver(github, name, payload, delivery_id, "application/x-www-form-urlencoded")

        assert (first.status, again.status) == (201, 200), (name, first.body, again.body)
        assert again.body == first.body

    events = api.whole("list_events", "events")
    for event, (delivery_id, name, payload) in zip(events, deliveries, strict=True):
        assert event["resource_id"] == (payload.get("repository") or {}).get("full_name")
        assert event["payload"] == {
            "event": name,
            "action": payload.get("action"),
            "delivery_id": delivery_id,
            "body": payload,
        }
    server.assert_sound()
