"""Checks that each folder includes only those above it, and that CAF stays with the actors."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_USE_CAF = (
    "messages/actors/",
    "persistence/persistence_actor.",
    "actors/",
    "supervisors/",
    "cluster/",
    "runtime/actor_host.hpp",
    "runtime/actor_runtime.cpp",
    "runtime/node_runtime.cpp",
    "runtime/scheduler.cpp",
    "sim/world/stepped_actors.cpp",
    "tests/",
)


def faults_in(path: str, order: list[str]) -> Iterator[str]:
    own = path.split("/")[0]
    for number, line in enumerate(Path(path).read_text(encoding="utf-8").splitlines(), 1):
        found = re.match(r'#include [<"]((\w+)/.*)[>"]', line)
        if not found:
            continue
        header, folder = found.groups()
        if folder in order and order.index(folder) > order.index(own):
            yield f"{path}:{number}: {own}/ comes before {folder}/, and may not include it"
        if header.startswith(("caf/", "messages/actors/")) and not path.startswith(MAY_USE_CAF):
            yield f"{path}:{number}: CAF belongs with the actors"


def main() -> int:
    order = re.findall(r"add_subdirectory\((\w+)", Path("CMakeLists.txt").read_text("utf-8"))
    faults = [fault for path in sys.argv[1:] for fault in faults_in(path, order)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
