"""Reads the tree of commands from the program's --help."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

COMMON_HEADING = "Options for every command"
# What CLI11 prints to the left of a description.
HEAD = re.compile(
    r"(?:(?P<short>-\w),)?(?P<name>[\w-]+)"
    r"(?: (?!REQUIRED|Needs:|Excludes:)(?P<value>[A-Z]\S*))?"
    r"(?P<repeats> \.\.\.)?(?P<required> REQUIRED)?"
    r"(?: Needs: (?P<needs>.+?))?(?: Excludes: (?P<excludes>.+))?"
)
CHOICES = re.compile(r"[a-z]+(?:, [a-z]+)*,? or [a-z]+(?::[A-Z]+)?(?=$|;| \()|[a-z]+(?=: )")


class Takes(Enum):
    """What a shell can offer for a value, if it has no choices."""

    TEXT = "text"
    FILE = "file"
    FOLDER = "folder"
    PROGRAM = "program"


@dataclass(frozen=True)
class Argument:
    """An option, or a positional argument, whose `value` is its name."""

    name: str
    short: str | None
    value: str | None
    description: str
    repeats: bool
    required: bool
    needs: list[str]
    excludes: list[str]

    @property
    def spellings(self) -> list[str]:
        return [self.short, self.name] if self.short else [self.name]

    @property
    def choices(self) -> list[str]:
        """From a description that opens with "a, b or c", "a, which asks, or b", or "a: "."""
        listed = CHOICES.match(re.sub(r", which [^,]*", "", self.description))
        words = re.split(r",? or |, ", listed[0]) if listed and self.value else []
        return [word for word in words if word.isalpha()]

    @property
    def takes(self) -> Takes:
        if self.value == "DIR":
            return Takes.FOLDER
        if self.value == "COMMAND":
            return Takes.PROGRAM
        # A resource's id, or an item's name, is as a rule the path of its file.
        names_a_file = re.search(r"(?i)\b(files?|resource's|item's)\b", self.description)
        if self.value in ("FILE", "RESOURCE") or (self.value == self.name and names_a_file):
            return Takes.FILE
        return Takes.TEXT


@dataclass
class Command:
    path: tuple[str, ...]
    summary: str
    usage: str
    positionals: list[Argument] = field(default_factory=list)
    options: list[Argument] = field(default_factory=list)
    common_options: list[Argument] = field(default_factory=list)
    commands: list["Command"] = field(default_factory=list)
    footer: str = ""

    @property
    def takes(self) -> Takes:
        """What is worth offering among its positional arguments."""
        kinds = (each.takes for each in self.positionals if each.takes != Takes.TEXT)
        return next(kinds, Takes.TEXT)

    def walk(self) -> Iterator["Command"]:
        yield self
        for command in self.commands:
            yield from command.walk()


def output_of(program: str, *arguments: str) -> str:
    return subprocess.check_output([program, *arguments], encoding="utf-8")


def rows(lines: list[str], column: int) -> Iterator[tuple[str, str]]:
    """Heads and their descriptions. After a long head, the description has a line of its own."""
    for first, *more in map(str.splitlines, re.split(r"\n(?=  \S)", "\n".join(lines))):
        split = len(first) if more and HEAD.fullmatch(first.strip()) else column
        yield first[:split].strip(), " ".join(" ".join([first[split:], *more]).split())


def argument(head: str, description: str) -> Argument:
    parts = HEAD.fullmatch(head)
    if not parts:
        raise ValueError(f"--help has a row of an unknown form: {head}")
    return Argument(
        name=parts["name"],
        short=parts["short"],
        value=parts["value"] if head.startswith("-") else parts["name"],
        description=description,
        repeats=bool(parts["repeats"]),
        required=bool(parts["required"]),
        needs=(parts["needs"] or "").split(),
        excludes=(parts["excludes"] or "").split(),
    )


def read_command(program: str, path: tuple[str, ...] = ()) -> Command:
    text = output_of(program, *path, "--help")
    opening, *blocks = re.split(r"\n\n+", text.strip())
    summary, usage = opening.split("\nUsage: ")
    help_row = re.search(r"(?m)^  -h,--help +", text)
    if not help_row:
        raise ValueError(f"The help of '{usage}' has no row for --help to show its columns.")
    command = Command(path, summary, "bailiff " + usage.partition(" ")[2])
    sections = {
        "Positionals:": command.positionals,
        "Options:": command.options,
        f"{COMMON_HEADING}:": command.common_options,
    }
    for block in blocks:
        heading, *lines = block.splitlines()
        if heading.startswith("Commands"):
            names = [name for name, _ in rows(lines, len(help_row[0]))]
            command.commands += [read_command(program, (*path, name)) for name in names]
        elif heading in sections:
            sections[heading] += [argument(*row) for row in rows(lines, len(help_row[0]))]
        elif heading.endswith(":"):
            raise ValueError(f"The help of '{usage}' has an unknown section: {heading}")
        else:
            command.footer = f"{command.footer}\n{block}".strip()
    return command
