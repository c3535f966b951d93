"""Runs bailiff and its peers in turn, each round on new stores, and prints the medians.

A lifecycle is a submit, a claim, a complete and a consume, each answered only after a sync. Its job
is 1 KiB of random text with a real contract. bailiff runs as shipped, with tokens, validation, the
journal and its log. Each run's count is checked against the system's own state, and CPU is the
whole machine's. With repeats, each job is submitted twice, so a lifecycle has five calls.

Redis has `appendfsync always`, and a Lua script for each step, which keeps a key, hashes, a lease,
an audit stream and a receipt. PostgreSQL keeps the same with prepared statements and `SKIP LOCKED`.
Bare SQLite keeps the same inside the driver, with no network, as an upper limit. None of them
parses the job or checks a schema or a token. bailiff on PostgreSQL is one server with `--store`,
whose database has the default settings, as the plain queue's does, and is reached over loopback.
"""

import argparse
from statistics import median
from typing import Any

from systems import (
    Bailiff,
    BailiffOnPostgres,
    Postgres,
    Redis,
    Report,
    Sqlite,
    System,
    cpu_by_thread,
)

# CAF gives its scheduler's threads the first name.
THREADS = {"caf.multiplexer": "HTTP and actors", "store": "Store"}
MANY: dict[str, Any] = {"connections": 64}
RUNS: dict[str, tuple[type[System], dict[str, Any]]] = {
    "bailiff, 64 connections": (Bailiff, MANY),
    "bailiff, 64 connections, half the submits repeats": (Bailiff, MANY | {"repeats": True}),
    "Redis, 64 connections": (Redis, MANY),
    "PostgreSQL, 64 connections": (Postgres, MANY),
    "bailiff on PostgreSQL, 64 connections": (BailiffOnPostgres, MANY),
    "bailiff, batches of 100 on 8 connections": (Bailiff, {"connections": 8, "batch": 100}),
    "Bare SQLite, batches of 100": (Sqlite, {"batch": 100}),
    "bailiff, one connection": (Bailiff, {}),
    "Redis, one connection": (Redis, {}),
    "PostgreSQL, one connection": (Postgres, {}),
    "bailiff on PostgreSQL, one connection": (BailiffOnPostgres, {}),
}


def print_rates(reports: dict[str, list[Report]]) -> None:
    print("| Run | Lifecycles a second | Range | CPU for each | Median lifecycle |")
    print("|---|---|---|---|---|")
    for name, rounds in reports.items():
        rates = [report["rate"] for report in rounds]
        cpu_us = median(report["cpu_us"] for report in rounds)
        time_ms = median(report["lifecycle"]["median_ms"] for report in rounds)
        spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
        print(f"| {name} | {median(rates):,.0f} | {spread} | {cpu_us:.0f} µs | {time_ms:.2f} ms |")


def print_threads(reports: dict[str, list[Report]]) -> None:
    print(f"\n| CPU for each lifecycle | {' | '.join(THREADS.values())} |")
    print("|---|---|---|")
    for name, rounds in reports.items():
        if "threads" in rounds[0]:
            shares = (
                median(report["threads"][thread] / report["lifecycles"] for report in rounds)
                for thread in THREADS
            )
            print(f"| {name} | {' | '.join(f'{share * 1e6:.0f} µs' for share in shares)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=4, help="of each run")
    parser.add_argument("--only", default="", metavar="TEXT", help="the runs whose names have this")
    options = parser.parse_args()
    runs = {name: run for name, run in RUNS.items() if options.only in name}
    if not runs:
        parser.error(f"no run has that in its name. They are: {'; '.join(RUNS)}")

    reports: dict[str, list[Report]] = {name: [] for name in runs}
    for _ in range(options.rounds):
        for name, (kind, plan) in runs.items():
            with kind() as system:
                report = system.run(duration_ms=options.seconds * 1000, **plan)
                if isinstance(system, Bailiff):
                    report["threads"] = cpu_by_thread(system.pid)
                reports[name].append(report)

    print_rates(reports)
    print_threads(reports)


if __name__ == "__main__":
    main()
