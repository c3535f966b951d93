"""Measures `bailiff run` and `bailiff status` over made-up chapters.

The judge is `echo`, which answers at once. Several programs take turns, round by round.

CPU time leaves out the judge's, and memory is the largest peak.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

ANSWER = json.dumps({"reason": "Not read.", "verdict": "pass"})
ROUTE = {"name": "instant", "kind": "command", "classes": ["reviewer"], "command": ["echo", ANSWER]}
# In full, so that every release reads it.
GATE = {
    "task_or_gate": "continuity",
    "target_worker_class": "reviewer",
    "job": {"rubric": ["No one speaks or acts after dying."]},
    "return_contract": {"type": "object", "required": ["reason", "verdict"]},
}
SENTENCE = "the mill wheel stood still and Mira counted sacks until a boat came over grey water"


class Cost(NamedTuple):
    seconds: float
    own_cpu: float
    cpu_with_judges: float
    megabytes: float


def write_chapters(folder: Path, count: int, size: int) -> None:
    dice = random.Random(1)
    lines = [" ".join(dice.choices(SENTENCE.split(), k=18)) + ".\n" for _ in range(5000)]
    folder.mkdir()
    for number in range(count):
        text = f"Chapter {number}.\n" + "".join(dice.choices(lines, k=size // 50 + 1))
        (folder / f"{number:05}.txt").write_text(text[:size])


def cost_of(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - start
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed.")
    own = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return Cost(seconds, own, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def steps_of(program: Path) -> dict[str, str]:
    steps = {"first run": "run", "nothing new": "run"}
    has_status = "\n  status " in subprocess.check_output([program, "--help"], text=True)
    return steps | ({"status": "status"} if has_status else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="*", default=[Path("build/release/bailiff")])
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--bytes", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    costs: dict[tuple[Path, str], list[Cost]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_chapters(folder / "chapters", options.files, options.bytes)
        (folder / "bailiff.yaml").write_text(json.dumps({"routes": [ROUTE]}))
        (folder / "gate.json").write_text(json.dumps(GATE))
        for program in options.programs * options.rounds:
            for step, verb in steps_of(program.resolve()).items():
                command = [str(program.resolve()), verb, "gate.json", "chapters"]
                costs[program, step].append(cost_of(command, folder))
            shutil.rmtree(folder / ".bailiff")
    for (program, step), rounds in costs.items():
        median = Cost(*map(statistics.median, zip(*rounds, strict=True)))
        print(
            f"{program}, {step}: {median.seconds:.2f} s, CPU {median.own_cpu:.2f} s "
            f"({median.cpu_with_judges:.2f} s with the judges), "
            f"peak {max(one.megabytes for one in rounds):.0f} MB"
        )


if __name__ == "__main__":
    main()
