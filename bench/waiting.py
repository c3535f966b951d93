"""Measures what waiting costs a server, and how soon a submit reaches a waiting worker.

It parks 1,000 claims on their own connections, and reads the server's CPU time over 20 s. With
those still parked, it submits 1,000 jobs of 1 KiB, one at a time, each to a worker that is already
waiting. Each time includes two syncs: the submit's and the claim's.
"""

import json
import os
import resource
import socket
import statistics
import sys
import time
from typing import Any
from urllib.parse import urlsplit

from systems import Bailiff, cpu_seconds

IDLE_POLLS = 1000
IDLE_SECONDS = 20
SUBMITS = 1000


class Connection:
    """One keep-alive connection, on which sending and receiving are separate steps."""

    def __init__(self, url: str, token: str) -> None:
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port or 80))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.headers = f"Host: {address.netloc}\r\nAuthorization: Bearer {token}\r\n"

    def send(self, path: str, body: dict[str, Any]) -> None:
        text = json.dumps(body)
        head = f"POST {path} HTTP/1.1\r\n{self.headers}Content-Length: {len(text)}\r\n\r\n"
        self.socket.sendall((head + text).encode())

    def receive(self) -> Any:
        status = int(self.stream.readline().split()[1])
        headers = dict(line.split(b": ", 1) for line in iter(self.stream.readline, b"\r\n"))
        body = json.loads(self.stream.read(int(headers[b"Content-Length"])))
        if status >= 400:
            sys.exit(f"the server refused a call: {body}")
        return body


def claim(worker_class: str) -> dict[str, Any]:
    return {"worker_class": worker_class, "worker_session_id": "bench", "wait_ms": 60000}


def time_submits(manager: Connection, worker: Connection) -> list[float]:
    """From sending each submit until the worker has its packet, with both syncs between."""
    times = []
    for number in range(SUBMITS):
        job = {"input": os.urandom(512).hex(), "rubric": "No slips."}
        handoff = {
            "source_session_id": "author",
            "target_worker_class": "reviewer",
            "resource_id": f"chapter-{number}",
            "task_or_gate": "bench",
            "return_contract": {"type": "object", "required": ["verdict"]},
            "job": job,
        }
        worker.send("/v1/claims", claim("reviewer"))
        time.sleep(0.005)
        start = time.perf_counter()
        manager.send("/v1/handoffs", handoff)
        (lease,) = worker.receive()["attempts"]
        times.append((time.perf_counter() - start) * 1000)
        if manager.receive()["handoff_id"] != lease["handoff_id"]:
            sys.exit("the worker was given another handoff")
        proof = {name: lease[name] for name in ("lease_token", "fingerprint")}
        path = f"/v1/attempts/{lease['attempt_id']}/complete"
        worker.send(path, proof | {"output": {"verdict": "pass"}})
        worker.receive()
    return times


def measure(server: Bailiff) -> None:
    pid, url, token = server.pid, server.url, server.token
    idle = [Connection(url, token) for _ in range(IDLE_POLLS)]
    for connection in idle:
        connection.send("/v1/claims", claim("idle"))
    time.sleep(1)
    before = cpu_seconds(pid)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(pid) - before) / IDLE_SECONDS
    print(f"{IDLE_POLLS} idle long polls: {share:.3%} of a core, {server.megabytes():.0f} MB")

    times = time_submits(Connection(url, token), Connection(url, token))
    median, slow = statistics.median(times), statistics.quantiles(times, n=100)[98]
    print(f"submit to a waiting worker, beside them: median {median:.2f} ms, p99 {slow:.2f} ms")


def main() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with Bailiff() as server:
        measure(server)


if __name__ == "__main__":
    main()
