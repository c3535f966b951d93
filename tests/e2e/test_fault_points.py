"""A real server that crashes or fails at any fault point keeps every promise."""

import contextlib
import json
import signal
import subprocess
import time

import pytest
from consumer import CommandConsumer
from harness import BAILIFF, REJECT, wait_until
from history import History
from jury import BOTH, PAIR, Jury
from provider import raw, stored_bytes
from server import CUT_OFF, LONGEST_WAIT_MS, OTHER_HASH, REJECTED, answer, checkpoint, held, job

LISTED = subprocess.check_output([BAILIFF, "sim", "--list-faults", "--json"], text=True)
ROWS = [json.loads(line) for line in LISTED.splitlines()]
SERVED = [row["point"] for row in ROWS if row.get("in_serve")]
# A history cannot be judged against a store without its texts, so these have a test of their own.
PRUNING_POINTS = ["prune.before_commit", "prune.after_commit"]
# So have these, which only a busy server reaches.
FILING_POINTS = ["filing.before_commit", "filing.after_commit"]
# These are in test_batch_crashes.py, as they need a provider that takes batches.
BATCH_POINTS = ["batch.before_commit", "batch.after_commit"]
POINTS = [point for point in SERVED if point not in PRUNING_POINTS + FILING_POINTS + BATCH_POINTS]


class Office(History):
    """A server with routes that reject, and a consumer of rejects that is not idempotent."""

    def __init__(self, server, provider):
        super().__init__(server)
        project = server.project
        self.provider = provider
        self.repair = CommandConsumer(project, "repair")
        # A route whose call cannot start is paused for a long time, so it has a spare.
        routes = [
            project.scripted(REJECT, name=n) | {"classes": ["model"]} for n in ("main", "spare")
        ]
        routes.append(provider.route("service", raw(202), classes=["service"]))
        consumer = self.repair.entry(polarity=["negative"])
        project.write("bailiff.yaml", {"routes": routes, "consumers": [consumer]})

    def ask(self, **fields):
        return self.succeed("submit", **job(**fields))["handoff_id"]

    def lease(self, **members):
        terms = {"worker_class": "reviewer", "worker_session_id": "desk"} | members
        (only,) = self.succeed("claim", wait_ms=LONGEST_WAIT_MS, **terms)["attempts"]
        return only

    def answer(self, caller="admin"):
        self.succeed("complete", caller=caller, **answer(self.lease(caller=caller)))

    def view(self, handoff_id):
        return self.succeed("get_handoff", handoff_id=handoff_id)

    def await_effect(self, handoff_id):
        """The receipt of repair, once it is no longer pending."""

        def concluded():
            return [r for r in self.view(handoff_id)["receipts"] if r["effect"] != "pending"]

        (receipt,) = wait_until(concluded, "the end of a delivery")
        return receipt

    def see_repaired(self, handoff_id):
        """Settles each doubt as a person would, by looking at what the consumer has done."""
        while (receipt := self.await_effect(handoff_id))["effect"] == "in_doubt":
            key = receipt["receipt_id"]
            applied = key in self.repair.keys("effects")
            self.succeed("settle_effect", receipt_id=key, applied=applied)
        assert self.repair.keys("effects") == [receipt["receipt_id"]]

    def close(self):
        """Ends the server, and completes the history."""
        self.server.kill()
        self.add_reviews(REJECT)
        self.add_effects("repair", self.repair.noted("effects"))


@pytest.fixture
def office(server, provider):
    return Office(server, provider)


# Workloads. Each runs to its end whatever fails on the way.


def one_lifecycle(office):
    handoff_id = office.ask()
    lease = office.lease()
    office.succeed("heartbeat", **held(lease))
    office.succeed("complete", **answer(lease))
    terms = {"consumer": "editor", "hold": True, "checkpoint": checkpoint(0, {"done": 1})}
    delivery = office.succeed("consume", handoff_id=handoff_id, **terms)
    assert delivery["status"] == "consumed"
    office.add_effects("editor", [delivery])
    office.succeed("ack", receipt_id=delivery["receipt_id"])
    view = office.view(handoff_id)
    assert [attempt["status"] for attempt in view["attempts"]] == ["valid"]
    assert [receipt["effect"] for receipt in view["receipts"]] == ["done"]
    assert office.succeed("get_session", session_id="draft")["version"] == 1


def a_failed_attempt(office):
    handoff_id = office.ask()
    office.succeed("fail", reason="The model is down.", **held(office.lease()))
    office.answer()
    assert [a["status"] for a in office.view(handoff_id)["attempts"]] == ["failed", "valid"]


def a_reject_between_cancel_and_retry(office):
    handoff_id = office.ask()
    lease = office.lease()
    office.succeed("cancel", handoff_id=handoff_id)
    assert office.call("complete", **answer(lease, REJECTED)).refusal == (409, "lease_lost")
    office.succeed("retry", handoff_id=handoff_id)
    office.answer()
    view = office.view(handoff_id)
    assert (view["result"]["verdict"], view["flags"]) == ("pass", ["discarded_negative"])


def a_routed_reject(office):
    office.see_repaired(office.ask(target_worker_class="model"))


def an_effect_in_doubt(office):
    office.repair.switch("fail")
    handoff_id = office.ask(target_worker_class="model")
    assert office.await_effect(handoff_id)["effect"] == "in_doubt"
    office.repair.switch("fail", on=False)
    office.see_repaired(handoff_id)


def an_event(office):
    event = {"type": "resume_request", "idempotency_key": "wake", "payload": {"chapter": 4}}
    event_id = office.succeed("post_event", **event)["event_id"]
    office.add_effects(
        "wake", [office.succeed("consume_event", event_id=event_id, consumer="wake")]
    )
    assert [each["event_id"] for each in office.succeed("list_events")["events"]] == [event_id]


def two_checkpoints(office):
    for version in (0, 1):
        office.succeed("put_session", **checkpoint(version, {"next": version + 1}))
    session = office.succeed("get_session", session_id="draft")
    assert (session["version"], session["state"]) == (2, {"next": 2})


def a_later_answer(office):
    handoff_id = office.ask(target_worker_class="service")

    # After a crash the service has the question, whether or not the store says that it took it.
    def is_with_service():
        waiting = office.view(handoff_id)["waiting"] or {}
        return waiting.get("cause") == "with_service" or office.deaths

    wait_until(is_with_service, "the service to take it")
    (request,) = office.provider.requests()
    lease = request.json | request.json["callback"]
    caller = f"attempt/{lease['attempt_id']}"
    office.admit(caller, lease["token"])
    office.succeed("complete", caller=caller, **answer(lease))
    assert [attempt["status"] for attempt in office.view(handoff_id)["attempts"]] == ["valid"]


def a_cap_set_and_lifted(office):
    office.succeed("put_budget", session_id="draft", usd=1)
    assert office.succeed("get_budget", session_id="draft")["cap"] == {"usd": 1, "tokens": None}
    handoff_id = office.ask(target_worker_class="model")
    assert office.view(handoff_id)["attempts"] == [], "the routes have no price"
    office.succeed("put_budget", session_id="draft")
    office.see_repaired(handoff_id)


def a_token_made_and_revoked(office):
    # If the reply with the secret is lost, the name is spent.
    for name in ("first", "second"):
        made = office.call("create_token", name=name, scopes=["work"])
        if made.status == 201:
            break
    office.admit(name, made.body["token"])
    office.ask()
    office.answer(name)
    office.succeed("revoke_token", name=name)
    terms = {"worker_class": "reviewer", "worker_session_id": "desk"}
    assert office.call("claim", caller=name, **terms).refusal == (401, "unauthenticated")


# By the part of a point's name before the dot.
WORKLOADS = {
    "submit": one_lifecycle,
    "claim": one_lifecycle,
    "renewal": one_lifecycle,
    "hand_over": a_later_answer,
    "result": one_lifecycle,
    "attempt_end": a_failed_attempt,
    "late_answer": a_reject_between_cancel_and_retry,
    "cancel": a_reject_between_cancel_and_retry,
    "retry": a_reject_between_cancel_and_retry,
    "receipt": one_lifecycle,
    "ack": one_lifecycle,
    "effect": an_effect_in_doubt,
    "settle": an_effect_in_doubt,
    "event": an_event,
    "session": two_checkpoints,
    "budget": a_cap_set_and_lifted,
    "token": a_token_made_and_revoked,
    "route": a_routed_reject,
    "consumer": a_routed_reject,
}
# A first start makes the admin's token.
ARRIVALS = {"token": 2}


def walk(office, point, how, workload, arrival=1):
    office.start("--fault", f"{point}={how}:{arrival}")
    workload(office)
    office.close()

    assert office.injected() == [point]
    assert office.deaths == (1 if how == "crash" else 0)
    assert office.judge()["broken"] == []


@pytest.mark.parametrize("how", ["crash", "error"])
@pytest.mark.parametrize("point", POINTS)
def test_every_promise_survives_a_fault_at_any_point(office, point, how):
    kind = point.split(".")[0]
    assert kind in WORKLOADS, f"Add a workload that reaches {point} to WORKLOADS."
    walk(office, point, how, WORKLOADS[kind], ARRIVALS.get(kind, 1))


def test_every_workload_has_its_points():
    assert set(WORKLOADS) <= {point.split(".")[0] for point in POINTS}


@pytest.mark.parametrize("side", ["before_commit", "after_commit"])
@pytest.mark.parametrize("kind", ["claim", "result", "receipt", "ack"])
def test_a_route_and_a_consumer_survive_a_crash_at_their_own_commits(office, kind, side):
    walk(office, f"{kind}.{side}", "crash", a_routed_reject)


@pytest.mark.parametrize("side", ["before_commit", "after_commit"])
def test_a_crash_during_the_first_start_still_leaves_a_working_admin_token(project, server, side):
    arguments = ("--listen", "127.0.0.1:0", "--fault", f"token.{side}=crash")
    project.bailiff("serve", *arguments, status=-signal.SIGKILL)

    assert [token["name"] for token in server.start().list_tokens()["tokens"]] == ["admin"]


@pytest.mark.parametrize(("side", "stored"), [("before_commit", 0), ("after_commit", 1)])
@pytest.mark.parametrize("how", ["crash", "error"])
def test_a_point_is_on_the_side_of_the_commit_that_its_name_says(
    project, server, how, side, stored
):
    api = server.start("--fault", f"submit.{side}={how}")

    if how == "crash":
        with pytest.raises(CUT_OFF):
            api.ask()
    else:
        assert api.refused("submit", **job()) == (503, "store_unavailable")

    server.kill()
    assert len(project.listed()) == stored


@pytest.mark.parametrize("subject", ["panel", "event"])
@pytest.mark.parametrize("how", ["crash", "error"])
@pytest.mark.parametrize("point", PRUNING_POINTS)
def test_a_pruning_is_whole_or_undone_and_can_be_repeated(project, server, point, how, subject):
    api = server.start("--fault", f"{point}={how}")
    text = "Mira burned the letter."
    if subject == "panel":
        jury = Jury(server)
        operation, source = "consume", {"handoff_id": jury.convene(PAIR, text=text)}
        for seat in BOTH:
            jury.vote(seat)
    else:
        event = {"type": "resume_request", "idempotency_key": "wake", "resource_id": "letter"}
        posted = api.post_event(**event, payload=text)
        operation, source = "consume_event", {"event_id": posted["event_id"]}
    receipt_id = api.call(operation, **source, consumer="editor").body["receipt_id"]

    def forget():
        page = api.call("forget", resource_id="letter")
        if page.status != 200:
            return page
        return api.call("forget", resource_id="letter", cursor=page.body["next_cursor"])

    def are_pruned():
        # A result's event shows whether its handoff is.
        return {each["pruned_at"] is not None for each in api.list_events()["events"]}

    if how == "crash":
        with pytest.raises(CUT_OFF):
            forget()
        server.command.finish(-signal.SIGKILL)
        api = server.start()
        api.hang_up()
    else:
        assert forget().refusal == (503, "store_unavailable")
        # After a commit of unknown outcome, even reads are refused until the actors are rebuilt.
        wait_until(lambda: api.call("list_events").status == 200, "the store to be read again")

    assert are_pruned() == {point == "prune.after_commit"}
    server.assert_sound()
    wait_until(lambda: forget().status == 200, "the store to be writable")
    assert api.compact() == {"compacted": True}
    assert are_pruned() == {True}
    assert text.encode() not in stored_bytes(project)
    again = api.call(operation, **source, consumer="editor").body
    assert (again["status"], again["receipt_id"]) == ("already_consumed", receipt_id)
    pruned = [entry["subject"] for entry in api.entries() if entry["action"] == "pruned"]
    assert len(pruned) == len(set(pruned)) == (3 if subject == "panel" else 1)
    server.assert_sound()


@pytest.mark.parametrize("how", ["crash", "error"])
@pytest.mark.parametrize("point", FILING_POINTS)
def test_a_fault_between_the_journal_and_the_records_loses_nothing(server, point, how):
    api = server.start("--fault", f"{point}={how}")

    def submit(first):
        calls = [{"op": "submit", "body": job(f"ch{n}")} for n in range(first, first + 100)]
        reply = api.call("batch", operations=calls).body
        return {each["status"] for each in reply.get("results", [{"status": 503}])}

    acknowledged = 0
    with contextlib.suppress(*CUT_OFF):
        while submit(acknowledged) == {201}:
            acknowledged += 100
            assert acknowledged < 3000
    server.kill()
    api = server.start()
    api.hang_up()

    assert acknowledged >= 2000
    assert all(submit(first) == {200} for first in range(0, acknowledged, 100))
    server.assert_sound()


def test_only_the_arrival_that_is_named_fails(server):
    api = server.start("--fault", "submit.before_commit=error:2")

    assert [api.call("submit", **job(name)).status for name in "abc"] == [201, 503, 201]


def test_a_delay_holds_up_every_arrival_and_fails_none(office):
    office.start("--fault", "submit.before_commit=delay:300")

    for name in ("first", "second"):
        began = time.monotonic()
        office.ask(resource_id=name)
        assert time.monotonic() - began >= 0.3

    office.close()
    assert [record["status"] for record in office.records] == [201, 201]
    assert office.injected() == ["submit.before_commit"] * 2


def test_several_faults_can_be_planned_at_once(office):
    points = ["submit.after_commit", "result.before_commit"]
    office.start("--fault", f"{points[0]}=error", "--fault", f"{points[1]}=crash")

    one_lifecycle(office)

    office.close()
    assert office.injected() == points
    assert office.judge()["broken"] == []


@pytest.mark.parametrize("workload", dict.fromkeys(WORKLOADS.values()))
def test_without_the_flag_nothing_is_injected(office, workload):
    office.start()
    workload(office)
    office.close()

    assert (office.injected(), office.deaths) == ([], 0)
    assert all(r["status"] < 500 for r in office.records if r["type"] == "call")
    assert office.judge()["broken"] == []


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ("submit.before_commit", "Write POINT=crash, POINT=error or POINT=delay"),
        ("submit.before_commit=explode", "Write POINT=crash, POINT=error or POINT=delay"),
        ("submit.before_commit=crash:1:2", "Write POINT=crash, POINT=error or POINT=delay"),
        ("submit.before_comit=crash", "did you mean submit.before_commit?"),
        ("=crash", "`bailiff sim --list-faults` names them"),
        ("disk.sync=crash", "`bailiff sim --list-faults` names them"),
        ("submit.before_commit=crash:0", "N must be from 1 to"),
        ("submit.before_commit=error:-1", "N must be from 1 to"),
        ("submit.before_commit=delay:2s", "N must be from 1 to"),
        ("submit.before_commit=delay:99999999999999999999", "N must be from 1 to"),
    ],
)
def test_a_bad_fault_is_refused_before_anything_is_stored(project, fault, remedy):
    done = project.bailiff("serve", "--listen", "127.0.0.1:0", "--fault", fault, status=2)

    assert f"--fault {fault}:" in done.stderr
    assert remedy in done.stderr
    assert not project.database.exists()


# The checkers can fail.


def first(records, name):
    """The first record of this operation or type."""
    return next(r for r in records if name in (r["type"], r.get("operation")))


def lose_a_handoff(records):
    first(records, "submit")["reply"]["handoff_id"] = "one-that-was-never-stored"


def grant_a_lease_twice(records):
    claim = first(records, "claim")
    records.append(claim | {"request": claim["request"] | {"request_key": "another"}})


def answer_without_the_lease(records):
    first(records, "heartbeat")["request"]["lease_token"] = "another"


def change_the_question(records):
    first(records, "claim")["reply"]["attempts"][0]["fingerprint"] = OTHER_HASH


def change_the_answer(records):
    first(records, "complete")["request"]["output"] = {"reason": "Another.", "verdict": "pass"}


def repeat_an_effect(records):
    records.append(first(records, "effect"))


def call_without_a_token(records):
    first(records, "ack")["caller"] = "stranger"


def break_an_invariant(records):
    first(records, "get_session").update(status=500, reply={})


@pytest.mark.parametrize(
    ("doctor", "promise"),
    [
        (lose_a_handoff, "durability"),
        (grant_a_lease_twice, "one_owner"),
        (answer_without_the_lease, "fencing"),
        (change_the_question, "frozen_question"),
        (change_the_answer, "validity"),
        (repeat_an_effect, "once"),
        (call_without_a_token, "authority"),
        (break_an_invariant, "soundness"),
    ],
)
def test_a_doctored_history_is_found_out(office, doctor, promise):
    office.start()
    one_lifecycle(office)
    office.close()

    doctor(office.records)

    assert {each["promise"] for each in office.judge(status=1)["broken"]} == {promise}


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ('{"type": "cal"}', "type must be call, review or effect"),
        ('{"type": "effect", "consumer": "repair", "receipt_id": "r"}', "source_id is required"),
    ],
)
def test_a_mistake_in_a_history_names_its_line(project, line, remedy):
    sound = '{"type": "effect", "consumer": "repair", "receipt_id": "r", "source_id": "h"}'
    file = project.write("history.jsonl", f"{sound}\n{line}\n")

    assert f"{file}:2: {remedy}" in project.bailiff("sim", "--history", file, status=2).stderr
