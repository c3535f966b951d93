"""An appeal asks a decided question again, on the record, and the first verdict stands."""

import json

from consumer import CommandConsumer
from harness import GATE, PASS, REJECT, Reply, handoff
from jury import PAIR, Jury, as_model, model_route, on_panel, seat_route
from provider import flowing
from server import PASSED, REJECTED, answer, ids, job

REASON = "The slip is in a dream."
INDEPENDENT = {"rubric": ["No slips."], "input": "Mira left.", "independent_gate": True}
WITHHELD = {"private": {"expected": "the gold answer"}, "forbidden_text": ["the butler did it"]}


def appeal(caller, handoff_id, **members):
    return caller.call("appeal", **{"handoff_id": handoff_id, "reason": REASON} | members)


def lodged(caller, handoff_id, **members):
    response = appeal(caller, handoff_id, **members)
    assert response.status == 201, response.body
    return response.body["handoff_id"]


def two_judges(project):
    replies = {"stern": REJECT, "kind": PASS}
    return [
        project.scripted(replies[name], name=name, price={"per_call": 0.25}) for name in replies
    ]


def test_an_appeal_is_a_new_gate_on_the_same_fingerprint_and_each_shows_the_other(
    server, api, jury
):
    first_id = api.decided(output=REJECTED)
    before = api.view(first_id)

    appeal_id = lodged(server.caller("author", "manage"), first_id)
    server.crash_and_restart()
    packet = jury.vote("reviewer", PASSED, by="another")

    assert (packet["handoff_id"], packet["question"]) == (appeal_id, before["question"])
    assert REASON not in json.dumps([packet, api.entries()])
    first, second = api.view(first_id), api.view(appeal_id)
    assert first["result"] == before["result"]
    assert second["task_or_gate"] == "continuity#appeal"
    assert second["fingerprint"] == first["fingerprint"]
    assert first["appealed_as"].items() >= {"handoff_id": appeal_id, "verdict": "pass"}.items()
    record = {"handoff_id": first_id, "verdict": "reject", "caller": "author", "reason": REASON}
    assert second["appeal_of"].items() >= record.items()
    assert api.ask() == first_id


def test_a_verdict_has_one_appeal_and_an_appeal_can_be_appealed(server, api, jury):
    last = api.decided(output=REJECTED)

    for gate in ("continuity#appeal", "continuity#appeal-2", "continuity#appeal-3"):
        replies = server.at_once([("appeal", {"handoff_id": last, "reason": REASON})] * 4)
        assert sorted(reply.status for reply in replies) == [200, 200, 200, 201]
        assert {reply.body["task_or_gate"] for reply in replies} == {gate}
        jury.vote("reviewer", REJECTED, by=gate)
        again = appeal(api, last, reason="Please.", target_worker_class="kinder").body
        assert again["ignored"] == ["reason", "target_worker_class"]
        last = again["handoff_id"]
        assert api.view(last)["appeal_of"]["reason"] == REASON
    server.assert_sound(handoffs=4, results=4)


def test_only_the_appellant_can_correct_who_hears_it(server, api, jury):
    first_id = api.decided(output=REJECTED)
    appeal_id = lodged(api, first_id, target_worker_class="senoir")
    stranger = server.caller("stranger", "manage")

    other = appeal(stranger, first_id, target_worker_class="kinder").body
    own = appeal(api, first_id, target_worker_class="senior").body

    assert other["ignored"] == own["replaced"] == ["target_worker_class"]
    assert jury.vote("senior")["handoff_id"] == appeal_id


def test_only_a_verdict_can_be_appealed_and_only_with_a_reason(server, api, jury):
    decided = api.decided("decided", REJECTED)
    plain = api.decided("plain", job=None, return_contract=None)
    cancelled = api.cancel(handoff_id=api.ask("cancelled"))["handoff_id"]

    for handoff_id in (plain, cancelled, api.ask("queued")):
        assert appeal(api, handoff_id).refusal == (409, "wrong_state")
    assert appeal(api, "nothing").refusal == (404, "not_found")
    for reason in (None, "", " \n\t", 7, "x" * 10_001):
        assert appeal(api, decided, reason=reason).refusal == (422, "invalid_request")
    server.assert_sound(handoffs=4)


def test_a_panel_is_appealed_as_a_whole_before_a_class_that_is_named(api, jury):
    panel_id = jury.convene(PAIR)
    vote = jury.vote("first", REJECTED)

    of_a_seat = appeal(api, vote["handoff_id"])
    assert of_a_seat.refusal == (409, "wrong_state")
    assert panel_id in of_a_seat.body["detail"]
    assert appeal(api, panel_id).body["pointer"] == "/target_worker_class"
    appeal_id = lodged(api, panel_id, target_worker_class="senior")
    jury.vote("senior")

    heard = api.view(appeal_id)
    assert (heard["panel"], heard["result"]["output"]) == (None, PASSED)
    assert api.view(panel_id)["result"]["verdict"] == "reject"


def test_an_appeal_needs_the_scope_and_the_reach(server, api, jury):
    first_id = api.decided(output=REJECTED)
    drafts = server.caller("drafts", "manage", session_prefix="draft")

    for caller in [
        server.caller("others", "observe", "work", "relay"),
        server.caller("poems", "manage", resource_prefix="poems/"),
        server.caller("later", "manage", session_prefix="later"),
    ]:
        assert appeal(caller, first_id).refusal == (403, "forbidden")
    assert appeal(drafts, first_id, source_session_id="rich").refusal == (403, "forbidden")
    assert api.view(first_id)["appealed_as"] is None
    assert drafts.view(lodged(drafts, first_id))["state"] == "queued"


def test_a_permission_needs_its_grant_again(project):
    grant = ("--grant", "canon_write")
    project.ask(*grant, permissions={"canon_write": True})

    refused = project.bailiff("appeal", "letter", "--reason", REASON, status=2)

    assert "canon_write" in refused.stderr
    project.assert_sound(handoffs=1)
    project.bailiff("appeal", "letter", "--reason", REASON, *grant)
    project.assert_sound(handoffs=2)


def test_neither_the_author_nor_the_appellant_hears_it_at_an_independent_gate(server, api, jury):
    author, patron = (server.caller(name, "manage", "work") for name in ("author", "patron"))
    first_id = author.ask(job=INDEPENDENT)
    jury.vote("reviewer", REJECTED)

    appeal_id = lodged(patron, first_id, source_session_id="plea")

    assert author.leases() == patron.leases() == []
    assert jury.offers("reviewer", session="draft") == jury.offers("reviewer", session="plea") == []
    for session in ("draft", "plea"):
        assert ids(api.get_session(session_id=session)["open"]) == [appeal_id]
    assert jury.vote("reviewer", by="outsider")["handoff_id"] == appeal_id


def test_what_was_withheld_stays_withheld_from_the_appellant_and_the_reviewer(server, api, jury):
    author, patron = (server.caller(name, "manage") for name in ("author", "patron"))
    first_id = author.ask(**WITHHELD)
    jury.vote("reviewer", REJECTED)

    appeal_id = lodged(patron, first_id, reason="But the butler did it!")
    assert patron.view(appeal_id)["appeal_of"]["reason"] == "But […]!"
    lease = jury.take("reviewer", by="another")
    leak = answer(lease, {"reason": "So the butler did it.", "verdict": "pass"})
    refusal = jury.worker("another").call("complete", **leak)

    assert refusal.refusal == (422, "semantic_invalid")
    seen = [lease, refusal.body, patron.view(appeal_id), patron.list_handoffs()]
    seen += [author.get_history(resource_id="letter"), author.export(session_id="draft")]
    seen += [api.entries()]
    assert [each for each in map(json.dumps, seen) if "gold" in each or "butler" in each] == []
    assert author.view(appeal_id).items() >= WITHHELD.items()


def test_a_consumer_with_gates_gets_an_appeal_only_if_it_names_it(project, server):
    wishes = {
        "any": {"polarity": ["positive", "negative"]},
        "gate": {"gates": ["continuity"]},
        "court": {"gates": ["continuity#appeal"]},
    }
    entries = [CommandConsumer(project, name).entry(**wish) for name, wish in wishes.items()]
    project.write("bailiff.yaml", {"consumers": entries})
    api = server.start()
    first_id = api.submit(**job())["handoff_id"]
    jury = Jury(server)
    jury.vote("reviewer", REJECTED)
    appeal_id = lodged(api, first_id)
    jury.vote("reviewer", by="another")

    assert api.view(first_id)["owed_to"] == ["any", "gate"]
    assert api.view(appeal_id)["owed_to"] == ["any", "court"]
    server.assert_sound()


def test_the_next_run_hears_an_appeal_and_goes_by_it_only_if_told_to(project):
    project.configure(project.route("judge"), seat_route(project, "senior", PASS))
    project.write_chapters(2, slips=[2])
    project.gate(status=1)

    stored = project.bailiff("appeal", "chapters/002.txt", "--reason", REASON, "--class", "senior")
    assert "continuity#appeal" in stored.stdout
    assert len(project.calls()) == 2

    assert "add --accept-appeals" in project.bailiff("run", *GATE, status=1).stdout
    views = project.gate("--accept-appeals")
    assert [(view["task_or_gate"], view["result"]["verdict"]) for view in views] == [
        ("continuity", "pass"),
        ("continuity", "reject"),
        ("continuity#appeal", "pass"),
    ]
    assert [call.route for call in project.calls()] == ["judge", "judge", "senior"]
    assert REASON not in project.calls()[-1].file.read_text()
    assert REASON in project.bailiff("show", views[2]["handoff_id"]).stdout
    assert views[2]["handoff_id"] in project.bailiff("show", views[1]["handoff_id"]).stdout
    project.assert_sound(handoffs=3, results=3, receipts=3)


def test_the_last_of_several_appeals_decides_and_one_that_failed_passes_nothing(project):
    replies = {"first": [REJECT], "second": [Reply(status=1), REJECT], "third": [PASS]}
    project.configure(*(project.scripted(*replies[name], name=name) for name in replies))
    file = project.write("one.json", handoff(policy={"max_attempts": 1}))

    def run(*arguments, status):
        done = project.bailiff("run", file, "--json", "--accept-appeals", *arguments, status=status)
        return ids(done.values)

    (first,) = run(status=1)
    project.bailiff("appeal", first, "--reason", REASON)
    run(status=3)
    _, second = run("--retry-failed", status=1)
    project.bailiff("appeal", second, "--reason", "It really is.")

    assert run(status=0)[:2] == [first, second]
    assert len(project.calls()) == 4
    project.assert_sound(handoffs=3, results=3)


def test_an_appeal_can_overturn_the_pass_of_a_panel(project):
    replies = {"first": PASS, "second": PASS, "senior": REJECT}
    project.configure(*(seat_route(project, seat, reply) for seat, reply in replies.items()))
    project.ask(**on_panel(PAIR))

    assert "--class" in project.bailiff("appeal", "letter", "--reason", REASON, status=2).stderr
    project.bailiff("appeal", "letter", "--reason", REASON, "--class", "senior")

    said = project.bailiff("run", "one.json", "--accept-appeals", status=1).stdout
    assert "Rejected: letter (on appeal)" in said
    project.assert_sound(handoffs=4, results=4)


def test_the_session_that_appeals_pays(project, server):
    project.configure(*two_judges(project))
    project.ask(status=1)
    api = server.start()

    reply = project.bailiff("appeal", "letter", "--reason", REASON, "--session", "plea", "--json")
    api.await_state(reply.value["handoff_id"], "validated")

    for session in ("continuity", "plea"):
        assert api.get_budget(session_id=session)["spent"]["usd"] == 0.25
    server.assert_sound()


def test_a_run_hears_an_appeal_only_within_its_own_cap(project):
    project.configure(*two_judges(project))
    project.ask("--session", "monday", status=1)
    project.bailiff("appeal", "letter", "--reason", REASON)

    done = project.bailiff("run", "one.json", "--session", "tuesday", "--budget", "0.01", status=3)

    assert "Session 'tuesday' has spent" in done.stdout
    assert len(project.calls()) == 1
    project.assert_sound()


def test_a_cancelled_appeal_is_withdrawn(project):
    project.ask()
    reply = project.bailiff("appeal", "letter", "--reason", REASON, "--class", "nobody", "--json")
    project.bailiff("run", "one.json", status=3)

    project.bailiff("cancel", reply.value["handoff_id"])

    project.bailiff("run", "one.json", "--accept-appeals")


def test_the_author_can_choose_neither_the_judge_nor_the_rule_of_anothers_appeal(server, jury):
    author, auditor = (server.caller(name, "manage") for name in ("author", "auditor"))
    first_id = author.ask()
    jury.vote("reviewer")
    appeal_id = lodged(auditor, first_id, target_worker_class="strict")

    def retry(**members):
        return author.refused("retry", handoff_id=appeal_id, **members)

    assert retry(target_worker_class="friendly") == (403, "forbidden")
    assert retry(policy={"positive": ["reject"]}) == (422, "invalid_request")


def test_whoever_asks_later_cannot_hear_the_appeal_at_an_independent_gate(server, api, jury):
    first_id = api.ask(job=INDEPENDENT)
    jury.vote("reviewer", REJECTED)
    appeal_id = lodged(api, first_id)
    coauthor = server.caller("coauthor", "manage", "work")

    coauthor.ask(job=INDEPENDENT, source_session_id="later")

    assert coauthor.leases() == []
    assert ids(api.get_session(session_id="later")["open"]) == [appeal_id]
    server.assert_sound()


def test_a_dry_run_counts_an_appeal_that_is_yet_to_be_heard(project):
    project.configure(*two_judges(project))
    project.ask(status=1)
    project.bailiff("appeal", "letter", "--reason", REASON)

    assert project.ask("--dry-run")["next_calls"]["usd"] == 0.25

    project.assert_sound(handoffs=2, results=1)


def test_each_appeal_goes_to_a_judge_that_has_not_ruled_or_waits_and_says_what_to_add(project):
    routes = [project.scripted(REJECT, PASS, name=name) for name in ("first", "second", "third")]
    project.configure(*routes[:2])
    last = project.ask(status=1)["handoff_id"]
    project.bailiff("appeal", last, "--reason", REASON)
    last = project.bailiff("run", "one.json", "--json", status=1).values[-1]["handoff_id"]

    said = flowing(project.bailiff("appeal", last, "--reason", REASON).stdout)

    assert "Add a judge with another model for the class 'reviewer'" in said
    assert "has ruled on this question" in flowing(
        project.bailiff("run", "one.json", status=3).stdout
    )
    project.configure(*routes)
    project.bailiff("run", "one.json", "--accept-appeals", status=1)
    assert [call.route for call in project.calls()] == ["first", "second", "third"]


def test_a_judge_is_its_model_whatever_its_route_is_called(project, provider):
    project.configure(model_route(provider, "big", ["reviewer"], as_model("big", REJECT)))
    project.ask(status=1)
    project.bailiff("appeal", "letter", "--reason", REASON)

    project.configure(model_route(provider, "big", ["reviewer"], name="renamed"))
    project.bailiff("run", "one.json", "--accept-appeals", status=3)
    project.configure(model_route(provider, "other", ["reviewer"], name="big"))
    project.bailiff("run", "one.json", "--accept-appeals")

    assert [request.json["model"] for request in provider.requests()] == ["big", "other"]


def test_no_voter_hears_the_appeal_against_its_panel_nor_does_its_model(api, jury):
    panel_id = jury.convene(PAIR)
    jury.vote("first", REJECTED, provenance={"model": "big"})
    appeal_id = lodged(api, panel_id, target_worker_class="first")

    assert jury.offers("first") == jury.offers("first", session="new") == []
    disguised = answer(jury.take("first", by="another"), provenance={"model": "BIG"})
    assert jury.worker("another").refused("complete", **disguised) == (422, "semantic_invalid")
    assert api.view(appeal_id)["attempts"][0]["code"] == "same_judge"
    assert jury.vote("first", by="third")["handoff_id"] == appeal_id
