"""Starts each system on loopback in a scratch folder, drives it, and checks its count."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

BUILD = Path(os.environ.get("BAILIFF_BUILD", Path(__file__).resolve().parents[1] / "build/release"))
Report = dict[str, Any]


class Unavailable(RuntimeError):
    """A 503, after which the call may be repeated."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(holds: Callable[[], bool], seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{holds.__qualname__} did not hold within {seconds} s")
        time.sleep(0.05)


def cpu_by_thread(pid: int) -> dict[str, float]:
    """Seconds that its living threads have run, by their names."""
    seconds: dict[str, float] = defaultdict(float)
    for thread in Path(f"/proc/{pid}/task").iterdir():
        name = (thread / "comm").read_text().strip()
        seconds[name] += int((thread / "schedstat").read_text().split()[0]) / 1e9
    return seconds


def cpu_seconds(pid: int) -> float:
    return sum(cpu_by_thread(pid).values())


class System:
    name = ""
    stop_signal = signal.SIGTERM

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"bench-{self.name}-"))
        self.address: dict[str, Any] = {}
        self.process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        raise NotImplementedError

    def receipts(self) -> int:
        """By the system's own state."""
        raise NotImplementedError

    def launch(self, *command: str | Path, user: str | None = None) -> subprocess.Popen[str]:
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.PIPE, stderr=log, text=True, user=user
            )
        self.pid = self.process.pid
        return self.process

    def launch_bailiff(self, *arguments: str | Path) -> Any:
        """Returns what it prints once it is ready."""
        output = self.launch(BUILD / "bailiff", *arguments, "--json").stdout
        assert output
        if not (line := output.readline()):
            raise RuntimeError(f"bailiff did not start: {(self.folder / 'log').read_text()}")
        return json.loads(line)

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.communicate()
        self.process = None

    def drive(self, **plan: Any) -> Report:
        """bench/load/main.cpp describes the plan."""
        whole = json.dumps({"system": self.name} | self.address | plan)
        report: Report = json.loads(subprocess.check_output([BUILD / "bailiff_load", whole]))
        report["rate"] = report["lifecycles"] / report["seconds"]
        return report

    def run(self, **plan: Any) -> Report:
        """Drives whole lifecycles, and checks that each has left one receipt."""
        before = self.receipts()
        report = self.drive(**plan)
        if (stored := self.receipts() - before) != report["lifecycles"]:
            raise RuntimeError(f"{self.name} has {stored} receipts for {report['lifecycles']}")
        return report


class Bailiff(System):
    name = "bailiff"

    def __init__(self, *options: str | Path) -> None:
        super().__init__()
        self.options = options

    def serve(self) -> Any:
        started = self.launch_bailiff("serve", "--listen", "127.0.0.1:0", *self.options)
        self.url = started["url"]
        self.address["port"] = urlsplit(self.url).port
        return started

    def start(self) -> None:
        self.token = (self.folder / self.serve()["admin_token_file"]).read_text().strip()
        if "worker_token" not in self.address:
            self.address["manager_token"] = self.new_token("author", scopes=["manage"])
            self.address["worker_token"] = self.new_token("judge", scopes=["work"])

    def new_token(self, name: str, **terms: Any) -> str:
        return str(self.call("POST", "/v1/tokens", {"name": name} | terms)["token"])

    def call(self, method: str, path: str, body: Any = None, token: str | None = None) -> Any:
        headers = {"Authorization": f"Bearer {token or self.token}"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.address["port"])) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            reply = connection.getresponse()
            content = json.load(reply)
        if reply.status >= 400:
            kind = Unavailable if reply.status == 503 else RuntimeError
            raise kind(f"{method} {path} was refused: {content}")
        return content

    def query(self, sql: str) -> Any:
        """The first value that the query finds in its store."""
        file = self.folder / ".bailiff/bailiff.db"
        with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchone()[0]

    def receipts(self) -> int:
        return int(self.query("SELECT count(*) FROM journal WHERE action = 'consumed'"))

    def megabytes(self, measure: str = "VmRSS") -> float:
        """Its memory now, or with VmHWM the most since it started."""
        found = re.search(rf"{measure}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) * 1024 / 1e6


class Redis(System):
    name = "redis"

    def start(self) -> None:
        self.address["port"] = port = free_port()
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        quiet = ["--logfile", "log"]
        self.launch("redis-server", "--bind", "127.0.0.1", "--port", str(port), *durable, *quiet)
        wait_until(lambda: self.ask("PING") == "PONG", 30)

    def ask(self, *command: str) -> str:
        client = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.address["port"]), *command]
        return subprocess.run(client, capture_output=True, text=True, check=False).stdout.strip()

    def receipts(self) -> int:
        return int(self.ask("HLEN", "receipts"))


class Postgres(System):
    name = "postgres"
    stop_signal = signal.SIGINT

    def start(self) -> None:
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        # It refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(self.folder, user)
        init = [str(self.programs / "initdb"), "-D", "data", "-U", "bench", "-A", "trust"]
        plain = ["--no-locale", "--encoding", "UTF8"]
        subprocess.run(init + plain, cwd=self.folder, user=user, capture_output=True, check=True)
        self.address["port"] = port = free_port()
        self.url = f"postgres://bench@127.0.0.1:{port}/postgres"
        listen = ["-h", "127.0.0.1", "-p", str(port), "-k", ""]
        self.launch(self.programs / "postgres", "-D", "data", *listen, user=user)
        wait_until(lambda: self.ask("SELECT 1") == "1", 30)

    def ask(self, sql: str) -> str:
        client = [str(self.programs / "psql"), "-XAtc", sql, self.url]
        return subprocess.run(client, capture_output=True, text=True, check=False).stdout.strip()

    def receipts(self) -> int:
        # The driver makes the tables.
        return int(self.ask("SELECT count(*) FROM receipts") or 0)


class BailiffOnPostgres(Bailiff):
    """Its database is set up as the plain queue's is."""

    def __init__(self) -> None:
        super().__init__()
        self.database = Postgres()

    def start(self) -> None:
        self.database.start()
        self.options = ("--store", self.database.url)
        super().start()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self.database.__exit__()

    def receipts(self) -> int:
        return int(
            self.database.ask("SELECT count(*) FROM bailiff.journal WHERE action = 'consumed'")
        )


class Sqlite(System):
    name = "sqlite"

    def start(self) -> None:
        self.address["file"] = str(self.folder / "bare.db")

    def receipts(self) -> int:
        if not Path(self.address["file"]).exists():
            return 0
        with closing(sqlite3.connect(self.address["file"])) as database:
            return int(database.execute("SELECT count(*) FROM receipts").fetchone()[0])
