"""Usage: generate.py PROGRAM FOLDER. Writes the man page and the completions of PROGRAM."""

import gzip
import re
import sys
from pathlib import Path

from completions import bash, fish, zsh
from help_text import output_of, read_command
from man_page import escaped, man_page


def filled(name: str, parts: dict[str, str]) -> bytes:
    template = Path(__file__).with_name(f"{name}.in").read_text(encoding="utf-8")
    return re.sub(r"@([A-Z]+)@", lambda gap: parts[gap[1]], template).encode()


def main(program: str, folder: Path) -> None:
    root = read_command(program)
    about = {"VERSION": output_of(program, "--version").strip(), "SUMMARY": escaped(root.summary)}
    page = filled("bailiff.1", man_page(root) | about)
    (folder / "bailiff.1.gz").write_bytes(gzip.compress(page, mtime=0))
    for shell in (bash, zsh, fish):
        name = f"bailiff.{shell.__name__}"
        (folder / name).write_bytes(filled(name, shell(root)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
