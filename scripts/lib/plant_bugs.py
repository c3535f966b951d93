"""Plants each bug in a scratch copy of its file, links that into a scratch program, and simulates.

The checkout and its build are only read.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from planted_bugs import BUGS, Bug

SEEDS = 3000


def planted(bug: Bug) -> str:
    source = Path(bug.file).read_text(encoding="utf-8")
    if source.count(bug.right) != 1:
        sys.exit(f"{bug.name} no longer fits {bug.file}. Update it in scripts/lib/planted_bugs.py.")
    return source.replace(bug.right, bug.wrong)


def with_output(command: list[str], output: Path, *inputs: str) -> list[str]:
    place = command.index("-o")
    return [*command[:place], *inputs, "-o", str(output), *command[place + 2 :]]


def build_with(bug: Bug, build: Path, scratch: Path) -> Path:
    source, compiled, program = scratch / "bug.cpp", scratch / "bug.o", scratch / "bailiff"
    source.write_text(planted(bug), encoding="utf-8")
    # A folder is compiled as one unit, which includes each of its files.
    sound = f'#include "{Path(bug.file).resolve()}"'
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    units = {each["file"]: Path(each["file"]).read_text(encoding="utf-8") for each in entries}
    entry = next(each for each in entries if sound in units[each["file"]])
    unit = scratch / "unit.cpp"
    unit.write_text(units[entry["file"]].replace(sound, f'#include "{source}"'), encoding="utf-8")
    compiling = [
        str(unit) if word == entry["file"] else word for word in shlex.split(entry["command"])
    ]
    subprocess.run(with_output(compiling, compiled, "-w"), cwd=build, check=True)

    steps = subprocess.check_output(["ninja", "-t", "commands", "bailiff"], cwd=build, text=True)
    linking = [word for word in shlex.split(steps.splitlines()[-1]) if word not in (":", "&&")]
    # It comes before the libraries, so the linker has no need of the sound copy in them.
    subprocess.run(with_output(linking, program, str(compiled)), cwd=build, check=True)
    return program


def is_caught(bug: Bug, program: Path) -> bool:
    sweep = [str(program), "sim", "--seeds", f"1..{SEEDS}", "--json"]
    done = subprocess.run(sweep, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 1:
        print(f"{bug.name:28} NOT CAUGHT: exit status {done.returncode}", flush=True)
        return False
    finding = json.loads(done.stdout.splitlines()[0])
    first = finding["broken"][0]
    print(
        f"{bug.name:28} seed {finding['seed']:<4} {first['promise']}: {first['detail']}", flush=True
    )
    return True


def main(build: str, *names: str) -> int:
    if unknown := set(names) - {bug.name for bug in BUGS}:
        sys.exit(f"No bug is named {', '.join(sorted(unknown))}. See scripts/lib/planted_bugs.py.")
    chosen = [bug for bug in BUGS if not names or bug.name in names]
    with tempfile.TemporaryDirectory() as scratch:
        caught = sum(is_caught(bug, build_with(bug, Path(build), Path(scratch))) for bug in chosen)
    print(f"{caught} of {len(chosen)} planted bugs were caught within {SEEDS} seeds.")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
