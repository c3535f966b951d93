"""The Python client's worker loop."""

import asyncio
import queue
import sys
import threading
from concurrent.futures import Future

import pytest
from harness import DEADLINE_S, statuses, wait_until
from python_client import CLIENT, PASS, REJECT, bailiff, launch, problem_of, question
from server import LONG_MS

pytest_plugins = ["python_fixtures"]

only_blocking = pytest.mark.parametrize("connect", ["blocking"], indirect=True)
only_asyncio = pytest.mark.parametrize("connect", ["asyncio"], indirect=True)


class Desk:
    """A worker in the background, whose handler answers when the test tells it to."""

    def __init__(self, client, **options):
        self.stop = threading.Event()
        self.answers = queue.Queue()
        self._leases = queue.Queue()
        self._ended = Future()

        def work():
            try:
                client.work(self._handle, worker_class="reviewer", stop=self.stop, **options)
                self._ended.set_result(None)
            except BaseException as error:
                self._ended.set_exception(error)

        threading.Thread(target=work, daemon=True).start()

    def _handle(self, lease):
        self._leases.put(lease)
        return self.answers.get(timeout=DEADLINE_S)

    def next_lease(self):
        return self._leases.get(timeout=DEADLINE_S)

    def finish(self):
        self.stop.set()
        self._ended.result(DEADLINE_S)


def test_each_thing_that_a_handler_does_ends_its_attempt_as_it_should(connect, running):
    def raises(error):
        raise error

    raw = bailiff.Answer(
        text=f"Here: {PASS.model_dump_json()}", provenance={"model": "m"}, usage={"tokens": 7}
    )
    turns = [
        lambda: raises(KeyError("a secret")),
        lambda: raises(bailiff.AttemptFailed("Cut off.", partial_text='{"reason": "\ud83d')),
        lambda: {"reason": float("nan")},
        lambda: {"reason": "x" * 2**20, "verdict": "pass"},
        lambda: {"verdict": "pass"},
        lambda: raw,
    ]
    client = connect()
    asked = client.ask(**question(policy={"max_attempts": len(turns)}))
    client.work(lambda it: turns[it.attempt_number - 1](), worker_class="reviewer", until_idle=True)

    review = client.wait(asked)
    assert [each.status for each in review.attempts] == ["failed"] * 4 + ["invalid", "valid"]
    assert [each.detail for each in review.attempts[:4]] == [
        "The handler raised KeyError.",
        "Cut off.",
        "The answer is not JSON (ValueError).",
        "The answer was refused as too_large.",
    ]
    assert (review.output, review.result.provenance["model"]) == (PASS, "m")
    assert review.attempts[-1].usage == {"tokens": 7}


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


UNSENDABLE = {
    "nan": {"score": float("nan"), "verdict": "reject"},
    "set": {"seen": {1}, "verdict": "reject"},
    "half a character": bailiff.Answer(text='{"verdict": "reject", "reason": "\ud83d'),
    "empty model": bailiff.Answer(output=REJECT, provenance={"model": ""}),
    "large usage": bailiff.Answer(output=REJECT, usage={"notes": "x" * 3000}),
}


@only_blocking
def test_a_reject_that_cannot_be_sent_still_flags_the_pass_after_it(connect):
    client = connect()
    asked = {name: client.ask(**question(name)) for name in UNSENDABLE}
    client.work(
        lambda it: UNSENDABLE[it.resource_id] if it.attempt_number == 1 else PASS,
        worker_class="reviewer",
        until_idle=True,
    )
    flags = {name: client.wait(each, timeout_ms=0).flags for name, each in asked.items()}
    assert flags == {name: ["discarded_negative"] for name in UNSENDABLE}


@only_blocking
def test_an_odd_failure_ends_its_attempt_and_not_the_worker(connect):
    failures = [
        bailiff.AttemptFailed(OSError("No route.")),
        bailiff.AttemptFailed("Late.", retry_after_ms=-1),
        bailiff.AttemptFailed("Endless.", partial_text="x" * 2**24),
        bailiff.AttemptFailed("Slow down.", retry_after_ms=600_000.5),
    ]

    def handle(lease):
        if lease.attempt_number == 1:
            return nested(100_000)
        raise failures[lease.attempt_number - 2]

    client = connect()
    asked = client.ask(**question(policy={"max_attempts": 9}))
    client.work(handle, worker_class="reviewer", until_idle=True)
    view = client.get_handoff(asked.handoff_id)
    assert [each.status for each in view.attempts] == ["failed"] * 5
    assert (view.attempts[1].detail, view.waiting.cause) == ("No route.", "backoff")


@only_blocking
def test_a_cancel_is_heard_of_soon_however_long_the_lease(connect, monkeypatch):
    monkeypatch.setattr(bailiff._worker, "_LONGEST_BEAT_S", 0.05)
    client = connect()
    asked = client.ask(**question())
    desk = Desk(client, lease_ms=86_400_000)
    lease = desk.next_lease()
    client.cancel(asked.handoff_id)
    assert lease.lost.wait(DEADLINE_S)
    desk.answers.put(PASS)
    desk.finish()


@only_asyncio
def test_a_reject_that_a_cancelled_worker_had_in_part_is_noted(connect, running):
    began = threading.Event()

    async def stream(_):
        began.set()
        try:
            await asyncio.Future()
        except asyncio.CancelledError:
            raise bailiff.AttemptFailed("Cut off.", partial_text='{"verdict": "reject", ') from None

    client = connect()
    asked = client.ask(**question())
    working = client.begin("work", stream, worker_class="reviewer")
    assert began.wait(DEADLINE_S)
    working.cancel()
    wait_until(lambda: running.admin.view(asked.handoff_id)["attempts"][0]["late_answer"], "a note")
    client.work(lambda _: PASS, worker_class="reviewer", until_idle=True)
    assert client.wait(asked, timeout_ms=0).flags == ["discarded_negative"]


def test_heartbeats_go_on_while_the_handler_works_and_through_a_crash(connect, meddler, running):
    proxy = meddler()
    asked = connect().ask(**question())
    # The loop must outlast an outage, though each of its calls gives up at once.
    desk = Desk(connect(proxy.url, retry_for_ms=0), lease_ms=4500)
    lease = desk.next_lease()
    first_expiry = lease.expires_at
    wait_until(lambda: lease.expires_at > first_expiry, "a renewal")

    running.kill()
    desk.answers.put(PASS)
    wait_until(lambda: proxy.to("/complete"), "the answer to find no server")
    running.start()

    assert connect().wait(asked).output == PASS
    desk.finish()
    assert statuses(running.admin.view(asked.handoff_id)) == ["valid"]


@only_blocking
def test_a_thread_is_told_of_a_lost_lease_and_its_late_reject_is_noted(connect):
    client = connect()
    asked = client.ask(**question(policy={"lease_ms": 600, "max_attempts": 1}))
    desk = Desk(client)
    lease = desk.next_lease()
    client.cancel(asked.handoff_id)
    assert lease.lost.wait(DEADLINE_S)

    client.retry(asked.handoff_id, policy={"lease_ms": LONG_MS})
    desk.answers.put(REJECT)
    assert not desk.next_lease().lost.is_set()
    desk.answers.put(PASS)
    desk.finish()
    assert client.get_handoff(asked.handoff_id).flags == ["discarded_negative"]


@only_asyncio
def test_a_coroutine_is_cancelled_with_its_lease_and_a_cancelled_worker_releases(connect, running):
    happened = queue.Queue()

    async def hang(lease):
        happened.put(("began", lease.resource_id))
        try:
            await asyncio.Future()
        finally:
            happened.put(("ended", lease.lost.is_set()))

    client = connect()
    lost = client.ask(**question("lost", policy={"lease_ms": 600, "max_attempts": 1}))
    released = client.ask(**question("released"))
    working = client.begin("work", hang, worker_class="reviewer")
    assert happened.get(timeout=DEADLINE_S) == ("began", "lost")
    client.cancel(lost.handoff_id)
    assert happened.get(timeout=DEADLINE_S) == ("ended", True)
    assert happened.get(timeout=DEADLINE_S) == ("began", "released")

    working.cancel()
    assert happened.get(timeout=DEADLINE_S) == ("ended", True)
    assert statuses(running.admin.await_state(released.handoff_id, "queued")) == ["released"]


def test_stop_lets_the_running_attempts_finish_and_claims_no_more(connect):
    client = connect()
    for name in "abc":
        client.ask(**question(name))
    desk = Desk(client, concurrency=2)
    assert {desk.next_lease().resource_id for _ in range(2)} == {"a", "b"}
    desk.stop.set()
    desk.answers.put(PASS)
    desk.answers.put(PASS)
    desk.finish()

    views = client.list_handoffs().handoffs
    assert [(it.state, len(it.attempts)) for it in views] == [("validated", 1)] * 2 + [
        ("queued", 0)
    ]


def test_a_lease_that_was_on_its_way_at_a_stop_is_given_back(connect, meddler, running):
    def hold_first_reply(request):
        is_first = len(proxy.seen) == 1
        reply = request.forward()
        return proxy.closed.wait() and None if is_first else reply

    proxy = meddler(hold_first_reply)
    asked = connect().ask(**question())
    desk = Desk(connect(proxy.url))
    running.admin.await_state(asked.handoff_id, "leased")
    desk.finish()
    assert statuses(running.admin.view(asked.handoff_id)) == ["released"]


def test_a_claim_that_is_refused_ends_the_loop(connect):
    token = connect().create_token("writer", scopes=["work"], worker_classes=["writer"]).token
    problem = problem_of(connect(token=token).work, print, worker_class="reviewer", concurrency=3)
    assert problem.code == "forbidden"


@only_blocking
def test_a_handler_that_exits_fails_its_attempt_and_an_async_one_is_refused(connect):
    client = connect()
    asked = client.ask(**question(policy={"max_attempts": 1}))
    with pytest.raises(TypeError, match="AsyncClient"):
        client.work(asyncio.sleep, worker_class="reviewer")
    client.work(sys.exit, worker_class="reviewer", until_idle=True)
    assert problem_of(client.wait, asked).code == "handoff_failed"


def test_ctrl_c_gives_the_lease_back_though_the_handler_hangs(running, project):
    script = """if True:
        import bailiff, signal, sys, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def hang(lease):
            print("at work", file=sys.stderr, flush=True)
            threading.Event().wait()
        try:
            bailiff.Client().work(hang, worker_class="reviewer")
        except KeyboardInterrupt:
            sys.exit(130)
    """
    handoff_id = running.admin.ask()
    access = {"BAILIFF_URL": running.url, "BAILIFF_TOKEN": running.admin.token}
    worker = launch(project, sys.executable, "-c", script, PYTHONPATH=CLIENT / "src", **access)
    worker.await_message("at work")
    assert worker.interrupt().stderr == "at work\n"
    assert statuses(running.admin.view(handoff_id)) == ["released"]
