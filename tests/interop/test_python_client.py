"""The Python client's calls, against a server that is well."""

import inspect
import multiprocessing
import pickle
from datetime import date
from typing import Literal

import pytest
from harness import DEADLINE_S, wait_until
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from python_client import PASS, REJECT, Review, bailiff, lease_of, problem_of, question
from server import checkpoint

pytest_plugins = ["python_fixtures"]

only_blocking = pytest.mark.parametrize("connect", ["blocking"], indirect=True)


def test_a_model_is_the_contract_and_the_checkpoint_moves_once(connect):
    client = connect()
    asked = client.ask(**question())
    assert asked.fingerprint == bailiff.fingerprint(question())
    lease = lease_of(client)
    assert lease.question["return_contract"] == Review.model_json_schema()
    assert client.complete(lease, REJECT).result_hash == bailiff.result_hash(REJECT)

    review = client.wait(asked, timeout_ms=DEADLINE_S * 1000)
    assert (review.output, review.passed) == (REJECT, False)
    assert client.wait(asked.handoff_id).output == REJECT.model_dump()
    session = client.get_session("draft", consumer="editor")
    assert [each.handoff_id for each in session.unconsumed] == [asked.handoff_id]

    for status, state in [("consumed", "repair"), ("already_consumed", "something else")]:
        delivery = client.consume(review, consumer="editor", checkpoint=session.checkpoint(state))
        assert (delivery.status, delivery.output) == (status, REJECT)
    stale = problem_of(client.consume, asked, consumer="other", checkpoint=session.checkpoint(0))
    assert (stale.code, stale.status, stale.body["version"]) == ("version_conflict", 409, 1)
    assert client.get_session("draft").state == "repair"


@only_blocking
def test_consume_takes_only_the_result_that_was_seen(connect):
    client = connect()
    asked = client.ask(**question())
    client.complete(lease_of(client), PASS)
    review = client.wait(asked)
    review.result.result_hash = bailiff.result_hash(REJECT)
    asked.fingerprint = bailiff.fingerprint(question("another"))

    assert problem_of(client.consume, review, consumer="a").code == "result_hash_conflict"
    assert problem_of(client.consume, asked, consumer="a").code == "fingerprint_mismatch"


@only_blocking
def test_ask_joins_the_handoff_that_stands_and_brings_its_checkpoint(connect):
    client = connect()
    client.ask(**question(handoff_id="first"))
    again = question(handoff_id="second", source_session_id="other", request_key="mine")
    again["checkpoint"] = checkpoint(0, "asked", "other")

    assert problem_of(client.submit, **again).code == "already_asked"
    assert [client.ask(**again).handoff_id for _ in range(2)] == ["first", "first"]
    session = client.get_session("other")
    assert (session.version, [each.handoff_id for each in session.open]) == (1, ["first"])


def test_wait_says_why_no_result_will_come(connect):
    client = connect()
    asked = client.ask(**question(policy={"max_attempts": 1}))
    with pytest.raises(TimeoutError):
        client.wait(asked, timeout_ms=20)
    client.fail(lease_of(client), "No model.")
    assert problem_of(client.wait, asked).code == "handoff_failed"
    assert client.retry(asked.handoff_id, policy={"priority": 3}).policy["priority"] == 3
    client.cancel(asked.handoff_id)
    assert problem_of(client.wait, asked).code == "handoff_cancelled"
    client.call("forget", resource_id="letter")
    assert problem_of(client.wait, asked).code == "pruned"


@only_blocking
def test_wait_polls_again_until_there_is_a_result(connect, meddler):
    client = connect()
    asked = client.ask(**question())

    def cut_short(request):
        assert "wait_ms=3000" in request.path
        if len(proxy.seen) == 3:
            client.complete(lease_of(client), PASS)
        request.path = request.path.partition("?")[0]
        return request.forward()

    proxy = meddler(cut_short)
    assert connect(proxy.url).wait(asked).passed
    assert len(proxy.seen) == 3


@only_blocking
def test_a_pass_after_a_discarded_reject_has_not_passed(connect):
    client = connect()
    asked = client.ask(**question())
    invalid = problem_of(client.complete, lease_of(client), {"verdict": "reject"})
    assert (invalid.code, bool(invalid.body["reasons"])) == ("semantic_invalid", True)
    client.complete(lease_of(client), PASS)

    review = client.wait(asked)
    assert (review.output.verdict, review.passed) == ("pass", False)


@only_blocking
def test_a_delivery_shows_a_reject_that_came_after_the_wait(connect):
    client = connect()
    asked = client.ask(**question())
    slow = lease_of(client)
    client.release(slow)
    client.complete(lease_of(client, wait_ms=DEADLINE_S * 1000), PASS)
    review = client.wait(asked)
    assert (review.passed, client.consume(review, consumer="early").passed) == (True, True)

    assert problem_of(client.complete, slow, REJECT).code == "lease_lost"
    assert not client.consume(review, consumer="late").passed


@only_blocking
def test_a_panels_tally_is_not_held_to_the_contract_of_its_votes(connect):
    client = connect()
    seats = ["left", "right"]
    asked = client.ask(**question(target_worker_class=None, panel={"seats": seats}))
    for seat in seats:
        voter = connect(token=client.create_token(seat, scopes=["work"]).token)
        voter.work(lambda _: PASS, worker_class=seat, until_idle=True)

    review = client.wait(asked)
    assert review.output["positive_votes"] == 2
    assert client.consume(review, consumer="editor").output == review.output


@only_blocking
def test_a_strict_model_with_aliases_comes_back_and_its_validator_loses_no_receipt(connect):
    class Dated(BaseModel):
        model_config = ConfigDict(strict=True)
        verdict: Literal["pass", "reject"]
        read_on: date = Field(alias="readOn")

        @field_validator("read_on")
        @classmethod
        def is_recent(cls, day):
            assert day.year > 2000
            return day

    client = connect()
    recent = Dated(verdict="pass", readOn=date(2024, 2, 29))
    asked = client.ask(**question("a", return_contract=Dated))
    client.complete(lease_of(client), recent)
    assert client.wait(asked).output == recent

    asked = client.ask(**question("b", return_contract=Dated))
    client.complete(lease_of(client), {"verdict": "pass", "readOn": "1999-01-01"})
    delivery = client.consume(asked, consumer="editor")
    assert delivery.status == "consumed"
    with pytest.raises(ValidationError):
        _ = delivery.output


@only_blocking
def test_a_null_is_kept_where_it_is_a_value(connect):
    client = connect()
    asked = client.ask(**question(return_contract={"type": "null"}, policy={"positive": []}))
    client.complete(lease_of(client), None)
    assert client.wait(asked).output is None
    assert client.put_session("draft", expected_version=0, state=None) == 1
    posted = client.post_event(type="resume_request", idempotency_key="k", payload=None)
    assert posted.payload_hash == bailiff.result_hash(None)


@only_blocking
def test_an_erased_result_keeps_its_verdict_and_refuses_its_output(connect):
    client = connect()
    asked = client.ask(**question())
    client.complete(lease_of(client), PASS)
    client.consume(asked, consumer="early")
    client.call("forget", resource_id="letter")

    review = client.wait(asked)
    assert review.pruned_at
    assert (review.passed, review.question, review.result.output) == (True, None, None)
    again = client.consume(review, consumer="early")
    assert again.status == "already_consumed"
    assert [problem_of(getattr, it, "output").code for it in (review, again)] == ["pruned"] * 2
    late = problem_of(client.consume, review, consumer="late")
    assert (late.status, late.code) == (410, "pruned")


@only_blocking
def test_any_id_reaches_its_own_handoff_and_session(connect):
    client = connect()
    for name in ["a/b", "a%2Fb", ".", "..", "../claims", "a b+c&d=e?f#g", "{id}\\1", "第一章😀"]:
        client.submit(**question(name, handoff_id=name, source_session_id=name))
        assert client.get_handoff(name, brief=True).handoff_id == name
        assert client.put_session(name, expected_version=0, state=name) == 1
        assert client.get_session(name).state == name
        assert [it.handoff_id for it in client.list_handoffs(resource_id=name).handoffs] == [name]
        assert client.cancel(name).state == "cancelled"


def test_events_are_paged_and_a_held_effect_waits_for_its_ack(connect):
    client = connect()
    for number in range(2):
        client.post_event(type="resume_request", idempotency_key=f"k{number}", payload=number)
    first = client.list_events(type="resume_request", limit=1)
    (event,) = client.list_events(cursor=first.next_cursor, wait_ms=1000).events
    assert (first.events[0].payload, event.payload) == (0, 1)

    delivery = client.consume_event(event.event_id, consumer="waker", hold=True)
    assert (delivery.effect, delivery.event.payload) == ("pending", 1)
    assert client.ack(delivery.receipt_id).effect == "done"


def test_the_standing_is_paged_and_a_verdict_is_carried_to_the_same_text(connect):
    client = connect()
    text = {
        "job": {"input": {"text": "A slip."}, "rubric": "No slips."},
        "item": {"source": "book"},
    }
    contract = {"return_contract": {}, "policy": {"quote_pointers": ["/evidence/*/quote"]}}
    asked, twin = (client.ask(**question(name, **text, **contract)) for name in ("one", "two"))
    assert asked.changed == ["new"]
    assert twin.fingerprint == bailiff.fingerprint(question("three", **text, **contract))
    assert client.get_handoff(twin.handoff_id).follows == asked.handoff_id
    evidence = [{"quote": "slip", "fault": "It is one."}]
    client.complete(lease_of(client), {"evidence": evidence, "verdict": "reject"})
    assert client.wait(twin).result.provenance["carried_from"] == asked.handoff_id

    first = client.get_standing(limit=1)
    items = first.items + client.get_standing(cursor=first.next_cursor).items
    assert [(it.resource_id, it.standing) for it in items] == [("one", "reject"), ("two", "reject")]
    assert [(it.quote, it.fault) for it in items[1].findings] == [("slip", "It is one.")]
    client.call("mark_gone", task_or_gate=items[0].task_or_gate, resource_id="one")
    assert client.get_standing(resource_id="one").items == []


def test_call_reaches_the_other_operations(connect):
    client = connect()
    assert client.call("put_budget", session_id="a/b", tokens=5)["cap"]["tokens"] == 5
    assert client.call("estimate", **question())["state"] is None
    client.create_token("a/b", scopes=["observe"])
    assert client.call("revoke_token", name="a/b")["revoked_at"]
    with pytest.raises(ValueError, match="no operation 'sumbit'"):
        client.call("sumbit")


def test_both_forms_have_the_same_methods_under_the_servers_names(running):
    def methods(kind):
        return {name for name, _ in inspect.getmembers(kind) if not name.startswith("_")}

    assert methods(bailiff.Client) ^ methods(bailiff.AsyncClient) == {"close", "aclose"}
    ours = methods(bailiff.Client) - set(running.document.operations)
    assert ours == {"ask", "wait", "work", "call", "close"}


@only_blocking
def test_a_problem_names_its_field_and_can_cross_processes(connect):
    problem = problem_of(connect().submit, **question(policy={"lease_ms": 1}))
    copy = pickle.loads(pickle.dumps(problem))
    assert (copy.code, copy.status, copy.pointer) == ("invalid_request", 422, "/policy/lease_ms")
    assert str(copy) == f"invalid_request: {problem.detail}"


@only_blocking
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_client_works_on_both_sides_of_a_fork_and_not_once_it_is_closed(connect):
    client = connect()
    client.put_session("draft", expected_version=0, state="parent")
    child = multiprocessing.get_context("fork").Process(
        target=client.put_session, args=["draft"], kwargs={"expected_version": 1, "state": "child"}
    )
    child.start()
    try:
        wait_until(lambda: child.exitcode is not None, "the child")
    finally:
        child.kill()
    assert client.get_session("draft").state == "child"

    client.close()
    with pytest.raises(RuntimeError, match="closed"):
        client.get_session("draft")
