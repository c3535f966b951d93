"""A folder gives its prose. Nothing else in it reaches a judge unless a person says so."""

import os
import shlex

import pytest
from harness import GATE, template

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
SECRETS = ["prod.env", "secrets.yaml", "id_rsa", "key.pem", "other-gate.json"]


def write(project, *names):
    for name in names:
        project.write(f"chapters/{name}", f"This is {name}.\n")


def link(project, name, target):
    (project.folder / "chapters" / name).symlink_to(target)


def items(project, *arguments):
    (summary,) = project.gate("--dry-run", *arguments)
    return [item["resource_id"].removeprefix("chapters/") for item in summary["items"]]


def refusal(project, *arguments):
    message = project.bailiff("run", *GATE, *arguments, status=2).stderr
    assert project.calls() == []
    assert not project.database.exists()
    return message


def offered(message, option):
    """The options that a refusal says to type."""
    (line,) = [line for line in message.splitlines() if f"add: {option}" in line]
    return shlex.split(line.partition("add: ")[2])


def test_prose_comes_in_natural_order_whatever_the_case_of_its_ending(project):
    names = ["1.TXT", "2.md", "3.Markdown", "4.rst", "5/2.adoc", "5/10.tex", "9.org", "10.html"]
    write(project, *names)

    assert [view["resource_id"] for view in project.gate()] == [f"chapters/{n}" for n in names]


@pytest.mark.parametrize("encoding", [(), ("--encoding", "latin1")])
def test_what_is_never_work_is_left_out_and_counted_in_one_line(project, encoding):
    write(project, "1.txt", ".env", ".git/notes.txt", "1.txt~", "~$1.txt", "#1.txt#", "1.txt.BAK")
    write(project, "Thumbs.db", "__MACOSX/1.txt")
    project.write("chapters/cover.png", PNG)
    os.mkfifo(project.folder / "chapters/pipe")
    link(project, ".#1.txt", "writer@desk.4242")

    done = project.bailiff("run", *GATE, *encoding)

    assert project.asked() == ["chapters/1.txt"]
    assert done.stderr == (
        "Files left out: 3 hidden, 4 backups or lock files, 3 system files, 1 binary.\n"
    )


@pytest.mark.parametrize("data", ["data", "."])
def test_what_the_last_run_read_and_wrote_is_not_judged_by_the_next(project, data):
    project.write("1.txt", "One.")
    project.configure(project.route("judge"), name="routes.yaml")
    run = ("run", "gate.json", ".", "--config", "routes.yaml", "--data", data)

    for report in ("verdicts.html", "verdicts.xml", "verdicts.html"):
        with (project.folder / "output.txt").open("w") as output:
            project.bailiff(*run, "--report", report, stdout=output)

    assert project.asked() == ["1.txt"]


@pytest.mark.parametrize("command", ["run", "submit", "fingerprint"])
def test_other_text_stops_the_command_and_is_named(project, command):
    write(project, "1.txt", *SECRETS)

    message = project.bailiff(command, *GATE, status=2).stderr

    assert [name for name in SECRETS if f"chapters/{name}" not in message] == []
    assert not project.database.exists()


@pytest.mark.parametrize("count", [2, 30])
def test_the_options_that_a_refusal_prints_settle_it(project, count):
    others = ["it's [old] *.csv", "Makefile", *(f"table{n}.csv" for n in range(count))]
    write(project, "1.txt", *others)
    project.write("outside/2.txt", "Two.")
    link(project, "2.txt", "../outside/2.txt")
    link(project, "more", "../outside")

    message = refusal(project)

    assert items(project, *offered(message, "--exclude")) == ["1.txt"]
    everything = {"1.txt", "2.txt", "more/2.txt", *others}
    assert set(items(project, *offered(message, "--include"))) == everything


@pytest.mark.parametrize("target", ["../.env", "../prod.env", ".env", ".private/a.txt", "absent"])
def test_no_wildcard_takes_a_link_to_what_is_not_prose(project, target):
    write(project, "1.txt", ".env", ".private/a.txt", "../.env", "../prod.env")
    link(project, "2.txt", target)

    for arguments in [(), ("--include", "*.txt"), ("--include", "**")]:
        assert f"chapters/2.txt (a link to {target})" in refusal(project, *arguments)


def test_a_link_to_prose_is_followed_within_the_folder_and_needs_an_include_beyond_it(project):
    write(project, "1.txt", "../3.txt")
    link(project, "2.txt", "1.txt")
    link(project, "again", ".")
    assert items(project) == ["1.txt", "2.txt"]

    link(project, "3.txt", "../3.txt")

    assert "chapters/3.txt (a link to ../3.txt)" in refusal(project)
    assert items(project, "--include", "*.txt") == ["1.txt", "2.txt", "3.txt"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--include *.md", "b.md notes/c.md 回.md"),
        ("--include ?.md --exclude notes", "b.md 回.md"),
        ("--include *.csv", "a.txt b.md notes/c.md t.csv 回.md"),
        ("--include *.txt --include *.csv", "a.txt t.csv"),
        ("--include *", "a.txt b.md notes/c.md t.csv 回.md"),
        ("--include notes", "notes/c.md"),
        ("--include .plan --include a.txt", ".plan a.txt"),
        ("--exclude t.csv --exclude notes/**", "a.txt b.md 回.md"),
        ("--exclude ./chapters/t.csv --exclude chapters/**/*.md", "a.txt"),
        ("chapters/t.csv --exclude *.md --include t.csv", "a.txt t.csv"),
        ("chapters/t.csv --exclude *.md --exclude *.csv", "a.txt"),
    ],
)
def test_an_include_of_prose_narrows_and_any_other_adds(project, arguments, expected):
    write(project, "a.txt", "b.md", "回.md", "notes/c.md", "t.csv", ".plan", "a.txt~")
    project.write("chapters/cover.png", PNG)

    assert items(project, *arguments.split()) == expected.split()


def test_each_gate_chooses_its_files_wherever_it_is_run_from_and_keeps_its_fingerprint(project):
    write(project, "a.txt", "b.md", "notes/c.md", "prod.env")
    before = project.bailiff("fingerprint", "gate.json", "chapters/b.md").stdout.strip()
    first = template(texts={"include": ["*.md"], "exclude": ["chapters/notes/**"]})
    second = template(task_or_gate="tone", texts={"exclude": ["*.env", "*.md"]})
    project.write("gate.json", [first, second])

    inside = project.folder / "chapters"
    views = project.bailiff("run", "../gate.json", ".", "--json", cwd=inside).values

    asked = [(view["task_or_gate"], view["resource_id"]) for view in views]
    assert asked == [("continuity", "chapters/b.md"), ("tone", "chapters/a.txt")]
    assert views[0]["fingerprint"] == before


@pytest.mark.parametrize(
    ("texts", "arguments", "words"),
    [
        (None, ("--include", "*.mb"), "'*.mb' fits no file"),
        (None, ("--include", ".e*"), "no hidden"),
        (None, ("--exclude", "*.txt"), "holds no file to ask about"),
        ({"include": ["*.md"]}, (), "'*.md' fits no file"),
        ({"exlude": ["*.md"]}, (), "did you mean exclude"),
        ({"exclude": "*.md"}, (), "texts.exclude must be a list"),
    ],
)
def test_a_mistake_in_a_pattern_is_pointed_at(project, texts, arguments, words):
    write(project, "1.txt", ".env")
    project.write_gate(texts=texts)

    assert words in refusal(project, *arguments)


@pytest.mark.parametrize("encoding", [(), ("--encoding", "latin1")])
@pytest.mark.parametrize("content", [PNG, b"He died.\0\0\0\0 She wept, and went on weeping."])
def test_a_binary_file_is_refused_even_if_it_is_named_or_ends_as_prose(project, encoding, content):
    write(project, "1.txt")

    named = project.write("cover.png", content)
    assert "cover.png: this is not text" in refusal(project, named, *encoding)
    project.write("chapters/2.txt", content)
    assert "2.txt: this is not text" in refusal(project, *encoding)


def test_utf_16_without_a_mark_is_read_with_the_option_that_the_refusal_names(project):
    text = "Mira 开了 the letter.\n" * 20_000
    project.write("chapters/1.txt", text.encode("utf-16le"))

    assert "--encoding utf-16le" in refusal(project)
    (view,) = project.gate("--encoding", "utf-16le")
    assert view["question"]["input"]["text"] == text.removesuffix("\n")


def test_a_word_document_is_not_passed_over(project):
    write(project, "1.txt")
    project.write("chapters/2.docx", b"PK\3\4\0\0")

    assert "chapters/2.docx: this cannot be read as a Word document" in refusal(project)
    assert items(project, "--exclude", "*.docx") == ["1.txt"]


def test_a_dry_run_lists_the_items(project):
    project.write_chapters(1)
    project.gate()
    project.write_chapters(2)

    lines = project.bailiff("run", *GATE, "--dry-run").stdout.splitlines()

    assert [line.split() for line in lines[1:3]] == [
        ["chapters/001.txt", "continuity", "answered"],
        ["chapters/002.txt", "continuity", "new"],
    ]
