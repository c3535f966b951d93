"""Every release opens the store of each format that there has been, and finds it whole.

scripts/lib/make_store_fixture.py makes the folders, and names each resource after its fate.
"""

import json
import lzma
import sqlite3
from contextlib import closing

import pytest
from consumer import CommandConsumer
from harness import CHECKOUT, statuses
from keeping import configure_consumers, format_of, postgres_tool, restore
from server import PASSED, answer

STORES = CHECKOUT / "tests/fixtures/stores"


class Fixture:
    def __init__(self, folder):
        self.folder = folder
        self.expected = json.loads(self.read("expected.json"))
        self.handoffs = [
            each["reply"] for each in self.expected["views"] if each["operation"] == "get_handoff"
        ]

    def read(self, name):
        return lzma.decompress((self.folder / f"{name}.xz").read_bytes())

    def id_of(self, resource_id):
        return next(v["handoff_id"] for v in self.handoffs if v["resource_id"] == resource_id)

    def serve(self, server, *arguments):
        server.launch(*arguments)
        server.meet(self.expected["tokens"]["admin"])
        return server.admin


@pytest.fixture(params=sorted(STORES.glob("format-*")), ids=lambda folder: folder.name)
def old(request):
    return Fixture(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def where(request, project, old):
    """Puts the store in place, and gives the arguments that make a server use it."""
    if request.param == "sqlite":
        project.write(project.database, old.read("bailiff.db"))
        return ()
    url = request.getfixturevalue("postgres").new_database().url
    postgres_tool("psql", "-Xq", "-v", "ON_ERROR_STOP=1", url, input=old.read("postgres.sql"))
    return ("--store", url)


def as_recorded(now, then):
    """`now`, without the members that later releases have added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_recorded(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_recorded, now, then))
    return now


def assert_repeats(api, calls):
    assert calls
    for call in calls:
        reply = api.call(call["operation"], **call["members"]).body
        assert as_recorded(reply, call["reply"]) == call["reply"], call["operation"]


def test_the_format_of_today_and_each_before_it_has_a_folder(postgres, project, server):
    project.bailiff("event", "post", "resume_request", "--key", "wake")
    database = postgres.new_database()
    server.launch("--store", database.url, "--data", "elsewhere")
    today = format_of(project.database)

    assert database.sql("SELECT bailiff_format FROM store") == [str(today)]
    assert {folder.name for folder in STORES.iterdir()} == {
        f"format-{number}" for number in range(1, today + 1)
    }, "Run scripts/lib/make_store_fixture.py."


def test_a_folder_has_a_handoff_of_every_kind(old):
    states = {"queued", "leased", "validated", "consumed", "failed", "cancelled"}
    receipts = [receipt for view in old.handoffs for receipt in view["receipts"]]

    assert {view["state"] for view in old.handoffs} == states
    assert {receipt["effect"] for receipt in receipts} == {"done", "pending", "in_doubt"}
    endings = {status for view in old.handoffs for status in statuses(view)}
    assert endings >= {"active", "valid", "invalid", "failed", "cancelled"}
    for member in ("panel", "seat_of", "appeal_of", "pruned_at", "flags", "private"):
        assert any(view.get(member) for view in old.handoffs), member


def test_it_is_sound_and_shows_all_that_it_did(project, server, old, where):
    api = old.serve(server, *where)

    assert_repeats(api, old.expected["views"])
    project.assert_sound(handoffs=len(old.handoffs))


def test_it_asks_nothing_again_and_applies_nothing_twice(server, old, where):
    api = old.serve(server, *where)
    before = api.check()

    for each in old.expected["submits"]:
        response = api.call("submit", **each["request"])
        assert (response.status, response.body["handoff_id"]) == (200, each["handoff_id"])
    assert_repeats(api, old.expected["remembered"])
    for view in old.handoffs:
        for receipt in view["receipts"]:
            if receipt["consumer"] not in view["owed_to"]:
                again = api.consume(handoff_id=view["handoff_id"], consumer=receipt["consumer"])
                assert again["status"] == "already_consumed"
                assert again["receipt_id"] == receipt["receipt_id"]
    assert api.refused("consume", handoff_id=old.id_of("pruned"), consumer="new") == (410, "pruned")

    assert api.get_session(session_id="draft")["version"] == 2
    server.assert_sound(**{name: before[name] for name in ("handoffs", "results", "receipts")})


def test_its_tokens_are_as_they_were(server, old, where):
    old.serve(server, *where)
    reader, revoked = (server.client(old.expected["tokens"][n]) for n in ("reader", "revoked"))

    assert reader.view(old.id_of("consumed"))["state"] == "consumed"
    assert reader.refused("get_handoff", handoff_id=old.id_of("failed")) == (403, "forbidden")
    assert revoked.refused("get_caller") == (401, "unauthenticated")


def test_its_work_goes_on(project, server, old, where):
    repair, indexer = (CommandConsumer(project, name) for name in ("repair", "indexer"))
    entries = (repair.entry(gates=["tone"]), indexer.entry(gates=["tone"], idempotent=True))
    configure_consumers(project, *entries)
    api = old.serve(server, *where)
    owed = {
        each["consumer"]: each["receipt_id"] for each in api.view(old.id_of("owed"))["receipts"]
    }

    api.complete(**old.expected["lease"], output=PASSED)
    api.retry(handoff_id=old.id_of("failed"))
    for lease in (api.lease(), api.lease()):
        api.complete(**answer(lease))
    api.decided("new")
    indexer.await_noted("effects")
    assert repair.noted("calls") == []
    api.settle_effect(receipt_id=owed["repair"], applied=False)
    repair.await_noted("effects")
    project.bailiff("forget", "panel")

    for name in ("leased", "queued", "failed"):
        assert api.consume(handoff_id=old.id_of(name), consumer="editor")["status"] == "consumed"
    assert [repair.keys("effects"), indexer.keys("effects")] == [
        [owed["repair"]],
        [owed["indexer"]],
    ]
    server.assert_sound()


@pytest.fixture(params=sorted(STORES.glob("format-*"))[1:], ids=lambda folder: folder.name)
def with_ladders(request):
    """Format 1 had no ladders, measurements or ledgers."""
    return Fixture(request.param)


def test_it_has_a_ladder_a_measurement_and_a_spot_check(with_ladders):
    gates = {view["task_or_gate"] for view in with_ladders.handoffs}

    assert gates >= {"ladder", "ladder#cheap", "ladder#measure#careful", "ladder#spot-check#owner"}


def test_its_signed_ledger_gives_an_empty_store_every_verdict(project, with_ladders):
    for name, content in with_ladders.expected["ledger"].items():
        project.write(name, content)

    done = project.bailiff("status", "ladder.json", "--ledger", "verdicts", "--json", status=1)

    assert [item["standing"] for item in done.values] == ["pass", "reject"]


def test_a_migration_that_fails_changes_nothing(project):
    project.write(project.database, Fixture(STORES / "format-1").read("bailiff.db"))
    with closing(sqlite3.connect(project.database)) as database:
        # One of the last tables to be read.
        database.execute("ALTER TABLE tokens RENAME TO mislaid")
        before = list(database.iterdump())

    assert "cannot be opened: no such table: tokens" in project.bailiff("list", status=3).stderr

    assert format_of(project.database) == 1
    with closing(sqlite3.connect(project.database)) as database:
        assert list(database.iterdump()) == before
        database.execute("ALTER TABLE mislaid RENAME TO tokens")
    project.assert_sound()


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE handoffs SET trace = 'x' WHERE key = 2",
        "UPDATE handoffs SET policy = '{' WHERE key = 2",
        "UPDATE attempts SET status = 'zz' WHERE handoff = 2",
        "UPDATE attempts SET provenance = '{' WHERE handoff = 2",
    ],
)
def test_a_damaged_row_is_named_and_is_left_behind_only_on_request(project, edit):
    old = Fixture(STORES / "format-1")
    project.write(project.database, old.read("bailiff.db"))
    with closing(sqlite3.connect(project.database)) as database, database:
        database.execute(edit)
        (lost,) = database.execute("SELECT id FROM handoffs WHERE key = 2").fetchone()

    assert "number 2 in `handoffs`" in project.bailiff("list", status=3).stderr

    project.bailiff("backup", "all.db")
    assert (
        "Nothing was restored" in project.bailiff("restore", "all.db", "--replace", status=1).stdout
    )
    assert format_of(project.database) == 1
    report = restore(project, "all.db", "--replace", "--allow-damage", status=1)
    assert lost in [fault["handoff_id"] for fault in report["audit"]["faults"]]
    assert "missing" in project.bailiff("show", lost, status=3).stderr
    for view in old.handoffs:
        if view["handoff_id"] != lost:
            assert project.show(view["handoff_id"])["result"] == view["result"]


def test_its_backup_restores(project, server, old):
    project.write("backup.db", old.read("backup.db"))

    report = restore(project, "backup.db")

    assert (report["attempts_released"], report["effects_put_in_doubt"]) == (1, 1)
    api = old.serve(server)
    for view in old.handoffs:
        if view["resource_id"] not in ("leased", "owed"):
            assert as_recorded(api.view(view["handoff_id"]), view) == view
    assert api.refused("complete", **old.expected["lease"], output=PASSED) == (409, "lease_lost")
    server.assert_sound(handoffs=len(old.handoffs))


def test_its_bundle_checks(project, old):
    file = project.write("bundle.json", old.read("bundle.json"))

    report = project.bailiff("check", file, "--json").value

    assert (report["faults"], report["handoffs"]) == ([], len(old.handoffs))
