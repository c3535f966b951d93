"""`bailiff restore` takes a damaged backup only on request, and says what it has lost."""

import pytest
from keeping import back_up, edit, files_in, restore
from server import REJECTED, ids


def cut(file, size):
    file.write_bytes(file.read_bytes()[:size])


def make_foreign(file):
    file.unlink()
    edit(file, "CREATE TABLE store (id); PRAGMA user_version = 1")


UNUSABLE = {
    "empty": lambda file: cut(file, 0),
    "a header alone": lambda file: cut(file, 100),
    "half": lambda file: cut(file, file.stat().st_size // 2),
    "without its last page": lambda file: cut(file, -4096),
    "text": lambda file: file.write_text("Not a database. " * 1000),
    "another program's": make_foreign,
    "of a newer format": lambda file: edit(file, "PRAGMA user_version = 999"),
    "without its identity": lambda file: edit(file, "DELETE FROM store"),
    "without a table": lambda file: edit(file, "DROP TABLE records"),
}


@pytest.mark.parametrize("what", UNUSABLE)
def test_a_file_that_is_no_usable_backup_changes_nothing(project, what):
    project.ask()
    UNUSABLE[what](back_up(project))
    before = files_in(project.folder)

    done = project.start("restore", "monday.db", "--replace")
    said = done.finish(None)

    assert done.process.returncode in ((1, 2) if what == "without a table" else (2,)), said
    assert files_in(project.folder) == before


def test_a_backup_that_lacks_its_last_bytes_is_not_taken_for_sound(project):
    project.ask(text="x" * 50_000)
    cut(back_up(project), -1000)
    before = files_in(project.folder)

    done = project.start("restore", "monday.db", "--replace")
    said = done.finish(None)

    assert done.process.returncode in (1, 2), said
    assert files_in(project.folder) == before


def test_a_damaged_backup_is_taken_only_on_request_and_the_status_says_so(project):
    view = project.ask()
    project.ask(resource_id="sound")
    edit(back_up(project), "UPDATE texts SET body = '{}' WHERE place = 1 AND part = 'output'")
    before = files_in(project.folder)

    said = project.bailiff("restore", "monday.db", "--replace", status=1).stdout

    assert "Nothing was restored" in said
    assert files_in(project.folder) == before
    report = restore(project, "monday.db", "--replace", "--allow-damage", status=1)
    assert ids(report["audit"]["faults"]) == [view["handoff_id"]]
    assert project.bailiff("check", "--json", status=1).value == report["audit"]
    assert project.show("sound")["result"]["verdict"] == "pass"


def test_a_store_whose_latest_entries_are_damaged_can_be_salvaged(project, server):
    api = server.start()
    damaged, _ = api.decided(), api.decided("sound", REJECTED)
    server.kill()
    edit(project.database, "UPDATE journal SET at = 1 WHERE kind = 'handoff' AND subject_key = 1")
    assert "--allow-damage" in project.bailiff("list", status=3).stderr
    back_up(project)

    assert (
        "Nothing was restored"
        in project.bailiff("restore", "monday.db", "--replace", status=1).stdout
    )
    report = restore(project, "monday.db", "--replace", "--allow-damage", status=1)

    assert damaged in ids(report["audit"]["faults"])
    assert project.show("sound")["result"]["verdict"] == "reject"


def test_an_entry_that_is_passed_over_is_a_fault_even_if_it_leaves_no_trace(project, server):
    api = server.start()
    api.decided()
    (event,) = api.list_events()["events"]
    api.put_session(session_id="draft", expected_version=0, state=1)
    server.kill()
    # The session's only entry, moved to a subject whose entries no audit replays.
    edit(project.database, "UPDATE journal SET kind = 'event', rest = '[' WHERE kind = 'session'")
    back_up(project)

    said = project.bailiff("restore", "monday.db", "--replace", status=1).stdout

    assert not event["external"]
    assert "cannot be applied" in said
    assert "Nothing was restored" in said
