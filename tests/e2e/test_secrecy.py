"""What must not be passed on, or kept, is not."""

import json

import pytest
from harness import GATE, PASS, Reply, endings, handoff, statuses, wait_until

PRIVATE = "marker-in-private"
FORBIDDEN = "marker-in-forbidden-text"
THOUGHT = "marker-in-a-thought"
INVALID = "marker-in-an-invalid-reply"


def stored_bytes(project):
    return b"".join(f.read_bytes() for f in project.database.parent.iterdir() if f.is_file())


def test_markers_reach_no_packet_log_or_result_and_replies_leave_none_on_disk(project):
    replies = [
        f"Just prose, {INVALID}.",
        json.dumps({"reason": [INVALID], "verdict": "pass", INVALID: 1}),
        json.dumps({"reason": "x", "verdict": "pass", "scratchpad": THOUGHT}),
        Reply(f"{INVALID} {PASS}", stderr=f"<think>{THOUGHT}</think>", status=1),
        f"<think>{THOUGHT}</think>{PASS}",
    ]
    project.configure(project.scripted(*replies), project.route("held", classes=["slow"]))
    marked = handoff(private={"expected": PRIVATE}, policy={"backoff_ms": 0})
    # It keeps the run alive, and with it the write-ahead log.
    slow = handoff(resource_id="slow", target_worker_class="slow")
    file = project.write("h.json", [marked, slow])

    run = project.start("run", file, "--json", "--log-level", "debug")
    (view,) = wait_until(lambda: project.listed("--state", "consumed"), "the result")
    assert statuses(view) == ["invalid", "invalid", "invalid", "failed", "valid"]
    assert b"It reads well." in project.database.with_name("bailiff.db-wal").read_bytes()
    on_disk = stored_bytes(project)
    project.let_answer()
    done = run.finish()
    on_disk += stored_bytes(project)

    assert view["handoff_id"] in done.stderr, "the log is on"
    seen = [
        done.stdout,
        done.stderr,
        project.bailiff("show", "letter").stdout,
        project.bailiff("check").stdout,
        *(call.file.read_text() for call in project.calls()),
    ]
    for marker in (PRIVATE, THOUGHT, INVALID):
        assert [text for text in seen if marker in text] == []
    for marker in (THOUGHT, INVALID):
        assert marker.encode() not in on_disk


def test_the_submitter_can_read_private_material_back(project):
    project.ask(private={"expected": PRIVATE}, forbidden_text=[FORBIDDEN])

    view = project.show("letter")

    assert (view["private"], view["forbidden_text"]) == ({"expected": PRIVATE}, [FORBIDDEN])


def test_a_packet_holds_the_question_in_the_authors_order_and_nothing_more(project):
    view = project.ask(
        private={"expected": PRIVATE},
        forbidden_text=[FORBIDDEN],
        relay_or_native_refs={"pull": 7},
        policy={"priority": 2},
    )

    (call,) = project.calls()
    assert call.packet == {
        "handoff_id": view["handoff_id"],
        "job_id": view["handoff_id"],
        "attempt_id": view["attempts"][0]["attempt_id"],
        "attempt_number": 1,
        "source_session_id": "continuity",
        "resource_id": "letter",
        "task_or_gate": "continuity",
        "relay_or_native_refs": {"pull": 7},
        "fingerprint": view["fingerprint"],
        "question": view["question"],
    }
    assert list(call.packet["question"]["return_contract"]) == ["type", "required", "properties"]


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps({"reason": f"I saw {FORBIDDEN}.", "verdict": "pass"}),
        json.dumps({"reason": "x", "verdict": "pass", "notes": {FORBIDDEN: 1}}),
        json.dumps({"reason": FORBIDDEN, "verdict": "pass"}).replace("-", "\\u002d"),
    ],
    ids=["in a string", "as a key", "escaped"],
)
def test_an_output_with_forbidden_text_is_invalid_and_cited_by_index(project, reply):
    project.configure(project.scripted(reply))

    view = project.ask(
        forbidden_text=["something else", FORBIDDEN], policy={"max_attempts": 1}, status=3
    )

    assert endings(view) == [("scripted", "invalid", "forbidden_text")]
    assert "forbidden_text[1]" in view["attempts"][0]["detail"]
    assert FORBIDDEN not in json.dumps(view)


def test_a_chapter_with_forbidden_text_is_never_sent(project):
    project.write_gate(forbidden_text=[FORBIDDEN])
    chapters = project.write_chapters(2)
    project.write(chapters[1], f"It says {FORBIDDEN} here.")

    message = project.bailiff("run", *GATE, status=2).stderr

    assert chapters[1] in message
    assert "forbidden_text[0]" in message
    assert FORBIDDEN not in message
    assert (project.listed(), project.calls()) == ([], [])


def test_a_crashing_reviewer_cannot_print_its_key_or_forbidden_text_into_the_record(project):
    key = project.environment["REVIEW_KEY"] = "not-a-real-key-0123"
    crash = Reply(stderr=f"failed with {key} on {FORBIDDEN}", status=1)
    project.configure(project.scripted(crash, env=["REVIEW_KEY"]))

    view = project.ask(forbidden_text=[FORBIDDEN], policy={"max_attempts": 1}, status=3)

    assert view["attempts"][0]["detail"].endswith("failed with $REVIEW_KEY on […]")
    assert key.encode() not in stored_bytes(project)


@pytest.mark.parametrize(
    ("name", "value", "stored"),
    [
        ("DB_PASS", "hunter2!x", "$DB_PASS"),
        ("DB_PASS", "correct-horse-battery-staple", "$DB_PASS"),
        ("REVIEW_KEY", "lm-studio", "lm-studio"),
        ("MAX_TOKENS", "10000000", "10000000"),
        ("MODEL", "llama-3.1-8b", "llama-3.1-8b"),
    ],
)
def test_a_password_in_an_answer_is_not_stored_and_other_values_are(project, name, value, stored):
    project.environment[name] = value
    reply = Reply(json.dumps({"reason": f"Used {value}.", "verdict": "pass"}))
    project.configure(project.scripted(reply, env=[name]))

    assert project.ask()["result"]["output"]["reason"] == f"Used {stored}."


def test_the_data_folder_is_for_its_owner_alone(project):
    project.bailiff("submit", project.write("h.json", handoff()), umask=0)

    assert project.database.parent.stat().st_mode & 0o777 == 0o700
    assert project.database.stat().st_mode & 0o777 == 0o600
