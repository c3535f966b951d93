"""`bailiff restore` takes a store back in time, and voids what the world may have seen since."""

import json
import resource
import shutil
import signal
import stat

import pytest
from consumer import CommandConsumer
from harness import PASS, statuses, wait_until
from jury import TRIO, Jury, seat_states, votes
from keeping import (
    SHORT_TENURE,
    await_doubts,
    back_up,
    configure_consumers,
    edit,
    files_in,
    postgres_tool,
    restore,
)
from postgres import PASSWORD_MARKER
from provider import raw
from server import PASSED, REJECTED, answer, checkpoint, held, ids, job

WAKE = {"type": "resume_request", "idempotency_key": "wake", "payload": {"chapter": 4}}
OWN_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'bailiff'"


class OnSqlite:
    def __init__(self, server):
        self.server = server

    def start(self):
        return self.server.start()

    def back_up(self):
        back_up(self.server.project)

    def go_back(self):
        """Returns what `restore` reports, and leaves the server stopped."""
        self.server.stop()
        return restore(self.server.project, "monday.db", "--replace")


class OnPostgres:
    """With the commands that docs/operating/keeping.md gives."""

    def __init__(self, server, postgres):
        self.server = server
        self.database = postgres.new_database()
        self.dump = server.project.folder / "monday.dump"

    def start(self):
        return self.server.start("--store", self.database.url, *SHORT_TENURE)

    def back_up(self):
        options = ("--schema", "bailiff", "--format", "custom", "--file", self.dump)
        postgres_tool("pg_dump", *options, self.database.url)

    def go_back(self):
        self.server.stop()
        self.database = self.database.postgres.new_database()
        # Each database of the tests has an owner of its own.
        postgres_tool("pg_restore", "--no-owner", "--dbname", self.database.url, self.dump)
        return restore(self.server.project, "--store", self.database.url)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, server):
    if request.param == "sqlite":
        return OnSqlite(server)
    return OnPostgres(server, request.getfixturevalue("postgres"))


@pytest.fixture
def sqlite(server):
    return OnSqlite(server)


# What becomes of the work.


def test_leases_and_cursors_are_void_and_no_attempt_id_comes_again(store, server):
    api = store.start()
    running = api.ask("running", policy={"max_attempts": 1})
    early = api.lease(request_key="mine")
    queued = api.ask("queued")
    api.post_event(**WAKE)
    server.caller("worker", "work")
    lists = ("journal", "list_handoffs", "list_events", "list_tokens")
    cursors = {name: api.call(name, limit=1).body["next_cursor"] for name in lists}
    store.back_up()
    late = api.lease()
    api.ask("unknown")
    unknown = api.lease()

    report = store.go_back()

    assert (report["attempts_released"], report["without_result"]) == (1, 2)
    api = store.start()
    view = api.view(running)
    assert (view["state"], statuses(view)) == ("queued", ["released"])
    assert view["attempts"][0]["code"] == "restore"
    api.ask("unknown")
    fresh = [api.lease(request_key="mine"), api.lease(), api.lease()]
    old = [early, late, unknown]
    assert sorted(ids(fresh)) == sorted(ids(old))
    assert len({lease["attempt_id"] for lease in old + fresh}) == 6
    for lease in old:
        (successor,) = [each for each in fresh if each["handoff_id"] == lease["handoff_id"]]
        for stale in (lease, successor | {"lease_token": lease["lease_token"]}):
            assert api.refused("heartbeat", **held(stale)) == (409, "lease_lost")
            assert api.refused("release", **held(stale)) == (409, "lease_lost")
            assert api.refused("fail", reason="Late.", **held(stale)) == (409, "lease_lost")
            assert api.refused("complete", **answer(stale)) == (409, "lease_lost")
    for name, cursor in cursors.items():
        assert api.refused(name, cursor=cursor) == (422, "invalid_request")
    for lease in fresh:
        api.complete(**answer(lease))
    assert statuses(api.view(running)) == ["released", "valid"]
    assert statuses(api.view(queued)) == ["valid"]
    server.assert_sound(results=3)


def test_two_restores_of_one_backup_share_no_attempt_id(sqlite):
    sqlite.start().ask()
    sqlite.back_up()
    sqlite.go_back()
    first = sqlite.start().lease()

    sqlite.go_back()

    api = sqlite.start()
    assert api.lease()["attempt_id"] != first["attempt_id"]
    assert api.refused("complete", **answer(first)) == (409, "lease_lost")


def test_links_relay_packets_and_the_credentials_of_services_are_refused(
    project, server, provider, sqlite
):
    person = {"name": "person", "kind": "human", "classes": ["editor"]}
    routes = [provider.route("service", raw(202), classes=["service"]), person]
    project.write("bailiff.yaml", {"routes": routes})
    api = sqlite.start()
    relay = api.relay_export(handoff_id=api.ask("relayed"))
    api.ask("served", target_worker_class="service")
    (request,) = wait_until(provider.requests, "the service's call")
    packet = request.json | request.json["callback"]
    reviewed = api.ask("reviewed", target_worker_class="editor")
    wait_until(lambda: api.list_reviews()["reviews"], "a review")
    link = api.review_link(handoff_id=reviewed)
    sqlite.back_up()

    assert sqlite.go_back()["attempts_released"] == 3

    api = sqlite.start()
    for token in (link["token"], packet["token"]):
        assert server.client(token).refused("get_caller") == (401, "unauthenticated")
    reply = {name: relay[name] for name in ("attempt_id", "fingerprint")} | {"output": PASSED}
    pasted = {"text": json.dumps(reply), "reviewer": "reader", "worker_session_id": "chat"}
    refused = api.call("relay_import", **pasted)
    assert refused.refusal == (409, "lease_lost"), refused.body
    server.assert_sound(results=0)


def test_later_verdicts_and_receipts_are_lost_and_receipt_ids_stay(store, server):
    api = store.start()
    early, late, holding = (api.decided(name) for name in ("early", "late", "holding"))
    first = api.consume(handoff_id=early, consumer="editor", checkpoint=checkpoint(0, "early"))
    hold = api.consume(handoff_id=holding, consumer="editor", hold=True)
    undecided = api.ask("undecided")
    last_entry = api.entries()[-1]
    store.back_up()
    second = api.consume(handoff_id=late, consumer="editor", checkpoint=checkpoint(1, "late"))
    api.ack(receipt_id=hold["receipt_id"])
    api.complete(**answer(api.lease(), REJECTED))

    report = store.go_back()

    assert report["goes_back_to"] == last_entry["at"]
    assert f"after {last_entry['at']} is lost: later verdicts" in report["warnings"][0]
    assert report["effects_put_in_doubt"] == 0
    api = store.start()
    session = api.get_session(session_id="draft")
    assert (session["version"], session["state"]) == (1, "early")
    pending = [(each["receipt_id"], each["effect"]) for each in session["unconfirmed"]]
    assert pending == [(hold["receipt_id"], "pending")]
    repeated = api.consume(handoff_id=early, consumer="editor")
    assert repeated == first | {"status": "already_consumed"}
    assert api.consume(handoff_id=late, consumer="editor") == second
    assert api.decided("undecided") == undecided
    assert api.view(undecided)["result"]["verdict"] == "pass"
    server.assert_sound()


def test_an_effect_that_may_not_be_repeated_waits_for_a_person(project, server, store):
    once, again, dropped = (CommandConsumer(project, name) for name in ("once", "again", "dropped"))
    wanted = {"polarity": ["negative"], "events": ["resume_request"]}
    entries = [once.entry(**wanted), again.entry(**wanted, idempotent=True)]
    configure_consumers(project, *entries, dropped.entry(**wanted, idempotent=True))
    for consumer in (once, again, dropped):
        consumer.switch("stop-before")
    api = store.start()
    # One call of each has begun, and two wait behind it.
    api.decided("calling", REJECTED)
    once.await_noted("calls")
    api.decided("waiting", REJECTED)
    api.post_event(**WAKE)
    api.ask("undecided")
    store.back_up()
    api.complete(**answer(api.lease(), REJECTED))
    for consumer in (once, again, dropped):
        consumer.switch("stop-before", on=False)
        consumer.await_noted("effects", 4)
    applied = once.keys("effects")
    configure_consumers(project, *entries)

    assert store.go_back()["effects_put_in_doubt"] == 6

    api = store.start()
    assert sorted(each["consumer"] for each in await_doubts(api, 6)) == 3 * ["dropped"] + 3 * [
        "once"
    ]
    api.complete(**answer(api.lease(), REJECTED))
    doubts = [each for each in await_doubts(api, 7) if each["consumer"] == "once"]
    assert sorted(each["receipt_id"] for each in doubts) == sorted(applied)
    assert all("restored" in each["detail"] for each in doubts)
    again.await_noted("effects", 8)
    assert sorted(again.keys("effects")[4:]) == sorted(again.keys("effects")[:4])
    assert once.keys("calls") == applied

    new = api.decided("new", REJECTED)
    assert once.await_noted("effects", 5)[-1]["handoff_id"] == new
    assert api.settle_effect(receipt_id=applied[0], applied=True)["effect"] == "done"
    api.settle_effect(receipt_id=applied[1], applied=False)
    assert once.await_noted("effects", 6)[-1]["receipt_id"] == applied[1]
    server.assert_sound()


def test_a_failed_handoff_that_is_retried_after_a_restore_has_its_effect_in_doubt(project, sqlite):
    repair = CommandConsumer(project, "repair")
    configure_consumers(project, repair.entry(polarity=["negative"]))
    api = sqlite.start()
    stopped = api.cancel(handoff_id=api.ask())["handoff_id"]
    sqlite.back_up()
    sqlite.go_back()
    api = sqlite.start()

    api.retry(handoff_id=stopped)
    api.complete(**answer(api.lease(), REJECTED))

    assert ids(await_doubts(api, 1)) == [stopped]
    assert repair.noted("calls") == []
    # A later backup of the restored store must not forget that.
    back_up(project, "tuesday.db")
    assert restore(project, "tuesday.db", "--data", "rehearsal")["audit"]["receipts"] == 1


def test_a_panel_keeps_its_votes_and_fills_its_running_seats_again(store, server):
    store.start()
    jury = Jury(server)
    panel = jury.convene(TRIO)
    jury.vote("first", REJECTED)
    leases = [jury.take(seat) for seat in ("second", "third")]
    store.back_up()

    assert store.go_back()["attempts_released"] == 2

    api = store.start()
    assert seat_states(api.view(panel)) == ["validated", "queued", "queued"]
    for seat, lease in zip(("second", "third"), leases, strict=True):
        assert jury.worker(seat).refused("complete", **answer(lease)) == (409, "lease_lost")
        jury.vote(seat)
    view = api.await_state(panel, "validated")
    assert votes(view) == {"first": "reject", "second": "pass", "third": "pass"}
    server.assert_sound()


def test_more_attempts_than_one_commit_takes_are_all_released(sqlite, server):
    api = sqlite.start()
    api.validates = False
    api.batch(operations=[{"op": "submit", "body": job(f"{n}")} for n in range(300)])
    assert sum(len(api.leases(max=100)) for _ in range(3)) == 300
    sqlite.back_up()

    assert sqlite.go_back()["attempts_released"] == 300

    assert len(sqlite.start().whole("list_handoffs", "handoffs", state="queued")) == 300


def test_with_no_later_store_revoked_tokens_return_with_a_warning(server, postgres):
    store = OnPostgres(server, postgres)
    api = store.start()
    returning, revoked = (server.caller(name, "observe") for name in ("returning", "revoked"))
    api.revoke_token(name="revoked")
    store.back_up()
    api.revoke_token(name="returning")
    later = server.caller("later", "observe")

    report = store.go_back()

    assert report["tokens"] == ["admin", "returning"]
    assert any("revoked" in each and "admin, returning" in each for each in report["warnings"])
    store.start()
    assert server.client(returning.token).get_caller()["name"] == "returning"
    for each in (revoked, later):
        assert server.client(each.token).refused("get_caller") == (401, "unauthenticated")


def test_a_new_folder_gets_a_token_by_command(project, server, api):
    back_up(project)
    server.stop()
    restore(project, "monday.db", "--data", "new")

    made = project.bailiff("token", "create", "keeper", "--scope", "admin", "--data", "new")

    server.launch("--data", "new")
    assert server.client(made.stdout.strip()).check()["ok"]


def test_later_spend_is_not_counted_and_a_running_call_costs_its_worst_case(
    project, server, sqlite
):
    priced = {"price": {"per_call": 0.25}}
    quick = project.scripted(PASS, classes=["quick"], **priced)
    project.configure(project.route("held", **priced), quick)
    api = sqlite.start()
    api.ask()
    project.await_calls(1)
    sqlite.back_up()
    api.await_state(api.ask("later", target_worker_class="quick"), "validated")
    project.let_answer()
    project.configure()

    sqlite.go_back()

    budget = sqlite.start().get_budget(session_id="draft")
    assert (budget["spent"]["usd"], budget["reserved"]["usd"]) == (0.25, 0)
    server.assert_sound()


def test_with_no_later_store_text_that_was_forgotten_since_is_back_with_a_warning(project):
    for name in ("before", "since"):
        project.ask(resource_id=name, text=f"Erased {name} the backup.")
    project.bailiff("forget", "before", "--no-compact")
    content = back_up(project).read_bytes()
    project.bailiff("forget", "since")
    project.database.unlink()

    report = restore(project, "monday.db")

    assert any("Erase it again" in warning for warning in report["warnings"])
    assert b"Erased before the backup." not in content
    assert project.show("before")["question"] is None
    assert project.show("since")["question"]["input"] == {"text": "Erased since the backup."}


# The files.


def test_the_store_that_was_there_is_set_aside_whole(project, server):
    api = server.start()
    api.decided("early")
    file = back_up(project)
    content = file.read_bytes()
    api.decided("late")
    server.kill()

    done = project.bailiff("restore", "monday.db", "--replace", umask=0)

    (aside,) = project.database.parent.glob("replaced-*")
    assert "The restored store is sound: 1 handoff, 1 result" in done.stdout
    assert f"is now in .bailiff/{aside.name}." in done.stdout
    assert done.stderr.count("Warning: ") == 1
    assert file.read_bytes() == content
    assert list(project.folder.glob("monday*")) == [file]
    assert stat.S_IMODE(project.database.stat().st_mode) == 0o600
    assert [view["resource_id"] for view in project.listed()] == ["early"]
    assert [view["resource_id"] for view in project.listed("--data", aside)] == ["early", "late"]


def test_a_store_is_replaced_only_on_request_and_a_rehearsal_leaves_it_alone(project):
    project.ask()
    back_up(project)
    project.ask(resource_id="later")
    before = files_in(project.database.parent)

    assert "--replace" in project.bailiff("restore", "monday.db", status=2).stderr
    assert restore(project, "monday.db", "--data", "a/new/folder")["set_aside"] is None

    assert files_in(project.database.parent) == before
    assert len(project.listed("--data", "a/new/folder")) == 1
    assert len(project.calls()) == 2


def test_a_store_is_not_replaced_under_its_server(project, server, api):
    back_up(project)
    api.ask()

    assert "is held by" in project.bailiff("restore", "monday.db", "--replace", status=2).stderr

    server.assert_sound(handoffs=1)
    assert list(project.database.parent.glob("replaced-*")) == []


@pytest.mark.parametrize("state", ["garbage", "newer", "only its log"])
def test_a_backup_replaces_a_store_that_cannot_be_opened(project, server, api, state):
    api.decided()
    back_up(project)
    api.decided("later")
    server.kill()
    if state == "garbage":
        project.database.write_bytes(b"Not a database. " * 1000)
    elif state == "newer":
        edit(project.database, "PRAGMA user_version = 999")
    else:
        project.database.unlink()

    report = restore(project, "monday.db", "--replace")

    assert (report["set_aside"] is None) == (state == "only its log")
    project.assert_sound(handoffs=1)


def test_a_snapshot_of_the_files_restores_with_what_its_log_holds(project, server, api):
    api.ask()
    lease = api.lease()
    server.kill()
    snapshot = project.folder / "snapshot"
    snapshot.mkdir()
    for name in ("bailiff.db", "bailiff.db-wal"):
        shutil.copy(project.database.with_name(name), snapshot)
    before = files_in(snapshot)

    assert restore(project, "snapshot/bailiff.db", "--replace")["attempts_released"] == 1

    assert files_in(snapshot) == before
    assert server.start().refused("complete", **answer(lease)) == (409, "lease_lost")


def test_a_full_disk_leaves_the_store_as_it_was(project):
    project.ask(text="x" * 500_000)
    back_up(project)
    before = files_in(project.folder)

    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    done = project.bailiff("restore", "monday.db", "--replace", status=3, preexec_fn=little_room)

    assert "cannot be restored" in done.stderr
    assert files_in(project.folder) == before


def test_what_an_interrupted_restore_left_is_written_over(project):
    project.ask()
    back_up(project)
    for ending in ("", "-wal", "-journal"):
        project.write(f".bailiff/bailiff.db.restoring{ending}", "Half of one. " * 1000)
    left = project.folder / ".bailiff/bailiff.db.restoring"
    assert "interrupted" in project.bailiff("restore", left, "--replace", status=2).stderr
    assert left.read_text().startswith("Half of one.")

    assert restore(project, "monday.db", "--replace")["audit"]["results"] == 1

    assert list(project.database.parent.glob("*restoring*")) == []


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ([], "Name the backup"),
        (["missing.db"], "is not a file"),
        (["."], "is not a file"),
        (["gate.json", "--server", "http://127.0.0.1:1"], "takes no --server"),
        (["gate.json", "--store", "postgres://127.0.0.1:1/none"], "--store"),
        (["--store", "monday.db"], "--store"),
    ],
)
def test_a_mistake_is_refused_before_a_folder_is_made(project, arguments, remedy):
    assert remedy in project.bailiff("restore", *arguments, status=2).stderr

    assert not project.database.parent.exists()


# PostgreSQL.


def test_a_database_is_not_restored_under_its_server_or_without_a_store(postgres, project, server):
    database, empty = postgres.new_database(), postgres.new_database()
    api = server.start("--store", database.url)
    api.ask()
    lease = api.lease()
    project.write("monday.db", "")

    served = project.bailiff("restore", "--store", database.url, status=3).stderr
    unloaded = project.bailiff("restore", "--store", empty.url, status=3).stderr
    misplaced = project.bailiff("restore", "monday.db", "--replace", status=2).stderr

    assert "a server is serving it" in served
    assert "Load the dump" in unloaded
    assert "is in PostgreSQL" in misplaced
    assert PASSWORD_MARKER not in served + unloaded + misplaced
    assert empty.sql(OWN_TABLES) == []
    api.complete(**answer(lease))
    server.assert_sound(results=1)


def test_restoring_a_database_again_does_no_harm(postgres, project, server):
    store = OnPostgres(server, postgres)
    api = store.start()
    running = api.ask()
    api.lease()
    store.back_up()
    first = store.go_back()

    second = restore(project, "--store", store.database.url)

    assert (first["attempts_released"], second["attempts_released"]) == (1, 0)
    assert second["audit"] == first["audit"]
    assert statuses(store.start().view(running)) == ["released"]


def test_a_restored_backup_moves_to_postgres_and_still_knows_that_it_was_restored(
    postgres, project, server, sqlite
):
    repair = CommandConsumer(project, "repair")
    configure_consumers(project, repair.entry(polarity=["negative"]))
    api = sqlite.start()
    running = api.ask()
    lease = api.lease()
    sqlite.back_up()
    sqlite.go_back()
    database = postgres.new_database()

    project.bailiff("store", "copy", database.url)

    api = server.start("--store", database.url)
    assert api.refused("complete", **answer(lease)) == (409, "lease_lost")
    api.complete(**answer(api.lease(), REJECTED))
    assert ids(await_doubts(api, 1)) == [running]
    assert repair.noted("calls") == []
    server.assert_sound()


def test_a_database_of_a_newer_format_is_refused_untouched(postgres, project, server):
    database = postgres.new_database()
    server.start("--store", database.url).decided()
    server.stop()
    database.sql("UPDATE store SET bailiff_format = 999")
    everything = [f"TABLE {name}" for name in database.sql(OWN_TABLES)]
    before = database.sql(*everything)

    for command in (["restore"], ["serve", "--listen", "127.0.0.1:0"]):
        assert "999" in project.bailiff(*command, "--store", database.url, status=2).stderr

    assert database.sql(*everything) == before
