"""Reports as CSV, JSON Lines and Markdown, the share that must pass, and a long run's progress."""

import csv
import io
import json
import os
import pty
import re

import pytest
from book import GATE, Book
from harness import Capture, wait_until
from table import TABLE, Table, by_marks, item, verdict

OURS = ["gate", "standing", "judge", "reason", "findings", "handoff_id"]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1+1", "-1+A1"]
MARKUP = "<img src=x> [link](to) ![picture](to) **bold** `code` a|b &amp;\n\n# Heading\n---"


@pytest.fixture
def table(project, provider):
    return Table(project, provider)


def report(project, name, *arguments, command="run", status=1):
    project.bailiff(command, GATE, *arguments, "--report", name, status=status)
    return (project.folder / name).read_bytes().decode()


def cells(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def records(text):
    header, *rows = cells(text)
    return [dict(zip(header, row, strict=True)) for row in rows]


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def rejecting_with(project, words):
    answer = {"reason": words, "evidence": [{"quote": words, "fault": words}], "verdict": "reject"}
    project.configure(project.scripted(json.dumps(answer)))


# What a report holds.


def test_a_csv_report_has_the_tables_own_columns_as_they_were_and_then_ours(project, table):
    project.write(TABLE, 'Week 12\nNote;ID;Text\n"a, ""b""";007;"Fine.  \nYes."\n\n;b;A SLIP.\n')

    written = report(project, "out.csv")

    header, passed, rejected = cells(written)
    ids = [line["handoff_id"] for line in table.status(status=1).values()]
    assert header == ["Note", "ID", "Text", *OURS]
    assert passed == [
        'a, "b"',
        "007",
        "Fine.  \nYes.",
        "gate",
        "pass",
        "reader",
        "Read.",
        "",
        ids[0],
    ]
    assert rejected[:7] == ["", "b", "A SLIP.", "gate", "reject", "reader", "Read."]
    assert "A SLIP." in rejected[7]
    assert "A slip." in rejected[7]
    assert rejected[8] == ids[1]
    assert written.isascii()


def test_a_csv_report_that_is_not_ascii_has_the_mark_that_a_spreadsheet_needs(project, table):
    table.write(("a", "A SLIP at 四时."))

    assert report(project, "out.csv").startswith("\ufeffid,text,")


def test_a_column_of_ours_gives_way_to_one_of_the_tables(project, table):
    table.write(("a", "A SLIP.", "Mine.", "Ann"), header=("id", "text", "reason", "Judge"))

    (row,) = records(report(project, "out.csv"))
    (line,) = objects(report(project, "out.jsonl"))

    assert (row["reason"], row["bailiff_reason"]) == ("Mine.", "Read.")
    assert (row["Judge"], row["bailiff_judge"]) == ("Ann", "reader")
    assert (line["reason"], line["bailiff_reason"]) == ("Mine.", "Read.")


def test_a_jsonl_report_has_a_rows_own_members_and_then_its_standing(project, table):
    own = [{"id": 1, "text": "A SLIP.", "tags": ["x"]}, {"id": 2, "text": "Fine.", "score": 0.5}]
    table.gate(project.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in own)))
    table.run(status=1)

    lines = objects(report(project, "out.jsonl", command="status"))

    stands = table.status(status=1).values()
    assert lines == [
        row | line | {"reason": "Read."} for row, line in zip(own, stands, strict=True)
    ]
    assert list(lines[0])[:3] == ["id", "text", "tags"]
    rows = records(report(project, "out.csv"))
    assert [(row["tags"], row["score"]) for row in rows] == [('["x"]', ""), ("", "0.5")]


def test_status_reports_rows_that_are_yet_to_be_asked_and_stores_nothing(project, table):
    table.write(("a", "Fine."))

    written = report(project, "out.csv", command="status", status=3)

    assert cells(written)[1] == ["a", "Fine.", "gate", "unasked", "", "", "", ""]
    assert not project.database.exists()


@pytest.mark.parametrize("command", ["run", "status"])
def test_texts_are_reported_by_name(project, book, command):
    passed, rejected = project.write_chapters(2, slips=[2])
    book.run(status=1)

    as_csv, as_jsonl, as_markdown = (
        report(project, f"out.{ending}", command=command) for ending in ("csv", "jsonl", "md")
    )

    expected = [(passed, "pass"), (rejected, "reject")]
    assert cells(as_csv)[0] == ["item", *OURS]
    assert [(row["item"], row["standing"]) for row in records(as_csv)] == expected
    assert [(line["resource_id"], line["standing"]) for line in objects(as_jsonl)] == expected
    plain = as_markdown.replace("\\", "")
    assert "1 passed, 1 rejected" in plain
    assert plain.index(rejected) < plain.index("Chapter 2. SLIP")


# Text stays text.


def test_no_cell_becomes_a_formula_and_a_number_stays_one(project, table):
    numbers = ["-3", "+4.5"]
    table.write(
        *((n, "=2+2", x) for n, x in enumerate(FORMULAS + numbers)), header=("id", "text", "=x")
    )
    rejecting_with(project, "=2+2")

    rows = records(report(project, "out.csv"))

    assert [row["'=x"] for row in rows] == [f"'{formula}" for formula in FORMULAS] + numbers
    assert {row["reason"] for row in rows} == {"'=2+2"}
    assert not any(row["findings"].startswith("=") for row in rows)
    assert [line["=x"] for line in objects(report(project, "out.jsonl"))] == FORMULAS + numbers


def test_no_text_becomes_markup_in_a_markdown_report(project, table):
    table.write((MARKUP.splitlines()[0], MARKUP))
    rejecting_with(project, MARKUP)

    written = report(project, "out.md")

    assert "picture" in written
    live = re.sub(r"\\.", "", written)
    marks = ["<img", "[link](", "[picture](", "**bold**", "`code`", "a|b", "\n# Heading"]
    assert [mark for mark in marks if mark in live] == []


# Where a report may go.


@pytest.mark.parametrize("command", ["run", "status"])
@pytest.mark.parametrize("name", [TABLE, f"./{TABLE}", "link.csv", "bible.md"])
def test_a_report_never_replaces_an_input(project, table, command, name):
    table.write(("a", "Fine."))
    table.gate(context={"bible": {"file": "bible.md"}})
    (project.folder / "link.csv").symlink_to(TABLE)
    before = (project.folder / name).read_bytes()

    assert "--report" in table.refusal("--report", name, command=command)
    assert (project.folder / name).read_bytes() == before


@pytest.mark.parametrize("name", ["labels.csv", "chapters/notes.md"])
def test_a_report_replaces_neither_the_labels_nor_a_text(project, name):
    Book(project).gate(labels=project.write("labels.csv", "item,label\nchapters/notes.md,pass\n"))
    project.write("chapters/notes.md", "Notes.\n")
    before = (project.folder / name).read_bytes()

    assert "--report" in project.bailiff("run", GATE, "--report", name, status=2).stderr
    assert (project.folder / name).read_bytes() == before


@pytest.mark.parametrize("name", ["notes.md", "other.csv", "other.jsonl"])
def test_a_report_replaces_no_file_that_is_not_a_report(project, table, name):
    table.write(("a", "Fine."))
    project.write(name, '{"mine": true}\n')

    assert "--report" in table.refusal("--report", name)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "md"])
def test_a_report_among_the_texts_is_replaced_and_never_judged(project, book, ending):
    project.write_chapters(1, slips=[1])
    name = f"chapters/report.{ending}"
    report(project, name)
    chapters = project.write_chapters(2, slips=[1, 2])

    assert chapters[1] in report(project, name).replace("\\", "")
    assert list(book.run(status=1)) == chapters


# The share that must pass.


def test_min_pass_is_met_by_exactly_that_share(project, table):
    table.write(*((n, "A SLIP." if n < 43 else "Fine.") for n in range(100)))
    table.run("--min-pass", "57%")

    # As doubles, 0.57 times 100 is less than 57, and 0.58 times 100 less than 58.
    expected = {"57%": 0, "0.57": 0, "57.01%": 1, "0.58": 1, "0%": 0, "100%": 1}
    for share, status in expected.items():
        table.status("--min-pass", share, status=status)
    said = project.bailiff("run", GATE, "--min-pass", "60%", status=1)
    assert re.search(r"57(\.0)?%.*60(\.0)?%|60(\.0)?%.*57(\.0)?%", said.stdout + said.stderr)


def test_min_pass_never_overrides_an_item_with_no_verdict(table):
    table.judges("reviewer")
    table.gate(policy={"max_attempts": 1})
    table.write_marked(("", ""), ("", "reviewer:fail"))

    table.status("--min-pass", "0%", status=3)
    lines = table.run("--min-pass", "50%", status=3)

    assert [line["standing"] for line in lines.values()] == ["pass", "failed"]


def test_a_flagged_pass_counts_for_min_pass_only_if_it_is_accepted(project, table):
    project.configure(project.scripted('{"verdict": "reject"}', json.dumps(verdict("pass"))))
    table.gate(policy={"backoff_ms": 0})
    table.write(("a", "Fine."))

    assert table.run("--min-pass", "50%", status=1)[item("a")]["standing"] == "flagged"
    table.run("--min-pass", "50%", "--accept-flagged")


@pytest.mark.parametrize("share", ["95", "101%", "-5%", "most", "nan", "%", ""])
def test_what_is_no_share_is_refused(table, share):
    table.write(("a", "Fine."))

    assert "--min-pass" in table.refusal("--min-pass", share)


# Progress.


def test_a_terminal_is_shown_the_count_the_rate_the_cost_and_the_time_left(
    project, provider, table
):
    def reply(request):
        return (provider.held(by_marks) if "slow" in request.prompt[1] else by_marks)(request)

    table.judges("reviewer", reply=reply, price={"per_call": 0.25})
    table.write_marked(*[("", "")] * 5, ("", "slow"))
    ours, theirs = pty.openpty()
    run = project.start("run", GATE, "--json", stderr=theirs)
    os.close(theirs)
    screen = Capture(os.fdopen(ours, "rb"))

    def is_shown():
        parts = [r"5/6", r"\d(/| a )(s|min)", r"\$1\.25", r"left"]
        return any(all(re.search(p, line) for p in parts) for line in screen.so_far().split("\r"))

    wait_until(is_shown, "the line of progress")
    provider.let_go()

    assert len(run.finish().values) == 6
    assert "/6" not in screen.whole().rpartition("\r\x1b[K")[2]
