"""Times `bailiff run` over a folder of chapters, with a reviewer that answers at once.

Usage: bench/gate.py CHAPTERS [BAILIFF]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5
GATE = Path(__file__).resolve().parents[1] / "examples/gate.yaml"
ANSWER = json.dumps({"reason": "Not read.", "evidence": [], "verdict": "pass"})
ROUTE = {"name": "instant", "kind": "command", "classes": ["reviewer"], "command": ["echo", ANSWER]}


def run(command: list[str], folder: str) -> tuple[float, float, str]:
    """Its time in seconds, its peak memory in MB, and its summary."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(report)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, report.splitlines()[-1]


def main() -> None:
    bailiff = Path(sys.argv[2] if len(sys.argv) > 2 else "build/release/bailiff").resolve()
    command = [str(bailiff), "run", GATE.name, str(Path(sys.argv[1]).resolve())]
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(GATE, folder)
            Path(folder, "bailiff.yaml").write_text(json.dumps({"routes": [ROUTE]}))
            rounds.append((run(command, folder), run(command, folder)))
    for name, runs in zip(("first run", "second run"), zip(*rounds, strict=True), strict=True):
        seconds, memory, summaries = zip(*runs, strict=True)
        print(f"{name}: median {statistics.median(seconds):.2f} s, peak {max(memory):.0f} MB")
        print(f"  {summaries[0]}")


if __name__ == "__main__":
    main()
