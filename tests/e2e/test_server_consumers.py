"""A result or an event reaches its configured consumers, and its effect takes place once."""

import contextlib

import pytest
from consumer import CommandConsumer, UrlConsumer
from harness import wait_until
from server import PASSED, REJECTED, answer, ids


@pytest.fixture(params=[CommandConsumer, UrlConsumer], ids=["command", "url"])
def repair(request, project):
    with contextlib.closing(request.param(project, "repair")) as consumer:
        if request.param is UrlConsumer:
            consumer.listen()
        yield consumer


def serve(server, *consumers):
    server.project.write("bailiff.yaml", {"consumers": consumers})
    return server.start()


def for_rejects(consumer, **settings):
    return consumer.entry(gates=["continuity"], polarity=["negative"], concurrency=1, **settings)


def await_effect(api, handoff_id, effect, consumer="repair"):
    """The receipt's id, once its effect is this."""

    def reached():
        receipts = api.view(handoff_id)["receipts"]
        return [r for r in receipts if (r["consumer"], r["effect"]) == (consumer, effect)]

    (receipt,) = wait_until(reached, f"an effect that is {effect}")
    return receipt["receipt_id"]


def stop_at(step, api, repair):
    """Takes a reject as far as this step, and returns its handoff's id."""
    if step == "result":
        # The consumer's one slot is taken, so the second reject can get no receipt.
        repair.switch("stop-before")
        api.decided("earlier", REJECTED)
        repair.await_noted("calls")
    elif step != "acknowledged":
        repair.switch("stop-before" if step == "receipt" else "stop-after")
    handoff_id = api.decided(output=REJECTED)
    if step == "result":
        assert api.view(handoff_id)["receipts"] == []
    else:
        repair.await_noted("calls" if step == "receipt" else "effects")
        await_effect(api, handoff_id, "done" if step == "acknowledged" else "pending")
    return handoff_id


def crash(server, repair):
    server.kill()
    server.project.await_no_processes()
    repair.switch("stop-before", on=False)
    repair.switch("stop-after", on=False)
    server.start()


def drain(api):
    """Deliveries go in order, so whatever was owed before this one has been made."""
    await_effect(api, api.decided("later", REJECTED), "done")


def keys_for(handoff_id, deliveries):
    return [each["receipt_id"] for each in deliveries if each["handoff_id"] == handoff_id]


@pytest.mark.parametrize(
    ("step", "calls", "effects"),
    [("result", 1, 1), ("receipt", 2, 1), ("effect", 2, 2), ("acknowledged", 1, 1)],
)
def test_an_idempotent_consumer_gets_its_effect_with_one_key_wherever_the_server_dies(
    server, repair, step, calls, effects
):
    api = serve(server, for_rejects(repair, idempotent=True))
    handoff_id = stop_at(step, api, repair)

    crash(server, repair)

    key = await_effect(api, handoff_id, "done")
    drain(api)
    assert keys_for(handoff_id, repair.noted("calls")) == [key] * calls
    assert keys_for(handoff_id, repair.noted("effects")) == [key] * effects
    assert api.list_effects()["effects"] == []
    server.assert_sound()


@pytest.mark.parametrize(
    ("step", "ending", "effects"),
    [
        ("result", "done", 1),
        ("receipt", "in_doubt", 0),
        ("effect", "in_doubt", 1),
        ("acknowledged", "done", 1),
    ],
)
def test_any_other_consumer_is_called_once_wherever_the_server_dies(
    server, repair, step, ending, effects
):
    api = serve(server, for_rejects(repair))
    handoff_id = stop_at(step, api, repair)

    crash(server, repair)

    key = await_effect(api, handoff_id, ending)
    drain(api)
    assert keys_for(handoff_id, repair.noted("calls")) == [key]
    assert keys_for(handoff_id, repair.noted("effects")) == [key] * effects
    in_doubt = api.list_effects(effect="in_doubt")["effects"]
    assert keys_for(handoff_id, in_doubt) == ([key] if ending == "in_doubt" else [])
    server.assert_sound()


@pytest.mark.parametrize(("finding", "calls"), [("--applied", 1), ("--not-applied", 2)])
def test_a_failed_call_stays_in_doubt_until_a_person_settles_it(
    project, server, repair, finding, calls
):
    api = serve(server, for_rejects(repair))
    repair.switch("fail")
    handoff_id = api.decided(output=REJECTED)
    key = await_effect(api, handoff_id, "in_doubt")
    repair.switch("fail", on=False)

    listed = project.bailiff("effects", "--in-doubt", "--json").value
    assert (listed["receipt_id"], listed["handoff_id"]) == (key, handoff_id)
    assert ids(api.get_session(session_id="draft")["unconfirmed"]) == [handoff_id]
    assert api.measures()["bailiff_effects_in_doubt"] == 1
    assert api.refused("ack", receipt_id=key) == (409, "wrong_state")
    project.bailiff("settle", key, status=2)

    project.bailiff("settle", key, finding)

    await_effect(api, handoff_id, "done")
    drain(api)
    assert keys_for(handoff_id, repair.noted("calls")) == [key] * calls
    assert project.bailiff("effects", "--json").values == []
    server.assert_sound()


def test_a_consumer_gets_the_results_that_it_chose_and_no_others(server, repair):
    api = serve(server, for_rejects(repair))
    passed = api.decided("passed", PASSED)
    elsewhere = api.decided("elsewhere", REJECTED, task_or_gate="style")
    rejected = api.decided("rejected", REJECTED, private={"expected": "a private note"})

    key = await_effect(api, rejected, "done")

    (delivery,) = repair.noted("calls")
    assert (delivery["receipt_id"], delivery["handoff_id"]) == (key, rejected)
    assert delivery["result"] == api.view(rejected)["result"]
    assert delivery["result"]["output"] == REJECTED
    assert "a private note" not in str(delivery)
    assert api.view(passed)["owed_to"] == api.view(elsewhere)["owed_to"] == []


def test_an_idempotent_consumer_that_fails_is_called_until_it_succeeds(server, repair):
    api = serve(server, for_rejects(repair, idempotent=True))
    repair.switch("fail")
    handoff_id = api.decided(output=REJECTED)
    repair.await_noted("calls", 2)

    repair.switch("fail", on=False)

    key = await_effect(api, handoff_id, "done")
    assert set(repair.keys("calls")) == {key}
    assert repair.keys("effects") == [key]


def test_a_consumer_that_is_down_or_stuck_delays_only_itself(project, server):
    stuck, well = CommandConsumer(project, "stuck"), CommandConsumer(project, "well")
    stuck.switch("stop-before")
    with contextlib.closing(UrlConsumer(project, "down")) as down:
        api = serve(server, *map(for_rejects, (down, stuck, well)))
        rejects = [api.decided(f"chapter-{n}", REJECTED) for n in range(3)]

        assert ids(well.await_noted("effects", 3)) == rejects
        assert down.noted("effects") == stuck.noted("effects") == []

        # A refused connection proves that the call never began, so nothing is in doubt.
        down.listen()
        stuck.switch("stop-before", on=False)
        for consumer in (down, stuck):
            for handoff_id in rejects:
                await_effect(api, handoff_id, "done", consumer.name)
            assert sorted(ids(consumer.noted("calls"))) == sorted(rejects)


def test_a_reject_that_the_command_line_consumed_still_reaches_repair(project, server, repair):
    api = serve(server, for_rejects(repair))
    handoff_id = stop_at("result", api, repair)
    assert project.bailiff("consume", handoff_id, "--json").value["status"] == "consumed"

    crash(server, repair)

    key = await_effect(api, handoff_id, "done")
    assert keys_for(handoff_id, repair.noted("effects")) == [key]
    assert [r["consumer"] for r in api.view(handoff_id)["receipts"]] == ["cli", "repair"]


def test_a_resume_request_wakes_its_consumer_once(server, repair):
    api = serve(server, repair.entry(events=["resume_request"], concurrency=1))
    wake = {"type": "resume_request", "payload": {"step": 3}, "session_id": "draft"}
    api.post_event(type="eval_request", idempotency_key="unwanted", payload={})

    posted = [api.post_event(**wake, idempotency_key=key)["event_id"] for key in "aab"]

    deliveries = repair.await_noted("effects", 2)
    assert [delivery["event_id"] for delivery in deliveries] == posted[1:]
    assert {name: deliveries[0]["event"][name] for name in wake} == wake


def test_nobody_consumes_under_the_name_of_a_configured_consumer(project, server):
    api = serve(server, for_rejects(CommandConsumer(project, "repair")))
    handoff_id = api.decided()
    event_id = api.post_event(type="eval_request", idempotency_key="k", payload={})["event_id"]

    assert api.refused("consume", handoff_id=handoff_id, consumer="repair") == (403, "forbidden")
    assert api.refused("consume_event", event_id=event_id, consumer="repair") == (403, "forbidden")
    project.bailiff("consume", handoff_id, "--consumer", "repair", status=2)
    server.assert_sound(receipts=0)


def test_a_server_does_not_start_without_the_secret_to_sign_with(project):
    with contextlib.closing(UrlConsumer(project, "repair")) as repair:
        project.write("bailiff.yaml", {"consumers": [for_rejects(repair)]})
        del project.environment["HOOK_SECRET"]

        assert "HOOK_SECRET" in project.bailiff("serve", "--listen", "127.0.0.1:0", status=2).stderr


def test_a_settle_with_an_outdated_view_calls_no_consumer_once_more(server, repair):
    repair.switch("fail")
    api = serve(server, for_rejects(repair))
    handoff_id = api.decided(output=REJECTED)
    receipt_id = await_effect(api, handoff_id, "in_doubt")
    api.settle_effect(receipt_id=receipt_id, applied=False)
    repair.await_noted("calls", 2)
    await_effect(api, handoff_id, "in_doubt")

    for applied in (False, True):
        outdated = api.call("settle_effect", receipt_id=receipt_id, applied=applied)
        assert (outdated.refusal, outdated.body["call"]) == ((409, "version_conflict"), 2)

    assert [effect["call"] for effect in api.list_effects()["effects"]] == [2]
    server.project.bailiff("settle", receipt_id, "--call", 2, "--applied")
    assert (api.list_effects()["effects"], len(repair.noted("calls"))) == ([], 2)


def test_a_flagged_pass_does_not_reach_a_consumer_of_passes(project, server):
    publish = CommandConsumer(project, "publish").entry(polarity=["positive"])
    api = serve(server, publish, CommandConsumer(project, "alert").entry(polarity=["flagged"]))
    handoff_id = api.ask()
    api.refused("complete", **answer(api.lease(), {"verdict": "reject"}))

    api.complete(**answer(api.lease()))

    assert api.view(handoff_id)["owed_to"] == ["alert"]
    assert api.view(api.decided("clean"))["owed_to"] == ["publish"]
