"""Times failover and the loss of a node, and measures how throughput grows with nodes.

PostgreSQL, the servers and the nodes run on this machine, over loopback, with the default tenure.
Each fault comes at a random moment, and the clock starts with the signal.

For a server, one client submits through the standby without a pause, and repeats a refused call
after 20 ms. The clock stops at the first reply to a submit that began after the fault. Every
acknowledged submit must then be in the store. For a node, which is running one attempt, the clock
stops when a second, idle node has started its judge.

For throughput, each node gets 40 jobs and runs four judges at once, which sleep for 1 s. The clock
runs from sending the submits until the last result is stored. This shows how well a server keeps
its nodes busy; compare.py shows where the server itself runs out.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from systems import BUILD, Bailiff, Postgres, System, Unavailable, wait_until

SIGNALS = {"kill -9": signal.SIGKILL, "SIGSTOP": signal.SIGSTOP}
NODE_COUNTS = (1, 2, 4, 8)
CONCURRENCY = 4
SECONDS_FOR_A_REVIEW = 1
SLEEPS = ["sh", "-c", f"""sleep {SECONDS_FOR_A_REVIEW}; echo '{{"verdict": "pass"}}'"""]
NEVER_ANSWERS = ["sh", "-c", 'touch "$0"; sleep 600', "./called"]
PATIENCE_SECONDS = 60


class Server(Bailiff):
    # Only this ends one that is frozen.
    stop_signal = signal.SIGKILL

    def start(self) -> None:
        started = self.serve()
        self.cluster_address = started["cluster_address"]
        if started["admin_token_file"]:
            self.token = (self.folder / started["admin_token_file"]).read_text().strip()

    def count(self, state: str) -> int:
        return int(self.call("GET", "/v1/overview")["handoffs"][state])


class Node(System):
    name = "node"
    stop_signal = signal.SIGKILL

    def __init__(self, certificate: Path, server: Server, command: list[str]) -> None:
        super().__init__()
        self.options = ("--cluster-cert", certificate, "--join", server.cluster_address)
        route = {"name": "bench", "kind": "command", "classes": ["reviewer"]}
        config = {"routes": [route | {"command": command, "concurrency": CONCURRENCY}]}
        (self.folder / "bailiff.yaml").write_text(json.dumps(config))

    def start(self) -> None:
        self.launch_bailiff("node", *self.options)

    def was_called(self) -> bool:
        return (self.folder / "called").exists()


class Cluster(ExitStack):
    """A new database and one server. Members that are added end with it."""

    def __init__(self) -> None:
        super().__init__()
        self.members = 0
        with ExitStack() as so_far:
            self.certificates = Path(so_far.enter_context(TemporaryDirectory(prefix="bench-")))
            self.database = so_far.enter_context(Postgres())
            self.first = so_far.enter_context(self.new_server())
            self.push(so_far.pop_all())

    def certificate(self, kind: str) -> Path:
        self.members += 1
        name = f"{kind}-{self.members}"
        init = [str(BUILD / "bailiff"), "cluster", "init", str(self.certificates)]
        subprocess.run([*init, f"--{kind}s", name], stdout=subprocess.DEVNULL, check=True)
        return self.certificates / f"{name}.pem"

    def new_server(self) -> Server:
        port = ("--cluster-cert", self.certificate("server"), "--cluster-listen", "127.0.0.1:0")
        return Server("--store", self.database.url, *port)

    def add_standby(self) -> Server:
        standby = self.enter_context(self.new_server())
        standby.token = self.first.token
        return standby

    def add_node(self, command: list[str]) -> Node:
        return self.enter_context(Node(self.certificate("node"), self.first, command))


def handoff(name: str) -> dict[str, Any]:
    return {
        "handoff_id": name,
        "source_session_id": "author",
        "target_worker_class": "reviewer",
        "resource_id": name,
        "task_or_gate": "bench",
        "return_contract": {"type": "object", "required": ["verdict"]},
        "job": {"input": os.urandom(512).hex(), "rubric": "No slips."},
    }


def submit_many(server: Server, count: int) -> None:
    for first in range(0, count, 100):
        numbers = range(first, min(first + 100, count))
        submits = [{"op": "submit", "body": handoff(f"job-{number}")} for number in numbers]
        server.call("POST", "/v1/batch", {"operations": submits})


def strike(member: System, how: signal.Signals) -> float:
    """Returns when the signal was sent, once it has taken effect."""
    # Members show that they live at a steady beat, and a fault may come at any point in it.
    time.sleep(0.25 + random.random())
    sent_at = time.perf_counter()
    os.kill(member.pid, how)
    os.waitid(os.P_PID, member.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    return sent_at


def submit_until_acknowledged(server: Server) -> None:
    body = handoff(os.urandom(8).hex())
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            server.call("POST", "/v1/handoffs", body)
            return
        except Unavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def time_failovers(how: signal.Signals, trials: int, queued: int = 0) -> list[float]:
    """One client writes through the standby all the while, so the active server is hit at work."""
    times = []
    acknowledged = queued
    with Cluster() as cluster, ThreadPoolExecutor() as pool:
        active = cluster.first
        submit_many(active, queued)
        for _ in range(trials):
            standby = cluster.add_standby()
            submit_until_acknowledged(standby)
            acknowledged += 1
            fault = pool.submit(strike, active, how)
            # A write that was sent earlier may have been the old server's last.
            for is_after_fault in iter(fault.done, None):
                submit_until_acknowledged(standby)
                acknowledged += 1
                if is_after_fault:
                    break
            times.append(time.perf_counter() - fault.result())
            if (stored := standby.count("queued")) != acknowledged:
                raise RuntimeError(f"{acknowledged} were acknowledged, and {stored} are stored")
            active.stop()
            active = standby
    return times


def time_node_loss(cluster: Cluster, how: signal.Signals) -> float:
    name = os.urandom(8).hex()
    victim = cluster.add_node(NEVER_ANSWERS)
    cluster.first.call("POST", "/v1/handoffs", handoff(name))
    wait_until(victim.was_called, PATIENCE_SECONDS)
    heir = cluster.add_node(NEVER_ANSWERS)
    sent_at = strike(victim, how)
    wait_until(heir.was_called, PATIENCE_SECONDS)
    seconds = time.perf_counter() - sent_at

    view = cluster.first.call("POST", f"/v1/handoffs/{name}/cancel", {})
    if (codes := [attempt["code"] for attempt in view["attempts"]]) != ["node_lost", "cancelled"]:
        raise RuntimeError(f"the attempts ended as {codes}")
    victim.stop()
    # It leaves in good order, so that the next trial's job is not sent to it.
    heir.stop_signal = signal.SIGTERM
    heir.stop()
    return seconds


def time_node_losses(how: signal.Signals, trials: int) -> list[float]:
    with Cluster() as cluster:
        return [time_node_loss(cluster, how) for _ in range(trials)]


def measure_rate(nodes: int, seconds: int) -> float:
    """Results a second, from sending the submits until the last result is stored."""
    jobs = nodes * CONCURRENCY * seconds // SECONDS_FOR_A_REVIEW
    with Cluster() as cluster:
        for _ in range(nodes):
            cluster.add_node(SLEEPS)
        server = cluster.first
        start = time.perf_counter()
        submit_many(server, jobs)
        wait_until(lambda: server.count("validated") == jobs, seconds + PATIENCE_SECONDS)
        return jobs / (time.perf_counter() - start)


def print_recoveries(trials: int, queued: int) -> None:
    def print_row(fault: str, until: str, times: list[float]) -> None:
        print(f"| {fault} | {until} | {median(times):.1f} s | {max(times):.1f} s |")

    print("| Fault | Until | Median | Worst |")
    print("|---|---|---|---|")
    until = "The other acknowledges a write"
    for name, how in SIGNALS.items():
        print_row(f"{name} of the active server", until, time_failovers(how, trials))
    fault = f"kill -9 of the active server, with {queued:,} queued"
    print_row(fault, until, time_failovers(signal.SIGKILL, 1, queued))
    for name, how in SIGNALS.items():
        print_row(f"{name} of a node", "Its attempt runs on another", time_node_losses(how, trials))


def print_rates(seconds: int) -> None:
    print("| Nodes | Results a second | Against one node |")
    print("|---|---|---|")
    rates = {}
    for nodes in NODE_COUNTS:
        rates[nodes] = measure_rate(nodes, seconds)
        print(f"| {nodes} | {rates[nodes]:.1f} | {rates[nodes] / rates[1]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5, help="of each fault")
    parser.add_argument("--queued", type=int, default=30_000, help="in the trial with a long queue")
    parser.add_argument("--seconds", type=int, default=10, help="of work for each node")
    parser.add_argument("--only", choices=("faults", "nodes"))
    options = parser.parse_args()
    if options.only != "nodes":
        print_recoveries(options.trials, options.queued)
    if not options.only:
        print()
    if options.only != "faults":
        print_rates(options.seconds)


if __name__ == "__main__":
    main()
