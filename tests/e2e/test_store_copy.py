"""`bailiff store copy` moves a SQLite store to PostgreSQL, whole."""

import pytest
from consumer import CommandConsumer
from harness import statuses, wait_until
from postgres import PASSWORD_MARKER
from provider import stored_bytes
from server import REJECTED, answer, checkpoint, held, job


@pytest.fixture
def database(postgres):
    return postgres.new_database()


def copy(project, url, *arguments, status=0):
    done = project.bailiff("store", "copy", url, *arguments, status=status)
    assert PASSWORD_MARKER not in done.stdout + done.stderr
    return done


def everything(api):
    """All that a store shows of itself."""
    listed = api.whole("list_handoffs", "handoffs")
    return {
        "listed": listed,
        "views": [api.view(each["handoff_id"]) for each in listed],
        "journal": api.entries(),
        "events": api.whole("list_events", "events"),
        "tokens": api.whole("list_tokens", "tokens"),
        "effects": api.whole("list_effects", "effects"),
        "session": api.get_session(session_id="draft", consumer="editor"),
        "budget": api.get_budget(session_id="draft"),
        "overview": api.get_overview(),
        "check": api.check(),
    }


def test_the_copy_shows_all_that_the_store_did_and_work_goes_on_in_it(database, project, server):
    repair = CommandConsumer(project, "repair")
    repair.switch("fail")
    project.write(
        "bailiff.yaml", {"routes": [], "consumers": [repair.entry(polarity=["negative"])]}
    )
    api = server.start()
    worker, revoked = server.caller("worker", "work"), server.caller("revoked", "observe")
    api.revoke_token(name="revoked")
    api.put_budget(session_id="draft", usd=5)
    passed = api.decided("passed", text="É 📖 \0 '\\", private={"expected": "pass"})
    terms = {"handoff_id": passed, "consumer": "editor", "hold": True, "request_key": "once"}
    delivery = api.consume(**terms, checkpoint=checkpoint(0, {"next": 2}))
    api.decided("rejected", REJECTED)
    (doubt,) = wait_until(lambda: api.list_effects(effect="in_doubt")["effects"], "a doubt")
    api.ask("failed", policy={"max_attempts": 1})
    api.fail(reason="The model is down.", **held(api.lease()))
    api.cancel(handoff_id=api.ask("cancelled"))
    leased = api.ask("leased")
    lease = worker.lease()
    queued = api.ask("queued")
    event = {"type": "resume_request", "idempotency_key": "wake", "payload": {"chapter": 4}}
    posted = api.post_event(**event)
    # Which workers it has seen lately is not stored, and shows in why a handoff waits.
    server.crash_and_restart()
    before = everything(api)
    # So that some of it is only in the write-ahead log.
    server.kill()
    assert project.database.with_name("bailiff.db-wal").stat().st_size > 0

    copied = copy(project, database.url, "--json").value

    assert copied == {
        "store": database.shown_url,
        "handoffs": 6,
        "receipts": 2,
        "events": len(before["events"]),
        "sessions": 1,
        "tokens": 3,
        "journal_entries": len(before["journal"]),
    }
    server.start("--store", database.url)
    assert everything(api) == before
    assert api.consume(**terms, checkpoint=checkpoint(0, {"next": 2})) == delivery
    assert api.post_event(**event) == posted
    assert api.call("submit", **job("queued")).status == 200
    assert server.client(revoked.token).refused("get_caller") == (401, "unauthenticated")
    worker = server.client(worker.token)
    for each in (lease, worker.lease()):
        worker.complete(**answer(each))
    assert [statuses(api.view(each)) for each in (leased, queued)] == [["valid"]] * 2
    api.decided("new")
    repair.switch("fail", on=False)
    api.settle_effect(receipt_id=doubt["receipt_id"], applied=False)
    repair.await_noted("effects")
    assert repair.keys("effects") == [doubt["receipt_id"]]
    project.assert_sound(handoffs=7, results=5, receipts=2)


def test_a_question_that_was_answered_before_the_copy_is_not_asked_again(database, project, server):
    project.configure(project.route("judge"))
    chapters = project.write_chapters(30)
    before = project.gate()

    said = copy(project, database.url).stdout

    assert "Copied 30 handoffs" in said
    assert f"bailiff serve --store {database.shown_url}" in said
    server.start("--store", database.url)
    assert [view["result"] for view in project.gate()] == [view["result"] for view in before]
    assert sorted(project.asked()) == chapters


def test_the_file_that_is_left_behind_is_not_used_again(postgres, database, project):
    project.ask()
    copy(project, database.url)
    kept = project.database.read_bytes()

    for command in (["list"], ["run", "one.json"], ["serve", "--listen", "127.0.0.1:0"]):
        said = project.bailiff(*command, status=3).stderr
        assert f"bailiff serve --store {database.shown_url}" in said
    assert "in PostgreSQL already" in copy(project, postgres.new_database().url, status=2).stderr

    assert project.database.read_bytes() == kept
    assert PASSWORD_MARKER.encode() not in stored_bytes(project)


def test_serve_does_not_leave_a_store_behind_that_has_not_been_copied(database, project):
    project.ask()

    done = project.bailiff("serve", "--listen", "127.0.0.1:0", "--store", database.url, status=2)

    assert "bailiff store copy" in done.stderr
    project.assert_sound(handoffs=1)


def test_a_store_is_not_copied_from_under_its_server(database, project, server):
    api = server.start()

    assert "is held by" in copy(project, database.url, status=2).stderr

    api.decided()
    assert database.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'bailiff'") == []


def test_another_store_is_not_overwritten(database, project, cluster):
    cluster.database = database
    other = cluster.add_server()
    other.start().ask("theirs")
    other.stop()
    project.ask()

    assert "the database has another store" in copy(project, database.url, status=3).stderr

    project.assert_sound(handoffs=1)
    listed = other.start().list_handoffs()["handoffs"]
    assert [view["resource_id"] for view in listed] == ["theirs"]


def test_a_copy_that_fails_leaves_the_store_in_use_and_can_be_repeated(postgres, database, project):
    project.ask()
    postgres.stop()

    assert "It is still in .bailiff" in copy(project, database.url, status=3).stderr

    project.ask(resource_id="second")
    postgres.start()
    assert copy(project, database.url, "--json").value["handoffs"] == 2
