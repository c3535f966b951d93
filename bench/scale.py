"""Measures how a server bears a large store, a long queue, many leases and large questions.

Rates are on 64 connections, against a new store's. The listing time is that of the slowest page of
23 listings. The front of the long queue is barred to the worker: by class, by capability, by its
token's limits, or as its own work. Leases expire beside 64 busy connections; their lateness runs to
the time in the record, and leaves out the commit. Small requests are timed beside four connections
that send large questions. Upkeep is one run, on a server that is up and otherwise idle.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

from systems import BUILD, Bailiff, Report, cpu_seconds, wait_until

ROUNDS = 3


def fill(server: Bailiff, count: int, **plan: Any) -> None:
    server.drive(connections=8, batch=100, count=count, **plan)


def in_class(name: str, **claim: Any) -> dict[str, Any]:
    """The part of a plan that keeps its work apart from another's."""
    return {"handoff": {"target_worker_class": name}, "claim": {"worker_class": name} | claim}


def seconds_to_restart(server: Bailiff) -> float:
    server.stop()
    start = time.perf_counter()
    server.start()
    return time.perf_counter() - start


def page_ms(server: Bailiff, path: str, token: str | None = None) -> float:
    """Of up to five pages in a row. The same page again would come from memory."""
    times = []
    cursor = ""
    for _ in range(5):
        start = time.perf_counter()
        reply = server.call("GET", f"/v1/{path}{cursor}", token=token)
        times.append((time.perf_counter() - start) * 1000)
        if following := reply.get("next_cursor"):
            cursor = f"{'&' if '?' in path else '?'}cursor={following}"
    return median(times)


def time_listings(server: Bailiff) -> None:
    resource = server.call("GET", "/v1/handoffs?newest_first=true&limit=1")["handoffs"][0][
        "resource_id"
    ]
    handoffs = [
        *("", "newest_first=true", "state=consumed", "state=failed", "task_or_gate=absent"),
        *("source_session_id=author", "source_session_id=absent", f"resource_id={resource}"),
        *("resource_prefix=absent", "state=consumed&source_session_id=author&resource_prefix=z"),
    ]
    paths = [
        *(f"handoffs?{filters}" for filters in handoffs),
        *("events", "events?session_id=author", "events?session_id=absent", "journal"),
        *("effects", "effects?effect=in_doubt", "effects?consumer=absent", "reviews"),
        *("sessions/author?limit=100", "overview"),
    ]
    for path in paths:
        print(f"  {page_ms(server, path):5.1f} ms  {path}")
    limited = server.new_token("limited", scopes=["observe"], session_prefix="absent")
    for path in ("handoffs", "events", "effects"):
        print(f"  {page_ms(server, path, limited):5.1f} ms  {path}, for a token that may see none")


def finished(size: int) -> None:
    with Bailiff() as full:
        fill(full, size)
        if full.receipts() != size:
            raise RuntimeError(f"{full.receipts()} of {size} handoffs were finished")
        filling_mb = full.megabytes("VmHWM")
        start_s = seconds_to_restart(full)
        fresh_rates, full_rates = [], []
        for _ in range(ROUNDS):
            with Bailiff() as fresh:
                fresh_rates.append(fresh.run(connections=64, duration_ms=8000)["rate"])
            full_rates.append(full.run(connections=64, duration_ms=8000)["rate"])
        print(f"{size:,} finished: {median(full_rates):,.0f} lifecycles a second", end=", ")
        print(f"against {median(fresh_rates):,.0f} on a new store; start-up {start_s:.2f} s")
        print(f"  at most {full.megabytes('VmHWM'):.0f} MB ({filling_mb:.0f} MB while filling)")
        stored = full.query(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        print(f"  {stored / full.receipts():,.0f} bytes on disk for each")
        time_listings(full)


def time_command(server: Bailiff, *arguments: str) -> Any:
    start = time.perf_counter()
    printed = subprocess.check_output([BUILD / "bailiff", *arguments, "--json"], cwd=server.folder)
    print(f"  {time.perf_counter() - start:6.1f} s  {' '.join(arguments)}")
    return json.loads(printed)


def upkeep(size: int) -> None:
    count = size // 10
    with Bailiff() as server:
        fill(server, count)
        print(f"Upkeep of {count:,} finished:")
        made = time_command(server, "backup", "backup.db")
        restored = time_command(server, "restore", "backup.db", "--data", "restored")
        pruned = time_command(server, "prune", "--older-than", "0s", "--no-compact")
        if {made["handoffs"], restored["audit"]["handoffs"], pruned["handoffs"]} != {count}:
            raise RuntimeError(f"not all {count} handoffs were taken: {made} {restored} {pruned}")
        # Nothing is left to erase, so this is the compaction.
        time_command(server, "prune", "--older-than", "0s")
        left = (server.folder / ".bailiff/bailiff.db").stat().st_size
        print(f"  {made['bytes'] / 1e6:,.0f} MB in the backup, {left / 1e6:,.0f} MB once pruned")


def queued(size: int) -> None:
    # The first four wait at the front of the queue, each for another reason.
    shares: list[dict[str, Any]] = [
        {"target_worker_class": "unserved"},
        {"policy": {"capabilities": ["rare"]}},
        {"source_session_id": "beyond-the-token"},
        {"source_session_id": "author-and-judge"},
        {},
    ]
    claiming: dict[str, Any] = {"count": 2000, "claim": {"worker_session_id": "author-and-judge"}}
    with Bailiff() as empty, Bailiff() as full:
        for server in (empty, full):
            limited = server.new_token("limited", scopes=["work"], session_prefix="author")
            server.address["worker_token"] = limited
        before = full.megabytes()
        for members in shares:
            fill(full, size // len(shares), last_step="submit", handoff=members)
        if (count := full.call("GET", "/v1/overview")["handoffs"]["queued"]) != size:
            raise RuntimeError(f"{count} of {size} handoffs were queued")
        each = (full.megabytes() - before) * 1e6 / size
        rounds = [[one.run(**claiming)["claim"] for one in (empty, full)] for _ in range(ROUNDS)]
        short, long = (median(pair[side]["median_ms"] for pair in rounds) for side in (0, 1))
        print(f"{size:,} queued: a claim takes {long:.3f} ms, against {short:.3f} ms with none")
        print(f"  the first claim {rounds[0][1]['longest_ms']:.0f} ms; {each:.0f} bytes for each")
        print(f"  start-up {seconds_to_restart(full):.2f} s")


def leases(size: int) -> None:
    count, lease_ms = size // 10, 30000
    with Bailiff() as server:
        expiry = time.monotonic() + lease_ms / 1000
        fill(server, count, last_step="claim", **in_class("silent", lease_ms=lease_ms))
        spread_ms = int((time.monotonic() - expiry) * 1000) + lease_ms
        if (live := server.call("GET", "/v1/overview")["handoffs"]["leased"]) != count:
            raise RuntimeError(f"{live} of {count} leases were live at once")
        print(f"{count:,} leases: {server.megabytes():.0f} MB")
        time.sleep(max(0, expiry - time.monotonic() - 1))
        load = server.run(connections=64, duration_ms=spread_ms + 3000)
        expired = "FROM journal e WHERE action = 'attempt_ended'"
        wait_until(lambda: server.query(f"SELECT count(*) {expired}") == count)
        claimed_at = (
            "SELECT at FROM journal WHERE kind = e.kind AND subject_key = e.subject_key "
            "AND action = 'claimed'"
        )
        late_ms = server.query(f"SELECT max(at - ({claimed_at})) {expired}") - lease_ms
        print(f"  the latest expired {late_ms} ms late, beside {load['rate']:,.0f} lifecycles/s")
        print(f"  at most {server.megabytes('VmHWM'):.0f} MB")


def slowest_step(report: Report) -> float:
    return float(max(report[step]["p99_ms"] for step in ("submit", "claim", "complete", "consume")))


def large(_: int) -> None:
    for kibibytes in (1, 100, 1024):
        plan = in_class("large")
        plan["handoff"]["policy"] = {"max_question_bytes": 2 << 20}
        plan.update(input_bytes=kibibytes * 1024, duration_ms=3000)
        with Bailiff() as server, ThreadPoolExecutor() as pool:
            time_ms = server.run(**plan)["lifecycle"]["median_ms"]
            print(f"{kibibytes} KiB: {time_ms:.1f} ms, at most {server.megabytes('VmHWM'):.0f} MB")
            heavy = pool.submit(server.drive, connections=4, **plan)
            small = server.drive(connections=4, duration_ms=3000)
            heavy.result()
            print(f"  small requests beside four of them: p99 {slowest_step(small):.1f} ms")


def idle(_: int) -> None:
    seconds = 10
    with Bailiff() as server:
        time.sleep(1)
        before = cpu_seconds(server.pid)
        time.sleep(seconds)
        share = (cpu_seconds(server.pid) - before) / seconds
        print(f"idle: {share:.3%} of a core, {server.megabytes():.0f} MB")


def main() -> None:
    every: list[Callable[[int], None]] = [finished, upkeep, queued, leases, large, idle]
    by_name = {measure.__name__: measure for measure in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=by_name)
    parser.add_argument("--thousands", type=int, default=1000, help="of handoffs")
    options = parser.parse_args()
    for name in options.only or by_name:
        by_name[name](options.thousands * 1000)


if __name__ == "__main__":
    main()
