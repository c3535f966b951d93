"""A reviewer's bad habits harm nothing but its own attempt."""

import sys

import pytest
from harness import PASS, REVIEWERS, Reply, endings, handoff, statuses

ONE_TRY = {"max_attempts": 1}
MORE_THAN_A_PIPE_HOLDS = "word " * 100_000


@pytest.mark.parametrize("launcher", ["env", "setsid"])
def test_a_grandchild_that_holds_the_pipe_is_not_waited_for_and_does_not_survive(project, launcher):
    project.configure(project.route("leave_child", launcher))

    assert statuses(project.ask()) == ["valid"]
    project.await_no_processes()


def test_a_reviewer_need_not_read_its_stdin(project):
    project.configure(project.route("deaf"))

    assert statuses(project.ask(text=MORE_THAN_A_PIPE_HOLDS)) == ["valid"]


def test_a_flood_on_stderr_does_not_block_the_answer(project):
    project.configure(project.route("flood_stderr", "0"))

    assert statuses(project.ask(text=MORE_THAN_A_PIPE_HOLDS)) == ["valid"]


def test_only_the_end_of_a_flood_on_stderr_is_kept(project):
    project.configure(project.route("flood_stderr", "1"))

    detail = project.ask(policy=ONE_TRY, status=3)["attempts"][0]["detail"]

    assert detail.endswith("the last words")
    assert len(detail) < 4096


def test_an_endless_stdout_is_cut_off_and_the_next_route_is_tried(project):
    project.configure(project.route("flood_stdout"), project.route("judge"))

    assert endings(project.ask()) == [
        ("flood_stdout", "failed", "too_large"),
        ("judge", "valid", None),
    ]


def test_a_reviewer_that_ignores_term_is_killed(project):
    project.configure(project.route("stubborn"))
    run = project.start("run", project.write("h.json", handoff()))
    project.await_calls(1)

    run.interrupt()

    project.await_no_processes()
    assert (project.desk / "got-term").exists(), "it was asked nicely first"


def test_any_bytes_on_stderr_can_be_recorded_and_shown(project):
    project.configure(project.scripted(Reply(stderr=b"before \xff\0 after", status=1)))

    view = project.ask(policy=ONE_TRY, status=3)

    assert view["attempts"][0]["detail"].endswith("before \ufffd\0 after")
    assert "before \ufffd\\u0000 after" in project.bailiff("show", "letter").stdout
    project.assert_sound()


def test_a_reply_that_is_not_utf8_is_invalid_and_not_repaired(project):
    project.configure(project.scripted(PASS.encode().replace(b"well", b"w\xffll")))

    assert statuses(project.ask(policy=ONE_TRY, status=3)) == ["invalid"]


def test_a_reviewer_gets_an_empty_folder_and_only_the_listed_variables(project):
    project.environment |= {"LEVEL": "strict", "LC_TIME": "C", "UNLISTED": "not for reviewers"}
    command = [sys.executable, "-I", str(REVIEWERS / "surroundings.py")]
    project.configure(project.route("look", command=command, env=["LEVEL", "UNSET"], concurrency=1))
    project.write_chapters(2)

    first, second = (view["result"]["output"]["found"] for view in project.gate())

    passed = {name: project.environment[name] for name in ("PATH", "LANG", "LC_TIME", "LEVEL")}
    for found in (first, second):
        assert found["environment"] == passed
        assert found["files"] == []
        assert found["descriptors"] == [0, 1, 2]
        assert found["leads_its_group"]
    assert first["folder"] != second["folder"]
    project.await_no_processes()
    assert list(project.temp.iterdir()) == []


def test_calls_that_share_a_keeper_share_no_folder_or_descriptor(project):
    seen = project.desk / "seen"
    script = f"cat >/dev/null; echo $PWD $(ls -A) $(ls /proc/self/fd) >>{seen}; echo '{PASS}'"
    project.configure(project.route("judge", command=["sh", "-c", script], concurrency=1))
    project.write_chapters(20)

    assert [statuses(view) for view in project.gate()] == [["valid"]] * 20

    folders, rests = zip(
        *(line.split(" ", 1) for line in seen.read_text().splitlines()), strict=True
    )
    assert len(set(folders)) == 20
    assert set(rests) == {"0 1 2 3"}
    assert list(project.temp.iterdir()) == project.processes() == []
