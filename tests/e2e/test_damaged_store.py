"""A store that was edited is not believed."""

import pytest
from harness import GATE
from server import answer
from tampering import ITEM, member, removing, setting

# Each concerns the first chapter, which was rejected.
EDITS_TO_THE_ANSWER = {
    "output": "UPDATE texts SET body = replace(body, 'reject', 'pass') "
    "WHERE part = 'output' AND place = 1",
    "question": "UPDATE texts SET body = replace(body, 'SLIP', 'fine') "
    "WHERE part = 'question' AND place = 1",
    "verdict": setting(1, {"result.verdict": '"pass"', "result.polarity": '"positive"'}),
    "polarity": setting(1, {"result.polarity": '"positive"'}),
    "result hash": setting(1, {"result.hash": member(2, "result.hash")}),
    "missing output": "DELETE FROM texts WHERE part = 'output' AND place = 1",
}
EDITS_TO_THE_RECORD = {
    "journal entry": "UPDATE journal SET caller = 'someone' WHERE sequence = 1",
    "missing journal entry": "DELETE FROM journal WHERE sequence = 3",
    "missing last journal entry": "DELETE FROM journal "
    "WHERE sequence = (SELECT max(sequence) FROM journal)",
    "receipt's consumer": setting(1, {"receipts[0].consumer": '"someone"'}),
    "missing receipt": removing(1, "receipts"),
    "missing result": removing(1, "result"),
    "missing handoff": "DELETE FROM records WHERE place = 1",
    "attempt": setting(1, {"attempts[0].provenance.route": '"other"'}),
    "item's handoff": setting(ITEM + 1, {"handoff_id": member(2, "id")}),
    "item's presence": setting(ITEM + 1, {"is_gone": "true"}),
    "what no fact tells": setting(1, {"attempts[0].expires_at": "1"}),
}


@pytest.fixture
def rejected(project):
    """The id of a rejected chapter, in a store that also has a passed one."""
    project.write_chapters(2, slips=[1])
    return project.gate(status=1)[0]["handoff_id"]


def damaged_handoffs(project):
    faults = project.bailiff("check", "--json", status=1).value["faults"]
    return {fault["handoff_id"] for fault in faults}


@pytest.mark.parametrize("edit", EDITS_TO_THE_ANSWER)
def test_an_edited_answer_is_refused_at_consume_and_found_by_check(project, rejected, edit):
    assert project.sql(EDITS_TO_THE_ANSWER[edit]) == 1

    done = project.bailiff("run", *GATE, "--consumer", "editor", "--json", status=3)

    assert [view["consume"] for view in done.values] == [None, "consumed"]
    assert [receipt["consumer"] for receipt in done.values[0]["receipts"]] == ["cli"]
    assert "has been altered" in done.stderr
    assert damaged_handoffs(project) == {rejected}
    assert len(project.calls()) == 2


def test_a_forged_pass_is_not_reported_as_a_pass(project, rejected):
    project.sql(EDITS_TO_THE_ANSWER["output"])
    project.sql(EDITS_TO_THE_ANSWER["verdict"])

    report = project.bailiff("run", *GATE, status=3).stdout

    assert report.startswith("Failed: chapters/001.txt\n  Its stored verdict has been altered.")
    assert "1 passed, 0 rejected, 1 failed" in report
    assert damaged_handoffs(project) == {rejected}


def test_a_receipt_for_another_hash_is_a_hard_stop(project, rejected):
    project.sql(setting(1, {"receipts[0].result_hash": member(2, "result.hash")}))

    assert [view["consume"] for view in project.gate(status=3)] == [None, "already_consumed"]
    assert damaged_handoffs(project) == {rejected}


@pytest.mark.usefixtures("rejected")
@pytest.mark.parametrize("edit", EDITS_TO_THE_RECORD)
def test_check_finds_an_edited_record(project, edit):
    assert project.sql(EDITS_TO_THE_RECORD[edit]) == 1

    assert "The store is damaged" in project.bailiff("check", status=1).stdout


@pytest.mark.usefixtures("rejected")
def test_a_store_of_a_newer_format_is_refused_and_left_untouched(project):
    project.sql("PRAGMA user_version = 999")
    before = project.database.read_bytes()

    for command in (["run", *GATE], ["list"], ["check"]):
        message = project.bailiff(*command, status=2).stderr
        assert "format 999" in message
        assert "newer bailiff" in message

    assert project.database.read_bytes() == before


def test_a_file_that_is_no_database_is_reported_and_left_untouched(project):
    project.write_chapters(1)
    content = b"These are somebody's notes.\n" * 500
    project.write(project.database, content)

    assert "cannot be opened" in project.bailiff("run", *GATE, status=3).stderr
    assert "damaged" in project.bailiff("check", status=1).stdout
    assert (project.database.read_bytes(), project.calls()) == (content, [])


def test_a_long_question_that_is_edited_during_its_lease_gets_no_result(project, api):
    handoff_id = api.ask(job={"input": "SLIP " * 10000, "rubric": "No slips."})
    lease = api.lease()
    edit = "UPDATE texts SET body = replace(body, 'SLIP', 'fine') WHERE part LIKE 'sha256:%'"
    assert project.sql(edit) == 1

    api.refused("complete", **answer(lease))

    view = api.get_handoff(handoff_id=handoff_id)
    assert (view["result"], view["attempts"][0]["code"]) == (None, "store_damaged")
