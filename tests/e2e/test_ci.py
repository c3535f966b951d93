"""What a CI service and a git hook are told."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from clones import Clone
from harness import BAILIFF, CHECKOUT


@pytest.fixture
def slips(book):
    book.project.write("chapters/a, b.txt", "\nOne.\n::error::100% SLIP\n")
    book.project.write("chapters/clean.txt", "Two.\n")
    return book.project


def test_findings_are_workflow_commands_and_no_other_line_is(slips):
    variables = slips.environment | {"GITHUB_WORKSPACE": str(slips.root)}
    for command in ["run", "run", "status"]:
        told = slips.bailiff(command, "gate.yaml", "--annotate", "github", status=1, env=variables)
        parts = re.fullmatch(r"::stop-commands::(\w{32})\n(.*)::\1::\n(.*)", told.stdout, re.S)
        assert "1 passed, 1 rejected" in parts[2]
        assert parts[3] == (
            "::error file=book/chapters/a%2C b.txt,line=3,title=gate%3A reject"
            '::"::error::100%25 SLIP" A slip.\n'
        )


def test_an_item_with_no_verdict_is_a_warning_at_its_start(book):
    book.gate("book.md")
    book.write("book.md", [["One."], ["Two."]])
    told = book.project.bailiff("status", "gate.yaml", "--annotate", "github", status=3).stdout
    assert re.findall(r"^::warning file=book.md,line=(\d)", told, re.M) == ["3", "7"]


def test_commands_count_again_after_a_mistake(book):
    told = book.project.bailiff("run", "gate.yaml", "--annotate", "github", status=2).stdout
    assert re.fullmatch(r"::stop-commands::(\w+)\n::\1::\n", told)


def test_junit_has_the_file_the_line_and_the_findings(slips):
    slips.bailiff("run", "gate.yaml", "--report", "out.xml", status=1)
    rejected, clean = ElementTree.parse(slips.folder / "out.xml").iter("testcase")
    assert (rejected.get("file"), rejected.get("line")) == ("chapters/a, b.txt", "3")
    assert (clean.get("file"), clean.get("line")) == ("chapters/clean.txt", "1")
    assert rejected.find("failure").text.endswith(
        'chapters/a, b.txt:3: "::error::100% SLIP" A slip.'
    )


@pytest.mark.parametrize("report", ["out.xml", "out.md", "out.csv"])
def test_an_empty_list_of_files_can_be_told_to_pass(book, slips, report):
    slips.bailiff(
        "run",
        "gate.yaml",
        "--pass-if-empty",
        "--min-pass",
        "90%",
        "--budget",
        "1",
        "--report",
        report,
    )
    assert (slips.folder / report).exists()
    assert "0 passed" in slips.bailiff("status", "gate.yaml", "--pass-if-empty").stdout
    assert book.new_calls() == []
    slips.bailiff("run", "gate.yaml", "--pass-if-empty", "chapters", status=1)
    slips.write("gate.yaml", json.dumps({"rubrik": []}))
    slips.bailiff("run", "gate.yaml", "--pass-if-empty", status=2)


@pytest.fixture
def repository(book, slips):
    path = f"{BAILIFF.parent}:{slips.environment['PATH']}"
    repository = Clone(book, slips.folder, PATH=path)
    repository.git("init", "--initial-branch", "main")
    return repository


def test_the_hook_stops_a_reject_and_commits_the_verdicts_with_the_mend(book, slips, repository):
    shutil.copy(CHECKOUT / "examples/ci/pre-commit", slips.folder / ".git/hooks")
    repository.git("add", "gate.yaml")
    repository.git("commit", "--message", "No chapter")
    assert book.new_calls() == []
    with pytest.raises(subprocess.CalledProcessError) as refused:
        repository.commit()
    assert "Rejected: chapters/a, b.txt" in refused.value.output
    slips.write("chapters/a, b.txt", "One.\n")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        repository.git("commit", "--message", "The mend is not staged")
    assert "Stage it again" in refused.value.output
    repository.commit()
    assert (len(repository.entries()), repository.git("status", "--porcelain")) == (3, "")


def test_the_workflows_steps_push_a_reject_and_do_not_ask_again(book, slips, repository):
    repository.commit()
    repository.git("branch", "topic")
    keys = slips.bailiff("key", "create", "--json").value
    variables = {
        "BAILIFF_LEDGER_KEYS": keys["public_key"],
        "BAILIFF_SIGNING_KEY": keys["secret_key"],
    }
    variables |= {"GITHUB_HEAD_REF": "topic", "PATH": repository.variables["PATH"]}
    steps = yaml.safe_load((CHECKOUT / "examples/ci/gate.yml").read_text())["jobs"]["judge"][
        "steps"
    ]
    for name, calls in [("first", 2), ("second", 0)]:
        job = repository.clone(name, **variables)
        job.git("checkout", "--detach", "origin/topic")
        if name == "first":
            repository.git("commit", "--allow-empty", "--message", "Meanwhile")
            repository.git("branch", "--force", "topic")
        options = {"cwd": job.folder, "env": job.variables, "capture_output": True}
        ended = [
            subprocess.run(["bash", "-ec", step["run"]], **options).returncode
            for step in steps[-2:]
        ]
        assert (ended, len(book.new_calls())) == ([1, 0], calls)
    subjects = repository.git("log", "--format=%s", "topic").splitlines()
    assert subjects == ["Add verdicts", "Meanwhile", "Work"]
