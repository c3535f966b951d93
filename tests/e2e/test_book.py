"""A book in one file, with a bible, as its author goes on working at it."""

import json
import re
import shutil
import unicodedata

import pytest
from book import BIBLE_AND_PREVIOUS, GATE, rejected, standings
from harness import outside_data

SLIP = "The Queen of Cafés made a SLIP."


@pytest.fixture
def alice():
    files = sorted(outside_data("novels/alice").glob("*.txt"))
    blocks = (re.split(r"\n\s*\n", file.read_text("utf-8-sig").strip())[1:] for file in files)
    chapters = [[" ".join(block.split()) for block in chapter] for chapter in blocks]
    chapters[7].insert(5, SLIP)
    return chapters


@pytest.fixture(params=["alice.md", "alice.docx"])
def file(request, book, alice):
    """It has been judged once."""
    book.gate(book.write(request.param, alice), context=BIBLE_AND_PREVIOUS)
    assert rejected(book.run(status=1)) == [f"{request.param}#Chapter 8"]
    assert len(book.new_calls()) == 12
    return request.param


def test_saving_it_otherwise_costs_no_call(project, book, alice, file):
    def resaved(line):
        return unicodedata.normalize("NFD", line).replace(" of ", "\xa0of ") + "  "

    book.write(file, [list(map(resaved, chapter)) for chapter in alice])
    if file.endswith(".md"):
        text = (project.folder / file).read_text().replace("\n", "\r\n")
        project.write(file, f"\r\n{text}\r\n".encode("utf-16"))
    project.write("bible.md", "\ufeffTobias dies in the second chapter. \r\n\r\n")
    book.gate(f"../{file}", "gates/" + GATE, context=BIBLE_AND_PREVIOUS)
    shutil.move(project.folder / "bible.md", project.folder / "gates")
    book.lenient_judge()

    assert rejected(book.run(gate="gates/" + GATE, status=1)) == [f"../{file}#Chapter 8"]
    assert book.new_calls() == []


def test_a_new_chapter_costs_two_calls_and_the_reject_moves_with_its_text(
    project, book, alice, file
):
    book.write(file, [*alice[:3], ["An interlude."], *alice[3:]])
    book.lenient_judge()

    lines = book.run(status=1)

    assert len(book.new_calls()) == 2
    assert rejected(lines) == [f"{file}#Chapter 9"]
    assert [line["why"] for line in lines.values() if line["why"]] == [
        ["new"],
        ["context:previous"],
    ]
    assert lines[f"{file}#Chapter 9"]["result"]["provenance"]["transport"] == "carried"
    assert project.show(f"{file}#Chapter 9")["result"]["verdict"] == "reject"
    history = project.bailiff("history", f"{file}#Chapter 9").stdout
    assert f"{file}#Chapter 8" in history
    assert "pass" not in history
    assert "reject" not in project.bailiff("history", f"{file}#Chapter 8").stdout
    assert len(project.bailiff("status", "--json", status=1).values) == 13
    project.assert_sound()


def test_a_finding_has_the_line_in_the_authors_file(project, book, alice, file):
    if file.endswith(".md"):
        line = (project.folder / file).read_text().split("\n").index(SLIP) + 1
    else:
        line = sum(1 + len(chapter) for chapter in alice[:7]) + 1 + 6

    finding = {"file": file, "line": line, "quote": SLIP, "fault": "A slip."}
    assert book.status(status=1)[f"{file}#Chapter 8"]["findings"] == [finding]
    assert f'{file}:{line}: "{SLIP}" A slip.' in project.bailiff("run", GATE, status=1).stdout


def test_a_rubric_edit_is_explained_for_free_marks_each_flip_and_can_be_taken_back(
    project, book, file
):
    first = standings(book.status(status=1))
    entries = project.bailiff("check", "--json").value["journal_entries"]
    book.gate(file, context=BIBLE_AND_PREVIOUS, rubric=["No mock turtles."])
    project.configure(project.route("reader", "Mock Turtle sighed"))

    lines = book.status(status=3)

    assert {(line["standing"], *line["why"]) for line in lines.values()} == {("unasked", "rubric")}
    assert {name: line["was"] for name, line in lines.items()} == first
    assert "the rubric changed" in project.bailiff("status", GATE, status=3).stdout
    assert book.new_calls() == []
    project.assert_sound(journal_entries=entries)

    assert re.findall(r"#(.*): from (.*), as the rubric changed", said := report(project)) == [
        ("Chapter 8", "reject to pass"),
        ("Chapter 10", "pass to reject"),
    ], said
    assert len(book.new_calls()) == 12

    book.gate(file, context=BIBLE_AND_PREVIOUS)
    assert standings(book.run(status=1)) == first
    assert book.new_calls() == []


def report(project):
    return project.bailiff("run", GATE, status=1).stdout


def test_one_chapter_is_asked_the_same_question_as_in_the_whole_book(project, book):
    book.gate(book.write("book.md", [["One."], ["Two."], ["Three."]]), context=BIBLE_AND_PREVIOUS)
    bible = "Tobias dies in the second chapter."

    assert list(book.run("book.md#Chapter 2")) == ["book.md#Chapter 2"]
    assert book.new_calls() == [{"bible": bible, "previous": "One.", "text": "Two."}]
    book.run()
    story = project.bailiff("show", "book.md#Chapter 2").stdout
    assert re.search(r"Input +Two\..*\n +Context +bible: Tobias.*\n +Context +previous: One", story)
    assert {"bible": bible, "text": "One."} in (calls := book.new_calls())
    assert len(calls) == 2
    assert "book.md" not in json.dumps([call.packet["question"] for call in project.calls()])


@pytest.mark.parametrize("option", [("--include", "003.txt"), ("--exclude", "002.txt")])
def test_a_pattern_gives_no_text_a_new_neighbour(project, book, option):
    project.write_chapters(3)
    project.write("chapters/notes.yaml", "a: b")
    book.gate(context=BIBLE_AND_PREVIOUS)

    refusal = project.bailiff("run", GATE, "--exclude", "*.yaml", *option, status=2).stderr

    assert "new neighbours" in refusal
    assert len(book.run("--exclude", "*.yaml")) == 3


def test_a_name_as_context_is_the_same_however_it_is_spelt_or_reached(project, book):
    project.write("chapters/é.txt", "A SLIP.")
    book.gate(context={"title": {"name": True}})
    book.run(status=1)
    assert book.new_calls() == [{"title": "chapters/é.txt", "text": "A SLIP."}]

    book.rename("chapters/é.txt", "chapters/e\u0301.txt")
    gate = book.gate("../chapters", "gates/" + GATE, context={"title": {"name": True}})

    book.run(gate=gate, status=1)
    assert book.new_calls() == []


def test_hongloumeng_has_120_chapters_and_its_bible_is_stored_once(project, book):
    shutil.copy(outside_data("manuscripts/hongloumeng.txt"), project.folder)
    project.write("bible.md", "".join(f"第{n}条：贾宝玉住在怡红院。\n" for n in range(1300)))
    split = {"split": {"pattern": r"^第[零一二三四五六七八九十百]+回\s"}}
    book.gate("hongloumeng.txt", texts=split, context=BIBLE_AND_PREVIOUS)

    names = list(book.run())

    assert len(names) == 121
    assert names[0] == "hongloumeng.txt"
    assert names[1].startswith("hongloumeng.txt#第一回")
    assert (project.folder / "bible.md").stat().st_size > 50_000
    copies = "UPDATE texts SET body = body WHERE instr(body, '第1299条')"
    assert project.sql(copies) == 1
    project.assert_sound(handoffs=121)


def test_all_the_mistakes_of_a_gate_are_given_at_once_with_their_lines(project):
    lines = ["rubric: []", "texts: {from: [nowhere], split: 2}", "context: {bible: bible.md}"]
    project.write(GATE, "\n".join([*lines, "polcy: {}"]))

    said = project.bailiff("run", GATE, status=2).stderr

    assert re.findall(r"gate\.yaml:(\d): (\S+)", said) == [
        ("1", "rubric"),
        ("2", "texts.split"),
        ("2", "texts.from[0]"),
        ("3", "context.bible"),
        ("4", "polcy"),
    ]
    assert "{heading: 2}" in said
    assert "{file: bible.md}" in said


def test_one_line_is_a_whole_gate(project, book):
    project.write("tone.yaml", "rubric: [No slips.]\n")

    (line,) = book.run(project.write("a.txt", "Fine."), gate="tone.yaml").values()

    assert (line["task_or_gate"], line["target_worker_class"]) == ("tone", "reviewer")
    assert "subject_id" not in line["question"]
