"""Drives the bailiff program from outside, as its users do."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import tampering

CHECKOUT = Path(__file__).resolve().parents[2]
BAILIFF = Path(os.environ.get("BAILIFF", CHECKOUT / "build/release/bailiff")).resolve()
REVIEWERS = Path(__file__).resolve().parent / "reviewers"

# Only a test that is failing waits this long.
DEADLINE_S = 60

CONTRACT = {
    "type": "object",
    "required": ["reason", "verdict"],
    "properties": {"reason": {"type": "string"}, "verdict": {"enum": ["pass", "reject"]}},
}
PASS = '{"reason": "It reads well.", "verdict": "pass"}'
REJECT = '{"reason": "It has a fault.", "verdict": "reject"}'
GATE = ("gate.json", "chapters")


def outside_data(name):
    """Test data that is kept beside the checkout. Without it the test is skipped."""
    path = CHECKOUT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"../shared/data/{name} is not there")
    return path


def wait_until(condition, what, deadline_s=DEADLINE_S):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + deadline_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting for {what}")
        time.sleep(0.005)
    return value


def memory_cap(size=1 << 30):
    """Options that start a command with this much address space."""
    if b"__asan_init" in BAILIFF.read_bytes():
        pytest.skip("the address sanitizer needs terabytes of address space")
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))}


def template(**fields):
    return {
        "task_or_gate": "continuity",
        "target_worker_class": "reviewer",
        "job": {"rubric": ["No slips."]},
        "return_contract": CONTRACT,
        **fields,
    }


def handoff(text="Mira opened the letter.", **fields):
    job = {"rubric": ["No slips."], "input": {"text": text}}
    return template(**{"resource_id": "letter", "job": job, **fields})


def endings(view):
    """How each attempt ended, as (route, status, code)."""
    return [(a["provenance"]["route"], a["status"], a["code"]) for a in view["attempts"]]


def statuses(view):
    return [attempt["status"] for attempt in view["attempts"]]


@dataclass
class Reply:
    stdout: str | bytes = ""
    stderr: str | bytes = ""
    status: int = 0


@dataclass
class Call:
    """One start of a reviewer."""

    route: str
    file: Path

    @property
    def packet(self):
        return json.loads(self.file.read_bytes())


class Capture:
    """Drains a pipe or terminal in the background, so that it can be read at any moment."""

    def __init__(self, stream):
        self._chunks = []
        self._thread = threading.Thread(target=self._drain, args=(stream,), daemon=True)
        self._thread.start()

    def _drain(self, stream):
        # A terminal ends with an error where a pipe ends with nothing.
        with stream, contextlib.suppress(OSError):
            while chunk := os.read(stream.fileno(), 65536):
                self._chunks.append(chunk)

    def so_far(self):
        return b"".join(self._chunks).decode(errors="replace")

    def whole(self):
        self._thread.join(DEADLINE_S)
        assert not self._thread.is_alive(), "something still holds the command's output open"
        return b"".join(self._chunks).decode()


@dataclass
class Finished:
    stdout: str
    stderr: str

    @property
    def values(self):
        """What --json printed."""
        return [json.loads(line) for line in self.stdout.split("\n") if line]

    @property
    def value(self):
        (only,) = self.values
        return only


class Command:
    """A bailiff process that may still be running."""

    def __init__(self, process):
        self.process = process
        self.stdout = process.stdout and Capture(process.stdout)
        self.stderr = process.stderr and Capture(process.stderr)

    @property
    def running(self):
        return self.process.poll() is None

    def await_message(self, text):
        wait_until(lambda: text in self.stderr.so_far() or not self.running, repr(text))
        assert self.running, self.stderr.whole()

    def finish(self, status=0):
        """Waits for the end, which must come with this status, unless that is None."""
        wait_until(lambda: not self.running, f"the end of {self.process.args}")
        done = Finished(*(each.whole() if each else "" for each in (self.stdout, self.stderr)))
        if status is not None:
            assert self.process.returncode == status, f"{done.stderr}\n{done.stdout[-3000:]}"
        return done

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole group."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.finish(130)

    def kill(self):
        self.process.kill()
        return self.finish(-signal.SIGKILL)


class Project:
    """A user's folder, with a desk beside it on which reviewers leave their traces."""

    def __init__(self, root):
        self.root = root.resolve()
        self.folder = self.root / "book"
        self.desk = self.root / "desk"
        self.temp = self.root / "temp"
        for folder in (self.folder, self.desk, self.temp):
            folder.mkdir()
        self.database = self.folder / ".bailiff/bailiff.db"
        self.environment = {
            "PATH": "/usr/bin" + os.pathsep + os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "HOME": str(self.root),
            "TMPDIR": str(self.temp),
            # For builds with sanitizers.
            **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        }
        self._commands = []

    # Files.

    def write(self, name, content):
        """Writes bytes or text as they are, and anything else as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2, ensure_ascii=False)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def configure(self, *routes, name="bailiff.yaml"):
        return self.write(name, {"routes": routes})

    def write_gate(self, **fields):
        return self.write("gate.json", template(**fields))

    def write_chapters(self, count, slips=()):
        """Writes chapters/001.txt and so on. The judge rejects those numbered in `slips`."""
        return [
            self.write(f"chapters/{n:03}.txt", f"Chapter {n}.{' SLIP' if n in slips else ''}\n")
            for n in range(1, count + 1)
        ]

    # Reviewers.

    def route(self, reviewer, *arguments, name=None, **settings):
        """A route to one of the scripts in reviewers/."""
        name = name or reviewer
        command = ["sh", str(REVIEWERS / f"{reviewer}.sh"), str(self.desk), name, *arguments]
        route = {"name": name, "kind": "command", "classes": ["reviewer"], "command": command}
        return route | settings

    def scripted(self, *replies, name="scripted", **settings):
        """A route that gives these replies in turn, and then repeats the last."""
        for turn, reply in [*enumerate(replies, 1), ("last", replies[-1])]:
            reply = reply if isinstance(reply, Reply) else Reply(reply)
            folder = self.desk / f"{name}-{turn}"
            self.write(folder / "stdout", reply.stdout)
            self.write(folder / "stderr", reply.stderr)
            self.write(folder / "status", reply.status)
        return self.route("scripted", name=name, **settings)

    def let_answer(self, *chapters):
        """Lets `held` reviewers answer about these chapters, or about all."""
        for name in [f"go-{Path(chapter).name}" for chapter in chapters] or ["go"]:
            (self.desk / name).touch()

    def calls(self):
        log = self.desk / "calls"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [Call(route, self.desk / f"{pid}.packet") for route, pid in map(str.split, lines)]

    def asked(self):
        """The resource of each call, in order."""
        return [call.packet["resource_id"] for call in self.calls()]

    def await_calls(self, count):
        wait_until(lambda: len(self.calls()) >= count, f"{count} calls of a reviewer")

    # Commands.

    def start(self, *arguments, **options):
        """Starts bailiff in the background. The options are those of Popen."""
        defaults = {
            "cwd": self.folder,
            "env": self.environment,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "start_new_session": True,
        }
        command = Command(subprocess.Popen([BAILIFF, *map(str, arguments)], **defaults | options))
        self._commands.append(command)
        return command

    def bailiff(self, *arguments, status=0, **options):
        return self.start(*arguments, **options).finish(status)

    def gate(self, *arguments, status=0):
        """Runs the gate over the chapters, and returns their views."""
        return self.bailiff("run", *GATE, "--json", *arguments, status=status).values

    def ask(self, *arguments, status=0, **fields):
        """Runs one handoff, and returns its view."""
        file = self.write("one.json", handoff(**fields))
        return self.bailiff("run", file, "--json", *arguments, status=status).value

    def show(self, name):
        return self.bailiff("show", name, "--json").value

    def listed(self, *arguments):
        return self.bailiff("list", "--json", *arguments).values

    def assert_sound(self, **counts):
        report = self.bailiff("check", "--json").value
        assert report["faults"] == []
        assert {name: report[name] for name in counts} == counts

    # Behind bailiff's back.

    def sql(self, statement):
        """Only while no command is running."""
        with contextlib.closing(tampering.connect(self.database)) as database, database:
            return database.execute(statement).rowcount

    def processes(self):
        """The ids of all that were started here, however far down: they work inside the root."""
        found = []
        for link in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (link / "cwd").readlink().is_relative_to(self.root):
                    found.append(int(link.name))
        return found

    def await_no_processes(self):
        wait_until(lambda: not self.processes(), "every child and grandchild to end")

    def close(self):
        for command in self._commands:
            command.process.kill()
            command.process.wait()
        try:
            self.await_no_processes()
        finally:
            for pid in self.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
