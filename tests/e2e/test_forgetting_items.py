"""`forget` reaches an item's old names, and its copies as other items' context."""

import json

import pytest
from book import BIBLE_AND_PREVIOUS
from table import TABLE, Table, item

SECRET = "Mira's real name is Zenobia."
ONE, TWO = "chapters/001.txt", "chapters/002.txt"


def forget(project, name):
    project.bailiff("forget", name)
    stored = b"".join(file.read_bytes() for file in project.database.parent.glob("*.db*"))
    assert b"Zenobia" not in stored
    project.assert_sound()


@pytest.mark.parametrize("padding", ["", "\nAnd so on." * 500], ids=["short", "shared"])
def test_it_reaches_old_names_and_context_and_leaves_the_verdicts(project, book, padding):
    project.write_chapters(3)
    project.write(ONE, SECRET + padding)
    book.gate(context=BIBLE_AND_PREVIOUS)
    book.run()
    book.rename(ONE, "chapters/000.txt")
    book.run()
    project.write("chapters/000.txt", "Mended.")
    book.run()

    forget(project, "chapters/000.txt")

    assert project.show("chapters/003.txt")["question"]["input"]["text"] == "Chapter 3."
    book.new_calls()
    book.run()
    assert book.new_calls() == []


def test_it_reaches_a_deleted_chapter_whose_name_another_has_taken(project, book):
    book.gate(book.write("book.md", [["A."], [SECRET], ["C."]]), context={"next": {"neighbour": 1}})
    book.run()
    book.write("book.md", [["A."], ["C."]])
    book.run()

    forget(project, "book.md#Chapter 2")


@pytest.mark.parametrize("name", [ONE, "bible.md"])
def test_it_reaches_a_text_that_was_only_ever_context(project, book, name):
    project.write_chapters(2)
    project.write(name, SECRET)
    book.gate(context=BIBLE_AND_PREVIOUS)
    book.run(TWO)

    forget(project, name)


def test_a_file_that_was_split_is_forgotten_with_all_its_parts(project, book):
    book.gate(book.write("book.md", [[SECRET], ["B."], [SECRET, "Again."]]))
    book.run()

    forget(project, "book.md")


def test_a_table_is_forgotten_with_all_its_rows_and_their_events(project, provider):
    table = Table(project, provider)
    table.judges("reviewer")
    table.labelled_gate()
    table.write_marked(*[("pass", "")] * 299, ("", SECRET))
    table.run()
    payload = json.dumps({"note": "Zenobia"})
    about = ("--resource", item(299), "--key", "k", "--payload", payload)
    project.bailiff("event", "post", "feedback_observation", *about)

    forget(project, TABLE)

    assert all(view["pruned_at"] for view in project.bailiff("list", "--json").values)


def test_rows_that_were_only_measured_are_forgotten_too(project, provider):
    table = Table(project, provider)
    table.judges("reviewer")
    table.labelled_gate()
    table.write_marked(("pass", ""), ("pass", SECRET))
    table.run(item(1))
    table.measure("reviewer")

    forget(project, TABLE)
