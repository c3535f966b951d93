"""A mistake is pointed at, exits with 2, and submits nothing."""

import json

import pytest
from harness import GATE, handoff

GATE_YAML = """\
task_or_gate: continuity
target_worker_class: reviewer
instructions: Read it.
job:
  rubric: [No slips.]
return_contract:
  type: object
  properties:
    verdict: {enum: [pass, reject]}
policy:
  max_attempts: 5
"""
CONFIG_YAML = """\
routes:
  - name: first
    kind: command
    classes: [reviewer]
    command: [sh, ./review.sh]
    concurrency: 4
"""

# What is right, what is written instead, the line, and what the message must say.
GATE_MISTAKES = {
    "misspelt field": ("instructions", "instrutions", 3, ["instrutions", "mean instructions"]),
    "misspelt required field": ("rubric", "rubrik", 5, ["job.rubrik", "mean rubric"]),
    "swapped letters": ("job", "jbo", 4, ["jbo", "mean job"]),
    "misspelt setting": ("max_attempts", "max_atempts", 11, ["max_atempts", "max_attempts"]),
    "wrong type": (": 5", ": five", 11, ["policy.max_attempts", "whole number"]),
    "out of range": (": 5", ": 0", 11, ["policy.max_attempts", "1"]),
    "missing field": ("job:\n  rubric: [No slips.]\n", "", 1, ["rubric is required"]),
    "repeated field": ("policy:", "instructions: Again.\npolicy:", 10, ["instructions"]),
    "tab": ("  rubric", "\trubric", 5, ["indent with spaces"]),
    "non-breaking space": (GATE_YAML, "task_or_gate:\xa0continuity", 1, ["non-breaking space"]),
    "unenforceable keyword": ("type: object", "$dynamicRef: '#x'", 7, ["$dynamicRef"]),
    "misspelt keyword": ("type: object", "requried: [verdict]", 7, ["requried", "required"]),
    "no way to pass": ("[pass, reject]", "[good, bad]", 6, ["return_contract", "policy.positive"]),
    "private reasoning": (
        "    verdict",
        "    thinking: {}\n    verdict",
        6,
        ["return_contract", "thinking"],
    ),
    "reserved sign": ("continuity", "continuity#2", 1, ["task_or_gate", "#"]),
}
CONFIG_MISTAKES = {
    "misspelt section": ("routes", "route", 1, ["route", "mean routes"]),
    "misspelt field": ("concurrency", "concurency", 6, ["routes[0].concurency", "concurrency"]),
    "swapped letters": ("kind", "knid", 3, ["routes[0].knid", "mean kind"]),
    "misspelt kind": ("kind: command", "kind: comand", 3, ["routes[0].kind", "command"]),
    "no list": ("[sh, ./review.sh]", "sh ./review.sh", 5, ["routes[0].command"]),
    "one word": ("[sh, ./review.sh]", "[sh ./review.sh]", 5, ["routes[0].command[0]", "shell"]),
    "out of range": (": 4", ": 0", 6, ["routes[0].concurrency"]),
    "value in env": ("concurrency: 4", "env: [LEVEL=2]", 6, ["routes[0].env[0]"]),
}


def refusal(project, *arguments):
    done = project.bailiff(*arguments, status=2)
    assert done.stdout == ""
    assert not project.database.exists()
    return done.stderr


@pytest.mark.parametrize("mistake", GATE_MISTAKES)
def test_a_mistake_in_a_gate_is_given_with_file_line_and_field(project, mistake):
    right, wrong, line, words = GATE_MISTAKES[mistake]
    project.write_chapters(1)
    project.write("gate.yaml", GATE_YAML.replace(right, wrong))

    message = refusal(project, "run", "gate.yaml", "chapters")

    assert message.startswith(f"bailiff: gate.yaml:{line}: ")
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize("mistake", CONFIG_MISTAKES)
def test_a_mistake_in_the_config_is_given_with_file_line_and_field(project, mistake):
    right, wrong, line, words = CONFIG_MISTAKES[mistake]
    project.write_chapters(1)
    project.write("bailiff.yaml", CONFIG_YAML.replace(right, wrong))

    message = refusal(project, "run", *GATE)

    assert message.startswith(f"bailiff: bailiff.yaml:{line}: ")
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize(
    ("last_line", "words"),
    [
        (json.dumps(handoff(polcy={})), "polcy"),
        (json.dumps(handoff("half a pair: \ud83d")), "job.input.text"),
        (json.dumps(handoff("Other.", handoff_id="first")), "handoff_id"),
        (json.dumps(handoff("Too long." * 20, policy={"max_question_bytes": 100})), "max_question"),
        (json.dumps(handoff())[:-1] + ",}", "JSON"),
    ],
    ids=["misspelt", "lone surrogate", "id used twice", "too large", "not JSON"],
)
def test_one_bad_line_keeps_the_good_ones_from_being_submitted(project, last_line, words):
    project.write("h.jsonl", f"{json.dumps(handoff(handoff_id='first'))}\n\n{last_line}\n")

    message = refusal(project, "submit", "h.jsonl")

    assert message.startswith("bailiff: h.jsonl:3: ")
    assert words in message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "bailiff init"),
        ("rnu gate.json", "did you mean run?"),
        ("lsit", "did you mean list?"),
        ("run", "FILE"),
        ("run gate.json chapters --wiat", "did you mean --wait?"),
        ("run absent.yaml chapters", "absent.yaml"),
        ("run gate.json chapters absent", "absent"),
        ("run gate.json empty", "empty: this folder holds no file"),
        ("run gate.json", "name their files"),
        ("run chapters/001.txt gate.json", "The gate file comes first"),
        ("run gate.json chapters --config absent.yaml", "absent.yaml"),
        ("run gate.json chapters --encoding klingon", "no such encoding"),
        ("run gate.json chapters --data gate.json", "--data"),
        ("show anything", "There is no store"),
    ],
)
def test_a_mistake_on_the_command_line_says_what_to_do(project, arguments, words):
    project.write_chapters(1)
    (project.folder / "empty").mkdir()

    assert words in refusal(project, *arguments.split())


@pytest.mark.parametrize("command", ["show", "retry", "cancel"])
def test_an_unknown_id_is_named(project, command):
    project.ask()

    assert "h_nothing" in project.bailiff(command, "h_nothing", status=2).stderr
