"""Makes tests/fixtures/stores/format-N/ for the store format of a build.

It holds a store with every kind of row, as a SQLite file, a backup and a PostgreSQL dump, and what
that build showed of it. tests/e2e/test_old_stores.py holds every later build to the same.
"""

import argparse
import contextlib
import http.client
import json
import lzma
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

STORES = Path(__file__).resolve().parents[2] / "tests/fixtures/stores"
DEADLINE_S = 60
PASS = {"verdict": "pass", "reason": "Ça se lit bien."}
REJECT = {"verdict": "reject", "reason": "Tobias 已经死了。", "line": 2**63}
POLITE = json.dumps({"reason": "Fine.", "evidence": [], "verdict": "pass"})
RUDE = json.dumps(
    {"reason": "Rude.", "evidence": [{"quote": "Obviously", "fault": "Curt."}], "verdict": "reject"}
)
ROWS = "id,reply,label\na,Yes.,pass\nb,Obviously.,reject\n"
GATE = {
    "source_session_id": "draft",
    "rubric": ["Be polite."],
    "rows": {"from": "rows.csv", "id": "id", "input": ["reply"], "label": "label"},
    "panel": {"rungs": [{"seats": ["cheap"], "decides": ["reject"]}, {"seats": ["careful"]}]},
}
CONFIG: Json = {
    "routes": [
        {
            "name": "priced",
            "kind": "command",
            "classes": ["model"],
            "command": ["sh", "-c", """cat >/dev/null; echo '{"verdict": "pass"}'"""],
            "price": {"per_call": 0.25},
        },
        *(
            {"name": name, "kind": "command", "classes": [name], "command": ["sh", "-c", script]}
            for name, script in {
                "cheap": f"grep -q Obviously && echo '{RUDE}' || echo '{POLITE}'",
                "careful": f"cat >/dev/null; echo '{POLITE}'",
            }.items()
        ),
    ],
    "consumers": [
        {"name": "repair", "gates": ["tone"], "command": ["false"]},
        {"name": "indexer", "gates": ["tone"], "command": ["false"], "idempotent": True},
    ],
}


class Api:
    """Makes each call as a batch of one, which needs no table of paths."""

    def __init__(self, url: str, token: str) -> None:
        self.token = token
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=DEADLINE_S)

    def __call__(self, operation: str, refusal: str | None = None, /, **members: Any) -> Json:
        body = json.dumps({"operations": [{"op": operation, "body": members}]})
        self._connection.request(
            "POST", "/v1/batch", body, {"Authorization": f"Bearer {self.token}"}
        )
        reply: Json = json.load(self._connection.getresponse())["results"][0]["body"]
        if reply.get("code") != refusal:
            sys.exit(f"{operation} gave {reply}")
        return reply

    def until(self, handoff_id: str, holds: Callable[[Json], bool]) -> None:
        deadline = time.monotonic() + DEADLINE_S
        while not holds(view := self("get_handoff", handoff_id=handoff_id)):
            if time.monotonic() > deadline:
                sys.exit(f"{handoff_id} is stuck at {view}")
            time.sleep(0.01)


class Program:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path = path
        self.folder = folder
        self.store = folder / ".bailiff/bailiff.db"

    def run(self, *arguments: str) -> bytes:
        return subprocess.check_output([self.path, *arguments], cwd=self.folder)

    @contextlib.contextmanager
    def serving(self, config: Json) -> Iterator[Api]:
        (self.folder / "bailiff.yaml").write_text(json.dumps(config))
        command = [
            str(self.path),
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--json",
            "--log-level",
            "error",
        ]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout is not None
                url = json.loads(server.stdout.readline())["url"]
                yield Api(url, self.store.with_name("admin.token").read_text().strip())
            finally:
                server.kill()


class Work:
    """Fills a store. Each resource is named after what becomes of it."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.submits: list[Json] = []
        self.remembered: list[Json] = []

    def ask(self, resource_id: str, **fields: Any) -> str:
        request = {
            "source_session_id": "draft",
            "target_worker_class": "reviewer",
            "resource_id": resource_id,
            "task_or_gate": "continuity",
            "job": {
                "input": {"text": f"第一回 📖 É \0 '\\ {resource_id}"},
                "rubric": ["No slips."],
            },
            "return_contract": {"required": ["verdict"]},
            "policy": {"backoff_ms": 0},
        } | fields
        handoff_id: str = self.api("submit", **request)["handoff_id"]
        self.submits.append({"request": request, "handoff_id": handoff_id})
        return handoff_id

    def claim(self, worker_class: str = "reviewer") -> Json:
        terms = {"worker_class": worker_class, "worker_session_id": f"{worker_class}-desk"}
        (lease,) = self.api("claim", **terms, lease_ms=3_600_000)["attempts"]
        return {name: lease[name] for name in ("attempt_id", "lease_token", "fingerprint")}

    def answer(self, output: Json, refusal: str | None = None, **members: Any) -> None:
        self.api("complete", refusal, **self.claim(), output=output, **members)

    def remember(self, operation: str, **members: Any) -> Json:
        members["request_key"] = f"key-{len(self.remembered)}"
        reply = self.api(operation, **members)
        self.remembered.append({"operation": operation, "members": members, "reply": reply})
        return reply

    def settled_handoffs(self) -> None:
        withheld = {"private": {"expected": "pass"}, "forbidden_text": ["the butler did it"]}
        step = {"session_id": "draft", "expected_version": 0, "state": {"next": "第二回"}}
        extras = {"trace": {"run": 7}, "relay_or_native_refs": {"pr": 7}, "checkpoint": step}
        consumed = self.ask("consumed", handoff_id="chapitre-é", **withheld, **extras)
        self.answer({"reason": "It has no verdict."}, "semantic_invalid")
        self.answer(PASS, provenance={"model": "small"}, usage={"input_tokens": 9})
        step = step | {"expected_version": 1}
        self.remember("consume", handoff_id=consumed, consumer="editor", checkpoint=step)
        self.api("consume", handoff_id=consumed, consumer="holder", hold=True)

        flagged = self.ask("flagged")
        lease = self.claim()
        self.api("cancel", handoff_id=flagged)
        self.api("complete", "lease_lost", **lease, output=REJECT)
        self.api("retry", handoff_id=flagged)
        self.answer(PASS)
        self.ask("flagged", source_session_id="second-draft")

        self.ask("failed", policy={"max_attempts": 1})
        lease = self.claim()
        del lease["fingerprint"]
        self.api("fail", **lease, reason="Le modèle est en panne.")
        self.api("cancel", handoff_id=self.ask("cancelled"))
        self.ask("plain", job=None, instructions="Count the words.")
        self.answer({"verdict": 4096})

    def a_panel_and_an_appeal(self) -> None:
        rule = {"seats": ["first", "second"], "tie_break": "chair"}
        panel = self.ask("panel", panel=rule, target_worker_class=None)
        admin = self.api.token
        for seat, vote in {"first": PASS, "second": REJECT, "chair": REJECT}.items():
            juror = self.api("create_token", name=seat, scopes=["work"], worker_classes=[seat])
            self.api.token = juror["token"]
            self.api("complete", **self.claim(seat), output=vote)
            self.api.token = admin
        self.api(
            "appeal", handoff_id=panel, reason="C'est un rêve.", target_worker_class="reviewer"
        )
        self.answer(PASS)

    def items(self) -> None:
        """A chapter is renamed, and another goes. Their context is long enough to be shared."""
        for name, text, terms in (
            ("chapter", "Tobias 笑了。", {}),
            ("renamed", "Tobias 笑了。", {"formerly": "chapter"}),
            ("gone", "Mira left.", {}),
        ):
            job = {
                "input": {"bible": "Tobias 死了。\n" * 400, "text": text},
                "rubric": ["No slips."],
            }
            places = {"bible": {"file": "bible.md"}, "text": {"file": "book.md", "lines": [1, 9]}}
            self.ask(name, job=job, item={"source": "book", "places": places, **terms})
            if not terms:
                self.answer(REJECT)
        self.api("mark_gone", task_or_gate="continuity", resource_id="gone")

    def spend_and_effects(self) -> None:
        self.api("put_budget", session_id="draft", usd=5)
        paid = self.ask("paid", target_worker_class="model")
        self.api.until(paid, lambda view: view["state"] == "validated")
        owed = self.ask("owed", task_or_gate="tone")
        self.answer(REJECT)
        self.api.until(owed, lambda view: sum(bool(r["detail"]) for r in view["receipts"]) == 2)

    def a_batch(self) -> None:
        """Its provider is down, which still leaves the record of a batch, and a call's terms."""
        batched = self.ask("batched", target_worker_class="overnight")
        self.api.until(batched, lambda view: any(a["ended_at"] for a in view["attempts"]))
        self.api("cancel", handoff_id=batched)

    def events_and_a_pruning(self) -> None:
        pruned = self.ask("pruned")
        self.answer(REJECT)
        self.api("consume", handoff_id=pruned, consumer="editor")
        for name in ("pruned", "kept"):
            about = {"idempotency_key": name, "resource_id": name, "session_id": "draft"}
            posted = self.remember("post_event", type="resume_request", payload=["é", 4], **about)
            self.api("consume_event", event_id=posted["event_id"], consumer="editor")
        self.remember("put_session", session_id="notes", expected_version=0, state=[1.5, None])

    def fill(self) -> Json:
        """Returns what a client of this store would have kept."""
        tokens = {"admin": self.api.token}
        for name in ("reader", "revoked"):
            made = self.api("create_token", name=name, scopes=["observe"], resource_prefix="c")
            tokens[name] = made["token"]
        self.api("revoke_token", name="revoked")
        self.settled_handoffs()
        self.a_panel_and_an_appeal()
        self.items()
        self.spend_and_effects()
        self.a_batch()
        self.events_and_a_pruning()
        self.ask("leased")
        lease = self.claim()
        self.ask("queued")
        calls = {"submits": self.submits, "remembered": self.remembered}
        return {"tokens": tokens, "lease": lease, **calls}


def lasting(value: Any) -> Any:
    """Without what depends on when it is read."""
    if isinstance(value, list):
        return [lasting(item) for item in value]
    if not isinstance(value, dict):
        return value
    passing = {"waiting", "next_cursor"} | (
        {"expires_at"} if value.get("status") == "active" else set()
    )
    return {name: lasting(member) for name, member in value.items() if name not in passing}


def views_of(api: Api, journal_entries: int) -> list[Json]:
    listed = api("list_handoffs")["handoffs"]
    reads: list[tuple[str, Json]] = [
        *(("get_handoff", {"handoff_id": view["handoff_id"]}) for view in listed),
        *(("get_history", {"resource_id": name}) for name in ("panel", "pruned", "renamed")),
        *((name, {}) for name in ("get_standing", "list_items")),
        *(("get_session", {"session_id": name}) for name in ("draft", "second-draft", "notes")),
        *((name, {}) for name in ("list_handoffs", "list_events", "list_effects", "list_tokens")),
        ("get_budget", {"session_id": "draft"}),
        ("get_overview", {}),
        # Opening the store adds to it.
        ("journal", {"limit": journal_entries}),
    ]
    return [
        {"operation": operation, "members": members, "reply": lasting(api(operation, **members))}
        for operation, members in reads
    ]


def dump_of(url: str) -> bytes:
    """Plain SQL, without the lines that tie it to one version of PostgreSQL."""
    dump = subprocess.check_output(["pg_dump", "--schema=bailiff", "--no-owner", "--no-acl", url])
    dropped = (b"--", b"\\restrict", b"\\unrestrict", b"SET transaction_timeout")
    return b"".join(line for line in dump.splitlines(True) if not line.startswith(dropped))


def judge_a_table(program: Program) -> Json:
    """Leaves a ladder, labels, measurements, spot checks and verdicts that came from a ledger.

    Returns the files of a project whose signed ledger has the first two rows' verdicts.
    """
    folder = program.folder
    keys = json.loads(program.run("key", "create", "--json"))
    (folder / "rows.csv").write_text(ROWS)
    (folder / "ladder.json").write_text(json.dumps(GATE))
    run = ("run", "ladder.json", "--ledger", "verdicts", "--min-pass", "50%")
    signing = ["env", f"BAILIFF_SIGNING_KEY={keys['secret_key']}", str(program.path)]
    subprocess.check_output([*signing, *run, "--data", "clone"], cwd=folder)
    paths = [folder / "rows.csv", folder / "ladder.json", *folder.glob("verdicts/**/*")]
    files = {str(path.relative_to(folder)): path.read_text() for path in paths if path.is_file()}

    (folder / "rows.csv").write_text(ROWS + "c,Until six.,pass\n")
    checks = {"spot_check": {"class": "owner", "share": "100%"}}
    (folder / "ladder.json").write_text(json.dumps(GATE | checks))
    program.run(*run)
    program.run("worker", "--class", "owner", "--until-idle", "--", "echo", POLITE)
    program.run("measure", "ladder.json", "--judges", "cheap,careful")
    return files | {"bailiff.yaml": json.dumps({"ledger_keys": [keys["public_key"]]})}


def with_a_batch_route(nobody: socket.socket) -> Json:
    nobody.bind(("127.0.0.1", 0))
    route = {"name": "overnight", "kind": "anthropic", "classes": ["overnight"], "model": "large"}
    price = {"input_per_million": 3, "output_per_million": 15, "cache_read_per_million": 0.3}
    url = f"http://127.0.0.1:{nobody.getsockname()[1]}"
    return CONFIG | {
        "routes": [*CONFIG["routes"], route | {"base_url": url, "batch": True, "price": price}]
    }


def make(path: Path, url: str, scratch: Path) -> Path:
    original, spare = Program(path, scratch / "original"), Program(path, scratch / "spare")
    original.folder.mkdir()
    with socket.socket() as nobody, original.serving(with_a_batch_route(nobody)) as api:
        ledger = judge_a_table(original)
        record = Work(api).fill() | {"ledger": ledger}
        original.run("forget", "pruned")
        bundle = original.run("export", "--session", "draft")
    with contextlib.closing(sqlite3.connect(original.store)) as database:
        (number,) = database.execute("PRAGMA user_version").fetchone()
    folder = STORES / f"format-{number}"
    if folder.exists():
        sys.exit(f"{folder} is there already, and the fixture of a released format never changes.")

    # The server was killed, so this file has entries to apply again. The other forms are filed.
    files = {"bailiff.db": original.store.read_bytes(), "bundle.json": bundle}
    original.run("check")
    made = json.loads(original.run("backup", "backup.db", "--json"))
    files["backup.db"] = (original.folder / "backup.db").read_bytes()
    # A copy is read, as a start uses up the running attempt's grace.
    shutil.copytree(original.folder, spare.folder, ignore=shutil.ignore_patterns("*.sock"))
    with spare.serving({"routes": []}) as api:
        record["views"] = views_of(api, made["journal_entries"])
    files["expected.json"] = json.dumps(record, ensure_ascii=False, indent=1).encode()
    original.run("store", "copy", url)
    files["postgres.sql"] = dump_of(url)

    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / f"{name}.xz").write_bytes(lzma.compress(content))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="such as build/release/bailiff")
    parser.add_argument("url", help="an empty PostgreSQL database, which is filled")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(f"Wrote {make(arguments.program.resolve(), arguments.url, Path(scratch))}.")


if __name__ == "__main__":
    main()
