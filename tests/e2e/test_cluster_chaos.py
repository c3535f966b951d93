"""Two servers, two nodes and a PostgreSQL on a private network, under load, and what befalls them.

BAILIFF_CHAOS_ROUNDS=N repeats the faults, in a new order each time. `pytest -s` shows the figures.
"""

import collections
import contextlib
import http.client
import itertools
import json
import os
import queue
import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from consumer import CommandConsumer
from harness import DEADLINE_S, wait_until
from history import ASKS_FOR_A_REPEAT, TAKES_A_KEY, now_ms, recorded
from namespaces import Network
from postgres import Postgres
from server import PASSED, REJECTED, answer, checkpoint, held, ids, job

from cluster import NODES, SERVERS, Cluster, fates

ROUNDS = int(os.environ.get("BAILIFF_CHAOS_ROUNDS", 1))
# Served by the nodes, by the outside worker, and by the active server itself.
CLASSES = ("reviewer", "outside", "reviewer", "local", "reviewer")
MOST_IN_HAND = 60
# Leaves the members enough of a small machine to keep their deadlines.
PAUSE_S = 0.08
# Then a caller tries the other server.
PATIENCE_S = 2
# It also does so after this long, so that the standby has calls to pass on.
VISIT_MS = 3000
# A claim whose caller has given up holds its handoff for this long.
WORKER_LEASE_MS = 8000
# What judge.sh and held.sh reply.
NO_SLIP = '{"reason": "No slip found.", "verdict": "pass"}'
SLIP = '{"reason": "The text has a slip.", "verdict": "reject"}'


class Over(Exception):
    pass


class Caller:
    """Repeats each call until either server answers it, and writes down every try."""

    def __init__(self, load, name, token):
        self.load = load
        self.name = name
        clients = [server.client(token, validates=False) for server in load.cluster.servers]
        for client in clients:
            client.connection.timeout = PATIENCE_S
        self._clients = itertools.cycle(random.sample(clients, len(clients)))
        self._move_on()

    def _move_on(self):
        self._client = next(self._clients)
        self._client.hang_up()
        self._arrived_ms = now_ms()

    def _try(self, operation, members):
        if self.load.over.is_set():
            raise Over
        if now_ms() > self._arrived_ms + VISIT_MS:
            self._move_on()
        with contextlib.suppress(OSError, http.client.HTTPException):
            response = recorded(self.load.records, self._client, self.name, operation, members)
            if response.status not in ASKS_FOR_A_REPEAT:
                return response
        self._client.hang_up()
        self._move_on()
        time.sleep(PAUSE_S)
        return None

    def call(self, operation, **members):
        if operation in TAKES_A_KEY:
            members["request_key"] = str(uuid.uuid4())
        return wait_until(lambda: self._try(operation, members), f"a reply to {operation}")

    def succeed(self, operation, **members):
        response = self.call(operation, **members)
        assert response.status < 300, response.body
        return response.body


class Load:
    """Each party notes what has been acknowledged to it."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.records = []
        self.submitted = []
        self.completed = []
        self.consumed = []
        self.enough = threading.Event()
        self.over = threading.Event()
        self._numbers = itertools.count()
        self._open = queue.Queue()

    def ask(self, caller, worker_class):
        number = next(self._numbers)
        text = f"Chapter {number}.{' SLIP' if number % 3 == 0 else ''}"
        question = job(f"chapter-{number}", text=text, target_worker_class=worker_class)
        handoff_id = caller.succeed("submit", **question)["handoff_id"]
        self.submitted.append(handoff_id)
        self._open.put(handoff_id)
        return handoff_id, question["resource_id"]

    def submit(self, caller):
        classes = itertools.cycle(CLASSES)
        while not self.enough.wait(PAUSE_S):
            if self._open.qsize() < MOST_IN_HAND:
                self.ask(caller, next(classes))

    def work(self, caller):
        terms = {"worker_class": "outside", "worker_session_id": "desk", "wait_ms": 500}
        while True:
            for lease in caller.succeed("claim", lease_ms=WORKER_LEASE_MS, **terms)["attempts"]:
                caller.call("heartbeat", **held(lease))
                output = REJECTED if "SLIP" in lease["question"]["input"]["text"] else PASSED
                response = caller.call("complete", **answer(lease, output))
                if response.status == 200:
                    self.completed.append((lease["handoff_id"], response.body["result_hash"]))
                else:
                    assert response.refusal == (409, "lease_lost")

    def count(self, caller):
        """Adds one to a checkpoint for each result, in a race with another who does so."""
        while not self.over.is_set():
            with contextlib.suppress(queue.Empty):
                handoff_id = self._open.get(timeout=PAUSE_S)
                view = caller.succeed(
                    "get_handoff", handoff_id=handoff_id, wait_ms=100, brief="true"
                )
                assert view["state"] != "failed", view
                if not (view["result"] and self._consume(caller, handoff_id)):
                    self._open.put(handoff_id)

    def _consume(self, caller, handoff_id):
        session = caller.succeed("get_session", session_id="draft", limit=0)
        moved = checkpoint(session["version"], (session["state"] or 0) + 1)
        terms = {"handoff_id": handoff_id, "consumer": "counter", "checkpoint": moved}
        response = caller.call("consume", **terms)
        if response.status != 200:
            assert response.refusal == (409, "version_conflict")
            return False
        assert response.body["status"] == "consumed"
        self.consumed.append((handoff_id, response.body["receipt_id"]))
        return True


class Chaos:
    """Each fault returns once it has been seen to bite, and has been undone."""

    def __init__(self, cluster, postgres):
        self.cluster = cluster
        self.postgres = postgres
        self.load = Load(cluster)
        self.parties = []
        self.repair = CommandConsumer(cluster.project, "repair")
        self._reviews_noted = collections.Counter()
        for server in cluster.servers:
            routes = [server.project.route("judge", classes=["local"])]
            consumers = [self.repair.entry(polarity=["negative"])]
            server.project.write("bailiff.yaml", {"routes": routes, "consumers": consumers})
            server.start()
        for node in cluster.nodes:
            node.start()
        self.admin = Caller(self.load, "admin", cluster.first.admin.token)

    @contextlib.contextmanager
    def under_load(self):
        load = self.load
        acts = [load.submit, load.submit, load.count, load.count, load.work]
        with ThreadPoolExecutor(len(acts)) as pool:
            try:
                for number, act in enumerate(acts):
                    name = f"{act.__name__}-{number}"
                    scope = "work" if act == load.work else "manage"
                    token = self.admin.succeed("create_token", name=name, scopes=[scope])["token"]
                    self.parties.append(pool.submit(act, Caller(load, name, token)))
                yield
                load.enough.set()
                self.wait(lambda: all(each.done() for each in self.parties[:2]), "the last submit")
                self.wait(lambda: len(load.consumed) == len(load.submitted), "all work to finish")
                self.settle_doubts()
            finally:
                load.enough.set()
                load.over.set()
        assert all(isinstance(party.exception(), Over | None) for party in self.parties)

    # Watching.

    def wait(self, condition, what):
        def reached():
            for party in self.parties:
                if party.done():
                    party.result()
            return condition() or time.sleep(PAUSE_S)

        return wait_until(reached, what)

    def await_progress(self):
        """Until work that is new from now on has gone all the way."""
        before = len(self.load.submitted)

        def has_moved():
            return not set(self.load.submitted[before:]).isdisjoint(dict(self.load.consumed))

        self.wait(has_moved, "new work to be consumed")

    def await_health(self):
        """The active server, the standby and the epoch, once every member is in its place."""

        def whole():
            seen = self.admin.succeed("get_cluster")
            states = sorted(member["state"] for member in seen["servers"] + seen["nodes"])
            return states == ["active", "standby", "working", "working"] and seen

        seen = self.wait(whole, "every member to be back")
        servers = {server.name: server for server in self.cluster.servers}
        return *(servers[each["name"]] for each in seen["servers"]), seen["epoch"]

    def await_view(self, handoff_id, holds, what):
        def reached():
            view = self.admin.succeed("get_handoff", handoff_id=handoff_id)
            return holds(view) and view

        return self.wait(reached, what)

    def hold_a_call(self):
        """A handoff whose call runs until `finish`, and the node that it runs on."""
        handoff = _, resource_id = self.load.ask(self.admin, "slow")

        def holders():
            self.note_reviews()
            reviews = [each for each in self.load.records if each["type"] == "review"]
            return [each for each in reviews if each["packet"]["resource_id"] == resource_id]

        self.wait(holders, "a node to start the call")
        ((name, status, _),) = fates(self.admin.succeed("get_handoff", handoff_id=handoff[0]))
        assert status == "active"
        return handoff, self.cluster.nodes[NODES.index(name)]

    def finish(self, handoff):
        handoff_id, resource_id = handoff
        for node in self.cluster.nodes:
            node.project.let_answer(resource_id)
        return fates(self.await_view(handoff_id, lambda view: view["result"], "the held call"))

    # Faults.

    def strike_a_node(self, fault):
        handoff, node = self.hold_a_call()
        (other,) = set(NODES) - {node.name}
        with fault(node):
            self.await_view(handoff[0], lambda view: view["attempts"][1:], "a second attempt")
            # If the node lives, it comes back with an answer that is too late.
            assert self.finish(handoff) == [
                (node.name, "released", "node_lost"),
                (other, "valid", None),
            ]

    def strike_the_server(self, fault):
        handoff, node = self.hold_a_call()
        active, standby, epoch = self.await_health()
        with fault(active):
            self.wait(lambda: int(self.last_epoch(standby)) > epoch, "the standby to take over")
            assert self.finish(handoff) == [(node.name, "valid", None)]
            self.await_progress()
            if fault in (cut_off, cut_off_from_the_database):
                self.see_refusal(active)
        now_active, _, new_epoch = self.await_health()
        assert (now_active, new_epoch > epoch) == (standby, True)

    def strike_the_database(self, fault):
        handoff, node = self.hold_a_call()
        active, _, epoch = self.await_health()
        depositions = len(active.logged("no longer active"))
        with fault(self.postgres):
            active.await_logged("no longer active", depositions + 1)
            for server in self.cluster.servers:
                self.see_refusal(server)
        assert self.finish(handoff) == [(node.name, "valid", None)]
        assert self.await_health()[2] > epoch

    @staticmethod
    def last_epoch(server):
        return [0, *(entry["epoch"] for entry in server.logged("active"))][-1]

    @staticmethod
    def see_refusal(server):
        """From its own machine. Were this handoff stored, it would be one too many in the end."""
        with server.entered():
            refusal = server.client().refused("submit", **job("refused"))
        assert refusal == (503, "store_unavailable")

    # The history.

    def note_reviews(self):
        """Often, as a packet's file is named after a process id, which comes round again."""
        for member in self.cluster.servers + self.cluster.nodes:
            for call in member.project.calls()[self._reviews_noted[member.name] :]:
                self._reviews_noted[member.name] += 1
                # It is empty if the member was killed before it had written the packet.
                if packet := call.file.read_text():
                    self.load.records.append(
                        {"type": "review", "route": call.route, "packet": json.loads(packet)}
                        | {"reply": SLIP if "SLIP" in packet else NO_SLIP, "began_ms": now_ms()}
                    )

    def repairs(self):
        file = self.repair.folder / "effects"
        return [json.loads(line) for line in file.read_text().split("\n")[:-1] if line]

    def settle_doubts(self):
        """As a person would, by looking at what the consumer has done."""

        def all_done():
            owed = self.admin.succeed("get_overview")["deliveries_owed"]
            unconfirmed = self.admin.succeed("list_effects")["effects"]
            for key in [each["receipt_id"] for each in unconfirmed if each["effect"] == "in_doubt"]:
                applied = any(each["receipt_id"] == key for each in self.repairs())
                self.admin.succeed("settle_effect", receipt_id=key, applied=applied)
            return not owed and not unconfirmed

        self.wait(all_done, "every effect to be confirmed")

    def judge(self):
        self.note_reviews()
        effects = [
            {"type": "effect", "consumer": "repair"}
            | {"receipt_id": each["receipt_id"], "source_id": each["handoff_id"]}
            for each in self.repairs()
        ]
        lines = "".join(json.dumps(record) + "\n" for record in self.load.records + effects)
        file = self.cluster.project.write("history.jsonl", lines)
        return self.report_of("sim", "--history", file)

    def report_of(self, *command):
        """For a command that reads the whole store, which grows with each round."""
        patience = {"status": None, "deadline_s": ROUNDS * DEADLINE_S}
        done = self.cluster.remotely(*command, "--json", **patience)
        assert done.stdout, done.stderr
        return done.value


@contextlib.contextmanager
def killed(member):
    member.kill()
    yield
    member.start()


@contextlib.contextmanager
def frozen(member):
    member.freeze()
    yield
    member.thaw()


def cut_off(member):
    return member.machine.cut_off()


def cut_off_from_the_database(server):
    """Callers and nodes still reach it, so it could go on as a second active server."""
    return server.machine.cut_off_from(server.cluster.database.postgres.machine)


@contextlib.contextmanager
def crashed(postgres):
    postgres.crash()
    yield
    postgres.start()


@pytest.fixture
def chaos(project):
    with contextlib.ExitStack() as stack:
        network = stack.enter_context(contextlib.closing(Network()))
        stack.enter_context(network.add("callers").entered())
        postgres = stack.enter_context(contextlib.closing(Postgres(network.add("database"))))
        postgres.start()
        cluster = stack.enter_context(contextlib.closing(Cluster(project)))
        cluster.database = postgres.new_database()
        for name in SERVERS:
            cluster.add_server(network.add(name))
        for name in NODES:
            cluster.add_node(network.add(name))
        yield Chaos(cluster, postgres)


def test_nothing_acknowledged_is_lost_or_applied_twice_whatever_befalls_the_cluster(chaos):
    faults = [
        *((chaos.strike_a_node, fault) for fault in (killed, frozen, cut_off)),
        *((chaos.strike_the_server, fault) for fault in (killed, frozen, cut_off)),
        (chaos.strike_the_server, cut_off_from_the_database),
        *((chaos.strike_the_database, fault) for fault in (crashed, cut_off)),
    ]
    with chaos.under_load():
        for number in range(ROUNDS):
            for strike, fault in random.Random(number).sample(faults, len(faults)):
                chaos.await_health()
                chaos.await_progress()
                began_ms = now_ms()
                strike(fault)
                print(strike.__name__, fault.__name__, now_ms() - began_ms, "ms")
        active, _, epoch = chaos.await_health()

    load, api = chaos.load, active.client(validates=False)
    verdict = chaos.judge()
    views = api.whole("list_handoffs", "handoffs")
    calls = [record for record in load.records if record["type"] == "call"]
    print(f"epoch {epoch}, {len(views)} handoffs, {len(chaos.repairs())} effects")
    print("replies", collections.Counter(call.get("status") for call in calls))
    print("attempts", collections.Counter(fate[1:] for view in views for fate in fates(view)))
    print("doubts", sum(call["operation"] == "settle_effect" for call in calls))

    assert (verdict["broken"], verdict["calls"]) == ([], len(calls))
    assert sorted(ids(views)) == sorted(load.submitted)
    assert sorted(load.completed) == sorted(
        (view["handoff_id"], view["result"]["result_hash"])
        for view in views
        if view["target_worker_class"] == "outside"
    )
    receipts = collections.defaultdict(list)
    for view in views:
        for receipt in view["receipts"]:
            receipts[receipt["consumer"]].append((view["handoff_id"], receipt["receipt_id"]))
    assert sorted(load.consumed) == sorted(receipts["counter"])
    session = api.get_session(session_id="draft", limit=0)
    assert (session["version"], session["state"]) == (len(views), len(views))
    rejects = [view for view in views if view["result"]["verdict"] == "reject"]
    assert sorted(ids(chaos.repairs())) == sorted(ids(rejects))
    report = chaos.report_of("check")
    assert (report["faults"], report["results"]) == ([], len(views))
    assert report["receipts"] == len(views) + len(rejects)
