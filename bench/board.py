"""Times the calls behind the board and the inbox, for a table whose rows wait for people.

Each figure but that of the board's first call is the median of nine calls.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

GATE = {"rubric": ["Be kind."], "rows": {"from": "rows.csv", "input": ["reply"]}}
BOARD = "/v1/board?task_or_gate=gate&limit=50"


def get(url: str, token: str, path: str) -> Any:
    request = urllib.request.Request(url + path, headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def show_times(call: Callable[[str], Any], reviews: int) -> None:
    while call("/v1/overview")["handoffs"]["leased"] < reviews:
        time.sleep(0.2)
    for name, path, rounds in [
        ("board, first call", BOARD, 1),
        ("board, a page", BOARD, 9),
        ("board, a search", BOARD + "&name_part=1999", 9),
        ("inbox, its counts", "/v1/inbox", 9),
    ]:
        times = []
        for _ in range(rounds):
            start = time.perf_counter()
            call(path)
            times.append(time.perf_counter() - start)
        print(f"{name}: {statistics.median(times) * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", default=Path("build/release/bailiff"))
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--reviews", type=int, default=5000)
    options = parser.parse_args()
    program = options.program.resolve()
    people = {"name": "people", "kind": "human", "classes": ["reviewer"]}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = "".join(f"Reply {number}.\n" for number in range(options.rows))
        (folder / "rows.csv").write_text("reply\n" + rows)
        (folder / "gate.json").write_text(json.dumps(GATE))
        subprocess.run([program, "run", "gate.json"], cwd=folder, capture_output=True, check=False)
        config = {"routes": [people | {"concurrency": options.reviews}]}
        (folder / "bailiff.yaml").write_text(json.dumps(config))
        command = [str(program), "serve", "--listen=127.0.0.1:0", "--json", "--log-level=error"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                url = json.loads(server.stdout.readline())["url"]
                token = (folder / ".bailiff/admin.token").read_text().strip()
                show_times(partial(get, url, token), min(options.reviews, options.rows))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
