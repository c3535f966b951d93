"""What the docs name exists: pages, headings, files, commands, options and tests."""

import functools
import re
import subprocess
from pathlib import Path

import pytest
from harness import BAILIFF, CHECKOUT, DEADLINE_S
from manual import PAGES, Page

# The program at the start of a command, and its arguments up to whatever ends them.
CALL = re.compile(r"(?:^|[|;&(] ?|sudo |/(?:bin|release)/)bailiff ([^|;&)#\n]*)", re.M)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
SCRIPT = re.compile(r"(?<![\w/.-])(?:scripts|bench|tests)/[\w./-]*\w")


def resolves(page, link):
    file, _, anchor = link.partition("#")
    target = (page.path.parent / file).resolve() if file else page.path
    if not (target.exists() and target.is_relative_to(CHECKOUT)):
        return False
    return not anchor or anchor in Page(target.relative_to(CHECKOUT)).anchors()


@pytest.mark.parametrize("page", map(Page, PAGES), ids=PAGES)
def test_every_relative_link_and_anchor_resolves(page):
    links = [link for link in page.links() if not re.match(r"\w+:", link)]
    assert [link for link in links if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\|.*", Page("README.md").prose, re.M)
    assert set(PAGES) - set(re.findall(r"\]\((.*?)\)", "".join(listed))) == {"README.md"}


@functools.cache
def help_of(*command):
    """The subcommands and the options that a command's help lists."""
    asked = [BAILIFF, *command, "--help"]
    text = subprocess.run(asked, capture_output=True, text=True, timeout=DEADLINE_S).stdout
    groups = re.findall(r"^Commands.*:\n((?: .*\n)+)", text, re.M)
    subcommands = re.findall(r"^  ([a-z-]+)", "".join(groups), re.M)
    return subcommands, set(re.findall(r"^  (?:-\w,)?(--[a-z-]+)", text, re.M))


def unknown_in(arguments):
    """The words after `bailiff` that it would not know as a command or an option."""
    # What follows a bare -- is another program's, and what is in quotes is a value.
    ours = re.sub(r"""'.*?'|".*?"|\s--\s.*""", " VALUE ", arguments)
    command, options = [], set(help_of()[1])
    for word in ours.split():
        subcommands = help_of(*command)[0]
        if not subcommands or not re.fullmatch(r"[a-z][a-z-]*", word):
            break
        if word not in subcommands:
            return [word]
        command.append(word)
        options |= help_of(*command)[1]
    return [option for option in OPTION.findall(ours) if option not in options]


@pytest.mark.parametrize(
    ("arguments", "unknown"),
    [
        ("token create ci --scope work --json", []),
        ("token make ci", ["make"]),
        ("token list --scope work", ["--scope"]),
        ("worker --idle -- python3 --version", ["--idle"]),
    ],
)
def test_a_wrong_command_or_option_would_be_found(arguments, unknown):
    assert unknown_in(arguments) == unknown


def commands_on(page):
    """Those in its shell blocks, its systemd units and its prose."""
    commands = [step.command for block in page.shell_blocks for step in block.steps()]
    commands += [block.text for block in page.blocks if block.language == "ini"]
    commands += [span.replace("\n", " ") for span in page.code_spans()]
    return [command.replace("\\\n", " ") for command in commands]


@pytest.mark.parametrize("page", map(Page, PAGES), ids=PAGES)
def test_every_command_option_and_script_exists(page):
    commands = commands_on(page)
    calls = [call for command in commands for call in CALL.findall(command)]
    assert {call: words for call in calls if (words := unknown_in(call))} == {}
    scripts = {script for command in commands for script in SCRIPT.findall(command)}
    assert [script for script in scripts if not (CHECKOUT / script).exists()] == []


def cases_in(file):
    source = file.read_text()
    if file.suffix == ".py":
        return re.findall(r"^def (test_\w+)", source, re.M)
    return re.findall(r'^TEST_CASE\w*\([^"]*"(.*?)"', source, re.M)


def test_each_guarantee_names_tests_that_exist():
    entries = re.findall(r"^- .*(?:\n  .*)*", Page("docs/internals/tests.md").prose, re.M)
    assert entries
    for entry in entries:
        named = re.match(r"- \[(\S+)\]\(\.\./\.\./(tests/\S+)\):", entry)
        assert named, entry
        label, file = named.groups()
        assert label == Path(file).name
        tests = set(re.findall(r"`(.+?)`", entry))
        assert tests, entry
        assert tests - set(cases_in(CHECKOUT / file)) == set(), file
