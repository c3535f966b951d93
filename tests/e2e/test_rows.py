"""Each row of a table is an item, and a judge is shown only the columns that the gate names."""

import json
import re

import pytest
from book import GATE, rejected, standings
from provider import stored_bytes
from table import TABLE, Table, item

TWO_ROWS = [{"text": 'Tea; then "cake", at 四时.'}, {"text": "One line,\nand a SLIP."}]
FIRST, SECOND = '"Tea; then ""cake"", at 四时."', '"One line,\nand a SLIP."'
PLAIN = f"id,text\na,{FIRST}\nb,{SECOND}\n"


@pytest.fixture
def table(project):
    return Table(project)


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def fingerprints(project):
    return [line["fingerprint"] for line in project.bailiff("fingerprint", GATE, "--json").values]


def texts(inputs):
    return sorted(each["text"] for each in inputs)


# Reading.


def test_a_row_is_an_item_and_its_finding_has_the_rows_first_line(project, table):
    project.write(TABLE, PLAIN + "\nc,Another SLIP.\n")

    lines = table.run(status=1)

    assert standings(lines) == {item("a"): "pass", item("b"): "reject", item("c"): "reject"}
    assert [lines[item(name)]["question"]["input"] for name in "ab"] == TWO_ROWS
    assert "subject_id" not in lines[item("a")]["question"]
    assert [found for line in lines.values() for found in line["findings"]] == [
        {"file": TABLE, "line": 3, "quote": "and a SLIP.", "fault": "A slip."},
        {"file": TABLE, "line": 6, "quote": "Another SLIP.", "fault": "A slip."},
    ]
    assert f"{TABLE}:6" in project.bailiff("status", GATE, status=1).stdout
    project.assert_sound(handoffs=3)


SAVED = {
    "a byte order mark and CRLF": (TABLE, "\ufeff" + PLAIN.replace("\n", "\r\n")),
    "CR alone": (TABLE, PLAIN.replace("\n", "\r")),
    "no last line end": (TABLE, PLAIN.rstrip()),
    "semicolons": (TABLE, f"id;text\na;{FIRST}\nb;{SECOND}\n"),
    "tabs": (TABLE, f"id\ttext\na\t{FIRST}\nb\t{SECOND}\n"),
    "UTF-16 with tabs": ("rows.tsv", f"id\ttext\r\na\t{FIRST}\r\nb\t{SECOND}\r\n".encode("utf-16")),
    "a separator line": (TABLE, f"sep=;\nid;text\na;{FIRST}\nb;{SECOND}\n"),
    "a title": (TABLE, "Replies, week 12\n,\n" + PLAIN),
    "capitals": ("ROWS.CSV", PLAIN.replace("id,text", "ID,Text")),
    "a quoted header": (TABLE, PLAIN.replace("id,text", '"id","text"')),
    "empty rows": (TABLE, f"id,text\n\na,{FIRST}\n,\n\nb,{SECOND}\n,\n"),
    "empty columns": (TABLE, f"id,text,,\na,{FIRST},,\nb,{SECOND},,\n"),
    "other columns": (TABLE, f'text,note,id\n{FIRST},"x;y",a\n{SECOND},,b\n'),
    "what no reader sees": (TABLE, PLAIN.replace("One line,", "One\u00a0line,  ")),
    "JSON Lines": (
        "rows.jsonl",
        "\n".join(json_lines(row | {"id": name}) for name, row in zip("ab", TWO_ROWS, strict=True)),
    ),
}


@pytest.mark.parametrize(("name", "content"), SAVED.values(), ids=SAVED)
def test_a_table_asks_the_same_questions_however_it_was_saved(project, table, name, content):
    project.write(TABLE, PLAIN)
    plain = fingerprints(project)
    table.gate(project.write(name, content))

    assert fingerprints(project) == plain
    assert list(table.status(status=3)) == [f"{name}#a", f"{name}#b"]


def test_a_table_in_an_old_encoding_is_read_once_that_is_named(project, table):
    project.write(TABLE, "id;text\na;Café crème.\n".encode("cp1252"))

    assert "--encoding" in table.refusal()
    table.run("--encoding", "cp1252")
    assert table.new_calls() == [{"text": "Café crème."}]


def test_lines_above_the_header_are_not_dropped_in_silence_and_are_counted(project, table):
    project.write(TABLE, "Week 12\n\nid,text\na,A SLIP.\n")

    done = project.bailiff("run", GATE, "--json", status=1)

    assert TABLE in done.stderr
    assert "header" in done.stderr
    assert done.value["findings"][0]["line"] == 4


def test_only_the_gates_own_table_must_have_the_label_column(project, table):
    table.write(("a", "Fine."))
    table.labelled_gate()
    other = project.write("new.csv", "id,text\nb,Fine.\n")

    assert f"{TABLE}:1: there is no column human" in table.refusal()
    assert "no column human" in project.bailiff("run", GATE, other).stderr


def test_rows_with_no_id_are_numbered_without_the_empty_ones(project, table):
    project.write(TABLE, 'text\nOne; two\n\n"A, SLIP."\n')
    table.gate(rows={"id": None})

    assert standings(table.run(status=1)) == {item(1): "pass", item(2): "reject"}
    assert texts(table.new_calls()) == ["A, SLIP.", "One; two"]


def test_a_cell_is_a_string_and_a_json_value_keeps_its_type(project, table):
    project.write(TABLE, "ID,TEXT,SCORE\n007,Fine.,1.50\n")
    values = {"text": "Fine.", "Score": [1.5, None, {"sure": True}]}
    project.write("rows.jsonl", json_lines({"id": 7} | values))
    table.gate(rows={"input": ["text", "Score"]})

    assert list(table.run()) == [item("007")]
    assert list(table.run("rows.jsonl")) == ["rows.jsonl#7"]
    assert table.new_calls() == [{"text": "Fine.", "Score": "1.50"}, values]


GOOD_LINE = '{"id": "a", "text": "One.", "human": ""}\n'
MISTAKES = {
    "a missing column": (TABLE, "id,reply,human\na,One.,\n", 1, ["text", "reply"]),
    "a column twice": (TABLE, "id,text,text,human\na,One.,Two.,\n", 1, ["text"]),
    "two spellings": (TABLE, "id,TEXT,Text,human\na,One.,Two.,\n", 1, ["text"]),
    "a repeated id": (TABLE, 'id,text,human\nx7,"One,\ntwo.",\nx7,Three.,\n', 4, ["x7", "2"]),
    "an empty id": (TABLE, "id,text,human\na,One.,\n,Two.,\n", 3, ["id"]),
    "too many cells": (TABLE, "id,human,text\na,,One.\nb,,Two, three.\n", 3, ["cells"]),
    "too few cells": (TABLE, "id,human,text\na,,One.\nb,pass\n", 3, ["cells"]),
    "an unclosed quote": (TABLE, 'id,text,human\na,One.,\nb,"Two.,\nc,Three.,\n', 3, ["quot"]),
    "a bad label": (TABLE, "Title\nid,text,human\na,One.,maybe\n", 3, ["label", "pass"]),
    "a line that is not JSON": ("rows.jsonl", GOOD_LINE + '\n{"id": "b",\n', 3, []),
    "a line that is no object": ("rows.jsonl", GOOD_LINE + '["b", "Two."]\n', 2, ["object"]),
    "a missing member": ("rows.jsonl", GOOD_LINE + '{"id": "b"}\n', 2, ["text"]),
    "a repeated JSON id": ("rows.jsonl", GOOD_LINE * 2, 2, ["id"]),
}


@pytest.mark.parametrize(("name", "content", "line", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_refused_with_its_line(project, table, name, content, line, words):
    table.labelled_gate(source=project.write(name, content))

    place, _, said = table.refusal().partition(f"bailiff: {name}:{line}:")

    assert said, place
    assert [word for word in words if word not in said] == []


def test_the_mistakes_of_a_table_are_told_at_once(project, table):
    project.write(TABLE, "id,text,human\na,One.,maybe\na,Two.,\n,Three.,\n")
    table.labelled_gate()

    said = table.refusal()

    assert [line for line in (2, 3, 4) if f"{TABLE}:{line}:" not in said] == []


@pytest.mark.parametrize("content", ["", "id,text\n", "id,text\n,\n\n"])
def test_a_table_with_no_rows_does_not_pass(project, table, content):
    project.write(TABLE, content)

    assert TABLE in table.refusal()


@pytest.mark.parametrize(
    ("fields", "word"),
    [
        ({"rows": {"input": []}}, "rows.input"),
        ({"rows": {"inputs": ["text"]}}, "rows.inputs"),
        ({"rows": {"label": "Text"}}, "label"),
        ({"rows": {"from": "lost.csv"}}, "lost.csv"),
        ({"texts": {"from": ["bible.md"]}}, "texts"),
        ({"context": {"text": {"file": "bible.md"}}}, "text"),
    ],
)
def test_a_mistake_in_the_gate_is_refused(table, fields, word):
    table.write(("a", "pass"))
    table.gate(**fields)

    assert word in table.refusal()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (TABLE, "answer,gold\nOne.,pass\n"),
        ("rows.tsv", "answer\tgold\nOne.\tpass\n"),
        ("rows.jsonl", '{"answer": "One.", "gold": "pass"}\n'),
    ],
)
def test_a_gate_without_rows_takes_a_table_only_if_it_is_included(project, table, name, content):
    project.write(GATE, {"rubric": ["No slips."]})
    project.write(name, content)

    said = table.refusal(name)

    assert [word for word in ("answer", "gold", "rows", "--include") if word not in said] == []
    assert list(table.run(name, "--include", name)) == [name]
    assert texts(table.new_calls())[0].strip() == content.strip()


# What a judge is shown.


def test_labels_and_other_columns_reach_neither_a_judge_nor_the_store(project, table):
    header = ("id", "text", "mailbox", "gold_label")
    table.write(("a", "One.", "mira@example.org", "FaLsE"), header=header)
    table.gate(rows={"label": "gold_label"})

    table.run("--report", "report.csv")
    table.write(("b", "Two.", "mira@example.org", "FaLsE"), header=header)
    table.measure("reviewer")

    assert table.new_calls() == [{"text": "One."}, {"text": "Two."}]
    kept = stored_bytes(project) + b"".join(call.file.read_bytes() for call in project.calls())
    assert [word for word in (b"mira@", b"mailbox", b"FaLsE", b"gold_label") if word in kept] == []


def test_context_comes_before_a_rows_columns_and_a_change_to_it_asks_again(project, table):
    table.write(("a", "One.", "Why?"), header=("id", "text", "question"))
    context = {"bible": {"file": project.write("bible.md", "Be kind.")}}
    table.gate(rows={"input": ["question", "text"]}, context=context)

    table.run()

    (shown,) = table.new_calls()
    assert list(shown.items()) == [("bible", "Be kind."), ("question", "Why?"), ("text", "One.")]
    project.write("bible.md", "Be brief.")
    assert table.run()[item("a")]["why"] == ["context:bible"]
    table.write(("a", "One.", "How?"), header=("id", "text", "question"))
    assert table.status(status=3)[item("a")]["why"] == ["text"]


# What is asked again.


def test_only_a_row_whose_input_changed_is_asked_again(project, table):
    header = ("id", "text", "note", "human")
    table.labelled_gate()
    table.write(*((name, f"Row {name}.", "", "") for name in "abcd"), header=header)
    table.run()
    table.new_calls()
    table.write(
        ("d", "Row d.", "Seen.", "no"),
        ("renamed", "Row c.", "", ""),
        ("a", "Row a, with a SLIP.", "", ""),
        header=header,
    )

    done = project.bailiff("run", GATE, "--json", status=1)

    assert texts(table.new_calls()) == ["Row a, with a SLIP."]
    assert [line["resource_id"] for line in done.values] == [item("d"), item("renamed"), item("a")]
    assert (done.values[2]["why"], done.values[2]["was"]) == (["text"], "pass")
    assert item("b") in done.stderr
    assert "2 passed, 1 rejected." in project.bailiff("status", status=1).stdout
    project.assert_sound()


def test_numbered_rows_keep_their_verdicts_when_one_is_put_above_them(project, table):
    table.gate(rows={"id": None})
    table.write(["A SLIP."], ["Fine."], header=["text"])
    table.run(status=1)
    table.new_calls()
    table.lenient_judge()
    table.write(["New."], ["A SLIP."], ["Fine."], ["A SLIP."], header=["text"])

    lines = table.run(status=1)

    assert texts(table.new_calls()) == ["New."]
    assert rejected(lines) == [item(2), item(4)]
    assert [lines[item(n)]["findings"][0]["line"] for n in (2, 4)] == [3, 5]


def test_a_row_that_has_only_moved_has_its_findings_at_its_new_line(table):
    table.write(("a", "A SLIP."), ("b", "Fine."))
    table.run(status=1)
    table.write(("b", "Fine."), ("a", "A SLIP."))

    for lines in (table.status(status=1), table.run(status=1)):
        assert lines[item("a")]["findings"][0]["line"] == 3


def test_an_argument_selects_a_row_and_the_others_are_not_gone(project, table):
    table.write(("a", "Fine."), ("b #2", "A SLIP."))

    assert item("c") in table.refusal(item("c"))
    assert list(table.run(item("b #2"), status=1)) == [item("b #2")]
    assert list(table.run(item("a"))) == [item("a")]
    assert "1 passed, 1 rejected." in project.bailiff("status", status=1).stdout
    assert project.show(item("b #2"))["result"]["verdict"] == "reject"


def test_a_person_is_shown_twenty_rejected_rows_and_a_count(project, table):
    table.write(*((f"r{n}", "A SLIP.") for n in range(23)))

    said = project.bailiff("run", GATE, status=1).stdout

    assert [n for n in range(23) if f"Rejected: {item(f'r{n}')}\n" in said] == list(range(20))
    assert "3 more" in said
    assert "0 passed, 23 rejected." in said
    assert len(table.new_calls()) == 1


def test_one_space_before_a_cell_is_a_slip_and_more_are_an_indent(project, provider):
    table = Table(project, provider)
    table.gate()
    project.write(TABLE, 'id,text\n1,pass\n2," pass "\n3,"    pass"\n')

    plain, padded, indented = project.bailiff("fingerprint", GATE).stdout.split()

    assert plain == padded != indented


def test_a_model_reads_a_row_as_named_sections_after_its_context(project, provider):
    table = Table(project, provider)
    table.judges("reviewer")
    project.write("policy.md", "No refunds.")
    table.gate(rows={"input": ["question", "answer"]}, context={"policy": {"file": "policy.md"}})
    table.write((1, "Row 1.", 'He said "no".\nThen yes.'), header=("id", "question", "answer"))
    table.run()

    prompt = project.bailiff("show", item(1), "--prompt").stdout
    sections = re.findall(r'<part-\w+ name="(\w+)">\n(.*?)\n</part-', prompt, re.DOTALL)

    assert sections == [
        ("policy", "No refunds."),
        ("question", "Row 1."),
        ("answer", 'He said "no".\nThen yes.'),
    ]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("id,text,human\n1,One.,pass\nid,human,text\n2,reject,Two.\n", 3),
        ("id,answer\n1,One.\nid,text\n2,Two.\n", 3),
    ],
    ids=["reordered", "renamed"],
)
def test_tables_with_other_headers_that_are_joined_are_refused(project, table, content, line):
    project.write(TABLE, content)

    assert f"{TABLE}:{line}:" in table.refusal()


def test_a_header_that_is_repeated_is_no_row_even_with_a_byte_order_mark(project, table):
    project.write(TABLE, "\ufeffid,text\n1,One.\n\ufeffID,Text\n2,Two.\n")

    assert len(project.bailiff("fingerprint", GATE).stdout.split()) == 2
