"""Several people share an inbox and the seats of panels, and see no vote before their own."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from consumer import CommandConsumer
from harness import wait_until
from server import PASSED, REJECTED, job
from test_reviews import PEOPLE, handed_over, inbox, link_to, serve, verdict

NAMES = ["first", "second", "third"]


def people(server, *scopes):
    return [server.caller(name, "work", *scopes) for name in NAMES]


def ask_panel(api, resource_id="letter", open_seats=3, **panel):
    """Returns the panel's id, once its seats are with people."""
    fields = job(resource_id, panel=panel or {"seats": ["reviewer"] * 3})
    fields["job"]["input"] = {"text": f"The text of {resource_id}."}
    del fields["target_worker_class"]
    panel_id = api.submit(**fields)["handoff_id"]

    def are_open():
        seats = api.view(panel_id)["panel"]["seats"]
        return [seat.get("state") for seat in seats].count("leased") == open_seats

    wait_until(are_open, "the seats to open")
    return panel_id


def opened(caller):
    return caller.get_review(attempt_id=caller.next_review()["attempt_id"])


def ending(caller, review):
    refused = caller.call("hold_review", attempt_id=review["attempt_id"])
    assert refused.refusal == (409, "lease_lost")
    assert "ttempt" not in refused.body["detail"]
    return refused.body


def test_people_who_drain_an_inbox_at_once_never_meet(server):
    api = serve(server)
    for number in range(30):
        handed_over(api, f"ch{number}", job={"rubric": ["No slips."], "input": str(number)})

    def drain(caller):
        done = []
        while attempt_id := caller.next_review()["attempt_id"]:
            review = caller.get_review(attempt_id=attempt_id)
            done.append(caller.answer_review(**verdict(review))["resource_id"])
        return done

    with ThreadPoolExecutor(3) as pool:
        reviewed = sum(pool.map(drain, people(server)), [])
    assert sorted(reviewed) == sorted(f"ch{number}" for number in range(30))
    server.assert_sound(results=30)


def test_others_see_a_hold_and_may_take_it_over(server):
    review = handed_over(serve(server))
    first, second, _ = people(server)
    named = {"attempt_id": review["attempt_id"]}
    assert first.next_review() == named | {"left": 1, "free": 1}
    assert second.next_review() == {"attempt_id": None, "left": 1, "free": 0}
    (row,) = second.list_reviews()["reviews"]
    assert (row["held_by"], row["is_free"]) == (["first"], False)
    assert second.hold_review(**named) == {"is_yours": False, "held_by": ["first"]}
    second.release_review(**named)
    assert second.get_inbox() == {"left": 1, "free": 0}

    assert second.hold_review(**named, take_over=True) == {"is_yours": True, "held_by": []}
    assert first.hold_review(**named) == {"is_yours": False, "held_by": ["second"]}
    second.release_review(**named)
    assert link_to(server, review).hold_review(**named)["is_yours"]
    assert first.hold_review(**named)["held_by"] == ["a link"]


def test_a_review_says_how_it_ended(server):
    api = serve(server)
    first, second, _ = people(server)
    answered, withdrawn = handed_over(api, "one"), handed_over(api, "two")
    link_to(server, answered).answer_review(**verdict(answered, reviewer="first"))
    told = {"ending": "answered", "answered_by": "first", "attested_by": "declared"}
    assert ending(first, answered).items() >= told.items()
    assert second.call("answer_review", **verdict(answered)).body.items() >= told.items()
    api.cancel(handoff_id=withdrawn["handoff_id"])
    assert ending(first, withdrawn)["ending"] == "withdrawn"
    late = first.call("answer_review", **verdict(withdrawn)).body
    assert late["detail"] == "This review has been withdrawn."


def test_an_expired_review_says_so(server):
    api = serve(server, lease_ms=100)
    failed = api.await_state(api.ask(policy={"max_attempts": 1}), "failed")
    assert ending(api, failed["attempts"][0])["ending"] == "expired"


def test_votes_that_name_one_seat_fill_three(server):
    api = serve(server)
    panel_id = ask_panel(api)
    voters = people(server)
    (row,) = voters[0].list_reviews()["reviews"]
    assert (row["review_id"], row["gate"], row["seats"]) == (panel_id, "continuity", 3)
    review = voters[0].get_review(attempt_id=row["attempt_id"])

    votes = [verdict(review, output) for output in (PASSED, REJECTED, PASSED)]
    replies = [voter.answer_review(**vote) for voter, vote in zip(voters, votes, strict=True)]
    assert len({reply["attempt_id"] for reply in replies}) == 3
    assert voters[1].answer_review(**votes[1]) == replies[1]
    assert ending(voters[1], review)["ending"] == "voted"
    view = api.view(panel_id)
    assert (view["result"]["verdict"], view["flags"]) == ("pass", [])
    server.assert_sound()


def test_votes_that_race_for_one_seat_are_all_counted(server):
    api = serve(server)
    voters = people(server)
    for number in range(10):
        panel_id = ask_panel(api, f"ch{number}", seats=["reviewer"] * 3, votes_needed=3)
        (row,) = voters[0].list_reviews()["reviews"]
        vote = verdict(voters[0].get_review(attempt_id=row["attempt_id"]))
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda voter, vote=vote: voter.answer_review(**vote), voters))
        assert api.view(panel_id)["result"]["output"]["positive_votes"] == 3


def test_a_vote_that_the_panel_did_not_need_flags_nothing(server):
    api = serve(server)
    panel_id = ask_panel(api)
    voters = people(server)
    reviews = [opened(voter) for voter in voters]
    assert server.caller("fourth", "work").next_review()["attempt_id"] is None
    voters[0].answer_review(**verdict(reviews[0]))
    assert inbox(voters[0]) == []
    voters[1].answer_review(**verdict(reviews[1]))
    assert (
        voters[2].call("answer_review", **verdict(reviews[2], REJECTED)).body["ending"] == "decided"
    )
    assert api.view(panel_id)["flags"] == []


def test_a_voter_for_whom_no_seat_is_left_flags_nothing(server):
    api = serve(server)
    panel_id = ask_panel(api)
    fourth = server.caller("fourth", "work")
    review = fourth.get_review(attempt_id=fourth.list_reviews()["reviews"][0]["attempt_id"])
    for voter, output in zip(people(server), [PASSED, REJECTED, PASSED], strict=True):
        voter.answer_review(**verdict(opened(voter), output))
    assert fourth.call("answer_review", **verdict(review, REJECTED)).body["ending"] == "decided"
    assert api.view(panel_id)["flags"] == []


def test_a_measurement_that_takes_a_sealed_vote_is_sealed(server):
    api = serve(server)
    question = job("letter", item={})
    ask_panel(api)
    first, second, _ = people(server, "manage")
    first.answer_review(**verdict(opened(first), REJECTED))
    question["job"]["input"] = {"text": "The text of letter."}
    copy_id = second.submit(**question | {"item": {"aside": "measure"}})["handoff_id"]
    assert (second.view(copy_id)["result"], second.view(copy_id)["is_sealed"]) == (None, True)
    assert first.view(copy_id)["result"]["verdict"] == "reject"


def all_that_can_be_read(caller, panel_id, seat_id):
    about = {"handoff_id": seat_id}
    replies = [
        caller.get_handoff(handoff_id=panel_id),
        caller.get_handoff(**about),
        caller.list_handoffs(),
        caller.get_history(resource_id="letter"),
        caller.get_handoff_journal(**about),
        caller.get_session(session_id="draft", consumer="anyone"),
        caller.journal(),
        caller.list_events(),
        caller.list_effects(),
        caller.batch(operations=[{"op": "get_handoff", "body": about}]),
        caller.call("export", session_id="draft").body,
        caller.call("cancel", **about).body,
        caller.call("retry", **about).body,
    ]
    return json.dumps(replies)


@pytest.mark.parametrize("scope", ["observe", "manage", "admin"])
def test_a_voter_reads_no_vote_before_their_own(server, scope):
    api = serve(server)
    panel_id = ask_panel(api)
    first, voter, watcher = (
        server.caller("first", "work"),
        server.caller("voter", "work", scope),
        server.caller("watcher", "manage"),
    )
    cast = first.answer_review(**verdict(opened(first), REJECTED | {"reason": "A telling reason."}))
    seat_id = cast["handoff_id"]
    (event,) = watcher.list_events()["events"]
    tells = [
        "A telling reason",
        '"negative"',
        '"verdict": "reject"',
        cast["result_hash"],
        event["payload_hash"],
    ]

    def told(caller):
        read = all_that_can_be_read(caller, panel_id, seat_id)
        return [tell for tell in tells if tell in read]

    assert told(watcher) == tells
    assert told(voter) == []
    assert voter.view(seat_id)["is_sealed"]
    assert voter.refused("consume", handoff_id=seat_id, consumer="c") == (403, "forbidden")
    assert voter.refused("consume_event", event_id=event["event_id"], consumer="c") == (
        403,
        "forbidden",
    )
    assert watcher.view(seat_id)["receipts"] == []

    watcher.cancel(handoff_id=panel_id)
    assert told(voter) == []
    watcher.retry(handoff_id=panel_id)
    wait_until(lambda: inbox(voter), "a seat to open again")
    voter.answer_review(**verdict(opened(voter)))
    assert told(voter) == tells


def test_votes_are_sealed_from_a_tie_break_that_has_yet_to_open_and_from_nobody_else(server):
    server.project.configure(PEOPLE, PEOPLE | {"name": "chiefs", "classes": ["chief"]})
    api = server.start()
    ask_panel(api, open_seats=2, seats=["reviewer"] * 2, tie_break="chief")
    first = server.caller("first", "work")
    seat_id = first.answer_review(**verdict(opened(first)))["handoff_id"]
    chief = server.caller("chief", "work", "observe", worker_classes=["chief"])
    poet = server.caller("poet", "work", "observe", worker_classes=["poet"])
    assert chief.view(seat_id)["result"] is None
    assert poet.view(seat_id)["result"]["verdict"] == "pass"
    assert server.project.show(seat_id)["result"]["verdict"] == "pass"


def test_one_notice_tells_of_many_reviews_and_has_none_of_their_text(server, project):
    told = CommandConsumer(project, "told")
    notify = told.target | {"every_ms": 100}
    project.write(
        "bailiff.yaml", {"routes": [PEOPLE | {"notify": notify}], "public_url": "https://gate.test"}
    )
    project.write_chapters(12)
    project.gate(status=3)
    told.switch("fail")
    api = server.start()
    told.await_noted("calls", 2)
    told.switch("fail", on=False)
    assert told.await_noted("effects") == [
        {
            "type": "reviews_waiting",
            "route": "people",
            "new": 12,
            "waiting": 12,
            "url": "https://gate.test/#/reviews",
            "summary": "12 reviews are waiting. https://gate.test/#/reviews",
        }
    ]
    handed_over(api)
    notice = told.await_noted("effects", 2)[1]
    assert (notice["new"], notice["waiting"]) == (1, 13)


@pytest.mark.parametrize(
    ("notify", "words"),
    [
        ({}, "routes[0].notify must have a command or a url"),
        ({"url": "https://chat.test/hook"}, "routes[0].notify.secret_env"),
        ({"url": "https://chat.test/hook", "secret_env": "UNSET"}, "UNSET must hold"),
    ],
)
def test_a_notice_that_could_not_be_sent_stops_the_server(project, notify, words):
    project.configure(PEOPLE | {"notify": notify})
    assert words in project.bailiff("serve", "--listen", "127.0.0.1:0", status=2).stderr
