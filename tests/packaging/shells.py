"""Asks real shells what they make of a line and a Tab."""

import os
import pty
import re
import select
import subprocess

from installing import DEADLINE_S, environment, run

# The typed line holds quotes that the output lacks, so that its echo is not taken for the output.
STAND_IN = """bailiff() { for last; do :; done; printf '<''<%s>''>' "$last"; }"""
SET_UP = {
    "bash": (["--norc"], "source ~/.local/share/bash-completion/completions/bailiff"),
    "zsh": (
        ["--no-rcs"],
        "fpath+=(~/.local/share/zsh/site-functions); autoload compinit; compinit -u -D",
    ),
}


class Terminal:
    """An interactive bash or zsh, in which `bailiff` only prints its last argument."""

    def __init__(self, name, home, folder):
        options, load = SET_UP[name]
        self._terminal, its_end = pty.openpty()
        self._process = subprocess.Popen(
            ["setsid", "--ctty", name, *options, "-i"],
            cwd=folder,
            env=environment(home) | {"TERM": "dumb", "PS1": "ready: "},
            stdin=its_end,
            stdout=its_end,
            stderr=its_end,
        )
        os.close(its_end)
        self._await("ready: ")
        self._enter(f"{load}; {STAND_IN}; bailiff")

    def _await(self, pattern):
        seen = b""
        while not (found := re.search(pattern, seen.decode(errors="replace"), re.S)):
            assert select.select([self._terminal], [], [], DEADLINE_S)[0], seen
            seen += os.read(self._terminal, 65536)
        return found

    def _enter(self, keys):
        os.write(self._terminal, f"{keys}\n".encode())
        return self._await("<<(.*)>>.*ready: ")[1]

    def complete(self, line):
        """The last word, after a Tab."""
        return self._enter(f"{line}\t").rstrip("/")

    def close(self):
        self._process.kill()
        self._process.wait()
        os.close(self._terminal)


class Fish:
    """It finds completions in ~/.local by itself, and can list them without a terminal."""

    def __init__(self, home, folder):
        self._where = {"home": home, "cwd": folder}

    def complete(self, line):
        done = run("fish", "-c", "complete -C $argv[1]", "--", line, **self._where)
        assert done.stderr == ""
        typed = line.split(" ")[-1]
        offered = [row.split("\t")[0] for row in done.stdout.splitlines()]
        # It also lists loose matches, which a Tab uses only if nothing starts with the word.
        fitting = [word for word in offered if word.startswith(typed)]
        return (os.path.commonprefix(fitting) or typed).rstrip("/")
