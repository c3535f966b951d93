"""Several reviewers vote on one question, and their votes are counted."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from consumer import CommandConsumer
from harness import GATE, PASS, REJECT, Reply, handoff, wait_until
from jury import (
    BOTH,
    CHAIRED,
    PAIR,
    TRIO,
    Jury,
    as_model,
    model_route,
    on_panel,
    seat_ids,
    seat_route,
    seat_states,
    seat_view,
    seat_views,
    votes,
)
from provider import flowing, says
from server import PASSED, REJECTED, answer, ids, job
from test_mcp import OnHttp

ONE_TRY = {"policy": {"max_attempts": 1}}
QUARTER = {"price": {"per_call": 0.25}}
OUTPUTS = {"pass": PASSED, "reject": REJECTED}


def configure_seats(project, **replies):
    project.configure(*(seat_route(project, seat, reply) for seat, reply in replies.items()))


def routes_called(project):
    return sorted(call.route for call in project.calls())


# Counting.


def test_a_split_opens_the_tie_break_and_the_tally_names_each_vote(api, jury):
    panel_id = jury.convene()
    view = api.view(panel_id)
    assert (view["panel"]["votes_needed"], view["panel"]["different_models"]) == (2, True)
    jury.vote("first", PASSED)
    assert seat_states(api.view(panel_id)) == ["validated", "queued", None]
    assert jury.offers("chair") == []
    assert api.refused("consume", handoff_id=panel_id, consumer="editor") == (409, "wrong_state")

    jury.vote("second", REJECTED)
    assert seat_states(api.view(panel_id)) == ["validated", "validated", "queued"]
    jury.vote("chair", REJECTED)

    view = api.view(panel_id)
    seats = {name: api.view(each) for name, each in seat_ids(view).items()}
    counted = [
        {"seat": name, "handoff_id": seat["handoff_id"]}
        | {member: seat["result"][member] for member in ("verdict", "polarity", "result_hash")}
        for name, seat in seats.items()
    ]
    tally = {"verdict": "reject", "positive_votes": 1, "votes_needed": 2, "votes": counted}
    assert (view["result"]["output"], view["result"]["polarity"]) == (tally, "negative")
    assert [vote["output"] for vote in view["result"]["votes"]] == [PASSED, REJECTED, REJECTED]
    for name, seat in seats.items():
        assert (seat["task_or_gate"], seat["seat_of"]) == (f"continuity#{name}", panel_id)
        assert seat["fingerprint"] == view["fingerprint"]
        assert [receipt["consumer"] for receipt in seat["receipts"]] == ["panel"]


@pytest.mark.parametrize(
    ("panel", "needed"),
    [(PAIR, 2), (CHAIRED, 2), (TRIO, 2), (TRIO | {"votes_needed": 1}, 1)]
    + [(CHAIRED | {"votes_needed": n}, n) for n in (1, 3)],
)
def test_every_sequence_of_votes_is_decided_as_soon_as_no_vote_could_change_it(
    api, jury, panel, needed
):
    seats = panel["seats"] + ["chair"] * ("tie_break" in panel)
    for verdicts in itertools.product(OUTPUTS, repeat=len(seats)):
        panel_id = jury.convene(panel, "-".join(verdicts))
        cast = {}
        for seat, verdict in zip(seats, verdicts, strict=True):
            assert api.view(panel_id)["result"] is None
            jury.vote(seat, OUTPUTS[verdict])
            cast[seat] = verdict
            passes = list(cast.values()).count("pass")
            if passes >= needed or passes + len(seats) - len(cast) < needed:
                break

        view = api.view(panel_id)
        assert votes(view) == cast
        assert view["result"]["verdict"] == ("pass" if passes >= needed else "reject")
        unused = [None if seat == "chair" else "cancelled" for seat in seats[len(cast) :]]
        assert seat_states(view)[len(cast) :] == unused


def test_fifteen_seats_of_one_class_are_numbered_and_eight_decide(api, jury):
    panel_id = jury.convene({"seats": ["reader"] * 15})
    for number in range(8):
        jury.vote("reader", by=f"reader{number}")

    view = api.view(panel_id)
    assert list(seat_ids(view)) == ["reader", *(f"reader-{n}" for n in range(2, 16))]
    assert view["result"]["verdict"] == "pass"
    assert sorted(seat_states(view)) == ["cancelled"] * 7 + ["consumed"] * 8


def test_votes_are_counted_by_the_submitters_own_words(api, jury):
    policy = {"verdict_pointer": "/grade", "positive": ["A", "B"]}
    panel_id = jury.convene(return_contract={"type": "object"}, policy=policy)
    jury.vote("first", {"grade": "b"})
    jury.vote("second", {"grade": "F", "verdict": "pass"})
    jury.vote("chair", {"grade": "A"})

    result = api.view(panel_id)["result"]
    assert [vote["polarity"] for vote in result["votes"]] == ["positive", "negative", "positive"]
    assert (result["verdict"], result["polarity"]) == ("pass", "positive")


def test_a_worker_loses_a_seat_that_no_longer_matters(api, jury):
    panel_id = jury.convene(TRIO)
    slow = jury.take("third")
    jury.vote("first")
    jury.vote("second")

    assert jury.worker("third").refused("complete", **answer(slow, REJECTED)) == (409, "lease_lost")
    view = api.view(panel_id)
    assert (votes(view), view["flags"]) == ({"first": "pass", "second": "pass"}, [])
    assert api.refused("retry", handoff_id=slow["handoff_id"]) == (409, "wrong_state")


def test_a_call_that_is_already_running_is_waited_for_and_counted(project, provider):
    def once_the_third_is_asked(model):
        return lambda request: provider.await_requests(1, "slow") and as_model(model)(request)

    project.configure(
        model_route(provider, "one", ["first"], once_the_third_is_asked("one")),
        model_route(provider, "two", ["second"], once_the_third_is_asked("two")),
        model_route(provider, "slow", ["third"], provider.held(as_model("slow", REJECT))),
    )
    run = project.start("run", project.write("one.json", handoff(**on_panel(TRIO))), "--json")
    provider.await_requests(3)
    wait_until(lambda: len(project.listed("--state", "validated")) == 2, "two votes")
    assert run.running
    provider.let_go()

    view = run.finish().value
    assert votes(view) == {"first": "pass", "second": "pass", "third": "reject"}
    project.assert_sound(results=4)


def test_votes_that_come_at_once_open_one_tie_break_each(server, api, jury):
    panels = [jury.convene(resource_id=f"ch{n}") for n in range(12)]
    calls = []
    for seat, output in [("first", PASSED), ("second", REJECTED)]:
        worker = jury.worker(seat)
        leases = worker.leases(worker_class=seat, worker_session_id=seat, max=12)
        calls += [(each["resource_id"], worker.token, answer(each, output)) for each in leases]
    calls.sort(key=lambda call: call[0])

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(lambda call: server.client(call[1]).complete(**call[2]), calls))

    tie_breaks = api.list_handoffs(task_or_gate="continuity#chair")["handoffs"]
    assert sorted(view["seat_of"] for view in tie_breaks) == sorted(panels)


def test_a_seat_sees_nothing_of_the_panel_or_of_the_other_votes(api, jury):
    panel_id = jury.convene(private={"expected": "gold"}, forbidden_text=["the butler did it"])
    first = jury.vote("first", {"reason": "Marker of the first.", "verdict": "pass"})
    second = jury.vote("second", {"reason": "Marker of the second.", "verdict": "reject"})
    last = jury.take("chair")
    chair = jury.worker("chair")

    assert first["question"] == second["question"] == last["question"]
    assert first.keys() == last.keys()
    hidden = ["Marker", "gold", "butler", first["handoff_id"], second["handoff_id"], panel_id]
    assert [text for text in hidden if text in json.dumps(last)] == []
    for operation, members in [
        ("get_handoff", {"handoff_id": panel_id}),
        ("get_history", {"resource_id": "letter"}),
        ("export", {"resource_id": "letter"}),
    ]:
        assert chair.refused(operation, **members) == (403, "forbidden")
    leak = answer(last, {"reason": "So the butler did it.", "verdict": "pass"})
    assert chair.refused("complete", **leak) == (422, "semantic_invalid")


def test_every_model_on_a_panel_gets_the_same_prompt(project, provider):
    project.configure(
        model_route(provider, "one", ["first"]),
        model_route(provider, "two", ["second"], as_model("two", REJECT)),
        model_route(provider, "three", ["chair"]),
    )
    project.ask(**on_panel())

    assert len(provider.requests()) == 3
    assert len({request.prompt for request in provider.requests()}) == 1
    project.assert_sound()


# Failures, cancelling and retrying.


@pytest.mark.parametrize("verdict", OUTPUTS)
def test_the_tie_break_stands_in_for_a_failed_seat(api, jury, verdict):
    panel_id = jury.convene(**ONE_TRY)
    jury.fail("first")
    assert jury.offers("chair") == []
    jury.vote("second", OUTPUTS[verdict])
    jury.vote("chair", OUTPUTS[verdict])

    view = api.view(panel_id)
    assert votes(view) == {"second": verdict, "chair": verdict}
    assert view["result"]["verdict"] == verdict


def test_a_panel_with_too_few_votes_fails_and_a_retry_asks_only_the_silent_seats(api, jury):
    panel_id = jury.convene(**ONE_TRY)
    jury.fail("first")
    jury.vote("second", PASSED)
    jury.vote("chair", REJECTED)
    view = api.view(panel_id)
    assert (view["state"], view["result"]) == ("failed", None)

    assert seat_states(api.retry(handoff_id=panel_id)) == ["queued", "validated", "validated"]
    jury.vote("first")
    assert votes(api.view(panel_id)) == {"first": "pass", "second": "pass", "chair": "reject"}


def test_a_tie_break_that_could_not_decide_stays_shut(api, jury):
    panel_id = jury.convene(**ONE_TRY)
    jury.fail("first")
    jury.fail("second")

    view = api.view(panel_id)
    assert (view["state"], seat_states(view)) == ("failed", ["failed", "failed", None])


def test_a_cancelled_seat_is_no_vote_and_can_be_given_to_another_class(api, jury):
    panel_id = jury.convene(PAIR)
    second = seat_ids(api.view(panel_id))["second"]
    jury.vote("first")
    api.cancel(handoff_id=second)
    assert api.view(panel_id)["state"] == "failed"

    api.retry(handoff_id=second, target_worker_class="stand-in")

    assert api.view(panel_id)["state"] == "queued"
    jury.vote("stand-in", REJECTED)
    assert votes(api.view(panel_id)) == {"first": "pass", "second": "reject"}


def test_cancelling_a_panel_stops_its_seats_and_keeps_its_votes(api, jury):
    panel_id = jury.convene(TRIO)
    jury.vote("first", REJECTED)
    running = jury.take("second")

    assert seat_states(api.cancel(handoff_id=panel_id)) == ["validated", "cancelled", "cancelled"]
    assert jury.worker("second").refused("complete", **answer(running)) == (409, "lease_lost")
    assert jury.offers("third") == []
    assert api.refused("retry", handoff_id=running["handoff_id"]) == (409, "wrong_state")

    api.retry(handoff_id=panel_id)
    assert jury.offers("first", by="another") == []
    jury.vote("third", REJECTED)
    assert votes(api.view(panel_id)) == {"first": "reject", "third": "reject"}


def test_neither_a_vote_nor_a_tally_can_be_retried_or_cancelled(api, jury):
    panel_id = jury.convene(PAIR)
    vote = jury.vote("first", REJECTED)

    for operation in ("retry", "cancel"):
        for handoff_id in (panel_id, vote["handoff_id"]):
            assert api.refused(operation, handoff_id=handoff_id) == (409, "wrong_state")


def test_a_retry_cannot_change_how_votes_are_counted(api, jury):
    panel_id = jury.convene(PAIR, **ONE_TRY)
    jury.fail("first")
    jury.fail("second")

    for handoff_id in (panel_id, seat_ids(api.view(panel_id))["first"]):
        for policy in ({"positive": ["pass", "reject"]}, {"verdict_pointer": "/reason"}):
            assert api.call("retry", handoff_id=handoff_id, policy=policy).status == 422
    assert api.call("retry", handoff_id=panel_id, target_worker_class="other").status == 422
    api.retry(handoff_id=panel_id, policy={"max_attempts": 7})
    assert seat_view(api, panel_id, "second")["policy"]["max_attempts"] == 7


def test_a_pass_is_flagged_if_it_rests_on_a_flagged_vote(api, jury):
    panel_id = jury.convene(PAIR)
    jury.fail("first", partial_text=REJECT)
    jury.vote("first")
    jury.vote("second")

    view = api.view(panel_id)
    assert (view["result"]["verdict"], view["flags"]) == ("pass", ["discarded_negative"])


def test_a_pass_that_needs_no_flagged_vote_is_not_flagged(project, provider):
    def once_all_are_asked(reply):
        return lambda request: provider.await_requests(4) and reply(request)

    cut_off = says(REJECT, end="truncated", model="first")
    routes = [
        model_route(provider, seat, [seat], *before, once_all_are_asked(as_model(seat)))
        for seat, before in [("first", [cut_off]), ("second", []), ("third", [])]
    ]
    project.configure(*routes)

    view = project.ask(**on_panel(TRIO, policy={"backoff_ms": 0}))

    assert [seat["flags"] for seat in seat_views(project, view)] == [["discarded_negative"], [], []]
    assert view["flags"] == []
    project.assert_sound()


def test_a_late_reject_flags_a_tally_that_has_been_consumed(api, jury):
    panel_id = jury.convene(PAIR)
    lost = jury.take("first", by="slow")
    api.cancel(handoff_id=lost["handoff_id"])
    api.retry(handoff_id=lost["handoff_id"])
    jury.vote("first")
    jury.vote("second")
    assert api.consume(handoff_id=panel_id, consumer="editor")["flags"] == []

    assert jury.worker("slow").refused("complete", **answer(lost, REJECTED)) == (409, "lease_lost")

    assert api.view(panel_id)["flags"] == ["discarded_negative"]


# Asking again.

OTHER_RULES = [
    None,
    TRIO,
    PAIR,
    CHAIRED | {"votes_needed": 1},
    CHAIRED | {"different_models": False},
    {"seats": ["kind", "kinder"], "tie_break": "kindest"},
]


def test_another_rule_buys_no_votes(server, api, jury):
    panel_id = jury.convene()
    jury.vote("first", REJECTED)
    jury.vote("second", REJECTED)
    before = api.view(panel_id)

    for rule in OTHER_RULES:
        reply = api.submit(**job(panel=rule))
        assert (reply["handoff_id"], reply["ignored"]) == (panel_id, ["panel"])

    assert api.submit(**job(**on_panel()))["ignored"] == []
    assert api.refused("submit", **job(**on_panel(TRIO, handoff_id="new")))[1] == "already_asked"
    assert api.view(panel_id)["result"] == before["result"]
    server.assert_sound(handoffs=3)


def test_a_panel_does_not_replace_a_single_verdict(server, api, jury):
    handoff_id = api.decided(output=REJECTED)

    reply = api.submit(**job(**on_panel()))

    assert (reply["handoff_id"], reply["ignored"]) == (handoff_id, ["panel"])
    server.assert_sound(handoffs=1)


def test_another_rule_under_a_given_id_is_a_conflict(api, jury):
    jury.convene(handoff_id="mine")

    for rule in OTHER_RULES:
        question = job(**on_panel(rule, handoff_id="mine")) if rule else job(handoff_id="mine")
        assert api.refused("submit", **question) == (409, "idempotency_conflict")
    assert jury.convene(handoff_id="mine") == "mine"


def test_the_first_asker_can_correct_the_class_of_a_seat_that_is_unanswered(server, api, jury):
    panel_id = jury.convene({"seats": ["first", "secnod"], "tie_break": "chiar"})
    jury.vote("first", REJECTED)
    stranger = server.caller("stranger", "manage")
    assert stranger.submit(**job(**on_panel()))["ignored"] == ["panel"]

    assert api.submit(**job(**on_panel()))["replaced"] == ["panel"]

    swapped = api.submit(**job(**on_panel(CHAIRED | {"seats": ["second", "first"]})))
    assert (swapped["ignored"], swapped.get("replaced")) == ([], None)
    jury.vote("second")
    jury.vote("chair")
    assert votes(api.view(panel_id)) == {"first": "reject", "secnod": "pass", "chiar": "pass"}


# Consuming.


def test_a_tally_is_consumed_once_and_a_session_shows_no_seats(server, api, jury):
    panel_id = jury.convene(PAIR)
    jury.vote("first")
    session = api.get_session(session_id="draft", consumer="editor")
    assert (ids(session["open"]), session["unconsumed"]) == ([panel_id], [])
    jury.vote("second", REJECTED)
    assert ids(api.get_session(session_id="draft", consumer="editor")["unconsumed"]) == [panel_id]

    replies = server.at_once([("consume", {"handoff_id": panel_id, "consumer": "editor"})] * 4)

    assert sorted(r.body["status"] for r in replies) == ["already_consumed"] * 3 + ["consumed"]
    assert len({reply.body["receipt_id"] for reply in replies}) == 1
    assert [vote["output"] for vote in replies[0].body["result"]["votes"]] == [PASSED, REJECTED]
    assert api.get_session(session_id="draft", consumer="editor")["unconsumed"] == []
    assert ids(api.list_handoffs(without_seats="true")["handoffs"]) == [panel_id]
    assert len(api.list_handoffs()["handoffs"]) == 3
    assert len(api.list_events(type="semantic_result")["events"]) == 3


def test_a_configured_consumer_gets_a_vote_only_if_it_names_the_seat(project, server):
    wishes = {
        "any": {"polarity": ["positive", "negative"]},
        "gate": {"gates": ["continuity"]},
        "seat": {"gates": ["continuity#first"]},
    }
    consumers = {name: CommandConsumer(project, name) for name in wishes}
    entries = [consumers[name].entry(**wish) for name, wish in wishes.items()]
    project.write("bailiff.yaml", {"consumers": entries})
    api, jury = server.start(), Jury(server)
    panel_id = jury.convene(PAIR)
    jury.vote("first")
    jury.vote("second", REJECTED)

    owed = {v["task_or_gate"]: v["owed_to"] for v in api.list_handoffs()["handoffs"]}
    assert owed == {
        "continuity": ["any", "gate"],
        "continuity#first": ["seat"],
        "continuity#second": [],
    }
    (delivery,) = consumers["gate"].await_noted("effects")
    assert delivery["handoff_id"] == panel_id
    assert [vote["output"] for vote in delivery["result"]["votes"]] == [PASSED, REJECTED]
    (delivery,) = consumers["seat"].await_noted("effects")
    assert delivery["result"]["output"] == PASSED
    server.assert_sound()


# The command line.


def test_a_run_shows_each_vote_and_its_reason_and_asks_nothing_twice(project):
    judge = project.route("judge", classes=["first"])
    others = [seat_route(project, "second", PASS), seat_route(project, "chair", REJECT)]
    project.configure(judge, *others)
    project.write_gate(**on_panel())
    project.write_chapters(2, slips=[2])

    said = project.bailiff("run", *GATE, status=1).stdout

    assert said.startswith("Rejected: chapters/002.txt\n")
    assert "first says reject: The text has a slip." in said
    assert "second says pass: It reads well." in said
    assert "1 passed, 1 rejected. 2 asked now, 0 answered before." in said
    assert [view["consume"] for view in project.gate(status=1)] == ["already_consumed"] * 2
    assert routes_called(project) == ["chair", "judge", "judge", "second", "second"]
    assert project.show("chapters/002.txt")["task_or_gate"] == "continuity"
    story = project.bailiff("show", "chapters/002.txt").stdout
    assert all(reason in story for reason in ("has a slip", "reads well", "has a fault"))
    project.assert_sound(handoffs=7, results=7, receipts=7)


def test_a_run_names_the_seat_that_failed_and_can_ask_it_again(project):
    flaky = seat_route(project, "second", Reply(status=1), PASS)
    project.configure(seat_route(project, "first", PASS), flaky)
    file = project.write("one.json", handoff(**on_panel(PAIR, **ONE_TRY)))

    assert "first: pass, second: failed" in flowing(project.bailiff("run", file, status=3).stdout)

    project.bailiff("run", file, "--retry-failed")
    assert routes_called(project) == ["first", "second", "second"]
    project.assert_sound()


def test_a_relay_breaks_a_tie_that_a_run_left_waiting(project):
    configure_seats(project, first=PASS, second=REJECT)
    view = project.ask(status=3, **on_panel())
    assert "Vote of chair" in view["waiting"]["reason"]

    relay = project.bailiff("relay", "export", seat_ids(view)["chair"], "--json").value
    reply = {name: relay[name] for name in ("attempt_id", "fingerprint")} | {"output": PASSED}
    signature = ("--reviewer", "ann", "--session", "chat")
    project.bailiff("relay", "import", project.write("reply.txt", reply), *signature)

    assert "It has a fault." not in relay["text"]
    assert votes(project.ask(**on_panel()))["chair"] == "pass"
    project.assert_sound(results=4)


def test_seats_are_paid_from_the_sessions_budget_and_a_dry_run_counts_them(project, provider):
    project.configure(
        model_route(provider, "one", ["first"], **QUARTER),
        model_route(provider, "two", ["second"], as_model("two", REJECT), **QUARTER),
        model_route(provider, "three", ["chair"], price={"per_call": 1}),
    )
    project.write_gate(**on_panel(policy={"max_attempts": 2}))
    project.write_chapters(2)

    def estimate():
        summary = project.bailiff("run", *GATE, "--dry-run", "--json").value
        return summary["without_route"], summary["next_calls"]["usd"], summary["most"]["usd"]

    assert estimate() == (0, 1, 6)
    assert not project.database.exists()

    views = project.gate("--budget", "1.25", status=3)
    assert [view["waiting"]["cause"] for view in views] == ["budget_reached"] * 2
    assert len(provider.requests()) == 4
    assert estimate() == (0, 2, 4)

    assert "Cost: $2.00" in project.bailiff("run", *GATE, "--budget", "3").stdout
    assert project.bailiff("budget", "continuity", "--json").value["spent"]["usd"] == 3
    assert estimate() == (0, 0, 0)
    project.assert_sound()


def test_a_run_pays_for_no_seat_of_a_panel_that_it_did_not_ask_for(project):
    configure_seats(project, first=PASS, second=PASS)
    project.bailiff("submit", project.write("other.json", handoff(**on_panel(PAIR))))

    project.ask(**on_panel(PAIR, resource_id="mine"))

    assert project.asked() == ["mine", "mine"]
    project.assert_sound(handoffs=6, results=3)


def test_a_bad_panel_is_refused_at_its_field_and_nothing_is_stored(server, api):
    for fields, pointer in [
        ({"panel": BOTH}, "/panel"),
        ({"panel": {}}, "/panel/seats"),
        ({"panel": {"seats": ["alone"], "tie_break": "chair"}}, "/panel/seats"),
        ({"panel": {"seats": ["reader"] * 16}}, "/panel/seats"),
        ({"panel": {"seats": ["first", ""]}}, "/panel/seats/1"),
        ({"panel": {"seats": ["first", 2]}}, "/panel/seats/1"),
        ({"panel": {"seats": ["first", "a#b"]}}, "/panel/seats/1"),
        ({"panel": {"seats": ["appeal", "second"]}}, "/panel/seats/0"),
        ({"panel": {"seats": ["first", "x" * 395]}}, "/panel/seats/1"),
        ({"panel": PAIR | {"tie_break": "appeal-2"}}, "/panel/tie_break"),
        ({"panel": PAIR | {"tiebreak": "chair"}}, "/panel/tiebreak"),
        ({"panel": PAIR | {"votes_needed": 0}}, "/panel/votes_needed"),
        ({"panel": PAIR | {"votes_needed": 3}}, "/panel/votes_needed"),
        ({"panel": PAIR | {"votes_needed": 1.5}}, "/panel/votes_needed"),
        ({"panel": PAIR | {"different_models": "yes"}}, "/panel/different_models"),
        ({"panel": PAIR, "job": None}, "/panel"),
        ({"panel": PAIR, "policy": {"positive": []}}, "/panel"),
        ({"task_or_gate": "continuity#first"}, "/task_or_gate"),
        ({"target_worker_class": None}, "/target_worker_class"),
    ]:
        response = api.call("submit", **job(**fields))
        assert (response.status, response.body.get("pointer")) == (422, pointer), fields
    server.assert_sound(handoffs=0)


# Other transports and stores.


def test_an_agent_convenes_a_panel_appeals_and_checks_the_evidence(server, api, jury):
    agent = OnHttp(server, server.caller("agent", "manage").token)
    panel_id = agent.ask(**on_panel(PAIR))
    jury.vote("first", REJECTED)
    assert votes(agent.view(panel_id)) == {"first": "reject"}

    terms = {"reason": "The user disputes it.", "target_worker_class": "senior"}
    appeal = agent.call("appeal", handoff_id=panel_id, **terms)
    jury.vote("senior")

    (version,) = agent.call("get_history", resource_id="letter")["versions"]
    assert ids(version["handoffs"]) == [panel_id, appeal["handoff_id"]]
    report = agent.call("check_bundle", bundle=agent.call("export", session_id="draft"))
    assert (report["ok"], report["handoffs"]) == (True, 4)


def test_a_panel_lives_through_a_restart_on_postgresql(postgres, server):
    store = ("--store", postgres.new_database().url)
    api, jury = server.start(*store), Jury(server)
    panel_id = jury.convene()
    jury.vote("first", PASSED)
    jury.vote("second", REJECTED)
    server.stop()
    server.start(*store)

    assert jury.offers("chair", by="first") == []
    jury.vote("chair", REJECTED)
    assert ids(api.get_session(session_id="draft", consumer="editor")["unconsumed"]) == [panel_id]
    assert len(api.consume(handoff_id=panel_id, consumer="editor")["result"]["votes"]) == 3
    api.appeal(handoff_id=panel_id, reason="It is a dream.", target_worker_class="senior")
    jury.vote("senior")

    (version,) = api.get_history(resource_id="letter")["versions"]
    assert [view["result"]["verdict"] for view in version["handoffs"]] == ["reject", "pass"]
    assert api.check_bundle(bundle=api.export(resource_id="letter"))["faults"] == []
    server.assert_sound(handoffs=5, results=5, receipts=4)
    server.stop()
