"""Who may fill a panel's seats: no voter fills two."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import GATE, PASS, REJECT, Reply, endings, statuses, wait_until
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
from provider import out_of_quota, says
from server import PASSED, REJECTED, answer, held, ids, job

INDEPENDENT = {"rubric": ["No slips."], "input": "Mira left.", "independent_gate": True}


@pytest.mark.parametrize("different_models", [True, False])
def test_no_token_and_no_session_gets_a_second_seat(api, jury, different_models):
    panel_id = jury.convene(CHAIRED | {"different_models": different_models})

    def assert_barred_from(seat):
        assert jury.offers(seat, by="first", session="another") == []
        assert jury.offers(seat, by="another", session="first") == []

    lease = jury.take("first")
    assert_barred_from("second")
    jury.worker("first").complete(**answer(lease))
    assert_barred_from("second")
    assert "another token and another session" in api.view(panel_id)["waiting"]["reason"]
    jury.vote("second", REJECTED)
    assert_barred_from("chair")
    jury.vote("chair")
    assert api.view(panel_id)["result"]["verdict"] == "pass"


def test_a_worker_that_gave_a_seat_up_may_take_another(api, jury):
    panel_id = jury.convene(PAIR)
    jury.worker("first").release(**held(jury.take("first")))
    jury.vote("second", by="first")

    assert jury.offers("first") == []
    jury.vote("first", by="another")
    assert api.view(panel_id)["result"]["verdict"] == "pass"


def test_a_claim_of_many_takes_one_seat_of_each_panel(api, jury):
    for number in range(5):
        jury.convene({"seats": ["reader"] * 3}, f"ch{number}")

    leases = jury.worker("greedy").leases(worker_class="reader", max=100)

    assert sorted(lease["resource_id"] for lease in leases) == [f"ch{n}" for n in range(5)]


@pytest.mark.parametrize("shared", ["token", "session"])
def test_racing_claims_of_one_voter_get_one_seat_of_each_panel(server, api, jury, shared):
    names = [f"ch{n}" for n in range(8)]
    for name in names:
        jury.convene(TRIO, name)
    tokens = [jury.worker("one" if shared == "token" else f"w{n}").token for n in range(9)]

    def claim(n):
        session = "one" if shared == "session" else f"s{n}"
        seat = TRIO["seats"][n % 3]
        return server.client(tokens[n]).leases(worker_class=seat, worker_session_id=session, max=8)

    with ThreadPoolExecutor(9) as pool:
        leases = list(itertools.chain(*pool.map(claim, range(9))))
    leases += claim(0)

    assert sorted(lease["resource_id"] for lease in leases) == names


def test_a_worker_that_declares_a_model_which_has_voted_is_invalid(api, jury):
    panel_id = jury.convene(PAIR)
    jury.vote("first", provenance={"model": "Big-Model"})
    twin = answer(jury.take("second"), provenance={"model": "big-model"})

    assert jury.worker("second").refused("complete", **twin) == (422, "semantic_invalid")
    assert endings(seat_view(api, panel_id, "second")) == [(None, "invalid", "second_vote")]
    assert jury.offers("second") == []
    jury.vote("second", by="another", provenance={"model": "small-model"})
    assert api.view(panel_id)["result"]["verdict"] == "pass"


def test_of_two_answers_by_one_model_at_the_same_moment_only_one_counts(server, api, jury):
    calls = []
    for number in range(8):
        jury.convene(PAIR, f"ch{number}")
        for seat in BOTH:
            reply = answer(jury.take(seat), provenance={"model": "one-model"})
            calls.append((server.client(jury.worker(seat).token), reply))

    with ThreadPoolExecutor(16) as pool:
        codes = list(pool.map(lambda call: call[0].call("complete", **call[1]).status, calls))

    assert [sorted(codes[n : n + 2]) for n in range(0, 16, 2)] == [[200, 422]] * 8


def test_one_route_fills_both_seats_only_if_the_panel_allows_it(project):
    project.configure(project.route("judge", classes=BOTH))

    view = project.ask(status=3, **on_panel(PAIR))

    assert view["waiting"]["cause"] == "execution_unavailable"
    assert "would vote twice" in view["waiting"]["reason"]
    assert len(project.calls()) == 1
    relaxed = on_panel(PAIR | {"different_models": False}, resource_id="other")
    assert votes(project.ask(**relaxed)) == {"first": "pass", "second": "pass"}
    project.assert_sound()


def test_two_routes_to_one_model_fill_one_seat(project, provider):
    project.configure(
        model_route(provider, "big", ["first"]),
        model_route(provider, "BIG", ["second"], name="reseller"),
    )

    view = project.ask(status=3, **on_panel(PAIR))

    assert sorted(seat_states(view)) == ["queued", "validated"]
    assert len(provider.requests()) == 1
    project.assert_sound(results=1)


def test_a_gateway_that_answers_with_a_model_which_has_voted_is_passed_over(project, provider):
    direct = model_route(provider, "big", ["first"])
    gateway = model_route(provider, "auto", ["second"], as_model("Big"))
    project.configure(direct)
    project.ask(status=3, **on_panel(PAIR))
    project.configure(direct, gateway)

    view = project.ask(status=3, **on_panel(PAIR))

    assert "would vote twice" in view["waiting"]["reason"]
    project.configure(direct, gateway, model_route(provider, "small", ["second"]))
    _, second = seat_views(project, project.ask(**on_panel(PAIR)))
    assert endings(second) == [("auto", "invalid", "second_vote"), ("small", "valid", None)]
    project.assert_sound()


def test_a_cached_response_fills_one_seat_even_where_one_model_may_fill_both(project, provider):
    cached = says(model="big", reply_id="cached")
    project.configure(model_route(provider, "big", BOTH, cached, cached, as_model("big")))

    view = project.ask(**on_panel(PAIR | {"different_models": False}, policy={"backoff_ms": 0}))

    seats = seat_views(project, view)
    assert sorted(map(statuses, seats)) == [["invalid", "valid"], ["valid"]]
    assert "second_vote" in [seat["attempts"][0]["code"] for seat in seats]
    project.assert_sound()


@pytest.mark.parametrize(("models", "second"), [(["big", "small"], PASS), (["big"] * 2, REJECT)])
def test_a_response_id_that_only_collides_is_no_second_vote(project, provider, models, second):
    routes = [
        model_route(provider, model, [seat], says(text, model=model, reply_id="chat-7"), name=seat)
        for seat, model, text in zip(BOTH, models, [PASS, second], strict=True)
    ]
    project.configure(*routes)

    view = project.ask(**on_panel(PAIR | {"different_models": False}), status=int(second != PASS))

    assert [statuses(seat) for seat in seat_views(project, view)] == [["valid"], ["valid"]]


def test_a_seat_does_not_fall_back_to_the_only_model_of_another(project, provider):
    policy = {"max_attempts": 2, "backoff_ms": 0}
    broken = seat_route(project, "first", Reply(status=1))
    shared = model_route(provider, "shared", BOTH, provider.held(as_model("shared")), concurrency=1)
    project.configure(broken, shared)
    project.write_gate(**on_panel(PAIR, policy=policy))
    project.write_chapters(3)
    run = project.start("run", *GATE, "--json")
    project.await_calls(6)
    provider.let_go()

    views = run.finish(3).values

    assert [seat_states(view) for view in views] == [["failed", "validated"]] * 3
    assert len(provider.requests()) == 3
    project.assert_sound()


def test_a_tie_break_does_not_fall_back_to_a_model_that_has_voted(project, provider):
    project.configure(
        model_route(provider, "broke", ["chair"], out_of_quota),
        model_route(provider, "one", ["first", "chair"]),
        model_route(provider, "two", ["second", "chair"], as_model("two", REJECT)),
    )

    view = project.ask(status=3, **on_panel())

    assert seat_states(view) == ["validated", "validated", "queued"]
    assert sorted(request.route for request in provider.requests()) == ["broke", "one", "two"]
    project.assert_sound()


def test_whoever_asks_a_panel_again_cannot_sit_on_it_at_an_independent_gate(server, api, jury):
    question = job(**on_panel(job=INDEPENDENT))
    panel_id = api.submit(**question)["handoff_id"]
    coauthor = server.caller("coauthor", "manage", "work")
    coauthor.submit(**question | {"source_session_id": "second-draft"})

    def assert_authors_are_barred_from(seat):
        assert api.leases(worker_class=seat) == []
        assert coauthor.leases(worker_class=seat) == []
        assert jury.offers(seat, session="draft") == []
        assert jury.offers(seat, session="second-draft") == []

    assert_authors_are_barred_from("first")
    jury.vote("first", PASSED)
    jury.vote("second", REJECTED)
    assert_authors_are_barred_from("chair")
    jury.vote("chair")
    session = coauthor.get_session(session_id="second-draft", consumer="editor")
    assert ids(session["unconsumed"]) == [panel_id]


def test_one_chat_cannot_answer_two_relayed_seats(api, jury):
    panel_id = jury.convene(PAIR, job=INDEPENDENT)
    relays = [api.relay_export(handoff_id=each) for each in seat_ids(api.view(panel_id)).values()]
    assert api.view(panel_id)["waiting"]["cause"] == "with_person"

    def paste(relay, reviewer, session, model):
        names = {name: relay[name] for name in ("attempt_id", "fingerprint")}
        signed = {"reviewer": reviewer, "worker_session_id": session}
        text = json.dumps(names | {"output": PASSED})
        return api.call("relay_import", text=text, provenance={"model": model}, **signed)

    assert paste(relays[0], "ann", "chat-1", "big").status == 200
    for twin in [("Ann ", "chat-2", "small"), ("bob", "chat-1", "small"), ("bob", "chat-2", "big")]:
        refused = paste(relays[1], *twin)
        assert refused.refusal == (422, "semantic_invalid")
        assert "another seat" in refused.body["detail"]
    assert paste(relays[1], "bob", "chat-2", "small").status == 200
    view = api.view(panel_id)
    assert (view["result"]["verdict"], view["flags"]) == ("pass", ["independence_declared"])
    assert api.refused("relay_export", handoff_id=jury.convene(PAIR, "x")) == (409, "wrong_state")


def test_one_human_route_fills_two_seats_with_two_people(project, server):
    project.configure({"name": "people", "kind": "human", "classes": ["editor"]})
    api = server.start()
    panel_id = Jury(server).convene({"seats": ["editor", "editor"]})
    fingerprint = api.view(panel_id)["fingerprint"]
    ann, bob = server.caller("ann", "work"), server.caller("bob", "work")

    def inbox(person):
        return person.whole("list_reviews", "reviews")

    wait_until(lambda: [review["seats"] for review in inbox(ann)] == [2], "both seats")
    one = inbox(ann)[0]["attempt_id"]
    ann.answer_review(attempt_id=one, fingerprint=fingerprint, output=PASSED)

    (other,) = (review["attempt_id"] for review in inbox(bob))
    assert inbox(ann) == []
    assert other != one
    second = {"attempt_id": other, "fingerprint": fingerprint, "output": PASSED}
    assert ann.refused("answer_review", **second | {"output": REJECTED}) == (
        422,
        "semantic_invalid",
    )
    bob.answer_review(**second)
    view = api.view(panel_id)
    assert (view["result"]["verdict"], view["flags"]) == ("pass", ["discarded_negative"])
    server.assert_sound(results=3)
