"""A store that is gone or has a damaged index asks nothing again."""

import contextlib
import sqlite3

import pytest
from harness import GATE
from keeping import back_up, files_in
from provider import flowing
from tampering import removing

CHAPTERS = 40


@pytest.fixture
def verdicts(project):
    """Those of a book with one rejected chapter."""
    project.write_chapters(CHAPTERS, slips=[1])
    return verdicts_of(project)


def verdicts_of(project):
    return [(view["handoff_id"], view["result"]["verdict"]) for view in project.gate(status=1)]


def empty_the_file(project):
    project.database.write_bytes(b"")


def remove_the_file(project):
    project.database.unlink()


def leave_no_tables(project):
    remove_the_file(project)
    project.sql("PRAGMA journal_mode = WAL")


def zero_a_page_of(name):
    def damage(project):
        with contextlib.closing(sqlite3.connect(project.database)) as database:
            (size,) = database.execute("PRAGMA page_size").fetchone()
            query = "SELECT rootpage FROM sqlite_schema WHERE name = ?"
            (page,) = database.execute(query, [name]).fetchone()
        with project.database.open("r+b") as file:
            file.seek((page - 1) * size)
            file.write(bytes(size))

    return damage


def flip_a_bit_in_the_ids(project):
    for table in ("hash_index", "index_log"):
        project.sql(f"UPDATE {table} SET hash = (hash | 1024) - (hash & 1024) WHERE key = 1")


LOSSES = [empty_the_file, remove_the_file, leave_no_tables]
INDEX_DAMAGE = {
    "a bit in the ids": flip_a_bit_in_the_ids,
    **{
        name: zero_a_page_of(name)
        for name in (
            "hash_index",
            "journal_by_subject",
            "memos_by_handoff",
            "sqlite_autoindex_texts_1",
        )
    },
}


@pytest.mark.usefixtures("verdicts")
@pytest.mark.parametrize("lose", LOSSES)
def test_a_folder_that_has_lost_its_store_is_refused_with_the_ways_out(project, lose):
    lose(project)

    for _ in range(2):
        message = flowing(project.bailiff("run", *GATE, status=3).stderr)
        assert "bailiff restore" in message
        assert "remove the folder to start afresh" in message
        assert "damaged" in project.bailiff("check", status=1).stdout
    project.bailiff("list", status=3)
    project.bailiff("check", "--repair", status=1)
    assert len(project.calls()) == CHAPTERS


@pytest.mark.parametrize("lose", LOSSES)
def test_a_backup_brings_a_lost_store_back(project, verdicts, lose):
    backup = back_up(project)
    lose(project)

    project.bailiff("restore", backup, "--replace")

    assert (verdicts_of(project), len(project.calls())) == (verdicts, CHAPTERS)


def test_a_first_start_that_died_before_it_made_a_store_is_no_loss(project):
    project.write_chapters(1)
    project.write(".bailiff/lock", "")
    project.write(project.database, "")

    project.gate()


@pytest.mark.parametrize("damage", INDEX_DAMAGE)
def test_a_damaged_index_stops_a_run_before_any_call_and_can_be_repaired(project, verdicts, damage):
    INDEX_DAMAGE[damage](project)

    assert "check --repair" in flowing(project.bailiff("run", *GATE, status=3).stderr)
    assert project.bailiff("check", "--json", status=1).value["faults"]
    assert "The store is sound" in project.bailiff("check", "--repair").stdout

    assert (verdicts_of(project), len(project.calls())) == (verdicts, CHAPTERS)
    project.assert_sound(handoffs=CHAPTERS, results=CHAPTERS, receipts=CHAPTERS)


@pytest.mark.usefixtures("verdicts")
@pytest.mark.parametrize(
    "damage", [zero_a_page_of("records"), lambda project: project.sql(removing(1, "receipts"))]
)
def test_a_repair_changes_nothing_if_more_than_an_index_is_damaged(project, damage):
    damage(project)
    before = files_in(project.database.parent)

    assert "nothing was changed" in project.bailiff("check", "--repair", status=1).stdout

    assert files_in(project.database.parent) == before
