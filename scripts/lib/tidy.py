"""Runs clang-tidy on every file of a build, but for those that have passed with the same content.

A folder's files are read as one, as the build reads them, since most of the time goes into headers.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TIDY = "clang-tidy-22"
ROOT = Path.cwd()


class Unit(NamedTuple):
    sources: list[Path]
    flags: tuple[str, ...]


def units_in(build: Path) -> list[Unit]:
    """The files of one folder, target and set of flags go together. The largest come first."""
    together = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
        words = shlex.split(entry["command"])
        output = words.index("-o")
        if not (source := Path(entry["file"])).is_relative_to(build):
            together[Path(words[output + 1]).parent, tuple(words[1:output])].append(source)
    units = [Unit(sources, flags) for (_, flags), sources in together.items()]
    return sorted(units, key=lambda unit: -sum(path.stat().st_size for path in unit.sources))


def with_headers(sources: list[Path]) -> list[Path]:
    """The files, and those of ours that they include at any depth."""
    found = list(sources)
    for path in found:
        for name in re.findall(r'^#include "(.*)"', path.read_text("utf-8"), re.MULTILINE):
            if (ROOT / name).exists() and ROOT / name not in found:
                found.append(ROOT / name)
    return found


def content_key(unit: Unit, settings: Path, version: bytes) -> str:
    digest = hashlib.sha256(version + shlex.join(unit.flags).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", settings, *with_headers(unit.sources)]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def findings_in(unit: Unit, settings: Path, whole: Path) -> str | None:
    """The files are joined, and not included, as the analyser and some checks skip includes."""
    lines = [
        (f"{path}:{number}", line)
        for path in unit.sources
        for number, line in enumerate(path.read_bytes().splitlines(), 1)
    ]
    whole.write_bytes(b"".join(line + b"\n" for _, line in lines))
    command = [TIDY, "--quiet", f"--config-file={settings}", str(whole), "--", *unit.flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    whole.unlink()
    if result.returncode == 0:
        return None
    place = re.escape(str(whole)) + r":(\d+)"
    return re.sub(place, lambda at: lines[int(at[1]) - 1][0], result.stdout or result.stderr)


def main() -> int:
    build, cache = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY, "--version"]).splitlines()[0]

    def passes(unit: Unit) -> bool:
        settings = next(filter(Path.exists, (up / ".clang-tidy" for up in unit.sources[0].parents)))
        stamp = cache / content_key(unit, settings, version)
        if stamp.exists():
            return True
        found = findings_in(unit, settings, build / f"{stamp.name}.cpp")
        if found is None:
            stamp.touch()
        else:
            print(found, flush=True)
        return found is None

    units = units_in(build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: {len(units)} sets of files, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
