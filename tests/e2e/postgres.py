"""A PostgreSQL of the tests' own."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import DEADLINE_S, wait_until
from server import reserve_port

# A URL has to encode it, so a leak could take either form. Both hold the marker.
PASSWORD_MARKER = "made-up-password"
PASSWORD = f"{PASSWORD_MARKER}@/7"
ACCESS = "local all all trust\nhost all all samenet scram-sha-256\n"


def program(name):
    """Debian keeps these off the PATH, in a folder for each version."""
    found = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    newest = max(found, key=lambda path: float(path.parts[-3]), default=shutil.which(name))
    return newest or pytest.fail(f"There is no {name}. Install PostgreSQL.")


def scratch_space():
    """Memory, if there is room: to sync and remove its many files takes longer than the tests."""
    with contextlib.suppress(OSError):
        if shutil.disk_usage("/dev/shm").free > 2**31:
            return "/dev/shm"
    return None


class Postgres:
    """Servers reach it over TCP with a password, and the test over a socket in its folder."""

    def __init__(self, machine=None):
        self.machine = machine
        self._reserved = reserve_port()
        self.host = machine.host if machine else "127.0.0.1"
        self.port = self._reserved.getsockname()[1]
        self._process = None
        self._numbers = itertools.count(1)
        # It refuses to run as root, and no other user can enter pytest's folders.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="bailiff-postgres-", dir=scratch_space()))
        try:
            if self._user:
                shutil.chown(self._folder, self._user)
            plain = ("--no-sync", "--no-locale", "--encoding", "UTF8")
            initdb = self._launch("initdb", "-D", "data", "-U", "owner", "-A", "trust", *plain)
            assert initdb.wait() == 0, self.log()
            (self._folder / "data/pg_hba.conf").write_text(ACCESS)
        except BaseException:
            self.close()
            raise

    def _launch(self, name, *arguments):
        entered = self.machine.entered() if self.machine else contextlib.nullcontext()
        with open(self._folder / "log", "ab") as log, entered:
            return subprocess.Popen(
                [program(name), *map(str, arguments)],
                cwd=self._folder,
                env={},
                user=self._user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def log(self):
        return (self._folder / "log").read_text()

    def start(self, **settings):
        where = ("-h", self.host, "-p", self.port, "-k", self._folder)
        options = [f"--{name}={value}" for name, value in settings.items()]
        self._process = self._launch("postgres", "-D", "data", *where, *options)

        def is_ready():
            assert self._process.poll() is None, self.log()
            state = self._folder / "data/postmaster.pid"
            with contextlib.suppress(FileNotFoundError):
                words = state.read_text().split()
                return words[:1] == [str(self._process.pid)] and words[-1] == "ready"

        wait_until(is_ready, "PostgreSQL")

    def _end(self, how):
        if self._process:
            self._process.send_signal(how)
            self._process.wait(DEADLINE_S)

    def stop(self):
        self._end(signal.SIGINT)

    def crash(self):
        """It writes nothing more, and recovers from its log at the next start."""
        self._end(signal.SIGQUIT)

    def sql(self, *statements, database="postgres"):
        """The rows that these give, as lines."""
        where = ("-h", self._folder, "-p", str(self.port), "-U", "owner", "-d", database)
        commands = [f"--command={statement}" for statement in statements]
        psql = [program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", *where, *commands]
        done = subprocess.run(psql, env={}, capture_output=True, text=True, timeout=DEADLINE_S)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def new_database(self):
        """An empty one, whose owner is no superuser."""
        name = f"store{next(self._numbers)}"
        self.sql(
            f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'",
            f"CREATE DATABASE {name} OWNER {name}",
        )
        return Database(self, name)

    def close(self):
        try:
            self.crash()
        finally:
            self._reserved.close()
            shutil.rmtree(self._folder)


class Database:
    def __init__(self, postgres, name):
        self.postgres = postgres
        self.name = name
        self.url = self.url_with(PASSWORD)
        self.shown_url = self.url_with(None)

    def url_with(self, password):
        secret = f":{quote(password, safe='')}" if password else ""
        place = f"{self.postgres.host}:{self.postgres.port}"
        return f"postgres://{self.name}{secret}@{place}/{self.name}"

    def sql(self, *statements):
        return self.postgres.sql("SET search_path = bailiff", *statements, database=self.name)
