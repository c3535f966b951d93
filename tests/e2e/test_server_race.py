"""Many workers, and a server that keeps dying."""

import itertools
import queue
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

from harness import statuses, wait_until
from server import CUT_OFF, answer, checkpoint, ids, job

WORKERS = 32
HANDOFFS = 2000
KILLS = 10
# Submits come faster than they are worked off, so that each kill finds leases in hand.
BATCH = 50
# Two of them, so that they also race for the checkpoint.
COUNTERS = 2


class Over(Exception):
    pass


class Race:
    """Each party notes what the server has acknowledged to it."""

    def __init__(self, server):
        self.server = server
        self.up = threading.Event()
        self.over = threading.Event()
        self.keys = itertools.count()
        self.submitted = []
        self.claimed = []
        self.completed = []
        self.consumed = []
        self.ready = queue.Queue()
        # Keeps work in hand for each kill that is still to come.
        self.allowance = threading.Semaphore(0)
        self.up.set()

    def insist(self, client, operation, **members):
        """Repeats a call until it is answered, as a client that has lost a reply does."""
        while not self.over.is_set():
            try:
                response = client.call(operation, **members)
                if response.status not in (429, 503):
                    return response
            except CUT_OFF:
                client.hang_up()
                self.up.wait()
        raise Over

    def succeed(self, client, operation, **members):
        response = self.insist(client, operation, **members)
        assert response.status < 300, response.body
        return response.body

    def submit(self, client):
        for first in range(0, HANDOFFS, BATCH):
            calls = []
            for number in range(first, first + BATCH):
                self.allowance.acquire()
                calls.append({"op": "submit", "body": job(f"chapter-{number}")})
            for result in self.succeed(client, "batch", operations=calls)["results"]:
                assert result["status"] < 300, result
                self.submitted.append(result["body"]["handoff_id"])

    def work(self, client):
        session = str(uuid.uuid4())
        terms = {"worker_class": "reviewer", "worker_session_id": session, "wait_ms": 1000}
        while True:
            key = str(next(self.keys))
            for lease in self.succeed(client, "claim", **terms, request_key=key)["attempts"]:
                self.claimed.append(lease["attempt_id"])
                output = {"reason": lease["attempt_id"], "verdict": "pass"}
                reply = self.succeed(client, "complete", **answer(lease, output))
                self.completed.append((lease["handoff_id"], reply["result_hash"]))
                self.ready.put(lease["handoff_id"])

    def count(self, client):
        for handoff_id in iter(self.ready.get, None):
            while True:
                session = self.succeed(client, "get_session", session_id="draft", limit=0)
                response = self.insist(
                    client,
                    "consume",
                    handoff_id=handoff_id,
                    consumer="counter",
                    checkpoint=checkpoint(session["version"], (session["state"] or 0) + 1),
                    request_key=str(next(self.keys)),
                )
                if response.status == 200:
                    break
                assert response.refusal == (409, "version_conflict")
            assert response.body["status"] == "consumed"
            self.consumed.append((handoff_id, response.body["receipt_id"]))

    def end(self):
        self.over.set()
        self.up.set()
        self.allowance.release(HANDOFFS)
        for _ in range(COUNTERS):
            self.ready.put(None)


def test_every_acknowledged_change_survives_ten_kills_and_is_applied_once(server, api):
    race = Race(server)
    token = server.caller("workers", "work").token
    parties = [
        (race.submit, api.token),
        *[(race.count, api.token)] * COUNTERS,
        *[(race.work, token)] * WORKERS,
    ]
    share = HANDOFFS // (KILLS + 1)

    with ThreadPoolExecutor(len(parties)) as pool:
        running = [pool.submit(act, server.client(t, validates=False)) for act, t in parties]

        def await_progress(acknowledged, count):
            def reached():
                for party in running:
                    if party.done():
                        party.result()
                return len(acknowledged) >= count

            wait_until(reached, f"{count} acknowledgements")

        try:
            race.allowance.release(share)
            for kill in range(1, KILLS + 1):
                race.allowance.release(share)
                await_progress(race.completed, kill * share)
                race.up.clear()
                server.crash_and_restart()
                race.up.set()
            race.allowance.release(HANDOFFS)
            for count in range(BATCH, HANDOFFS + 1, BATCH):
                await_progress(race.consumed, count)
        finally:
            race.end()
    assert all(isinstance(party.exception(), Over | None) for party in running)

    server.crash_and_restart()
    views = server.client(validates=False).whole("list_handoffs", "handoffs")
    assert sorted(ids(views)) == sorted(race.submitted)
    assert len(views) == HANDOFFS
    assert all(statuses(view).count("valid") == 1 for view in views)
    assert set(race.claimed) == {view["result"]["attempt_id"] for view in views}
    assert sorted(race.completed) == sorted(
        (view["handoff_id"], view["result"]["result_hash"]) for view in views
    )
    assert sorted(race.consumed) == sorted(
        (view["handoff_id"], r["receipt_id"]) for view in views for r in view["receipts"]
    )
    session = api.get_session(session_id="draft", consumer="counter")
    assert (session["version"], session["state"]) == (HANDOFFS, HANDOFFS)
    assert session["open"] == session["unconsumed"] == session["unconfirmed"] == []
    server.assert_sound(handoffs=HANDOFFS, results=HANDOFFS, receipts=HANDOFFS)
