"""Neither a copy in a checkpoint nor a restore keeps alive what was erased or revoked."""

import json

from erasing import MARK, event
from keeping import back_up, restore
from provider import flowing, stored_bytes
from server import checkpoint, job

TEXT = f"The {MARK} stood at the gate all night, and 悟空 would not let it in.\n" * 3
OTHER = "A different chapter, in which nobody stands at any gate."


def ask(api, resource_id="letter", text=TEXT):
    return api.submit(**job(resource_id, job={"rubric": "No slips.", "input": {"text": text}}))


def forget(project, *arguments, status=0):
    return project.bailiff("forget", "letter", *arguments, "--json", status=status).value


def test_forget_names_the_copies_that_it_leaves_and_erases_them_when_told(server, start):
    project, api = server.project, start()
    ask(api)
    state = {"step": 3, "draft": TEXT, "log": [json.dumps({"text": TEXT}), OTHER]}
    api.put_session(**checkpoint(0, state))
    api.put_session(**checkpoint(0, {"draft": OTHER}, "unrelated"))
    copy = api.post_event(**event("copy", "notes", {"excerpt": TEXT[:50]}))["event_id"]
    api.post_event(**event("other", "notes", OTHER))

    left = [{"session_id": "draft"}, {"event_id": copy}]
    assert forget(project, status=3)["left"] == left
    again = flowing(project.bailiff("forget", "letter", status=3).stdout)
    assert "a copy in the checkpoint of session draft" in again
    assert "--copies" in again

    report = forget(project, "--copies")

    assert (report["checkpoints"], report["events"], report["left"]) == (1, 1, [])
    cleaned = api.get_session(session_id="draft")
    assert cleaned["state"] == {"step": 3, "draft": "[erased]", "log": ["[erased]", OTHER]}
    assert cleaned["version"] == 2
    assert [each["payload"] for each in api.whole("list_events", "events")] == [None, OTHER]
    assert MARK.encode() not in stored_bytes(project)
    assert forget(project)["left"] == []
    server.assert_sound()


def test_a_restore_revives_no_revoked_token_and_no_forgotten_text(server, api):
    project = server.project
    leaked = server.caller("leaked", "admin")
    kept = server.caller("kept", "observe")
    open_in_the_backup = ask(api)["handoff_id"]
    api.ask("other")
    api.put_session(**checkpoint(0, {"draft": TEXT}))
    api.post_event(**event("note", payload=MARK))
    backup = back_up(project)
    api.revoke_token(name="leaked")
    forget(project, "--copies")
    server.stop()

    for _ in range(2):
        report = restore(project, backup, "--replace")
        assert (report["tokens"], report["tokens_revoked"]) == (["admin", "kept"], 1)
        assert MARK.encode() not in stored_bytes(project)

    api = server.start()
    assert server.client(leaked.token).refused("list_tokens") == (401, "unauthenticated")
    assert server.client(kept.token).view(open_in_the_backup)["state"] == "cancelled"
    assert [lease["resource_id"] for lease in api.leases(max=2)] == ["other"]
    server.assert_sound()


def test_a_restore_applies_what_a_store_that_was_set_aside_earlier_knew(project):
    project.bailiff("token", "create", "leaked", "--scope", "admin")
    backup = back_up(project)
    project.bailiff("token", "revoke", "leaked")
    restore(project, backup, "--replace")
    project.database.write_bytes(b"")

    report = restore(project, backup, "--replace")

    assert report["tokens"] == []
    assert any("is back" in warning for warning in report["warnings"])


def test_copies_that_were_kept_outlive_a_restore_and_the_older_store_is_named(server, api):
    project = server.project
    ask(api)
    api.put_session(**checkpoint(0, {"draft": TEXT}))
    backup = back_up(project)
    forget(project, status=3)
    api.put_session(**checkpoint(1, {"draft": TEXT, "step": 2}))
    server.stop()

    restore(project, backup, "--replace")

    report = forget(project, "--copies", status=3)
    assert (report["checkpoints"], len(report["unused_stores"])) == (1, 1)
