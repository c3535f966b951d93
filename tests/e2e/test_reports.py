"""What a person reads, and the status that a script reads."""

import json
import os
import pty
import re
import shlex

import pytest
from harness import GATE, PASS, REJECT, Capture, Reply, handoff, wait_until

COMMANDS = ["init", "run", "submit", "fingerprint", "show", "list", "retry", "cancel", "check"]


def assert_in_order(text, *parts):
    rest = text
    for part in parts:
        _, found, rest = rest.partition(part)
        assert found, f"{part!r} is missing or out of place in:\n{text}"


@pytest.mark.parametrize("where", [[], ["my 小说"]], ids=["here", "elsewhere"])
def test_the_command_that_init_suggests_finds_the_slip_in_the_sample(project, where):
    fresh = project.root / "fresh"
    fresh.mkdir()
    words = shlex.split(project.bailiff("init", *where, cwd=fresh).stdout.splitlines()[-1])
    if words[0] == "cd":
        fresh, words = fresh / words[1], words[3:]
    assert words[:2] == ["bailiff", "run"]

    report = project.bailiff(*words[1:], cwd=fresh, status=1).stdout

    assert_in_order(
        report,
        "Rejected: chapters/03-the-letter.txt",
        "Tobias acts after dying",
        "2 passed, 1 rejected. 3 asked now, 0 answered before.",
    )
    story = project.bailiff(*report.splitlines()[-2].split()[-2:], cwd=fresh).stdout
    assert "quote: Tobias laughed and poured her the last of the tea." in story


def test_init_overwrites_nothing(project):
    before = (project.folder / "bailiff.yaml").read_bytes()

    assert "bailiff.yaml" in project.bailiff("init", status=2).stderr
    assert (project.folder / "bailiff.yaml").read_bytes() == before


def test_help_covers_every_command_and_version_gives_a_number(project):
    overview = project.bailiff("--help").stdout

    for command in COMMANDS:
        assert re.search(rf"^\s+{command}\s+\w", overview, re.MULTILINE)
        assert f"bailiff {command}" in project.bailiff(command, "--help").stdout
    assert re.fullmatch(r"bailiff \d+\.\d+\.\d+\n", project.bailiff("--version").stdout)


@pytest.mark.parametrize(
    ("reply", "fields", "status", "summary"),
    [
        (PASS, {}, 0, "1 passed, 0 rejected."),
        (REJECT, {}, 1, "0 passed, 1 rejected."),
        ("{}", {"return_contract": {}, "policy": {"max_attempts": 1}}, 3, "has no verdict"),
        ("{}", {"return_contract": {"type": "object"}, "policy": {"positive": []}}, 0, "1 done"),
        ('{"verdict": "Approve"}', {"return_contract": {"type": "object"}}, 0, "1 passed"),
        ("Hmm.", {"policy": {"max_attempts": 1}}, 3, "1 failed"),
        (PASS, {"target_worker_class": "nobody"}, 3, "1 waiting"),
    ],
    ids=["pass", "reject", "no verdict", "diagnosis", "letter case", "failed", "waiting"],
)
def test_the_exit_status_and_the_summary_agree(project, reply, fields, status, summary):
    project.configure(project.scripted(reply))

    done = project.bailiff("run", project.write("h.json", handoff(**fields)), status=status)

    assert summary in done.stdout


def test_the_report_puts_what_needs_attention_first_and_a_missing_result_outranks_a_reject(project):
    project.ask(resource_id="old")
    handoffs = [
        handoff(resource_id="old"),
        handoff("A SLIP.", resource_id="faulty"),
        handoff(resource_id="stuck", target_worker_class="editor"),
    ]

    done = project.bailiff("run", project.write("h.json", handoffs), status=3)

    assert_in_order(
        done.stdout,
        "Rejected: faulty\n  The text has a slip.",
        "Waiting: stuck\n  There is no judge of the class 'editor'",
        "Passed:\n  old",
        "1 passed, 1 rejected, 1 waiting. 1 asked now, 1 answered before.",
    )
    assert done.stderr == "", "a pipe gets no progress bar"


def test_a_terminal_gets_a_progress_bar_that_is_cleared_before_the_report(project):
    chapters = project.write_chapters(3, slips=[2])
    project.configure(project.route("held"))
    ours, theirs = pty.openpty()
    run = project.start("run", *GATE, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = Capture(os.fdopen(ours, "rb"))

    wait_until(lambda: "] 0/3" in screen.so_far(), "an empty bar")
    project.let_answer(*chapters[:2])
    wait_until(lambda: re.search(r"#+ +\] 2/3 .*1 passed, 1 rejected", screen.so_far()), "progress")
    project.let_answer()
    run.finish(1)

    left = screen.whole().rpartition("\r\x1b[K")[2]
    assert_in_order(left, "Rejected: chapters/002.txt", "2 passed, 1 rejected. 3 asked now")
    assert "/3" not in left


def test_show_tells_the_question_each_attempt_the_verdict_and_the_receipt(project):
    project.configure(
        project.scripted(Reply(stderr="out of ink", status=7), name="broken"),
        project.scripted('{"verdict": "reject"}', name="terse"),
        project.scripted(REJECT, name="sound"),
    )
    view = project.ask(status=1)

    story = project.bailiff("show", view["handoff_id"]).stdout

    assert_in_order(story, view["fingerprint"], "No slips.", "Mira opened the letter.", "Attempts")
    assert_in_order(
        story,
        *["1. failed (exit_status) on route broken", "status 7", "out of ink"],
        *["2. invalid (contract_violated) on route terse", "reason", "legibly negative"],
        "3. valid on route sound",
        *["reject, negative", view["result"]["result_hash"], "It has a fault."],
        *["cli", view["receipts"][0]["receipt_id"]],
    )


def test_a_resource_names_the_handoff_that_stands_unless_two_gates_have_one(project):
    project.ask(text="Rough draft.")
    first = project.ask(text="First draft.")["handoff_id"]
    assert project.show("letter")["handoff_id"] == first
    second = project.ask(text="Second draft.", task_or_gate="tone")["handoff_id"]

    for command in ("show", "cancel", "retry", "consume"):
        done = project.bailiff(command, "letter", "--json", status=2)
        assert done.stdout == ""
        assert first in done.stderr
        assert second in done.stderr


def test_an_excerpt_is_cut_between_characters(project):
    project.ask(text="a" + "悟😀" * 500)

    story = project.bailiff("show", "letter").stdout

    assert re.search(r"a(悟😀)+悟?… \(1001 characters\)", story), story


def test_list_filters_and_reads_past_the_first_page(project):
    project.ask(resource_id="answered", task_or_gate="style", source_session_id="mine")
    names = [f"part-{number}" for number in range(1100)]
    project.bailiff("submit", project.write("h.json", [handoff(resource_id=n) for n in names]))

    def resources(*arguments):
        return [view["resource_id"] for view in project.listed(*arguments)]

    assert resources() == ["answered", *names]
    assert resources("--state", "queued", "--limit", "2") == names[:2]
    assert resources("--gate", "style") == resources("--session", "mine") == ["answered"]
    assert resources("--resource", "part-7") == ["part-7"]


def test_escape_sequences_in_what_users_wrote_do_not_reach_the_terminal(project):
    nasty = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\x08"
    answer = json.dumps({"reason": nasty, "verdict": "reject" + nasty, nasty: 1})
    project.configure(project.scripted(Reply(stderr=nasty, status=1), answer))
    given = handoff(
        nasty, instructions=nasty, return_contract={"type": "object"}, policy={"backoff_ms": 0}
    )

    outputs = [
        project.bailiff("run", project.write("h.json", given), "--log-level=debug", status=1),
        project.bailiff("show", "letter"),
        project.bailiff("list"),
        project.bailiff("run", project.write("bad.json", given | {nasty: 1}), status=2),
        project.bailiff("run", "gate.json", project.write(f"{nasty}.txt", b"\xff"), status=2),
    ]

    for done in outputs:
        printed = done.stdout + done.stderr
        assert "\\u001b" in printed
        assert not set(printed) & set("\x1b\x07\x9b\u202e\x08"), repr(printed)
