"""Checkpoints, receipts, events, the journal and batches."""

from server import LONGEST_WAIT_MS, OTHER_HASH, PASSED, answer, checkpoint, ids, job

VERSION_CONFLICT = (409, "version_conflict")
IDEMPOTENCY_CONFLICT = (409, "idempotency_conflict")


def position(api):
    session = api.get_session(session_id="draft", limit=0)
    return session["version"], session["state"]


def event(key="k", **members):
    return {"type": "resume_request", "idempotency_key": key, "payload": {"step": 1}} | members


def test_naming_a_session_creates_it_at_version_0(api):
    assert api.refused("get_session", session_id="draft") == (404, "not_found")

    api.ask()
    api.post_event(**event(session_id="other"))

    assert position(api) == (0, None)
    assert api.get_session(session_id="other")["version"] == 0


def test_of_writers_with_equal_content_only_one_succeeds(server, api):
    responses = server.at_once([("put_session", checkpoint(0, {"count": 1}))] * 8)

    assert sorted(response.status for response in responses) == [200] + [409] * 7
    assert api.refused("put_session", **checkpoint(2, 0)) == VERSION_CONFLICT
    assert position(api) == (1, {"count": 1})


def test_a_request_key_gets_its_first_answer_again(server, api):
    write = checkpoint(0, "first") | {"request_key": "k"}
    first = api.put_session(**write)
    api.put_session(**checkpoint(1, "second"))
    server.crash_and_restart()

    assert api.put_session(**write) == first
    assert api.refused("put_session", **write | {"state": "other"}) == IDEMPOTENCY_CONFLICT
    assert server.caller("other", "manage").refused("put_session", **write) == VERSION_CONFLICT
    assert position(api) == (2, "second")


def test_of_two_consumers_at_one_version_one_gets_no_receipt(server, api):
    for version in range(5):
        api.put_session(**checkpoint(version, version + 1))
    results = [api.decided("a"), api.decided("b")]
    terms = {"consumer": "counter", "checkpoint": checkpoint(5, 6)}

    responses = server.at_once([("consume", terms | {"handoff_id": each}) for each in results])

    outcomes = [
        (response.body.get("code"), len(api.view(handoff_id)["receipts"]))
        for response, handoff_id in zip(responses, results, strict=True)
    ]
    assert set(outcomes) == {(None, 1), ("version_conflict", 0)}
    assert position(api) == (6, 6)


def test_a_submit_and_its_checkpoint_commit_together_and_once(server, api):
    assert api.refused("submit", **job(checkpoint=checkpoint(3, "asked"))) == VERSION_CONFLICT
    server.assert_sound(handoffs=0)

    submit = job(checkpoint=checkpoint(0, "asked"))

    assert [api.call("submit", **submit).status for _ in range(2)] == [201, 200]
    assert position(api) == (1, "asked")


def test_a_consumer_can_tell_its_own_lost_reply_from_a_repeat(api):
    terms = {"handoff_id": api.decided(), "consumer": "m", "checkpoint": checkpoint(0, 1)}

    replies = [api.consume(**terms, request_key=key) for key in ("mine", "mine", "another")]

    assert [reply["status"] for reply in replies] == ["consumed", "consumed", "already_consumed"]
    assert len({reply["receipt_id"] for reply in replies}) == 1
    assert [reply["result"]["output"] for reply in replies] == [PASSED] * 3
    assert position(api) == (1, 1)


def test_a_consume_stops_at_a_hash_that_it_did_not_expect(server, api):
    view = api.view(api.decided())
    terms = {"handoff_id": view["handoff_id"], "consumer": "m"}

    assert api.refused("consume", **terms, fingerprint=OTHER_HASH) == (409, "fingerprint_mismatch")
    assert api.refused("consume", **terms, result_hash=OTHER_HASH) == (409, "result_hash_conflict")
    server.assert_sound(receipts=0)
    expected = {"fingerprint": view["fingerprint"], "result_hash": view["result"]["result_hash"]}
    assert api.consume(**terms, **expected)["effect"] == "done"


def test_one_read_tells_a_restarted_manager_everything(server, api):
    done, holding, theirs, untouched = (api.decided(name) for name in "abcd")
    api.consume(handoff_id=done, consumer="m", checkpoint=checkpoint(0, {"chapter": 2}))
    receipt = api.consume(handoff_id=holding, consumer="m", hold=True)
    api.consume(handoff_id=theirs, consumer="someone else")
    shared = api.ask("shared", source_session_id="other")
    assert api.ask("shared") == shared
    api.ask("foreign", source_session_id="other")
    server.crash_and_restart()

    session = api.get_session(session_id="draft", consumer="m")

    assert (session["version"], session["state"], session["more"]) == (1, {"chapter": 2}, False)
    assert ids(session["open"]) == [shared]
    assert session["open"][0]["waiting"]["cause"] == "execution_unavailable"
    assert ids(session["unconsumed"]) == [theirs, untouched]
    assert [each["receipt_id"] for each in session["unconfirmed"]] == [receipt["receipt_id"]]
    assert api.get_session(session_id="draft", consumer="m", limit=1)["more"] is True


def test_a_held_effect_is_pending_until_it_is_acknowledged(api):
    terms = {"handoff_id": api.decided(), "consumer": "m"}
    receipt_id = api.consume(**terms, hold=True)["receipt_id"]
    assert api.consume(**terms)["effect"] == "pending"
    assert api.refused("settle_effect", receipt_id=receipt_id, applied=True) == (409, "wrong_state")

    assert [api.ack(receipt_id=receipt_id)["effect"] for _ in range(2)] == ["done", "done"]

    assert api.list_effects()["effects"] == api.get_session(session_id="draft")["unconfirmed"] == []


def test_an_event_is_stored_once_for_its_key(api):
    first = api.call("post_event", **event(payload={"a": 1, "b": 2}))
    repeat = api.call("post_event", **event(payload={"b": 2, "a": 1.0}))

    assert (first.status, repeat.status, repeat.body) == (201, 200, first.body)
    assert api.refused("post_event", **event(payload={"a": 2})) == IDEMPOTENCY_CONFLICT
    assert [each["payload"] for each in api.list_events()["events"]] == [{"a": 1, "b": 2}]
    terms = {"event_id": first.body["event_id"], "consumer": "m", "checkpoint": checkpoint(0, 1)}
    taken = [api.consume_event(**terms)["status"] for _ in range(2)]
    assert (taken, position(api)) == (["consumed", "already_consumed"], (1, 1))


def test_a_registered_event_type_is_held_to_its_schema(project, server):
    schema = {"type": "object", "properties": {"chapter": {"type": "integer"}}}
    project.write("bailiff.yaml", {"event_types": {"chapter_edited": schema}})
    api = server.start()

    refused = api.call("post_event", **event(type="chapter_edited", payload={"chapter": "one"}))

    assert refused.refusal == (422, "invalid_request")
    assert refused.body["pointer"] == "/payload/chapter"
    api.post_event(**event(type="chapter_edited", payload={"chapter": 1}))


def test_a_result_and_its_event_share_one_receipt(server, api):
    api.decided("plain work", job=None)
    handoff_id = api.decided()

    (announced,) = api.list_events(type="semantic_result", session_id="draft")["events"]

    assert (announced["external"], announced["payload"]["handoff_id"]) == (False, handoff_id)
    first = api.consume_event(event_id=announced["event_id"], consumer="m")
    second = api.consume(handoff_id=handoff_id, consumer="m")
    assert (first["status"], second["status"]) == ("consumed", "already_consumed")
    assert (first["receipt_id"], first["result"]) == (second["receipt_id"], second["result"])
    server.assert_sound(receipts=1)


def test_a_follower_gets_the_next_event_of_its_type(server, api):
    api.post_event(**event("old"))
    place = {"type": "resume_request", "wait_ms": LONGEST_WAIT_MS}
    follower = server.client()
    follower.begin("list_events", **place, cursor=api.list_events(**place)["next_cursor"])

    api.post_event(**event("unwanted", type="eval_request"))
    wanted = api.post_event(**event("new"))

    (got,) = follower.receive("list_events").body["events"]
    assert got["event_id"] == wanted["event_id"]


def test_the_journal_can_be_paged_and_followed(server, api):
    manager = server.caller("manager", "manage")
    follower = server.client()
    follower.begin("journal", wait_ms=LONGEST_WAIT_MS, cursor=api.journal()["next_cursor"])

    handoff_id = manager.ask()

    (entry,) = follower.receive("journal").body["entries"]
    assert (entry["subject"], entry["caller"]) == (handoff_id, "manager")
    api.complete(**answer(api.lease()))
    entries = api.whole("journal", "entries", limit=2)
    assert [each["sequence"] for each in entries] == list(range(1, len(entries) + 1))
    server.assert_sound(journal_entries=len(entries))


def test_handoffs_are_listed_by_page_and_filter(api):
    decided = api.decided("decided", task_or_gate="style")
    queued = [api.ask(f"chapter-{n}") for n in range(5)]

    assert ids(api.whole("list_handoffs", "handoffs", limit=2)) == [decided, *queued]
    assert ids(api.whole("list_handoffs", "handoffs", limit=2, state="queued")) == queued
    assert ids(api.list_handoffs(task_or_gate="style")["handoffs"]) == [decided]
    assert "question" not in api.list_handoffs()["handoffs"][0]


def test_each_call_of_a_batch_stands_on_its_own(server, api):
    terms = {"worker_class": "reviewer", "worker_session_id": "desk"}
    calls = [
        ("submit", job(handoff_id="h"), 201),
        ("submit", {"resource_id": "incomplete"}, 422),
        ("submit", job(handoff_id="h"), 200),
        ("put_session", checkpoint(0, "a"), 200),
        ("put_session", checkpoint(1, "b"), 200),
        ("put_session", checkpoint(1, "c"), 409),
        ("claim", terms | {"wait_ms": 1}, 422),
        ("claim", terms, 200),
        ("batch", {"operations": []}, 422),
        ("juggle", {}, 404),
        ("get_handoff", {"handoff_id": "h"}, 200),
    ]

    results = api.batch(operations=[{"op": op, "body": body} for op, body, _ in calls])["results"]

    assert [result["status"] for result in results] == [status for *_, status in calls]
    assert results[-1]["body"]["state"] == "leased"
    assert position(api) == (2, "b")
    server.assert_sound(handoffs=1)


def test_a_feed_that_has_looked_far_and_found_nothing_is_not_at_its_end(server, api):
    poster = server.client(validates=False)
    for first in range(0, 2100, 100):
        bodies = [event(f"unseen-{number}") for number in range(first, first + 100)]
        poster.batch(operations=[{"op": "post_event", "body": body} for body in bodies])
    wanted = api.post_event(**event("seen", session_id="mine"))["event_id"]
    limited = server.caller("limited", "observe", session_prefix="mine")

    page = limited.list_events()

    assert page["events"] == []
    for rest in (
        limited.list_events(cursor=page["next_cursor"]),
        limited.list_events(wait_ms=LONGEST_WAIT_MS),
        api.list_events(session_id="mine"),
    ):
        assert [each["event_id"] for each in rest["events"]] == [wanted]
