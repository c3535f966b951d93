"""Failures, invalid answers, retry and cancel."""

import pytest
from harness import CONTRACT, GATE, PASS, REJECT, Reply, endings, handoff, statuses

AT_ONCE = {"backoff_ms": 0}
ONE_TRY = {"max_attempts": 1}


def test_a_run_waits_out_the_backoff_and_asks_again(project):
    project.configure(project.scripted(Reply(status=1), "Hmm.", PASS))

    view = project.ask(policy={"backoff_ms": 50})

    assert statuses(view) == ["failed", "invalid", "valid"]


def test_max_attempts_counts_across_routes_and_there_is_no_default_verdict(project):
    project.configure(project.route("crash", name="a"), project.route("crash", name="b"))

    view = project.ask(policy=AT_ONCE | {"max_attempts": 3}, status=3)

    assert [call.route for call in project.calls()] == ["a", "b", "a"]
    assert (view["state"], view["result"], view["receipts"]) == ("failed", None, [])


def test_a_failed_handoff_is_revived_only_by_retry_failed(project):
    project.configure(project.scripted(Reply(stderr="out of ink", status=7), PASS))
    file = project.write("h.json", handoff(policy=ONE_TRY))
    project.bailiff("run", file, status=3)

    report = project.bailiff("run", file, status=3).stdout
    for words in ("status 7", "out of ink", "--retry-failed"):
        assert words in report
    assert len(project.calls()) == 1

    view = project.bailiff("run", file, "--retry-failed", "--json").value
    assert statuses(view) == ["failed", "valid"]


def test_retry_queues_a_failed_handoff_with_fresh_attempts_and_asks_nobody(project):
    project.configure(project.scripted("One.", "Two.", "Three.", PASS))
    policy = AT_ONCE | {"max_attempts": 2}
    failed = project.ask(policy=policy, status=3)

    queued = project.bailiff("retry", failed["handoff_id"], "--json").value

    assert (queued["state"], len(project.calls())) == ("queued", 2)
    assert statuses(project.ask(policy=policy)) == ["invalid"] * 3 + ["valid"]


def test_retry_can_change_the_class_and_the_policy_but_not_the_question(project):
    project.configure(project.route("crash"))
    failed = project.ask(policy=ONE_TRY | {"priority": 3}, status=3)
    changes = ["--class", "editor", "--policy", "{max_attempts: 9}"]

    view = project.bailiff("retry", failed["handoff_id"], *changes, "--json").value

    assert view["target_worker_class"] == "editor"
    assert view["policy"] == failed["policy"] | {"max_attempts": 9}
    assert view["fingerprint"] == failed["fingerprint"]


def test_a_cancelled_handoff_is_not_asked_until_it_is_retried(project):
    chapters = project.write_chapters(2)
    cancelled = project.bailiff("submit", *GATE, "--json").values[0]["handoff_id"]
    project.bailiff("cancel", cancelled)

    views = project.gate("--retry-failed", status=3)

    assert [view["state"] for view in views] == ["cancelled", "consumed"]
    assert project.asked() == chapters[1:]
    project.bailiff("retry", cancelled)
    assert [view["state"] for view in project.gate()] == ["consumed", "consumed"]


def test_cancelling_a_running_attempt_stops_its_reviewer_and_frees_the_slot(project):
    chapters = project.write_chapters(2)
    project.configure(project.route("held", concurrency=1))
    project.let_answer(chapters[1])
    run = project.start("run", *GATE, "--json")
    project.await_calls(1)
    running = project.show(chapters[0])["handoff_id"]
    assert "attempt running" in project.bailiff("retry", running, status=2).stderr

    project.bailiff("cancel", running)

    assert [(view["state"], statuses(view)) for view in run.finish(3).values] == [
        ("cancelled", ["cancelled"]),
        ("consumed", ["valid"]),
    ]
    project.await_no_processes()
    project.assert_sound(results=1)


def test_a_reviewer_is_stopped_at_the_attempt_deadline(project):
    project.configure(project.route("hang"))

    view = project.ask(policy=ONE_TRY | {"lease_ms": 100, "attempt_timeout_ms": 300}, status=3)

    assert (view["state"], view["attempts"][-1]["failure"]) == ("failed", "execution_failed")


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ("{}", "required"),
        ('{"reason": "x", "verdict": "PASSREJECT"}', "/verdict"),
        ('{"reason": "x", "verdict": "pass", "score": 9}', "/score"),
        ('{"reason": "x", "verdict": "pass", "thinking": "hm"}', "thinking"),
        (PASS + REJECT, "invalid"),
        ("", "invalid"),
    ],
    ids=["empty object", "no such verdict", "score", "thinking", "two answers", "silence"],
)
def test_an_answer_outside_the_contract_gives_no_verdict(project, reply, complaint):
    project.configure(project.scripted(reply))
    properties = CONTRACT["properties"] | {"score": {"minimum": 1, "maximum": 5}}

    view = project.ask(
        return_contract=CONTRACT | {"properties": properties}, policy=ONE_TRY, status=3
    )

    (attempt,) = view["attempts"]
    assert (attempt["failure"], view["result"]) == ("semantic_invalid", None)
    assert complaint in attempt["detail"]


def test_an_answer_in_a_fence_amid_prose_is_taken(project):
    project.configure(project.scripted(f"Here you are:\n```json\n{REJECT}\n```\nAnything else?"))

    output = project.ask(status=1)["result"]["output"]

    assert output == {"reason": "It has a fault.", "verdict": "reject"}


def test_a_good_answer_from_a_command_that_then_fails_is_not_taken(project):
    project.configure(project.scripted(Reply(PASS, status=1)))

    view = project.ask(policy=ONE_TRY, status=3)

    assert endings(view) == [("scripted", "failed", "exit_status")]


@pytest.mark.parametrize(
    "discarded",
    ['{"verdict": "reject"}', '{"verdict": "reject", "reason": "Cut o', Reply(REJECT, status=1)],
    ids=["invalid", "cut off", "failed"],
)
def test_a_pass_after_a_discarded_reject_is_flagged_until_accepted(project, discarded):
    project.configure(project.scripted(discarded, PASS))

    view = project.ask(policy=AT_ONCE, status=1)

    assert (view["result"]["verdict"], view["flags"]) == ("pass", ["discarded_negative"])
    assert "--accept-flagged" in project.bailiff("run", "one.json", status=1).stdout
    assert project.ask("--accept-flagged", policy=AT_ONCE)["flags"] == ["discarded_negative"]


def test_a_reject_that_was_only_thought_flags_nothing(project):
    project.configure(project.scripted(f"<think>{REJECT}</think> Not sure.", PASS))

    view = project.ask(policy=AT_ONCE)

    assert (statuses(view), view["flags"]) == (["invalid", "valid"], [])
