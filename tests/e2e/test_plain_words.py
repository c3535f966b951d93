"""`run`, `status` and `--help` speak of items, gates and judges, and not of the runtime's parts."""

import re

import pytest
from provider import error, says

RUNTIME_WORDS = re.compile(
    r"\b(?:handoff|resource|attempt|lease|receipt|consume[dr]?|reviewer|route|worker|session"
    r"|carried|seat)s?\b",
    re.IGNORECASE,
)
PRICE = {"per_call": 1}


def runtime_words(done):
    """What the user must type, or has named, stands in quotes."""
    return RUNTIME_WORDS.findall(re.sub(r"`.*?`|(?<!\w)'.*?'", "", done.stdout + done.stderr))


SITUATIONS = {
    "no judge": lambda project, provider: [],
    "a person": lambda project, provider: [
        {"name": "desk", "kind": "human", "classes": ["reviewer"]}
    ],
    "a missing key": lambda project, provider: [provider.route("openai", api_key_env="UNSET")],
    "a refused key": lambda project, provider: [provider.route("openai", error(401))],
    "a wrong model": lambda project, provider: [provider.route("openai", error(404))],
    "no valid answer": lambda project, provider: [provider.route("openai", says("Perhaps."))],
    "no price": lambda project, provider: [provider.route("openai")],
    "the cap": lambda project, provider: [provider.route("openai", price=PRICE)],
    "too long": lambda project, provider: [provider.route("openai", max_input_bytes=1)],
}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_an_item_without_a_verdict_is_explained_in_the_users_words(project, provider, situation):
    project.configure(*SITUATIONS[situation](project, provider))
    project.write("gate.yaml", {"rubric": ["Be brief."], "policy": {"max_attempts": 1}})
    project.write_chapters(2)
    gate = ("gate.yaml", "chapters")
    cap = ("--budget", "0.50") if situation in ("no price", "the cap") else ()

    assert runtime_words(project.bailiff("run", *gate, *cap, "--dry-run")) == []
    assert runtime_words(project.bailiff("run", *gate, *cap, status=3)) == []
    assert runtime_words(project.bailiff("status", *gate, status=3)) == []


def test_the_help_begins_with_what_a_newcomer_needs(project):
    groups = re.findall(r"^(\w.*):\n((?: .*\n)+)", project.bailiff("--help").stdout, re.M)
    heading, first = groups[0]

    assert heading == "Commands to start with"
    assert re.findall(r"^  (\w+)", first, re.M) == ["init", "run", "status", "view", "measure"]
    assert RUNTIME_WORDS.findall(first) == []


def test_an_items_name_that_is_nearly_right_is_told_the_real_one(project):
    project.write("book.md", "# She Didn’t Knock\n\nShe came in.\n")
    texts = {"from": ["book.md"], "split": {"heading": 1}}
    project.write("gate.yaml", {"rubric": ["Be brief."], "texts": texts})

    said = project.bailiff("run", "gate.yaml", "book.md#She Didn't Knock", status=2).stderr

    assert "did you mean 'book.md#She Didn’t Knock'?" in said
    project.bailiff("submit", "gate.yaml")
    for name in ("book.md#She Didn't Knock", "book.md#She"):
        assert "mean 'book.md#She Didn’t Knock'?" in project.bailiff("show", name, status=2).stderr


def test_a_dry_run_says_how_to_ask_a_failed_item_again(project, provider):
    project.configure(provider.route("openai", says("Perhaps.")))
    project.write("gate.yaml", {"rubric": ["Be brief."], "policy": {"max_attempts": 1}})
    project.write_chapters(1)
    project.bailiff("run", "gate.yaml", "chapters", status=3)

    assert "--retry-failed" in project.bailiff("run", "gate.yaml", "chapters", "--dry-run").stdout
