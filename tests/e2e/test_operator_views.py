"""What an operator is told of routes, caps and effects."""

import json

from harness import PASS, Reply, wait_until
from test_reviews import handed_over, serve

FAILS_LOUDLY = 'echo "no such table, with the key $HOOK_KEY" >&2; exit 3'


def test_a_route_counts_its_failures_in_a_row_across_a_restart(server, project):
    project.configure(project.scripted(Reply(status=1), "not JSON", PASS))
    api = server.start()
    handoff_id = api.ask(policy={"max_attempts": 2})
    api.await_state(handoff_id, "failed")
    server.crash_and_restart()
    assert api.list_routes()["routes"][0]["failures"] == 2
    api.retry(handoff_id=handoff_id)
    api.await_state(handoff_id, "validated")
    assert api.list_routes()["routes"][0]["failures"] == 0


def test_a_review_that_waits_is_no_failure_of_its_route(server):
    api = serve(server)
    handed_over(api)
    assert api.list_routes()["routes"][0]["failures"] == 0


def test_a_token_that_its_cap_has_stopped_is_listed(server, project):
    project.configure(project.scripted(PASS, price={"per_call": 0.3}))
    api = server.start()
    job = server.caller("job", "manage", session_prefix="draft")
    api.put_budget(session_id="token/job", usd=0.1)
    for number in range(30):
        api.ask(f"for a worker {number}", target_worker_class="outside")
    job.ask()
    for caller in [api, job]:
        first = caller.list_budgets()["budgets"][0]
        assert (first["session_id"], first["is_stopped"]) == ("token/job", True)


def test_budgets_say_which_sessions_a_cap_has_stopped_and_a_limited_token_sees_its_own(
    server, project
):
    project.configure(project.scripted(PASS, price={"per_call": 0.3}))
    api = server.start()
    by_session = server.caller("by-session", "manage", session_prefix="rich")
    by_resource = server.caller("by-resource", "manage", resource_prefix="poor")
    for caller, session, cap in [(by_session, "rich", 5), (by_resource, "poor", 0.5)]:
        caller.put_budget(session_id=session, usd=cap)
        for number in range(2):
            question = {"rubric": ["No slips."], "input": f"{session} {number}"}
            last = caller.ask(f"{session}/{number}", source_session_id=session, job=question)
            caller.get_handoff(handoff_id=last, wait_ms=60_000, unless_unavailable="true")

    def listed(caller, **members):
        page = caller.list_budgets(**members)
        return page["total"], [(one["session_id"], one["is_stopped"]) for one in page["budgets"]]

    assert listed(api) == (2, [("poor", True), ("rich", False)])
    assert listed(api, offset=1, limit=1) == (2, [("rich", False)])
    assert listed(server.caller("reader", "observe", session_prefix="rich")) == (
        1,
        [("rich", False)],
    )
    assert ("poor", True) in listed(by_resource)[1]
    assert "rich" not in dict(listed(by_resource)[1])


def test_an_effect_names_its_item_and_has_the_consumers_words_until_that_is_forgotten(
    server, project
):
    consumer = {"name": "hook", "gates": ["continuity"], "env": ["HOOK_KEY"]}
    project.write(
        "bailiff.yaml", {"consumers": [consumer | {"command": ["sh", "-c", FAILS_LOUDLY]}]}
    )
    project.environment["HOOK_KEY"] = "k-0123456789abcdef"
    api = server.start()
    handoff_id = api.decided()

    def in_doubt(call):
        effects = api.list_effects(effect="in_doubt")["effects"]
        return next((effect for effect in effects if effect["call"] == call), None)

    first = wait_until(lambda: in_doubt(1), "the call to fail")
    assert (first["resource_id"], first["task_or_gate"]) == ("letter", "continuity")
    assert first["said"] == "no such table, with the key $HOOK_KEY"
    api.settle_effect(receipt_id=first["receipt_id"], applied=False)
    assert wait_until(lambda: in_doubt(2), "the next to fail")["changed_at"] > first["changed_at"]
    entries = api.get_handoff_journal(handoff_id=handoff_id)["entries"]
    assert [entry["caller"] for entry in entries if entry["action"] == "settled"] == ["admin"]
    assert "no such table" not in json.dumps(api.entries()) + server.command.stderr.so_far()

    api.forget(resource_id="letter")
    assert in_doubt(2)["said"] is None
    outsider = server.caller("outsider", "observe", resource_prefix="poems/")
    assert outsider.refused("get_handoff_journal", handoff_id=handoff_id) == (403, "forbidden")
