"""The Python client meets lost replies, dead and frozen servers, and hosts it must not trust."""

import contextlib
import email.utils
import json
import logging
import ssl
import subprocess
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import DEADLINE_S, statuses, wait_until
from meddler import Reply
from python_client import PASS, bailiff, lease_of, problem_of, question
from server import checkpoint, reserve_port

pytest_plugins = ["python_fixtures"]

only_blocking = pytest.mark.parametrize("connect", ["blocking"], indirect=True)


@pytest.fixture
def nowhere():
    with contextlib.closing(reserve_port()) as reserved:
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def losing_first_replies():
    """Each request reaches the server. Only one that has been seen before gets its reply."""
    seen = set()

    def meddle(request):
        reply = request.forward()
        identity = (request.path, request.members.get("request_key"))
        is_repeat = identity in seen
        seen.add(identity)
        return reply if is_repeat else None

    return meddle


def first(*replies):
    """Gives these replies in the server's place, and then steps aside."""
    left = list(replies)
    return lambda request: left.pop(0) if left else request.forward()


def refusal(status, code, retry_after="0"):
    body = json.dumps({"status": status, "code": code, "detail": "Not now."}).encode()
    return Reply(status, body, {"Retry-After": retry_after})


def test_every_write_whose_reply_is_lost_takes_effect_once(connect, meddler, running):
    proxy = meddler(losing_first_replies())
    client = connect(proxy.url)

    assert client.put_session("draft", expected_version=0, state="begun") == 1
    asked = client.ask(**question(), checkpoint=checkpoint(1, "asked"))
    client.release(lease_of(client))
    client.fail(lease_of(client), "No model.")
    client.cancel(asked.handoff_id)
    client.retry(asked.handoff_id)
    lease = lease_of(client)
    client.heartbeat(lease)
    client.complete(lease, PASS)
    delivery = client.consume(asked, consumer="editor", hold=True, checkpoint=checkpoint(2, "done"))
    client.ack(delivery.receipt_id)
    step = {"op": "put_session", "body": checkpoint(3, "batched")}
    read = {"op": "get_session", "body": {"session_id": "draft"}}
    results = client.call("batch", operations=[step, read])["results"]

    assert delivery.status == "consumed"
    assert [(each["status"], each["body"]["version"]) for each in results] == [(200, 4), (200, 4)]
    assert statuses(running.admin.view(asked.handoff_id)) == ["released", "failed", "valid"]
    keys = [request.members["request_key"] for request in proxy.seen if request.method != "GET"]
    assert [keys.count(key) for key in set(keys)] == [2] * 14


@only_blocking
def test_a_write_that_was_given_up_can_be_repeated_with_its_key(connect, meddler):
    hasty = connect(meddler(losing_first_replies()).url, retry_for_ms=0)
    problem = problem_of(hasty.put_session, "draft", expected_version=0, state=1)
    assert (problem.code, problem.status) == ("store_unavailable", None)

    again = {"expected_version": 0, "state": 1}
    assert problem_of(connect().put_session, "draft", **again).code == "version_conflict"
    assert connect().put_session("draft", **again, request_key=problem.request_key) == 1


@only_blocking
def test_a_batch_that_was_given_up_can_be_repeated_with_its_key(connect, meddler):
    lossy = meddler(lambda it: it.forward() if it.method == "GET" else it.forward() and None)
    hasty = connect(lossy.url, retry_for_ms=0)
    steps = [{"op": "put_session", "body": checkpoint(version, "batched")} for version in (0, 1)]
    problem = problem_of(hasty.call, "batch", operations=steps)

    again = connect().call("batch", operations=steps, request_key=problem.request_key)
    assert [each["status"] for each in again["results"]] == [200, 200]
    assert connect().get_session("draft").version == 2


@only_blocking
def test_an_overload_does_not_hide_that_an_earlier_try_may_have_taken_effect(connect, meddler):
    dying = meddler(lambda request: request.forward() and None)
    busy = meddler(lambda _: refusal(429, "overloaded"))
    hasty = connect([dying.url, busy.url], retry_for_ms=0)
    problem = problem_of(hasty.put_session, "draft", expected_version=0, state=1)
    assert (problem.code, len(busy.seen)) == ("store_unavailable", 1)


@only_blocking
def test_a_call_that_goes_through_the_whole_store_has_no_timeout(connect, meddler, monkeypatch):
    def slowly(request):
        time.sleep(0.2)
        return request.forward()

    client = connect(meddler(slowly).url, retry_for_ms=0)
    monkeypatch.setattr(bailiff._link.Call, "timeout_s", 0.05)
    assert problem_of(client.call, "get_caller").code == "store_unavailable"
    assert client.call("check")["ok"]
    assert client.call("compact")["compacted"]


@only_blocking
def test_a_worker_keeps_its_answer_through_any_status_that_passes(connect, meddler):
    setbacks = first(refusal(408, "request_timeout"), Reply(502, b'{"code": "no_upstream"}'))
    proxy = meddler(lambda it: setbacks(it) if it.path.endswith("/complete") else it.forward())
    asked = connect().ask(**question())
    hasty = connect(proxy.url, retry_for_ms=0)
    hasty.work(lambda _: PASS, worker_class="reviewer", until_idle=True)
    assert connect().wait(asked, timeout_ms=0).passed


@only_blocking
def test_making_a_token_is_repeated_only_if_it_cannot_have_arrived(connect, meddler, nowhere):
    busy = meddler(first(refusal(429, "overloaded")))
    made = connect([nowhere, busy.url]).create_token("kept", scopes=["observe"])
    assert connect(token=made.token).call("get_caller")["name"] == "kept"

    lossy = meddler(losing_first_replies())
    client = connect(lossy.url)
    batched = [{"op": "create_token", "body": {"name": "c", "scopes": ["work"]}}]
    for problem in [
        problem_of(client.create_token, "a", scopes=["work"]),
        problem_of(client.call, "create_token", name="b", scopes=["work"]),
        problem_of(client.call, "batch", operations=batched),
    ]:
        assert (problem.code, "Revoke that name" in problem.detail) == ("store_unavailable", True)
    assert (len(lossy.to("/tokens")), len(lossy.to("/batch"))) == (2, 1)


@only_blocking
def test_retry_after_is_honoured_and_an_overload_is_not_taken_elsewhere(connect, meddler):
    busy, other = meddler(first(refusal(429, "overloaded", "1"))), meddler()
    connect([busy.url, other.url]).ask(**question())
    refused, repeated = busy.seen
    assert repeated.at - refused.at >= 1
    assert other.seen == []

    for too_late in ["3600", email.utils.formatdate(time.time() + 3600, usegmt=True)]:
        away = meddler(first(refusal(503, "store_unavailable", too_late)))
        assert problem_of(connect(away.url).ask, **question()).status == 503
        assert len(away.seen) == 1


def test_a_call_turns_to_the_server_that_answers_and_stays_there(connect, meddler, nowhere):
    standby = meddler(lambda _: refusal(503, "store_unavailable", "3600"))
    balancer = meddler(lambda _: Reply(502, b"<h1>Bad gateway</h1>"))
    dying = meddler(lambda request: request.forward() and None)
    client = connect(",".join([nowhere, standby.url, balancer.url, dying.url, meddler().url]))

    assert client.put_session("draft", expected_version=0, state=1) == 1
    assert client.put_session("draft", expected_version=1, state=2) == 2
    assert [len(each.to("/draft")) for each in (standby, balancer, dying)] == [1, 1, 1]


@only_blocking
def test_a_long_poll_leaves_a_frozen_server_and_stays_at_a_live_one(connect, meddler, running):
    frozen, live = meddler(), meddler()
    frozen.freeze()
    asked = connect().ask(**question())
    with (
        ThreadPoolExecutor() as pool,
        contextlib.closing(connect([frozen.url, live.url])) as client,
    ):
        waiting = pool.submit(client.wait, asked)
        wait_until(lambda: live.to("/healthz"), "the live server to be probed")
        running.admin.cancel(handoff_id=asked.handoff_id)
        assert waiting.exception(DEADLINE_S).code == "handoff_cancelled"
    assert frozen.to("/healthz")


def test_a_wait_outlasts_a_kill_and_finds_the_server_at_its_other_address(connect, running):
    with ThreadPoolExecutor() as pool, contextlib.closing(reserve_port()) as reserved:
        other_port = reserved.getsockname()[1]
        client = connect([running.url, f"http://127.0.0.1:{other_port}"])
        asked = client.ask(**question())
        lease = lease_of(client)
        waiting = pool.submit(client.wait, asked, timeout_ms=DEADLINE_S * 1000)
        running.kill()
        completing = pool.submit(client.complete, lease, PASS)
        running.port = running.admin.connection.port = other_port
        running.start()

        assert completing.result().verdict == "pass"
        assert waiting.result().output == PASS


def test_neither_a_redirect_nor_a_proxy_gets_the_token(connect, meddler, monkeypatch):
    stranger = meddler()
    monkeypatch.setenv("HTTP_PROXY", stranger.url)
    moved = meddler(lambda request: Reply(307, b"", {"Location": stranger.url + request.path}))

    assert problem_of(connect(moved.url).ask, **question()).code == "unexpected_reply"
    assert (len(moved.seen), stranger.seen) == (1, [])


def test_no_token_is_in_a_repr_an_error_or_a_log(connect, meddler, running, nowhere, caplog):
    caplog.set_level(logging.DEBUG)
    client = connect()
    token = running.admin.token
    client.ask(**question())
    lease, made = lease_of(client), client.create_token("new", scopes=["work"])
    echo = meddler(lambda request: Reply(400, json.dumps(request.headers).encode()))

    errors = [problem_of(connect(to, retry_for_ms=0).release, lease) for to in (nowhere, echo.url)]
    for servers, given in [(nowhere, token + "\nx"), (token, token), (f"http://{token}@x", token)]:
        with pytest.raises(ValueError, match="token has|each server") as raised:
            bailiff.Client(servers, token=given)
        errors.append(raised.value)

    shown = f"{client!r} {lease!r} {lease} {made!r} {made} {errors!r} {caplog.text}"
    shown += "".join(line for error in errors for line in traceback.format_exception(error))
    assert [each for each in (token, lease.lease_token, made.token) if each in shown] == []
    assert [error.__context__ for error in errors] == [None] * 5


def test_tls_is_verified_against_the_given_authority(connect, running, project):
    recipe = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    recipe += " -subj /CN=bailiff -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(recipe.split(), cwd=project.folder, check=True, capture_output=True)
    ca_file = project.folder / "cert.pem"
    running.stop()
    running.tls = ssl.create_default_context(cafile=ca_file)
    running.start("--tls-cert", "cert.pem", "--tls-key", "key.pem")
    running.admin = running.client()

    assert connect(ca_file=ca_file).ask(**question()).state == "queued"
    misnamed = connect(running.url.replace("127.0.0.1", "localhost"), ca_file=ca_file)
    for client in (connect(), misnamed):
        assert problem_of(client.ask, **question()).code == "untrusted_certificate"


def test_a_client_that_has_never_reached_a_server_fails_at_once(connect, nowhere, caplog):
    caplog.set_level(logging.INFO, "bailiff")
    problem = problem_of(connect(nowhere).ask, **question())
    assert (problem.code, "Start `bailiff serve`" in problem.detail) == ("store_unavailable", True)
    assert caplog.text.count("cannot be reached") == 1


@only_blocking
def test_a_worker_and_a_patient_client_wait_for_a_first_server_and_say_so(connect, running, caplog):
    worker, patient = connect(), connect(retry_for_ms=DEADLINE_S * 1000)
    running.stop()
    with ThreadPoolExecutor() as pool:
        terms = {"worker_class": "reviewer", "until_idle": True, "concurrency": 3}
        calls = [pool.submit(worker.work, print, **terms), pool.submit(patient.list_handoffs)]
        try:
            wait_until(lambda: len(caplog.records) >= 2, "both to say so")
        finally:
            running.start()
        assert [call.exception(DEADLINE_S) for call in calls] == [None, None]
    assert [message.startswith("Still trying") for message in caplog.messages] == [True, True]


def test_waits_that_are_stuck_say_why_once_while_they_wait(connect, caplog, monkeypatch):
    monkeypatch.setattr(bailiff._async_client, "_SHORT_POLL_S", 0.01)
    client = connect()
    asked = [client.ask(**question(name)) for name in ("one", "two")]
    with ThreadPoolExecutor() as pool:
        waits = [pool.submit(client.wait, it, timeout_ms=DEADLINE_S * 1000) for it in asked]
        wait_until(lambda: caplog.records, "a warning", 20)
        with pytest.raises(TimeoutError):
            client.wait(asked[0], timeout_ms=100)
        client.work(lambda _: PASS, worker_class="reviewer", until_idle=True)
        assert all(wait.result().passed for wait in waits)
    (stuck,) = [it for it in caplog.records if "There is no judge of the class" in it.message]
    assert stuck.levelno == logging.WARNING
