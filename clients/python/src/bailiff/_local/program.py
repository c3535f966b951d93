"""One run of the program, which does not outlive its caller."""

import contextlib
import enum
import json
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from .._problem import Problem
from .progress import Screen

_POLL_S = 0.1
_TIME_TO_STOP_S = 10
_COMPLAINT = "bailiff: "
_LAUNCHER = Path(__file__).with_name("launch.py")


class Slot(enum.IntEnum):
    """The descriptors at which the program finds what it is handed."""

    SOURCE = 3
    CONFIG = 4
    REPORT = 5
    LISTENER = 6
    GO = 7

    @property
    def path(self) -> str:
        return f"/proc/self/fd/{self.value}"


class Ending(NamedTuple):
    status: int
    notes: list[str]


@contextlib.contextmanager
def nameless(content: bytes = b"") -> Iterator[IO[bytes]]:
    """A file in no folder, so that not even kill -9 leaves its text behind."""
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file


def values_in(file: IO[bytes]) -> Iterator[Any]:
    file.seek(0)
    return map(json.loads, file)


def find_program() -> str:
    own = Path(__file__).parents[1] / "bin/bailiff"
    if found := str(own) if own.is_file() else shutil.which("bailiff"):
        return found
    raise Problem(
        "no_program",
        "This call needs the program `bailiff`, which is not on the PATH. Install the wheel "
        "bailiff-runtime in place of bailiff-client, or the Debian package: "
        "see docs/operating/install.md.",
    )


@dataclass(frozen=True)
class Command:
    """What the program is given. `stdin` is a gate that was a dict."""

    options: Sequence[str] = ()
    operands: Sequence[str] = ()
    stdin: bytes = b""
    descriptors: Mapping[Slot, int] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)

    def adding(self, *options: str, **descriptors: int) -> "Command":
        more = {Slot[name.upper()]: number for name, number in descriptors.items()}
        return replace(
            self, options=[*self.options, *options], descriptors={**self.descriptors, **more}
        )

    def values(self, *words: str) -> list[Any]:
        """What it prints, from a run in silence."""
        with nameless() as stdout:
            self.run(words, stdout)
            return list(values_in(stdout))

    def run(self, words: Sequence[str], stdout: IO[bytes], screen: Screen | None = None) -> Ending:
        """Rejects and unfinished items are results, and raise nothing."""
        with contextlib.ExitStack() as stack:

            def opened(ends: tuple[int, int]) -> list[IO[bytes]]:
                modes = zip(ends, ("rb", "wb"), strict=True)
                return [stack.enter_context(os.fdopen(end, mode, 0)) for end, mode in modes]

            # The program draws its bar only on a terminal.
            heard, stderr = opened(screen.open_terminal() if screen else os.pipe())
            awaited, go = opened(os.pipe())
            passed = {**self.descriptors, Slot.GO: awaited.fileno()}
            pairs = ",".join(f"{number}:{slot.value}" for slot, number in passed.items())
            command = [find_program(), *words, "--json", *self.options, "--", *self.operands]
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", _LAUNCHER, str(os.getpid()), pairs, *command],
                stdin=stack.enter_context(nameless(self.stdin)),
                stdout=stdout,
                stderr=stderr,
                pass_fds=list(passed.values()),
                env={**os.environ, **self.variables, "TERM": "xterm"},
                # Ctrl-C is for Python, which may be running this on another thread.
                start_new_session=True,
            )
            if screen:
                stack.callback(screen.draw, "")
            stack.callback(_end, process)
            go.write(b"!")
            stderr.close()
            lines = _listen(process, heard.fileno(), screen)
        _check(process.returncode, os.fstat(stdout.fileno()).st_size > 0, lines)
        return Ending(process.returncode, lines)


def _listen(process: subprocess.Popen[bytes], descriptor: int, screen: Screen | None) -> list[str]:
    lines: list[str] = []
    rest = b""
    for piece in _pieces(process, descriptor):
        *whole, rest = (rest + piece).split(b"\n")
        for line in map(_visible, whole):
            lines.append(line)
            if screen and not line.startswith(_COMPLAINT):
                screen.note(line)
        rest = rest[max(rest.rfind(b"\r\x1b[K"), 0) :]
        if screen and _visible(rest).startswith("["):
            screen.draw(_visible(rest))
    process.wait()
    return lines


def _pieces(process: subprocess.Popen[bytes], descriptor: int) -> Iterator[bytes]:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    while True:
        # The end of the file may never come: a fork on another thread can hold it open.
        has_ended = process.poll() is not None
        if not poll.poll(0 if has_ended else _POLL_S * 1000):
            if has_ended:
                return
            continue
        try:
            piece = os.read(descriptor, 65536)
        except OSError:  # That is how a terminal ends.
            return
        if not piece:
            return
        yield piece


def _visible(line: bytes) -> str:
    return line.rpartition(b"\x1b[K")[2].strip(b"\r").decode(errors="replace")


def _end(process: subprocess.Popen[bytes]) -> None:
    """SIGTERM lets it store the answers that have arrived. A second Ctrl-C does not."""
    try:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_TIME_TO_STOP_S)
    finally:
        process.kill()
        process.wait()


def _check(status: int, has_printed: bool, lines: list[str]) -> None:
    has_complained = any(line.startswith(_COMPLAINT) for line in lines)
    if status in (0, 1, 3) and (has_printed or status == 0):
        return
    while has_complained and not lines[0].startswith(_COMPLAINT):
        lines = lines[1:]
    said = "\n".join(line.removeprefix(_COMPLAINT) for line in lines)
    said = re.sub(r"^stdin(:\d+)?:", "The gate:", said, flags=re.M)
    if status == 2:
        raise Problem("bad_input", said)
    if status == 3:
        raise Problem("store_unavailable", said)
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    raise Problem("stopped", f"The program {how}. The same call goes on from here. {said}".strip())
