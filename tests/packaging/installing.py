"""Runs commands as a user who has installed bailiff in ~/.local."""

import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BAILIFF_BUILD", CHECKOUT / "build/release")).resolve()

# Only a test that is failing waits this long.
DEADLINE_S = 300


def environment(home):
    return {"HOME": str(home), "PATH": f"{home}/.local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}


def run(*command, home, cwd=None, status=0):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd or home,
        env=environment(home),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=DEADLINE_S,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def follow(start, home, status=0):
    """Runs the block of docs/operating/install.md that starts so."""
    blocks = re.findall(
        r"^```sh\n(.*?)^```", (CHECKOUT / "docs/operating/install.md").read_text(), re.S | re.M
    )
    (block,) = [block for block in blocks if block.startswith(start)]
    return run("bash", "-ec", block, home=home, status=status)


def commands_and_options(home, *path):
    """Each command's words, with its options. This shares no code with the build's reader."""
    text = run("bailiff", *path, "--help", home=home).stdout
    found = {path: set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.M))}
    groups = re.findall(r"^Commands.*:\n((?: .*\n)+)", text, re.M)
    for name in re.findall(r"^  ([a-z][\w-]*)", "".join(groups), re.M):
        found |= commands_and_options(home, *path, name)
    return found
