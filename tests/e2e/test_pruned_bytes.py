"""No byte of an erased text is left in the store's files."""

import contextlib
import sqlite3

import pytest
from erasing import MARK, consumed, event
from harness import Reply
from jury import PAIR, Jury
from keeping import back_up, postgres_tool, restore
from provider import stored_bytes
from server import REJECTED, answer, held, job


def scatter(project, server, start, others):
    """Marks every kind of text about `secret`, amid other work. Also returns the marks."""
    said = Reply(stderr=f"{MARK}-stderr", status=1)
    project.configure(project.scripted(said, classes=["broken"]))
    api = start()
    api.validates = False
    jury = Jury(server)

    def other_work(size):
        bodies = [job(f"other/{size}/{n}", text="y" * (n * 37 % 900)) for n in range(others)]
        api.batch(operations=[{"op": "submit", "body": body} for body in bodies])
        leases = api.leases(max=others)
        api.batch(operations=[{"op": "complete", "body": answer(lease)} for lease in leases])

    for size in (1, 40, 3000):

        def text(place, size=size):
            return f"{MARK}-{place} " * size

        def short(place, size=size):
            return text(place, min(size, 40))

        other_work(size)
        fields = {"text": text("question"), "relay_or_native_refs": {"note": short("refs")}}
        api.ask("secret", **fields, private=text("replaced"))
        withheld = {"private": text("private"), "forbidden_text": [short("forbidden")]}
        handoff_id = api.ask("secret", **fields, **withheld)
        own = {"handoff_id": handoff_id}
        api.fail(reason=short("reason"), **held(api.lease(request_key=f"claim {size}")))
        api.relay_export(**own, request_key=f"relay {size}")
        api.cancel(**own, request_key=f"cancel {size}")
        api.retry(**own, request_key=f"retry {size}")
        api.complete(**answer(api.lease(), REJECTED | {"reason": text("output")}))
        api.consume(**own, consumer="editor", request_key=f"consume {size}")
        terms = {"reason": short("appeal"), "request_key": f"appeal {size}"}
        appeal = api.appeal(**own, **terms)["handoff_id"]
        api.cancel(handoff_id=appeal, request_key=f"withdraw {size}")
        posted = api.post_event(
            **event(f"{size}", "secret", text("payload")), request_key=f"{size}"
        )
        api.consume_event(event_id=posted["event_id"], consumer="editor", request_key=f"{size}")
        panel = jury.convene(PAIR, "secret", text=text("panel"))
        jury.vote("first", {"verdict": "pass", "reason": text("vote")})
        jury.vote("second")
        api.consume(handoff_id=panel, consumer="editor", request_key=f"tally {size}")
    other_work(0)
    broken = api.ask("secret", target_worker_class="broken", policy={"max_attempts": 1})
    api.await_state(broken, "failed")
    places = "question refs private forbidden reason output appeal payload panel vote stderr"
    return api, [f"{MARK}-{place}".encode() for place in places.split()]


@pytest.mark.parametrize(
    ("command", "serving"),
    [("forget", "running"), ("forget", "killed"), ("prune", "running"), ("prune", "stopped")],
)
def test_no_byte_of_the_text_is_left_in_the_data_folder(project, server, command, serving):
    api, places = scatter(project, server, server.start, others=100)
    if serving != "running":
        server.kill() if serving == "killed" else server.stop()
    before = stored_bytes(project)
    assert [place for place in places if place not in before] == []
    arguments = ["secret"] if command == "forget" else ["--older-than", "0s"]

    report = project.bailiff(command, *arguments, "--json").value

    assert (report["handoffs"], report["events"], report["compacted"]) == (10, 3, True)
    after = stored_bytes(project)
    assert MARK.encode() not in after
    assert len(after) < len(before)
    assert project.show("other/40/1")["question"]["input"] == {"text": "y" * 37}
    project.assert_sound(handoffs=416)
    if serving == "running":
        consumed(api, "later")
        assert MARK not in server.stop().stderr
        assert MARK.encode() not in stored_bytes(project)


def test_no_byte_of_the_text_is_left_in_postgres_after_vacuum_full(postgres, project, server):
    database = postgres.new_database()
    api, places = scatter(project, server, lambda: server.start("--store", database.url), others=5)

    def dump():
        # With the hex digits of its bytea columns made text again.
        text = postgres_tool("pg_dump", "--schema", "bailiff", database.url)
        return [place for place in places if place in text or place.hex().encode() in text]

    assert dump() == places
    # As autovacuum would.
    database.sql("ANALYZE")

    said = project.bailiff("forget", "secret").stdout

    assert "VACUUM FULL bailiff.texts, bailiff.memos" in said
    assert api.compact() == {"compacted": False}
    server.assert_sound()
    server.stop()
    assert dump() == []
    database.sql("VACUUM FULL bailiff.texts, bailiff.memos", "CHECKPOINT")
    samples = database.sql(
        "SELECT tablename FROM pg_stats WHERE schemaname = 'bailiff' AND "
        f"concat(histogram_bounds, most_common_vals) LIKE '%{MARK.encode().hex()}%'"
    )
    assert samples == []
    files = database.sql(
        "SELECT file FROM (SELECT 'base/' || oid || '/' AS folder FROM pg_database WHERE datname = "
        "current_database()) AS own, pg_ls_dir(folder) AS file "
        f"WHERE position('{MARK}'::bytea IN pg_read_binary_file(folder || file)) > 0"
    )
    assert files == []


@pytest.mark.parametrize("about", ["handoff", "event"])
def test_a_later_run_finishes_what_no_compact_left(project, api, about):
    api.ask(text=MARK) if about == "handoff" else api.post_event(**event("wake", payload=MARK))

    assert not project.bailiff("forget", "letter", "--no-compact", "--json").value["compacted"]
    assert MARK.encode() in stored_bytes(project)

    assert project.bailiff("forget", "letter", "--json").value["compacted"]
    assert MARK.encode() not in stored_bytes(project)


def test_an_older_store_in_the_folder_is_named_as_not_erased(project):
    project.write_chapters(1)
    project.gate()
    assert project.bailiff("prune", "--older-than", "1d", "--json").value["unused_stores"] == []
    set_aside = restore(project, back_up(project), "--replace")["set_aside"]

    said = project.bailiff("prune", "--older-than", "0s").stdout

    assert f"Not erased: the older store in {set_aside}." in said


def test_a_reader_in_the_way_is_reported_and_the_server_goes_on(project, server, api):
    consumed(api, "large", text="x" * 500_000)
    consumed(api, text=MARK)
    api.compact()
    with contextlib.closing(sqlite3.connect(project.database)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM texts").fetchall()
        log = project.database.with_name("bailiff.db-wal")
        before = log.stat().st_size

        done = project.bailiff("forget", "letter", status=3)

        said = done.stderr
        assert "Erased the text of 1 handoff" in done.stdout
        assert "may still be in the files" in said
        assert "a backup or another program" in said
        assert api.refused("compact") == (409, "wrong_state")
        assert log.stat().st_size < before + project.database.stat().st_size
        consumed(api, "meanwhile")
    project.bailiff("forget", "letter")
    assert MARK.encode() not in stored_bytes(project)
    server.assert_sound(receipts=3)
