"""Outside workers claim, renew and end their attempts."""

import pytest
from harness import PASS, statuses, wait_until
from server import LONG_MS, LONGEST_WAIT_MS, OTHER_HASH, PASSED, REJECTED, answer, held, ids, job

LEASE_LOST = (409, "lease_lost")
SHORTEST_MS = 100
# A lease that a worker can keep alive even on a busy machine.
BRIEF_MS = 1500


def codes(view):
    return [(attempt["status"], attempt["code"]) for attempt in view["attempts"]]


def await_worker(api, handoff_id):
    """Until the server has seen a worker that could take this delayed handoff."""
    wait_until(lambda: api.view(handoff_id)["waiting"]["cause"] == "delay", "the worker's claim")


def test_one_worker_gets_the_frozen_question(server, api):
    submitted = api.submit(**job(relay_or_native_refs={"pr": 7}))
    lease = server.caller("worker", "work").lease()

    assert lease["question"] == api.view(submitted["handoff_id"])["question"]
    assert (lease["fingerprint"], lease["attempt_number"]) == (submitted["fingerprint"], 1)
    assert lease["relay_or_native_refs"] == {"pr": 7}
    assert api.leases() == []


def test_a_raw_reply_is_unwrapped_and_its_provenance_kept(api):
    handoff_id = api.ask()
    text = f"<think>Private musing.</think>Here:\n```json\n{PASS}\n```"
    made_by = {"provider": "acme", "model": "large"}

    api.complete(**answer(api.lease(), None, text=text, provenance=made_by, usage={"tokens": 9}))

    view = api.view(handoff_id)
    assert view["result"]["output"] == PASSED
    assert made_by.items() <= view["result"]["provenance"].items()
    assert view["attempts"][0]["usage"] == {"tokens": 9}
    assert "musing" not in str(view)


@pytest.mark.parametrize("late", ["before", "after"])
def test_a_late_reject_is_refused_and_flags_the_pass(api, late):
    handoff_id = api.ask()
    first = api.lease(lease_ms=SHORTEST_MS)
    second = api.lease(worker_session_id="other")

    if late == "after":
        api.complete(**answer(second))
    assert api.refused("heartbeat", **held(first)) == LEASE_LOST
    assert api.refused("complete", **answer(first, REJECTED)) == LEASE_LOST
    api.complete(**answer(second))

    view = api.view(handoff_id)
    assert codes(view) == [("expired", "lease_expired"), ("valid", None)]
    assert view["attempts"][0]["late_answer"]["polarity"] == "negative"
    assert (view["result"]["verdict"], view["flags"]) == ("pass", ["discarded_negative"])


def test_a_slow_worker_finishes_a_dead_one_expires_and_a_hung_one_meets_the_deadline(api):
    once = {"max_attempts": 1, "lease_ms": BRIEF_MS}
    slow = api.ask("slow", policy=once)
    dead = api.ask("dead", policy=once)
    hung = api.ask("hung", policy=once | {"attempt_timeout_ms": BRIEF_MS + 500})
    leases = {lease["handoff_id"]: lease for lease in api.leases(max=3)}

    def hung_one_is_refused():
        api.heartbeat(**held(leases[slow]))
        return api.call("heartbeat", **held(leases[hung])).status == 409

    wait_until(hung_one_is_refused, "the deadline")
    api.complete(**answer(leases[slow]))

    assert codes(api.view(slow)) == [("valid", None)]
    assert codes(api.await_state(dead, "failed")) == [("expired", "lease_expired")]
    assert codes(api.view(hung)) == [("expired", "timeout")]
    assert api.view(dead)["result"] is api.view(hung)["result"] is None


def test_a_waiting_worker_is_woken_by_a_submit(server, api):
    delayed = api.ask("delayed", policy={"delay_ms": LONG_MS})
    worker = server.client()
    worker.begin("claim", worker_class="reviewer", worker_session_id="w", wait_ms=LONGEST_WAIT_MS)
    await_worker(api, delayed)

    handoff_id = api.ask()

    assert ids(worker.receive("claim").body["attempts"]) == [handoff_id]


def test_a_waiting_worker_that_has_gone_costs_the_job_nothing(server, api):
    delayed = api.ask("delayed", policy={"delay_ms": LONG_MS})
    gone = server.client()
    gone.begin("claim", worker_class="reviewer", worker_session_id="gone", wait_ms=LONGEST_WAIT_MS)
    await_worker(api, delayed)
    gone.hang_up()
    # By this reply the server has seen the other connection close.
    api.view(delayed)

    handoff_id = api.ask(policy={"max_attempts": 1})

    api.complete(**answer(api.lease()))
    assert statuses(api.view(handoff_id)) in (["valid"], ["released", "valid"])


def test_a_repeated_claim_gets_the_same_lease_even_after_a_crash(server, api):
    assert api.leases(request_key="k") == []
    first, second = api.ask("first"), api.ask("second")
    lease = api.lease(request_key="k")

    assert api.lease(request_key="k") == lease
    server.crash_and_restart()
    assert held(api.lease(request_key="k")) == held(lease)

    terms = {"worker_class": "reviewer", "worker_session_id": "desk", "request_key": "k"}
    assert api.refused("claim", **terms, max=2) == (409, "idempotency_conflict")
    assert ids([lease, server.caller("other", "work").lease(request_key="k")]) == [first, second]


def test_of_parallel_submits_of_one_id_one_is_stored(server, api):
    same, other = job(handoff_id="h"), job(handoff_id="h", instructions="Be harsh.")

    responses = server.at_once(
        [("submit", same)] * 8 + [("submit", other)] + [("submit", same)] * 8
    )
    server.crash_and_restart()

    odd = responses.pop(8)
    winners, losers = ([odd], responses) if odd.status == 201 else (responses, [odd])
    assert sorted(r.status for r in winners) == [200] * (len(winners) - 1) + [201]
    for loser in losers:
        assert loser.refusal == (409, "idempotency_conflict")
        assert loser.body["pointer"] == "/instructions"
    assert api.view("h")["fingerprint"] == winners[0].body["fingerprint"]
    server.assert_sound(handoffs=1)


def test_a_repeated_answer_changes_nothing_and_a_misdirected_one_is_invalid(api):
    seven, eight = api.ask("ch7", text="Seven."), api.ask("ch8", text="Eight.")
    for_seven, for_eight = api.lease(), api.lease()
    reply = api.complete(**answer(for_seven))
    before = api.entries()

    assert api.complete(**answer(for_seven)) == reply
    assert api.entries() == before
    assert api.refused("complete", **answer(for_seven, REJECTED)) == (409, "result_hash_conflict")
    misdirected = api.call("complete", **answer(for_seven) | held(for_eight))

    assert misdirected.refusal == (422, "semantic_invalid")
    assert "fingerprint" in str(misdirected.body["reasons"])
    assert api.view(seven)["result"]["result_hash"] == reply["result_hash"]
    assert (api.view(eight)["state"], api.view(eight)["result"]) == ("queued", None)


def test_an_invalid_answer_is_never_a_verdict(api):
    faults = [
        {"output": {}},
        {"output": {"reason": "Both.", "verdict": "PASSREJECT"}},
        {"output": PASSED | {"chain_of_thought": "Hmm."}},
        {"fingerprint": OTHER_HASH},
        {"job_id": "another"},
        {"subject_id": "another"},
    ]
    handoff_id = api.ask(policy={"max_attempts": len(faults)})

    for fault in faults:
        assert api.refused("complete", **answer(api.lease()) | fault) == (422, "semantic_invalid")

    view = api.view(handoff_id)
    assert (view["state"], view["result"]) == ("failed", None)
    assert statuses(view) == ["invalid"] * len(faults)


def test_a_failure_counts_and_a_release_does_not(api):
    handoff_id = api.ask(policy={"max_attempts": 2})
    for _ in range(3):
        assert api.release(**held(api.lease()))["status"] == "released"
    for _ in range(2):
        failure = held(api.lease()) | {"reason": "Out of memory."}
        assert api.fail(**failure) == api.fail(**failure)

    view = api.view(handoff_id)
    assert (view["state"], statuses(view)) == ("failed", ["released"] * 3 + ["failed"] * 2)
    assert view["attempts"][-1]["detail"] == "Out of memory."
    assert api.leases() == []
    api.retry(handoff_id=handoff_id)
    assert api.lease()["attempt_number"] == 6


def test_a_cancel_ends_the_lease_but_never_a_result(api):
    rejected = api.decided("rejected", REJECTED)
    handoff_id = api.ask()
    lease = api.lease()

    assert statuses(api.cancel(handoff_id=handoff_id)) == ["cancelled"]

    assert api.refused("heartbeat", **held(lease)) == LEASE_LOST
    assert api.refused("complete", **answer(lease)) == LEASE_LOST
    for operation in ("cancel", "retry"):
        assert api.refused(operation, handoff_id=rejected) == (409, "wrong_state")


def test_work_goes_out_by_priority_and_then_by_age(api):
    for name, priority in [("c", 0), ("e", -1), ("a", 5), ("d", 0), ("b", 5)]:
        api.ask(name, policy={"priority": priority})

    assert [api.lease()["resource_id"] for _ in range(5)] == list("abcde")


def test_a_delayed_handoff_goes_out_when_its_time_comes(api):
    api.ask("tomorrow", policy={"delay_ms": LONG_MS})
    soon = api.ask("soon", policy={"delay_ms": 200})

    assert ids(api.leases(max=2, wait_ms=LONGEST_WAIT_MS)) == [soon]


def test_a_waiting_handoff_says_why(api):
    def why(handoff_id):
        waiting = api.view(handoff_id)["waiting"]
        return waiting and (waiting["status"], waiting["cause"])

    failing = api.ask("failing")
    plain = api.ask("plain", job=None, target_worker_class="typist")
    assert why(failing) == ("semantic_pending", "execution_unavailable")
    assert why(plain) == ("awaiting_external", "execution_unavailable")
    lease = api.lease()
    assert why(failing) is None
    api.fail(**held(lease), reason="Rate limit.", retry_after_ms=LONG_MS)
    assert why(failing) == ("backoff", "backoff")
    assert why(api.ask("delayed", policy={"delay_ms": LONG_MS})) == ("backoff", "delay")

    demanding = api.ask("demanding", policy={"capabilities": ["vision", "french"]})
    assert api.leases(capabilities=["vision"]) == []
    assert why(demanding) == ("semantic_pending", "execution_unavailable")
    assert "french" in api.view(demanding)["waiting"]["reason"]
    assert api.lease(capabilities=["french", "vision", "maths"])["handoff_id"] == demanding
    assert why(api.ask("in line")) == ("semantic_pending", "worker_busy")


def test_a_misspelt_class_is_corrected_by_asking_again(api):
    handoff_id = api.ask(target_worker_class="reveiwer")
    assert api.leases() == []

    assert api.ask() == handoff_id

    assert api.lease()["handoff_id"] == handoff_id


def test_after_a_crash_a_live_worker_keeps_its_lease_and_a_silent_one_costs_nothing(server, api):
    live, silent = api.ask("live"), api.ask("silent", policy={"max_attempts": 1})
    lease = api.lease()
    api.lease(lease_ms=BRIEF_MS)

    server.crash_and_restart()

    api.heartbeat(**held(lease))
    api.complete(**answer(lease))
    assert statuses(api.view(live)) == ["valid"]
    assert api.lease()["handoff_id"] == silent
    assert statuses(api.view(silent)) == ["released", "active"]


def test_a_read_can_wait_for_the_result(server, api):
    handoff_id = api.ask()
    manager = server.client()
    manager.begin("get_handoff", handoff_id=handoff_id, wait_ms=LONGEST_WAIT_MS)

    api.complete(**answer(api.lease(), REJECTED))

    assert manager.receive("get_handoff").body["result"]["output"] == REJECTED
