"""Nothing is lost or done twice when a run dies, is stopped, or cannot write."""

import random
import resource
import time

from harness import GATE, endings, handoff, statuses, wait_until


def test_twenty_kills_leave_one_result_and_one_receipt_for_each_chapter(project):
    rounds, per_round = 20, 5
    slips = range(7, 110, 7)
    chapters = project.write_chapters(110, slips)
    project.configure(project.route("held"))
    dice = random.Random(20)

    for number in range(rounds):
        # Each run has new work that it can finish, and more that it cannot: no kill comes too late.
        project.let_answer(*chapters[number * per_round : (number + 1) * per_round])
        calls_before = len(project.calls())
        run = project.start("run", *GATE)
        if number < 3:
            # These fall among the making of the store and the submits.
            wait_until(project.database.exists, "the store")
        else:
            project.await_calls(calls_before + dice.randint(1, per_round))
        time.sleep(dice.uniform(0, 0.02))
        run.kill()
        project.await_no_processes()

    project.let_answer()
    views = project.gate(status=1)

    assert [view["resource_id"] for view in views] == chapters
    for number, view in enumerate(views, 1):
        assert view["result"]["verdict"] == ("reject" if number in slips else "pass")
        assert statuses(view) == ["released"] * (len(view["attempts"]) - 1) + ["valid"]
        assert [r["result_hash"] for r in view["receipts"]] == [view["result"]["result_hash"]]
    assert any("released" in statuses(view) for view in views), "no kill met a running attempt"
    project.assert_sound(handoffs=110, results=110, receipts=110)
    project.await_no_processes()


def test_a_kill_takes_the_reviewers_and_their_children_and_keeps_what_was_shown(project):
    chapters = project.write_chapters(2, slips=[1])
    project.write_gate(policy={"max_attempts": 1})
    project.configure(project.route("held"))
    project.let_answer(chapters[0])
    run = project.start("run", *GATE)
    project.await_calls(2)
    (shown,) = wait_until(lambda: project.listed("--state", "consumed"), "the first receipt")
    assert len(project.processes()) >= 3, "the run, a reviewer and its child"

    run.kill()
    project.await_no_processes()
    assert list(project.temp.iterdir()) == []
    project.let_answer()
    kept, resumed = project.gate(status=1)

    assert (kept["attempts"], kept["receipts"]) == (shown["attempts"], shown["receipts"])
    assert endings(resumed) == [("held", "released", "restart"), ("held", "valid", None)]


def test_ctrl_c_releases_the_attempts_and_does_not_count_them(project):
    project.write_chapters(3)
    project.write_gate(policy={"max_attempts": 1})
    project.configure(project.route("held", concurrency=2))
    run = project.start("run", *GATE)
    project.await_calls(2)

    stopped = run.interrupt()

    assert "The same command goes on" in stopped.stderr
    project.await_no_processes()
    released = [("held", "released", "shutdown")]
    assert [(view["state"], endings(view)) for view in project.listed()] == [
        ("queued", released),
        ("queued", released),
        ("queued", []),
    ]
    project.let_answer()
    assert [statuses(view) for view in project.gate()] == [
        ["released", "valid"],
        ["released", "valid"],
        ["valid"],
    ]
    project.assert_sound(results=3, receipts=3)


def test_answers_in_hand_outlast_a_full_disk_and_work_resumes_by_itself(project):
    chapters = project.write_chapters(4, slips=[1])
    project.configure(project.route("held", concurrency=2))
    run = project.start("run", *GATE, "--json")
    project.await_calls(2)
    roomy = resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (0, roomy[1]))
    project.let_answer()
    run.await_message("the store cannot be written")
    assert [(view["state"], view["result"]) for view in project.listed()] == [
        ("leased", None),
        ("leased", None),
        ("queued", None),
        ("queued", None),
    ]
    assert len(project.calls()) == 2
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, roomy)

    views = run.finish(1).values
    assert [view["result"]["verdict"] for view in views] == ["reject", "pass", "pass", "pass"]
    assert sorted(project.asked()) == chapters
    project.assert_sound(results=4, receipts=4)


def test_a_submit_that_does_not_fit_on_the_disk_is_not_acknowledged(project):
    before = project.ask()
    file = project.write("long.json", handoff("word " * 100_000, resource_id="long"))

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    refused = project.bailiff("submit", file, status=3, preexec_fn=fill_disk)

    assert refused.stdout == ""
    assert "disk" in refused.stderr.splitlines()[-1]
    assert [view["result"]["result_hash"] for view in project.listed()] == [
        before["result"]["result_hash"]
    ]
    project.bailiff("run", file)
    project.assert_sound(handoffs=2, results=2, receipts=2)
