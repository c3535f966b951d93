"""Runs clang-tidy on every file of a build, but for those that have passed with the same content.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path.cwd()


def with_headers(source: Path) -> list[Path]:
    """The file, and those of ours that it includes at any depth."""
    found = [source]
    for path in found:
        for name in re.findall(r'^#include "(.*)"', path.read_text("utf-8"), re.MULTILINE):
            if (ROOT / name).exists() and ROOT / name not in found:
                found.append(ROOT / name)
    return found


def content_key(source: Path, command: str, version: bytes) -> str:
    digest = hashlib.sha256(version + command.replace(str(ROOT), "").encode())
    settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    for path in [*filter(Path.exists, settings), *with_headers(source)]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def main() -> int:
    build, cache = Path(sys.argv[1]), Path(sys.argv[2])
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY, "--version"]).splitlines()[0]

    def passes(unit: dict[str, str]) -> bool:
        stamp = cache / content_key(Path(unit["file"]), unit["command"], version)
        if stamp.exists():
            return True
        command = [TIDY, "--quiet", "-p", str(build), unit["file"]]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    units = json.loads((build / "compile_commands.json").read_text("utf-8"))
    units = [unit for unit in units if not Path(unit["file"]).is_relative_to(build.resolve())]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: {len(units)} files, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
