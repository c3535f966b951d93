"""Types a page's commands into a shell, and holds what they print to what the page shows."""

import difflib
import re
import shlex
import shutil
import subprocess

import pytest
from harness import BAILIFF, CHECKOUT, Command, wait_until
from server import reserve_port

# A build with sanitizers needs minutes for a sweep of the simulator.
COMMAND_DEADLINE_S = 600

LOOPBACK = re.compile(r"127\.0\.0\.1:\d+")
STAYS_RUNNING = re.compile(r"bailiff (serve|node)\b")

# These differ from store to store. One that a page shows twice must be the same both times.
IDS = [r"\ba_[0-9a-f]{8}_", r"\br_[0-9a-f]{32}\b", r"\be_[0-9a-f]{32}\b"]
# These differ every time, or from build to build.
FLEETING = [r"\d{4}-\d\d-\d\dT\d\d:?\d\d:?\d\d\.\d{3}Z", r"Trace sha256:[0-9a-f]{64}"]
LEFT_OUT = r"(?m:^\.\.\.\n)"
VARYING = re.compile("|".join(f"({shape})" for shape in [*IDS, *FLEETING, LEFT_OUT]))


class Reader:
    """Has one shell, which keeps its variables and folder, and one more for each server."""

    def __init__(self, project, page):
        self.project = project
        self.page = page
        self.unread = list(page.shell_blocks)
        # What stands here for each address and id that the page shows.
        self.stand_ins = {}
        self._ports = []
        self._running = []
        self._turns = 0
        programs = project.root / "bin"
        programs.mkdir()
        (programs / "bailiff").symlink_to(BAILIFF)
        project.environment["PATH"] = f"{programs}:{project.environment['PATH']}"
        self._shell = self._open("bash", "-o", "pipefail", stdin=subprocess.PIPE)

    def _open(self, *arguments, **options):
        usual = {"cwd": self.project.folder, "env": self.project.environment}
        return subprocess.Popen(arguments, start_new_session=True, **usual | options)

    def copy_examples(self):
        ignore = shutil.ignore_patterns(".*", "__pycache__")
        shutil.copytree(
            CHECKOUT / "examples", self.project.folder, ignore=ignore, dirs_exist_ok=True
        )

    def follow(self, start, statuses=None, typed=""):
        """Runs the next block that starts so. Its commands exit with `statuses`, or all with 0.

        Returns what the last one printed.
        """
        block = next((block for block in self.unread if block.starts_with(start)), None)
        assert block, f"{self.page.name} has no further block that starts with: {start}"
        self.unread.remove(block)
        steps = block.steps()
        for step, status in zip(steps, statuses or [0] * len(steps), strict=True):
            if STAYS_RUNNING.match(step.command):
                printed = self.start(step.command, lines=(step.output or "\n").count("\n"))
            else:
                printed = self.do(step.command, status, typed)
            if step.output is not None:
                self._compare(self._here(step.output), printed, f"{block}: {step.command}")
        return printed

    def do(self, command, status=0, typed=""):
        """Runs one command, and returns its stdout and stderr as a terminal would mix them."""
        assert not STAYS_RUNNING.search(command), "give a server a command of its own"
        self._turns += 1
        script, keys, screen, ending = (
            self.project.desk / f"{self._turns}.{part}" for part in ("sh", "in", "out", "status")
        )
        script.write_text(self._here(command) + "\n")
        keys.write_text(typed)
        ending.touch()
        paths = [shlex.quote(str(path)) for path in (script, keys, screen, ending)]
        self._shell.stdin.write("source {} <{} >{} 2>&1; echo $? >{}\n".format(*paths).encode())
        self._shell.stdin.flush()
        wait_until(
            lambda: ending.read_text().endswith("\n") or self._shell.poll() is not None,
            command,
            COMMAND_DEADLINE_S,
        )
        printed = screen.read_text()
        assert ending.read_text() == f"{status}\n", f"{command}\n{printed}"
        return printed

    def start(self, command, lines=1):
        """Leaves a command running, and returns its stdout once that has so many lines."""
        if command.startswith("bailiff serve"):
            # The default ports may be someone else's.
            defaults = "" if "--listen" in command else " --listen 127.0.0.1:7433"
            if "--cluster-cert" in command and "--cluster-listen" not in command:
                defaults += " --cluster-listen 127.0.0.1:7434"
            command = command.replace("serve", "serve" + defaults, 1)
        # It starts where the first shell is, with what that has exported.
        script = f'{self.do("export -p")}\ncd "$PWD"\nexec {self._here(command)}'
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started = Command(self._open("bash", "-c", script, stdin=subprocess.DEVNULL, **pipes))
        self._running.append(started)
        stdout = started.stdout
        wait_until(lambda: stdout.so_far().count("\n") >= lines or not started.running, command)
        assert started.running, f"{command}\n{started.stderr.whole()}"
        return stdout.so_far()

    def stop_servers(self):
        while self._running:
            self._running[-1].process.terminate()
            self._running[-1].finish(None)
            self._running.pop()

    def _here(self, text):
        """The page's text with our own addresses and ids."""
        for address in set(LOOPBACK.findall(text)) - self.stand_ins.keys():
            self._ports.append(reserve_port())
            self.stand_ins[address] = f"127.0.0.1:{self._ports[-1].getsockname()[1]}"
        known = "|".join([LOOPBACK.pattern, *map(re.escape, self.stand_ins)])
        return re.sub(known, lambda found: self.stand_ins[found[0]], text)

    def _compare(self, shown, printed, where):
        if LOOPBACK.search(shown):
            # A longer port widens its column.
            shown, printed = (re.sub(r"(?<=\S)  +", "  ", text) for text in (shown, printed))
        shapes = [*IDS, *FLEETING, r"(?:.*\n)+"]
        pattern, position, ids = "", 0, []
        for found in VARYING.finditer(shown):
            shape = shapes[found.lastindex - 1]
            pattern += re.escape(shown[position : found.start()])
            position = found.end()
            if found[0] in self.stand_ins.values():
                pattern += re.escape(found[0])
            elif found[0] in ids:
                pattern += f"(?P=id{ids.index(found[0])})"
            elif shape in IDS:
                pattern += f"(?P<id{len(ids)}>{shape})"
                ids.append(found[0])
            else:
                pattern += shape
        match = re.fullmatch(pattern + re.escape(shown[position:]), printed)
        if not match:
            sides = (shown.splitlines(), printed.splitlines(), "shown", "printed")
            pytest.fail(
                "\n".join([where, *difflib.unified_diff(*sides, lineterm="")]), pytrace=False
            )
        self.stand_ins |= zip(ids, match.groups(), strict=True)

    def close(self):
        for process in [self._shell, *(command.process for command in self._running)]:
            process.kill()
            process.wait()
        self._shell.stdin.close()
        for port in self._ports:
            port.close()
