"""However large a gate file is, a mistake in it is refused within 1 GB of memory."""

import json

import pytest
from harness import handoff, memory_cap

MB = 1_000_000
FORMS = {
    "one.json": lambda entries: entries[0],
    "list.json": lambda entries: "[\n" + ",\n".join(entries) + "]",
    "lines.jsonl": "\n".join,
    "list.yaml": lambda entries: "".join(f"- {entry}\n" for entry in entries),
    "documents.yaml": "\n---\n".join,
}


def with_input(text, **fields):
    return json.dumps(handoff("INPUT", **fields)).replace('{"text": "INPUT"}', text)


def many(element, size):
    return "[" + ",".join([element] * (size // (len(element) + 1))) + "]"


def refusal(project, name, text):
    message = project.bailiff("run", project.write(name, text), status=2, **memory_cap()).stderr
    (project.folder / name).unlink()
    assert message.startswith(f"bailiff: {name}:")
    return message


@pytest.mark.parametrize("form", FORMS)
def test_a_question_is_refused_as_soon_as_it_is_too_large(project, form):
    message = refusal(project, form, FORMS[form]([with_input(many("0", 20 * MB))]))

    assert "job.input" in message
    assert "12 MiB" in message


@pytest.mark.parametrize("form", ["one.json", "list.yaml"])
@pytest.mark.parametrize("element", ["0", "[0]", '{"": 0}'])
def test_so_is_one_that_is_only_just_read_to_its_end(project, form, element):
    text = FORMS[form]([with_input(many(element, 12 * MB))])

    assert "max_question_bytes" in refusal(project, form, text)


@pytest.mark.parametrize("form", ["list.json", "lines.jsonl", "list.yaml"])
def test_the_first_of_many_oversized_questions_ends_the_reading(project, form):
    text = FORMS[form]([with_input(many("0", 2 * MB))] * 50)

    assert "max_question_bytes" in refusal(project, form, text)


@pytest.mark.parametrize("form", ["list.json", "lines.jsonl", "list.yaml", "documents.yaml"])
def test_millions_of_entries_that_are_no_handoffs_are_refused(project, form):
    assert "not a gate" in refusal(project, form, FORMS[form](["0"] * 10 * MB))


@pytest.mark.parametrize("form", ["list.json", "lines.jsonl", "list.yaml"])
def test_a_config_of_millions_of_entries_is_refused_too(project, form):
    project.write(form, FORMS[form](["0"] * 10 * MB))

    done = project.bailiff("list", "--config", form, status=2, **memory_cap())

    assert "more than 1,000,000 entries" in done.stderr


@pytest.mark.parametrize("form", ["list.json", "lines.jsonl", "list.yaml"])
def test_a_large_file_of_the_largest_handoffs_is_read(project, form):
    side = "s" * MB
    fields = {
        "policy": {"max_question_bytes": 8 << 20},
        "private": side,
        "forbidden_text": [side],
        "relay_or_native_refs": {"ticket": "t" * MB},
    }
    inputs = [many("0", 8 * MB), *(json.dumps(letter * 8 * MB) for letter in "abc")]
    project.write(form, FORMS[form]([with_input(text, **fields) for text in inputs]))

    assert len(set(project.bailiff("fingerprint", form, **memory_cap()).stdout.split())) == 4


@pytest.mark.parametrize("form", ["list.json", "list.yaml"])
def test_a_mistake_after_a_long_input_still_has_its_line(project, form):
    wrong = with_input(many("0", 100_000), policy={"max_attempts": 0})
    text = FORMS["list.json"]([with_input("0"), wrong.replace('"max_', '\n"max_')])

    assert refusal(project, form, text).startswith(f"bailiff: {form}:4: policy.max_attempts")
