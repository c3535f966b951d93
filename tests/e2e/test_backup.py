"""`bailiff backup` copies a store as it stood at one moment, even while it is served."""

import contextlib
import fcntl
import itertools
import os
import resource
import shutil
import signal
import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import statuses, wait_until
from keeping import back_up, edit, files_in, restore
from postgres import PASSWORD_MARKER
from server import answer, checkpoint, held, job

CLIENTS = 4
ROUNDS_BEFORE = 100
ROUNDS_AFTER = 25
# So that the backup takes long enough for commits to fall within it.
BALLAST = 32


class Load:
    """Clients that submit, claim, complete and consume. Each list holds acknowledged replies."""

    def __init__(self, server):
        self.server = server
        self.submitted, self.leases, self.completed, self.consumed = [], [], [], []
        self.abandoned = []
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(CLIENTS)
        self._clients = [self._pool.submit(self._work, f"client-{n}") for n in range(CLIENTS)]

    def _work(self, name):
        api = self.server.client(validates=False)
        version = 0
        for n in itertools.count():
            if self._stopping.is_set():
                return
            fields = {"source_session_id": name, "target_worker_class": name}
            self.submitted.append(api.ask(f"{name}/{n}", **fields))
            lease = api.lease(worker_class=name)
            self.leases.append(lease)
            if n % 10 == 0:
                self.abandoned.append(lease)
                continue
            self.completed.append(lease | api.complete(**answer(lease)))
            step = checkpoint(version, n, name)
            terms = {"handoff_id": lease["handoff_id"], "consumer": "editor"}
            self.consumed.append(api.consume(**terms, checkpoint=step))
            version += 1

    def await_rounds(self, more):
        goal = len(self.consumed) + more

        def is_reached():
            for client in self._clients:
                assert not client.done(), client.exception()
            return len(self.consumed) >= goal

        wait_until(is_reached, f"{goal} receipts")

    def so_far(self):
        names = ("submitted", "leases", "completed", "consumed", "abandoned")
        return {name: list(getattr(self, name)) for name in names}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for client in self._clients:
            client.result()
        self._pool.shutdown()


def test_a_backup_under_load_restores_passes_check_and_refuses_every_old_lease(project, server):
    api = server.start()
    api.validates = False
    for n in range(BALLAST):
        api.ask(f"ballast/{n}", text="x" * 900_000, target_worker_class="nobody")
    with Load(server) as load:
        load.await_rounds(ROUNDS_BEFORE)
        cursor = api.journal(limit=1)["next_cursor"]
        before = load.so_far()
        made = project.bailiff("backup", "monday.db", "--json").value
        by_the_end = load.so_far()
        load.await_rounds(ROUNDS_AFTER)
    journal = api.entries()
    server.stop()

    restored = restore(project, "monday.db", "--replace")

    project.assert_sound(handoffs=made["handoffs"])
    server.start().validates = False
    api = server.admin
    views = {view["handoff_id"]: view for view in api.whole("list_handoffs", "handoffs")}
    assert set(before["submitted"]) <= set(views)
    attempts = {each["attempt_id"]: each for view in views.values() for each in view["attempts"]}
    assert {lease["attempt_id"] for lease in before["leases"]} <= set(attempts)
    for each in before["completed"]:
        assert views[each["handoff_id"]]["result"]["result_hash"] == each["result_hash"]
    for each in before["consumed"]:
        again = api.consume(handoff_id=each["handoff_id"], consumer="editor")
        assert again == each | {"status": "already_consumed"}
    for lease in before["abandoned"]:
        assert attempts[lease["attempt_id"]]["code"] == "restore"

    # It is of one moment: a prefix of the journal, with each checkpoint at its receipt.
    kept = made["journal_entries"]
    assert kept < len(journal)
    assert api.entries()[:kept] == journal[:kept]
    names = [f"client-{n}" for n in range(CLIENTS)]
    for name in names:
        receipts = [v for v in views.values() if v["source_session_id"] == name and v["receipts"]]
        assert api.get_session(session_id=name, limit=0)["version"] == len(receipts)

    # The same questions get the same numbers again, which is when an id could be reused.
    for name in names:
        for n in range(sum(lease["source_session_id"] == name for lease in load.leases)):
            if not any(view["resource_id"] == f"{name}/{n}" for view in views.values()):
                api.ask(f"{name}/{n}", source_session_id=name, target_worker_class=name)
    fresh = [lease for name in names for lease in api.leases(worker_class=name, max=100)]
    later = [lease for lease in load.leases if lease["attempt_id"] not in attempts]
    assert later
    assert {lease["handoff_id"] for lease in later} & {lease["handoff_id"] for lease in fresh}
    assert not {lease["attempt_id"] for lease in fresh} & {e["attempt_id"] for e in load.leases}
    for lease in load.leases:
        assert api.refused("heartbeat", **held(lease)) == (409, "lease_lost")
        assert api.refused("complete", **answer(lease)) == (409, "lease_lost")
    assert api.refused("journal", cursor=cursor) == (422, "invalid_request")
    for lease in fresh:
        api.complete(**answer(lease))
    server.assert_sound()

    def writes(acknowledged):
        return sum(len(each) for name, each in acknowledged.items() if name != "abandoned")

    print(
        f"\n{CLIENTS} clients had {writes(before)} writes acknowledged before the backup, "
        f"{writes(by_the_end) - writes(before)} during it and "
        f"{writes(load.so_far()) - writes(by_the_end)} after it.\n"
        f"It has {made['bytes']} bytes, {made['handoffs']} handoffs and {kept} of "
        f"{len(journal)} journal entries, and lacks no write from before it.\n"
        f"The restore released {restored['attempts_released']} attempts, and check found "
        f"{restored['audit']['fault_count']} faults.\n"
        f"Refused with lease_lost: {len(load.leases) - len(later)} lease tokens from before the "
        f"backup and {len(later)} from after it. None of {len(fresh)} new attempts reused an id."
    )


def test_a_backup_says_what_it_holds_and_is_one_private_file(project):
    project.write_chapters(3)
    project.gate()
    (project.folder / "backups").mkdir()

    said = project.bailiff("backup", "backups/monday.db", umask=0).stdout
    made = project.bailiff("backup", "backups/tuesday.db", "--json").value

    assert "Backed up 3 handoffs and 15 journal entries to backups/monday.db." in said
    assert "private ones too" in said
    files = sorted((project.folder / "backups").iterdir())
    assert [file.name for file in files] == ["monday.db", "tuesday.db"]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert made["bytes"] == files[1].stat().st_size
    assert (made["handoffs"], made["journal_entries"]) == (3, 15)
    project.assert_sound(journal_entries=15)


def test_a_backup_has_what_a_crashed_server_left_in_its_log_but_not_its_token(project, server):
    api = server.start()
    decided = api.decided(private={"expected": "the gold answer"})
    server.kill()
    assert project.database.with_name("bailiff.db-wal").stat().st_size > 0

    content = back_up(project).read_bytes()

    assert b"the gold answer" in content
    assert api.token.encode() not in content
    restore(project, "monday.db", "--data", "rehearsal")
    view = project.bailiff("show", decided, "--json", "--data", "rehearsal").value
    assert statuses(view) == ["valid"]


def test_a_backup_is_taken_while_a_run_holds_the_folder(project):
    project.configure(project.route("held"))
    project.write_chapters(2)
    run = project.start("run", "gate.json", "chapters")
    project.await_calls(2)

    back_up(project)

    project.let_answer()
    run.finish()
    assert restore(project, "monday.db", "--replace")["attempts_released"] == 2


@pytest.mark.parametrize(
    "name",
    [
        "two words.db",
        'it\'s "quoted"; --.db',
        "第一回.db",
        "file:monday.db?mode=memory#%41",
        ":memory:",
        "./-monday",
        os.fsdecode(b"not-utf-8-\xff"),
        "x" * 200,
    ],
    ids=range(8),
)
def test_any_name_will_do(project, name):
    project.ask()
    before = set(project.folder.iterdir())

    assert project.bailiff("backup", name, "--json").value["handoffs"] == 1

    assert set(project.folder.iterdir()) - before == {project.folder / name}
    assert restore(project, name, "--replace")["audit"]["results"] == 1


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("one.json", "is there already"),
        (".bailiff/bailiff.db", "is there already"),
        ("dangling", "is there already"),
        (".bailiff", "the name of a new file"),
        ("backups/", "the name of a new file"),
        ("-", "the name of a new file"),
        ("", "the name of a new file"),
        ("missing/monday.db", "cannot be written"),
        ("x" * 300, "cannot be written"),
    ],
    ids=range(9),
)
def test_a_destination_that_is_not_a_new_file_is_refused(project, name, remedy):
    project.ask()
    (project.folder / "dangling").symlink_to("nowhere")
    before = files_in(project.folder)

    assert remedy in project.bailiff("backup", name, status=2).stderr

    assert files_in(project.folder) == before


def test_a_link_in_the_place_of_the_draft_is_not_written_through(project):
    project.ask()
    project.write("novel.txt", "The only copy.")
    (project.folder / "monday.db.partial").symlink_to("novel.txt")

    project.bailiff("backup", "monday.db", status=None)

    assert (project.folder / "novel.txt").read_bytes() == b"The only copy."
    assert not (project.folder / "monday.db").is_symlink()


def test_two_backups_do_not_share_a_file_and_an_abandoned_draft_is_written_over(project):
    project.ask()
    with open(project.folder / project.write("monday.db.partial", "Half of one.")) as draft:
        fcntl.flock(draft, fcntl.LOCK_EX)
        assert "another backup" in project.bailiff("backup", "monday.db", status=3).stderr
        assert draft.read() == "Half of one."

    file = back_up(project)

    assert list(project.folder.glob("monday*")) == [file]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert restore(project, file, "--replace")["audit"]["results"] == 1


def test_a_full_destination_leaves_no_file_and_the_server_goes_on(project, api):
    api.ask(text="x" * 500_000)

    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    done = project.bailiff("backup", "monday.db", status=3, preexec_fn=little_room)

    assert "No backup" in done.stderr
    assert list(project.folder.glob("monday*")) == []
    assert api.call("submit", **job("next")).status == 201
    assert project.bailiff("backup", "monday.db", "--json").value["handoffs"] == 2


def test_there_is_no_backup_of_a_folder_without_a_store(project):
    project.bailiff("backup", "monday.db", status=2)

    assert list(project.folder.glob("monday*")) == []
    assert not project.database.exists()


def test_a_torn_store_gives_no_backup(project):
    project.ask()
    os.truncate(project.database, project.database.stat().st_size // 2)

    assert "No backup" in project.bailiff("backup", "monday.db", status=3).stderr

    assert list(project.folder.glob("monday*")) == []


def test_a_backup_is_not_taken_over_the_network(project, server, api):
    project.environment["BAILIFF_TOKEN"] = api.token

    done = project.bailiff("backup", "monday.db", "--server", server.url, status=2)

    assert "takes no --server" in done.stderr
    assert list(project.folder.glob("monday*")) == []


def test_a_store_in_postgres_is_left_to_pg_dump(postgres, project, server):
    database = postgres.new_database()
    server.start("--store", database.url)

    said = project.bailiff("backup", "monday.db", status=2).stderr

    assert "pg_dump --schema bailiff" in said
    assert database.shown_url in said
    assert PASSWORD_MARKER not in said


def test_a_backup_that_is_merely_copied_into_place_is_refused(project):
    project.ask()
    file = back_up(project)
    shutil.rmtree(project.database.parent)
    project.database.parent.mkdir()
    shutil.copy(file, project.database)

    for command in (["list"], ["run", "one.json"], ["serve", "--listen", "127.0.0.1:0"]):
        assert "bailiff restore" in project.bailiff(*command, status=3).stderr

    assert project.database.read_bytes() == file.read_bytes()


def with_a_live_log(file, statement):
    """Leaves the change only in the write-ahead log, as a crash would."""
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.execute(statement)
        left = {path: path.read_bytes() for path in (file, file.with_name(file.name + "-wal"))}
    for path, content in left.items():
        assert content
        path.write_bytes(content)


@pytest.mark.parametrize("with_log", [False, True])
def test_a_store_of_a_newer_format_is_refused_untouched(project, with_log):
    project.ask()
    data = project.database.parent
    if with_log:
        with_a_live_log(project.database, "PRAGMA user_version = 999")
    else:
        edit(project.database, "PRAGMA user_version = 999")
    before = files_in(data)

    for command in (
        ["list"],
        ["check"],
        ["run", "one.json"],
        ["serve", "--listen", "127.0.0.1:0"],
        ["prune", "--older-than", "0s"],
        ["forget", "letter"],
        ["restore", project.database, "--data", "elsewhere"],
        ["backup", "monday.db"],
    ):
        assert "999" in project.bailiff(*command, status=2).stderr
        after = files_in(data)
        # A reader may leave an empty log.
        assert {name: content for name, content in after.items() if content} == before, command
