"""Measures the threads and memory of `bailiff run` while a model keeps many calls waiting.

The model is a mock, which holds the calls for 500 chapters of 20 kB all at once.

Usage: bench/in_flight.py [BAILIFF]
"""

import asyncio
import json
import re
import resource
import shutil
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

CALLS = 500
CHAPTER_BYTES = 20_000
HOLD_SECONDS = 2
MOST_MEGABYTES = 200
GATE = Path(__file__).resolve().parents[1] / "examples/gate.yaml"
ANSWER = json.dumps({"reason": "Not read.", "evidence": [], "verdict": "pass"})
REPLY = json.dumps({"choices": [{"message": {"content": ANSWER}, "finish_reason": "stop"}]})


class Figures(NamedTuple):
    threads: int
    megabytes: float


class SlowModel:
    """Answers no call until it is told to."""

    def __init__(self) -> None:
        self.waiting = 0
        self.may_answer = asyncio.Event()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        await reader.readexactly(number_after("Content-Length", head))
        self.waiting += 1
        await self.may_answer.wait()
        headers = f"Connection: close\r\nContent-Length: {len(REPLY)}\r\n"
        writer.write(f"HTTP/1.1 200 OK\r\n{headers}\r\n{REPLY}".encode())
        writer.close()


def number_after(name: str, text: str) -> int:
    found = re.search(rf"^{name}:\s*(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0


def make_certificate(folder: Path) -> ssl.SSLContext:
    """ca.pem gets the system's issuers too, as a call to a real provider would load them all."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=mock"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1"]
    command += ["-keyout", str(key), "-out", str(certificate)]
    subprocess.run(command, check=True, capture_output=True)
    issuers = Path("/etc/ssl/certs/ca-certificates.crt").read_bytes()
    (folder / "ca.pem").write_bytes(issuers + certificate.read_bytes())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def write_project(folder: Path, url: str, calls: int) -> None:
    route = {"name": "slow", "kind": "openai", "classes": ["reviewer"], "model": "any"}
    settings = {"base_url": url, "concurrency": calls, "timeout_ms": 600_000}
    trust = {"ca_file": "ca.pem"} if url.startswith("https") else {}
    (folder / "bailiff.yaml").write_text(json.dumps({"routes": [route | settings | trust]}))
    shutil.copy(GATE, folder)
    shutil.copy(GATE.with_name("bible.md"), folder)
    (folder / "chapters").mkdir()
    for number in range(calls):
        line = f"This is a line of chapter {number:03}, no more.\n"
        (folder / f"chapters/{number:03}.txt").write_text(line * (CHAPTER_BYTES // len(line)))


async def measure(bailiff: Path, folder: Path, scheme: str, calls: int) -> Figures:
    """The most threads and memory that were seen, from the start until every call is answered."""
    model = SlowModel()
    tls = make_certificate(folder) if scheme == "https" else None
    mock = await asyncio.start_server(model.serve, "127.0.0.1", 0, ssl=tls, backlog=calls)
    write_project(folder, f"{scheme}://127.0.0.1:{mock.sockets[0].getsockname()[1]}/v1", calls)
    command = [str(bailiff), "run", GATE.name, "chapters"]
    threads = kibibytes = 0
    with (
        open(folder / "report", "wb") as report,
        subprocess.Popen(command, cwd=folder, stdout=report) as run,
    ):
        release = None
        while run.poll() is None:
            status = Path(f"/proc/{run.pid}/status").read_text()
            threads = max(threads, number_after("Threads", status))
            kibibytes = max(kibibytes, number_after("VmHWM", status))
            if model.waiting == calls and not release:
                release = asyncio.get_running_loop().call_later(HOLD_SECONDS, model.may_answer.set)
            await asyncio.sleep(0.005)
    mock.close()
    if run.returncode != 0 or model.waiting != calls:
        sys.exit(f"{model.waiting} of {calls} calls were made:\n{(folder / 'report').read_text()}")
    return Figures(threads, kibibytes * 1024 / 1e6)


def main() -> None:
    bailiff = Path(sys.argv[1] if len(sys.argv) > 1 else "build/release/bailiff").resolve()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    peak = 0.0
    for scheme in ("http", "https"):
        for calls in (1, CALLS):
            with tempfile.TemporaryDirectory() as folder:
                threads, megabytes = asyncio.run(measure(bailiff, Path(folder), scheme, calls))
            print(f"{scheme:5} {calls:3} in flight: {threads} threads, peak {megabytes:.0f} MB")
            peak = max(peak, megabytes)
    if peak >= MOST_MEGABYTES:
        sys.exit(f"The target is under {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
