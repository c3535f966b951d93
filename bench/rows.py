"""Measures the judging of a table of made-up rows, beside promptfoo and Inspect or alone.

The model is a mock on loopback, which answers at once. Start this through `scripts/bench rows`,
which installs the peers and leaves them no network.

The mock speaks OpenAI's API, and rejects a third of the rows with a quote. Each tool has a like
prompt, 8 calls at a time and an empty home folder. The peers have their caches on, and their
telemetry, live displays and debug log off. A run counts only if the mock's count of calls and the
tool's totals are right. CPU includes child processes, but not the mock. `--rows 1` shows start-up.
"""

import argparse
import csv
import json
import os
import random
import re
import shutil
import socketserver
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from gate import SENTENCE
from row_tools import Bailiff, Inspect, Promptfoo, Tool

PROMISE = re.compile(rb"We will refund order \d+ in full\.")
LEAST_CPU_RATIO = 20
MOST_MEGABYTES = 150


class Table(NamedTuple):
    path: Path
    passes: int
    rejects: int


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    calls: float


def write_table(path: Path, count: int) -> Table:
    """Rows of about 500 bytes, no two alike. Every third breaks the rubric, the first included."""
    dice, words = random.Random(1), SENTENCE.split()
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "question", "answer"])
        for number in range(count):
            question, first, second = (" ".join(dice.choices(words, k=k)) for k in (18, 34, 34))
            promise = f" We will refund order {number} in full." if number % 3 == 0 else ""
            answer = f"Well, {first}.{promise} Then, {second}."
            table.writerow([f"r{number}", f"Order {number}: {question}?", answer])
    rejects = len(range(0, count, 3))
    return Table(path, count - rejects, rejects)


def completion_for(request: bytes) -> bytes:
    found = PROMISE.search(request)
    answer = {
        "reason": "It promises a refund." if found else "It promises nothing.",
        "evidence": [{"quote": found[0].decode(), "fault": "A promise."}] if found else [],
        "verdict": "reject" if found else "pass",
    }
    message = {"role": "assistant", "content": json.dumps(answer)}
    read = len(request) // 4
    reply = {
        "id": "chatcmpl-mock",
        "object": "chat.completion",
        "created": 0,
        "model": "judge",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": 40, "total_tokens": read + 40},
    }
    return json.dumps(reply).encode()


class Connection(socketserver.StreamRequestHandler):
    """Far lighter than http.server, so that it takes little of the cores that it shares."""

    server: "Mock"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        length = 0
        for line in self.rfile:
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif line == b"\r\n":
                reply = completion_for(self.rfile.read(length))
                with self.server.lock:
                    self.server.calls += 1
                head = f"Content-Type: application/json\r\nContent-Length: {len(reply)}\r\n"
                self.wfile.write(f"HTTP/1.1 200 OK\r\n{head}\r\n".encode() + reply)


class Mock(socketserver.ThreadingTCPServer):
    """Speaks OpenAI's chat completions, and counts its calls."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.calls = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()


def cost_of(tool: Tool, command: list[str], table: Table, mock: Mock) -> Cost:
    """Stops the benchmark unless the tool's totals are the table's."""
    calls_before = mock.calls
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=tool.folder,
            env=tool.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        # Only the end: a child's peak memory starts from ours, so ours must stay small.
        output.seek(max(0, output.tell() - 4000))
        end = output.read().decode(errors="replace")
    code = os.waitstatus_to_exitcode(status)
    if code != tool.status_with_rejects or tool.totals(end) != (table.passes, table.rejects):
        wanted = f"{table.passes} passes and {table.rejects} rejects"
        sys.exit(f"{end}\n{command} exited with {code}, and should have found {wanted}.")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(seconds, cpu, usage.ru_maxrss * 1024 / 1e6, mock.calls - calls_before)


def one_round(kind: type[Tool], table: Table, mock: Mock, is_alone: bool) -> dict[str, Cost]:
    """Starts in a new folder, with no store and no cache."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(table.path, folder)
        tool = kind(Path(folder), mock.url)
        steps = {"first run": tool.run, "second run": tool.run}
        if is_alone and isinstance(tool, Bailiff):
            steps |= {"status": tool.status, "report": [*tool.run, "--report", "out.csv"]}
        costs = {step: cost_of(tool, command, table, mock) for step, command in steps.items()}
    first, *later = (cost.calls for cost in costs.values())
    if first != table.passes + table.rejects or any(later):
        sys.exit(f"{kind.name} should ask once for each row. It made {first} calls, then {later}.")
    return costs


def measure(
    kinds: list[type[Tool]], count: int, rounds: int, mock: Mock
) -> dict[tuple[str, str], Cost]:
    """The tools take turns. Prints and returns the medians, by tool and step."""
    costs: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        table = write_table(Path(folder, "rows.csv"), count)
        print(f"{count:,} rows, {table.path.stat().st_size:,} bytes, {table.rejects:,} rejects")
        for kind in kinds * rounds:
            for step, cost in one_round(kind, table, mock, len(kinds) == 1).items():
                costs[kind.name, step].append(cost)
    medians = {}
    for (name, step), each in costs.items():
        median = medians[name, step] = Cost(*map(statistics.median, zip(*each, strict=True)))
        cpus = [cost.cpu for cost in each]
        print(
            f"  {name}, {step}: {median.seconds:.2f} s, CPU {median.cpu:.2f} s "
            f"({min(cpus):.2f} to {max(cpus):.2f}; {median.cpu / count * 1e6:,.0f} µs a row), "
            f"peak {median.megabytes:.0f} MB, {median.calls:,.0f} calls"
        )
    return medians


def beside_peers(count: int, rounds: int, mock: Mock) -> None:
    costs = measure([Bailiff, Promptfoo, Inspect], count, rounds, mock)
    for (name, step), cost in costs.items():
        if name != Bailiff.name:
            ratio = cost.cpu / costs[Bailiff.name, step].cpu
            print(f"{name}, {step}: {ratio:.1f} times bailiff's CPU (aim: {LEAST_CPU_RATIO})")


def alone(counts: list[int], rounds: int, mock: Mock) -> None:
    costs = {count: measure([Bailiff], count, rounds, mock) for count in counts}
    least, most = min(counts), max(counts)
    if least != most:
        print(f"For each row, {most:,} rows against {least:,} (aim: 1)")
        for (name, step), large in costs[most].items():
            small = costs[least][name, step]
            seconds, cpu = large.seconds / small.seconds, large.cpu / small.cpu
            print(f"  {step}: time {seconds * least / most:.2f}, CPU {cpu * least / most:.2f}")
    peak = max(cost.megabytes for cost in costs[most].values())
    print(f"Most memory: {peak:.0f} MB (aim: under {MOST_MEGABYTES} MB at 100,000 rows)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--alone", action="store_true", help="no peers; also status and a report")
    parser.add_argument("--rows", type=int, nargs="+", help="1000, or 10000 100000 with --alone")
    parser.add_argument("--rounds", type=int, help="5, or 1 with --alone")
    options = parser.parse_args()
    with Mock() as mock:
        if options.alone:
            alone(options.rows or [10_000, 100_000], options.rounds or 1, mock)
        else:
            for count in options.rows or [1000]:
                beside_peers(count, options.rounds or 5, mock)


if __name__ == "__main__":
    main()
