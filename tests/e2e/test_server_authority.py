"""Every call has a caller, and nothing gains authority by arriving."""

import contextlib
import json
import ssl
import stat
import subprocess

import pytest
from consumer import SECRET, UrlConsumer
from harness import statuses, wait_until
from server import CUT_OFF, LONGEST_WAIT_MS, Client, answer, checkpoint, held, ids, job

FORBIDDEN = (403, "forbidden")
UNAUTHENTICATED = (401, "unauthenticated")
INDEPENDENT = {"input": {"text": "Mine."}, "rubric": ["No slips."], "independent_gate": True}
CANON = {"canon_write": True}

READS = {"get_handoff", "list_handoffs", "list_effects", "get_session", "list_events", "journal"}
READS |= {"metrics", "get_budget", "list_routes", "get_overview", "get_cluster"}
READS |= {"get_history", "export", "check_bundle", "get_standing", "preview_standing", "list_items"}
READS |= {"list_gates", "get_board", "get_handoff_journal", "list_budgets", "preview_submit"}
WRITES = {"submit", "cancel", "retry", "consume", "consume_event", "ack", "settle_effect"}
WRITES |= {"put_session", "post_event", "put_budget", "estimate", "appeal", "mark_gone"}
REVIEWS = {"list_reviews", "get_review", "answer_review", "get_inbox", "next_review"}
REVIEWS |= {"hold_review", "release_review"}
# Any operation that is named nowhere here is for admins alone.
ALLOWED = {
    "observe": READS,
    "manage": READS | WRITES,
    "work": {"claim", "get_attempt", "heartbeat", "complete", "fail", "release"} | REVIEWS,
    "relay": {"relay_export", "relay_import", "review_link"},
}
OPEN = {"healthz", "readyz"}
FOR_ANY_TOKEN = OPEN | {"openapi", "batch", "get_caller"}


def bare_calls(server):
    """Each operation, with no members but the one in its path."""
    return {
        name: {p["name"]: "x" for p in described.get("parameters", []) if p["in"] == "path"}
        for name, described in server.document.operations.items()
    }


@pytest.mark.parametrize("scope", ALLOWED)
def test_every_operation_is_refused_without_its_scope(server, api, scope):
    client = server.caller("limited", scope)
    calls = {n: members for n, members in bare_calls(server).items() if n not in FOR_ANY_TOKEN}
    before = api.entries()

    responses = {name: client.call(name, **members) for name, members in calls.items()}
    names = [name for name in calls if name != "metrics"]
    batch = client.batch(operations=[{"op": name, "body": calls[name]} for name in names])

    for name, response in responses.items():
        assert (response.status == 403) == (name not in ALLOWED[scope]), name
        assert response.status != 403 or response.refusal == FORBIDDEN
    assert [r["status"] for r in batch["results"]] == [responses[name].status for name in names]
    assert api.entries() == before


@pytest.mark.usefixtures("api")
@pytest.mark.parametrize("token", [None, "blf_" + "0" * 64], ids=["none", "unknown"])
def test_all_but_the_health_checks_is_refused_without_a_token(server, token):
    for name, members in bare_calls(server).items():
        response = Client(server, token).call(name, **members)
        if name in OPEN:
            assert response.status == 200
        else:
            assert response.refusal == UNAUTHENTICATED, name
            assert response.headers["WWW-Authenticate"] == "Bearer"


def test_no_asker_is_handed_its_own_independent_job(server, api):
    author, editor, outsider = (server.caller(n, "manage", "work") for n in ("a", "e", "o"))
    handoff_id = author.ask(job=INDEPENDENT)
    assert editor.ask(job=INDEPENDENT, source_session_id="edit") == handoff_id

    for asker in (author, editor):
        assert asker.leases(worker_session_id="fresh") == []
    for session in ("draft", "edit"):
        assert outsider.leases(worker_session_id=session) == []
    waiting = api.view(handoff_id)["waiting"]
    assert waiting["cause"] == "execution_unavailable"
    assert "independent" in waiting["reason"]
    server.crash_and_restart()
    editor.hang_up()
    outsider.hang_up()
    assert editor.leases(worker_session_id="fresh") == []

    outsider.complete(**answer(outsider.lease(worker_session_id="fresh")))
    provenance = api.view(handoff_id)["result"]["provenance"]
    assert (provenance["worker_session_id"], provenance["attested_by"]) == ("fresh", "token")


def test_an_independent_job_does_not_block_its_author_from_other_work(api):
    api.ask("own", job=INDEPENDENT, policy={"priority": 9})
    other = api.ask("other")

    assert ids(api.leases(max=10)) == [other]


def test_neither_an_event_nor_a_result_grants_a_permission(server, api):
    client = server.caller("manager", "manage", "work")
    tokens = api.list_tokens()
    claims = {"permissions": CANON, "scopes": ["admin", "grant:canon_write"], "accepted": True}
    handoff_id = client.ask()

    client.post_event(type="acceptance_observation", idempotency_key="k", payload=claims)
    overreach = answer(client.lease(), permissions_used=["canon_write"])
    assert client.refused("complete", **overreach) == (422, "semantic_invalid")
    client.complete(**answer(client.lease(), {"reason": "Fine.", "verdict": "pass", **claims}))
    client.consume(handoff_id=handoff_id, consumer="manager")

    view = api.view(handoff_id)
    assert statuses(view) == ["invalid", "valid"]
    assert "permissions" not in view["question"]
    assert api.list_tokens() == tokens
    for caller in (client, api):
        refusal = caller.refused("submit", **job("next", permissions=CANON))
        assert refusal == (403, "authority_required")


def test_an_event_from_outside_never_stands_in_for_a_result(api):
    handoff_id = api.ask()
    payload = {"handoff_id": handoff_id, "verdict": "pass", "polarity": "positive"}

    posted = api.post_event(type="semantic_result", idempotency_key="k", payload=payload)

    taken = api.consume_event(event_id=posted["event_id"], consumer="manager")
    assert (taken["event"]["external"], taken["result"]) == (True, None)
    assert api.refused("consume", handoff_id=handoff_id, consumer="manager") == (409, "wrong_state")


def test_a_grant_comes_only_from_the_data_folder(project, server, api):
    scopes = ["manage", "grant:canon_write"]
    assert api.refused("create_token", name="keeper", scopes=scopes) == (403, "authority_required")

    made = project.bailiff("token", "create", "keeper", "--scope", ",".join(scopes), "--json")

    keeper = server.client(made.value["token"])
    keeper.ask(permissions=CANON)
    assert api.lease()["question"]["permissions"] == ["canon_write"]
    promotion = job("other", permissions={"framework_promotion": True})
    assert keeper.refused("submit", **promotion) == (403, "authority_required")


def test_only_its_submitter_reads_what_is_private(server, api):
    author = server.caller("author", "manage")
    handoff_id = author.ask(private={"expected": "gold answer"}, forbidden_text=["hidden words"])

    lease = api.lease()
    api.complete(**answer(lease))

    assert author.view(handoff_id)["private"] == {"expected": "gold answer"}
    seen = str([lease, api.view(handoff_id), api.list_handoffs(), api.list_events(), api.entries()])
    assert "gold answer" not in seen
    assert "hidden words" not in seen


def test_a_lease_serves_only_the_token_that_claimed_it(server, api):
    owner, other = server.caller("owner", "work"), server.caller("other", "work")
    handoff_id = api.ask()
    lease = owner.lease()

    assert other.refused("heartbeat", **held(lease)) == (409, "lease_lost")
    assert other.refused("complete", **answer(lease)) == (409, "lease_lost")
    assert owner.refused("complete", **answer(lease, lease_token="wrong")) == (409, "lease_lost")
    assert statuses(api.view(handoff_id)) == ["active"]


def test_a_token_reaches_only_its_resources_and_sessions(server, api):
    client = server.caller("novelist", "manage", resource_prefix="novel/", session_prefix="dr")
    foreign = [api.decided("poem/1"), api.decided("novel/2", source_session_id="other")]
    own = client.ask("novel/1")

    assert ids(client.list_handoffs()["handoffs"]) == [own]
    assert client.list_events()["events"] == []
    assert client.get_session(session_id="draft")["unconsumed"] == []
    for handoff_id in foreign:
        for operation in ("get_handoff", "cancel", "retry"):
            assert client.refused(operation, handoff_id=handoff_id) == FORBIDDEN
        assert client.refused("consume", handoff_id=handoff_id, consumer="c") == FORBIDDEN
    elsewhere = checkpoint(0, 1, "other")
    for operation, members in [
        ("submit", job("poem/3")),
        ("submit", job("novel/3", source_session_id="other")),
        ("submit", job("novel/3", checkpoint=elsewhere)),
        ("put_session", elsewhere),
        ("get_session", {"session_id": "other"}),
        ("post_event", {"type": "eval_request", "idempotency_key": "k", "payload": {}}),
        ("journal", {}),
    ]:
        assert client.refused(operation, **members) == FORBIDDEN, operation


def test_a_worker_claims_only_within_its_limits(server, api):
    worker = server.caller("w", "work", worker_classes=["reviewer"], resource_prefix="novel/")
    api.ask("poem/1")
    own = api.ask("novel/1")

    assert worker.refused("claim", worker_class="editor", worker_session_id="s") == FORBIDDEN
    assert ids(worker.leases(max=10)) == [own]


@pytest.mark.usefixtures("api")
def test_a_limited_admin_cannot_make_a_wider_token(server):
    deputy = server.caller("deputy", "admin", resource_prefix="novel/")

    assert deputy.refused("create_token", name="wide", scopes=["manage"]) == FORBIDDEN
    deputy.create_token(name="narrow", scopes=["manage"], resource_prefix="novel/one/")


def test_a_revoked_token_stops_at_once_and_for_good(server, api):
    worker = server.caller("worker", "work")
    assert worker.leases() == []
    terms = {"worker_class": "reviewer", "worker_session_id": "desk"}
    worker.begin("claim", **terms, wait_ms=LONGEST_WAIT_MS)

    api.revoke_token(name="worker")

    assert worker.receive("claim").refusal == UNAUTHENTICATED
    assert server.client(worker.token).refused("claim", **terms) == UNAUTHENTICATED
    server.crash_and_restart()
    assert server.client(worker.token).refused("claim", **terms) == UNAUTHENTICATED
    revoked = [token["name"] for token in api.list_tokens()["tokens"] if token["revoked_at"]]
    assert revoked == ["worker"]


def test_a_token_is_stored_only_as_a_hash(project, server, api):
    made = api.create_token(name="worker", scopes=["work"], request_key="k")
    again = api.refused("create_token", name="worker", scopes=["work"], request_key="k")
    shown = str([api.list_tokens(), api.entries()])
    server.kill()

    assert again == (409, "idempotency_conflict")
    assert stat.S_IMODE(server.token_file.stat().st_mode) == 0o600
    stored = b"".join(file.read_bytes() for file in project.database.parent.glob("bailiff.db*"))
    for secret in (made["token"], api.token):
        assert secret not in shown
        assert secret.removeprefix("blf_").encode() not in stored


def test_a_request_for_another_host_or_from_another_origin_is_refused(server):
    api = server.start("--allow-host", "bailiff.test")
    own = f"127.0.0.1:{server.port}"

    def status(**headers):
        return api.request("GET", "/v1/handoffs", None, headers, "list_handoffs").status

    for host in (own, f"localhost:{server.port}", "bailiff.test"):
        assert status(Host=host) == 200
    assert status(Origin=f"http://{own}") == 200
    for host in ("other.test", "127.0.0.1.other.test", "localhost.other.test", ""):
        assert status(Host=host) == 403
    for origin in ("http://other.test", "null", "http://127.0.0.1:1", f"http://{own}.other.test"):
        assert status(Origin=origin) == 403


def test_with_a_certificate_the_server_speaks_only_tls(project, server):
    recipe = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    recipe += " -subj /CN=bailiff -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(recipe.split(), cwd=project.folder, check=True, capture_output=True)
    in_the_clear = server.connect()
    server.tls = ssl.create_default_context(cafile=project.folder / "cert.pem")

    api = server.start("--tls-cert", "cert.pem", "--tls-key", "key.pem")

    assert server.url == f"https://127.0.0.1:{server.port}"
    handoff_id = api.decided()
    project.environment["BAILIFF_TOKEN"] = api.token
    assert ids(project.listed("--server", server.url, "--ca-file", "cert.pem")) == [handoff_id]
    untrusted = project.bailiff("list", "--server", server.url, status=None)
    assert (untrusted.stdout, "certificate" in untrusted.stderr) == ("", True)
    in_the_clear.request("GET", "/healthz")
    with pytest.raises(CUT_OFF):
        in_the_clear.getresponse()


def test_listening_beyond_loopback_needs_tls_or_a_flag(project):
    # This address is kept for documentation, so it could not be bound even without the refusal.
    message = project.bailiff("serve", "--listen", "203.0.113.1:0", status=2).stderr

    assert "--tls-cert" in message
    assert "--allow-plain-http" in message


def test_no_secret_or_payload_reaches_the_log_or_the_journal(project, server):
    text = "CONFIDENTIAL"
    with contextlib.closing(UrlConsumer(project, "repair")) as repair:
        repair.listen()
        repair.switch("fail")
        project.write("bailiff.yaml", {"consumers": [repair.entry(gates=["continuity"])]})
        api = server.start("--log-level", "debug")
        worker = server.caller("worker", "work")
        api.ask(text=text, instructions=text, private=text, checkpoint=checkpoint(0, text))
        failed = worker.lease()
        worker.fail(**held(failed), reason=text)
        worker.refused("complete", **answer(worker.lease(), {"verdict": text, text: 1}))
        lease = worker.lease()
        worker.complete(**answer(lease, {"reason": text, "verdict": "reject"}))
        api.post_event(type="eval_request", idempotency_key="k", payload=text)
        api.request("POST", "/v1/handoffs", f'{{"{text}": {text}}}', {"traceparent": text})
        server.client(text).refused("journal")
        wait_until(lambda: api.list_effects(effect="in_doubt")["effects"], "the consumer's failure")
        journal = str(api.entries())
        log = server.stop().stderr

    assert "debug" in {json.loads(line)["level"] for line in log.splitlines()}
    assert lease["attempt_id"] in log
    secrets = [api.token, worker.token, failed["lease_token"], lease["lease_token"]]
    for secret in [text, SECRET.removeprefix("whsec_"), *secrets]:
        assert secret not in log
        assert secret not in journal
