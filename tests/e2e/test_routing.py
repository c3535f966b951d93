"""Which route carries a question, and when."""

import pytest
from harness import GATE, PASS, REJECT, endings, handoff, wait_until

# No test lasts this long, so whatever finishes did not wait for it.
LONG_BACKOFF = {"backoff_ms": 300_000}
MISSING = {"name": "gone", "kind": "command", "classes": ["reviewer"], "command": ["./absent"]}


def test_a_crash_a_hang_and_prose_each_fall_back_under_one_fingerprint(project):
    project.configure(
        project.route("crash"),
        project.route("hang", timeout_ms=300),
        project.scripted("I rather liked it.", name="prose"),
        project.route("judge"),
    )

    view = project.ask(policy=LONG_BACKOFF)

    assert endings(view) == [
        ("crash", "failed", "crashed"),
        ("hang", "failed", "timeout"),
        ("prose", "invalid", "unreadable"),
        ("judge", "valid", None),
    ]
    assert [attempt["failure"] for attempt in view["attempts"]] == [
        "execution_failed",
        "execution_failed",
        "semantic_invalid",
        None,
    ]
    # On a slow machine the hanging one may be stopped before it has read its packet.
    packets = [call.packet for call in project.calls() if call.route != "hang"]
    assert [(p["attempt_number"], p["fingerprint"], p["question"]) for p in packets] == [
        (number, view["fingerprint"], view["question"]) for number in (1, 3, 4)
    ]
    assert (view["result"]["verdict"], view["flags"]) == ("pass", [])


def test_a_valid_reject_calls_no_second_route(project):
    project.configure(project.scripted(REJECT), project.route("judge"))

    view = project.ask(status=1)

    assert endings(view) == [("scripted", "valid", None)]
    assert [call.route for call in project.calls()] == ["scripted"]


def test_provenance_names_the_route_that_answered(project):
    project.configure(
        project.route("crash", provider="first", model="large"),
        project.route("judge", provider="second", model="small"),
    )

    view = project.ask(source_session_id="draft-7")

    expected = {
        "source_session_id": "draft-7",
        "handoff_id": view["handoff_id"],
        "attempt_id": project.calls()[1].packet["attempt_id"],
        "transport": "command",
        "provider": "second",
        "model": "small",
        "attested_by": "runtime",
    }
    assert {name: view["result"]["provenance"][name] for name in expected} == expected


def test_a_route_whose_program_is_missing_is_paused_and_costs_no_attempt(project):
    project.write_chapters(3)
    project.write_gate(policy={"max_attempts": 1})
    project.configure(MISSING | {"concurrency": 1}, project.route("judge"))

    done = project.bailiff("run", *GATE, "--json")

    assert "judge gone is paused" in done.stderr
    valid = ("judge", "valid", None)
    assert [endings(view) for view in done.values] == [
        [("gone", "released", "cannot_start"), valid],
        [valid],
        [valid],
    ]


def test_with_its_only_route_paused_a_handoff_waits_and_says_why(project):
    project.configure(MISSING)

    view = project.ask(status=3)

    assert (view["state"], view["waiting"]["cause"]) == ("queued", "execution_unavailable")
    assert "absent could not be started" in view["waiting"]["reason"]
    project.configure(project.route("judge"))
    assert project.ask()["result"]["verdict"] == "pass"


def test_a_busy_route_is_waited_for_and_never_exceeds_its_concurrency(project):
    chapters = project.write_chapters(5)
    project.configure(project.route("held", concurrency=2), project.route("judge"))
    run = project.start("run", *GATE, "--json")

    def standing():
        return [(view["waiting"] or {}).get("cause", view["state"]) for view in project.listed()]

    wait_until(lambda: standing() == ["leased"] * 2 + ["route_busy"] * 3, "a line of three")
    project.let_answer(chapters[0])
    project.await_calls(3)
    assert standing()[1:] == ["leased"] * 2 + ["route_busy"] * 2
    project.let_answer()

    assert [endings(view) for view in run.finish().values] == [[("held", "valid", None)]] * 5


def test_higher_priority_goes_first_and_then_the_oldest(project):
    project.configure(project.route("judge", concurrency=1))
    priorities = {"low": -1, "old": 0, "high": 5, "young": 0, "highest": 9}
    handoffs = [handoff(resource_id=name, policy={"priority": n}) for name, n in priorities.items()]

    project.bailiff("run", project.write("many.json", handoffs))

    assert project.asked() == ["highest", "high", "old", "young", "low"]


def test_a_route_must_have_the_class_and_the_capabilities(project):
    project.configure(
        project.route("judge", name="editor", classes=["editor"], capabilities=["chinese"]),
        project.route("judge", name="plain"),
        project.route("judge", name="able", capabilities=["long", "chinese"]),
    )

    assert endings(project.ask(policy={"capabilities": ["chinese"]})) == [("able", "valid", None)]
    unmet = project.ask(text="Another.", policy={"capabilities": ["latin"]}, status=3)
    assert "latin" in unmet["waiting"]["reason"]


def test_a_misspelt_class_is_corrected_by_running_the_mended_file(project):
    waiting = project.ask(target_worker_class="reveiwer", status=3)
    assert waiting["waiting"]["status"] == "semantic_pending"
    assert "did you mean 'reviewer'" in waiting["waiting"]["reason"]
    assert (waiting["attempts"], waiting["consume"]) == ([], None)

    routed = project.ask()

    assert routed["handoff_id"] == waiting["handoff_id"]
    assert (routed["target_worker_class"], routed["state"]) == ("reviewer", "consumed")


def test_plain_work_without_a_route_is_awaiting_external(project):
    view = project.ask(job=None, return_contract=None, target_worker_class="printer", status=3)

    assert view["waiting"]["status"] == "awaiting_external"


def test_with_wait_a_run_stays_until_its_handoff_can_be_routed(project):
    project.configure(project.scripted(PASS))
    file = project.write("h.json", handoff(target_worker_class="editor"))
    run = project.start("run", file, "--wait", "--json")
    run.await_message("There is no judge of the class 'editor'")

    project.bailiff("retry", project.show("letter")["handoff_id"], "--class", "reviewer")

    assert run.finish().value["consume"] == "consumed"


@pytest.mark.parametrize(
    ("policy", "cause"), [(LONG_BACKOFF, "backoff"), ({"delay_ms": 300_000}, "delay")]
)
def test_a_resting_handoff_says_so_and_the_run_waits_for_it(project, policy, cause):
    project.configure(project.scripted("No answer."))
    run = project.start("run", project.write("h.json", handoff(policy=policy)))

    def resting():
        return [view for view in project.listed() if (view["waiting"] or {}).get("cause") == cause]

    (view,) = wait_until(resting, "the rest to begin")

    assert view["waiting"]["status"] == "backoff"
    run.interrupt()
    assert len(project.calls()) == (1 if cause == "backoff" else 0)
