"""A service or a GitHub workflow answers at once or later, and can do nothing else."""

import json
import time

import pytest
from consumer import SECRET
from harness import REJECT, endings, handoff, statuses, wait_until
from provider import KEY, raw, stored_bytes
from server import OTHER_HASH, REJECTED, answer, held, job

LATER = raw(202)


def await_hand_over(api, handoff_id):
    def waiting():
        found = api.view(handoff_id)["waiting"]
        return found and found["cause"] == "with_service" and found

    return wait_until(waiting, "the service to take it")


def callback(server, request):
    """The client and the lease with which a service answers this request."""
    packet = request.json
    return server.client(packet["callback"]["token"]), packet | packet["callback"]


def test_a_service_gets_a_signed_packet_and_may_answer_at_once(project, provider):
    project.configure(provider.route("service", raw(200, REJECT), price={"per_call": 0.02}))
    began = int(time.time())

    view = project.ask(private={"gold": "hidden-gold"}, relay_or_native_refs={"pr": 7}, status=1)

    (request,) = provider.requests()
    (attempt,) = view["attempts"]
    assert request.is_signed
    assert request.headers["webhook-id"] == attempt["attempt_id"] == request.json["attempt_id"]
    assert int(request.headers["webhook-timestamp"]) >= began
    for name in ("handoff_id", "fingerprint", "question", "relay_or_native_refs"):
        assert request.json[name] == view[name]
    assert request.json["callback"] is None
    assert b"hidden-gold" not in request.body
    assert (attempt["provenance"]["transport"], attempt["cost"]["usd"]) == ("service", 0.02)
    assert SECRET.encode() not in stored_bytes(project)


def test_a_service_is_not_called_without_its_signing_secret(project, provider):
    project.configure(provider.route("service", secret_env="UNSET_SECRET"))

    assert "UNSET_SECRET must hold the signing secret" in project.ask(status=3)["waiting"]["reason"]
    assert provider.requests() == []


def test_a_service_that_accepts_completes_later_with_its_credential(project, server, provider):
    routes = [provider.route("service", LATER, price={"per_call": 0.02})]
    public_url = f"http://127.0.0.1:{server.port}"
    project.write("bailiff.yaml", {"routes": routes, "public_url": public_url + "/"})
    api = server.start("--log-level", "debug")
    handoff_id = api.ask()
    assert await_hand_over(api, handoff_id)["status"] == "awaiting_external"
    service, lease = callback(server, provider.requests()[0])
    assert lease["url"] == f"{public_url}/v1/attempts/{lease['attempt_id']}/complete"

    service.heartbeat(**held(lease))
    reply = answer(lease, REJECTED, provenance={"provider": "acme", "model": "acme-2"})
    first = service.complete(**reply)

    assert service.complete(**reply) == first
    assert service.refused("complete", **answer(lease)) == (409, "result_hash_conflict")
    result = api.view(handoff_id)["result"]
    assert result["verdict"] == "reject"
    assert [result["provenance"][name] for name in ("transport", "model")] == ["service", "acme-2"]
    assert api.get_budget(session_id="draft")["spent"]["usd"] == 0.02
    server.assert_sound()
    log = server.stop().stderr
    for secret in (lease["token"], lease["lease_token"]):
        assert secret not in log
        assert secret.encode() not in stored_bytes(project)


def test_the_credential_is_good_for_its_own_attempt_and_nothing_else(project, server, provider):
    project.configure(provider.route("service", LATER))
    api = server.start()
    for name in ("own", "other"):
        await_hand_over(api, api.ask(name))
    (service, own), (_, other) = (callback(server, request) for request in provider.requests())
    api.ask("for-workers", target_worker_class="human")
    refusals = {
        "claim": {"worker_class": "human", "worker_session_id": "desk"},
        "submit": job("new"),
        "get_handoff": {"handoff_id": own["handoff_id"]},
        "consume": {"handoff_id": own["handoff_id"], "consumer": "cli"},
        "list_handoffs": {},
        "list_routes": {},
        "put_budget": {"session_id": "draft"},
        "create_token": {"name": "mine", "scopes": ["work"]},
    }

    for operation, members in refusals.items():
        assert service.refused(operation, **members) == (403, "forbidden"), operation
    assert service.refused("get_attempt", attempt_id=other["attempt_id"]) == (404, "not_found")
    assert service.call("complete", **answer(other)).status in (403, 404, 409)
    altered = server.client(own["token"].replace(own["attempt_id"], other["attempt_id"]))
    assert altered.refused("complete", **answer(other)) == (401, "unauthenticated")
    assert statuses(api.view(other["handoff_id"])) == ["active"]


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_later_answer_is_taken_after_the_server_has_restarted(project, server, provider, ending):
    project.configure(provider.route("service", LATER))
    api = server.start()
    handoff_id = api.ask()
    await_hand_over(api, handoff_id)

    getattr(server, ending)()
    assert "bailiff serve" in project.show(handoff_id)["waiting"]["reason"]
    server.start()

    await_hand_over(api, handoff_id)
    (request,) = provider.requests()
    service, lease = callback(server, request)
    service.complete(**answer(lease))
    assert statuses(api.view(handoff_id)) == ["valid"]
    server.assert_sound()


def test_a_service_may_complete_before_it_has_said_202(project, server, provider):
    project.configure(provider.route("service", provider.held(LATER), concurrency=1))
    api = server.start()
    handoff_id = api.ask()
    service, lease = callback(server, provider.await_requests(1)[0])

    service.complete(**answer(lease))
    provider.let_go()

    await_hand_over(api, api.ask("next"))
    assert statuses(api.view(handoff_id)) == ["valid"]
    server.assert_sound()


def test_a_service_that_never_completes_expires_and_its_late_reject_flags_the_fallback(
    project, server, provider
):
    project.configure(provider.route("service", LATER, lease_ms=200), provider.route("openai"))
    api = server.start()
    handoff_id = api.ask()

    view = api.await_state(handoff_id, "validated")

    assert statuses(view) == ["expired", "valid"]
    service, lease = callback(server, provider.requests("service")[0])
    assert service.refused("complete", **answer(lease, REJECTED)) == (409, "lease_lost")
    view = api.view(handoff_id)
    assert (view["result"]["verdict"], view["flags"]) == ("pass", ["discarded_negative"])


def test_a_later_answer_to_another_fingerprint_is_invalid(project, server, provider):
    project.configure(provider.route("service", LATER), provider.route("openai"))
    api = server.start()
    handoff_id = api.ask()
    await_hand_over(api, handoff_id)
    service, lease = callback(server, provider.requests()[0])

    refusal = service.refused("complete", **answer(lease, fingerprint=OTHER_HASH))

    assert refusal == (422, "semantic_invalid")
    assert statuses(api.await_state(handoff_id, "validated")) == ["invalid", "valid"]


def test_a_service_that_echoes_its_credential_in_an_error_does_not_get_it_stored(
    project, server, provider
):
    def echo(request):
        return 500, {}, {"error": json.dumps(request.json["callback"])}

    project.configure(provider.route("service", echo))
    api = server.start()

    view = api.await_state(api.ask(policy={"max_attempts": 1}), "failed")

    _, lease = callback(server, provider.requests()[0])
    assert lease["token"] not in json.dumps(view)
    assert lease["lease_token"] not in json.dumps(view)


def test_under_plain_run_a_202_says_that_a_server_is_needed(project, provider):
    project.configure(provider.route("service", LATER))

    view = project.ask(status=3)

    assert endings(view) == [("service", "released", "needs_server")]
    assert "bailiff serve" in view["waiting"]["reason"]


def test_run_beside_a_server_waits_for_the_later_answer(project, server, provider):
    project.configure(provider.route("service", LATER))
    api = server.start()
    run = project.start("run", project.write("h.json", handoff()), "--json")
    service, lease = callback(server, provider.await_requests(1)[0])
    await_hand_over(api, lease["handoff_id"])

    service.complete(**answer(lease))

    assert run.finish().value["consume"] == "consumed"


# GitHub.


def test_a_workflow_is_sent_a_reference_and_answers_with_its_own_token(project, server, provider):
    project.configure(provider.route("github", event_type="review"))
    api = server.start()
    workflow = server.caller("workflow", "work")
    handoff_id = api.ask()
    await_hand_over(api, handoff_id)
    view = api.view(handoff_id)
    reference = {name: (view | view["attempts"][0])[name] for name in ("attempt_id", "fingerprint")}
    assert provider.requests()[0].json == {"event_type": "review", "client_payload": reference}

    server.crash_and_restart()
    lease = workflow.get_attempt(attempt_id=reference["attempt_id"])

    assert lease["question"] == view["question"]
    for stranger in (server.caller("stranger", "work"), api):
        assert stranger.refused("get_attempt", attempt_id=lease["attempt_id"]) == (404, "not_found")
        assert stranger.call("complete", **answer(lease)).status in (403, 404, 409)
    workflow.complete(**answer(lease))
    provenance = api.view(handoff_id)["result"]["provenance"]
    assert (provenance["transport"], provenance["attested_by"]) == ("github", "token")
    assert workflow.refused("get_attempt", attempt_id=lease["attempt_id"]) == (409, "lease_lost")
    assert len(provider.requests()) == 1
    server.assert_sound()
    assert KEY.encode() not in stored_bytes(project)


def test_an_attempt_that_does_not_exist_is_not_found(server, api):
    api.ask()
    attempt_id = api.lease()["attempt_id"]

    for wrong in ("nonsense", attempt_id + "9", attempt_id[:-1] + "0"):
        assert api.refused("get_attempt", attempt_id=wrong) == (404, "not_found")
    watcher = server.caller("watcher", "observe")
    assert watcher.refused("get_attempt", attempt_id=attempt_id) == (403, "forbidden")


def test_a_workflow_is_not_handed_its_own_independent_question(project, server, provider):
    project.configure(provider.route("github"))
    api = server.start()
    question = job()["job"] | {"independent_gate": True}

    handoff_id = server.caller("workflow", "work", "manage").ask(job=question)

    assert "the gate is independent" in api.view(handoff_id)["waiting"]["reason"]
    assert provider.requests() == []


def test_a_repository_that_is_not_found_pauses_the_route(project, server, provider):
    project.configure(provider.route("github", repository="octo/other"))
    api = server.start()

    view = api.get_handoff(handoff_id=api.ask(), wait_ms=60_000, unless_unavailable="true")

    assert endings(view) == [("github", "released", "not_found")]
    assert "its repository" in view["waiting"]["reason"]


def test_under_plain_run_no_workflow_is_started(project, provider):
    project.configure(provider.route("github"))

    assert "only under `bailiff serve`" in project.ask(status=3)["waiting"]["reason"]
    assert provider.requests() == []
