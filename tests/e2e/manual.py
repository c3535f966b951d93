"""Reads the Markdown pages: their code blocks, headings and links."""

import re
import subprocess
from dataclasses import dataclass

from harness import CHECKOUT

PAGES = ["README.md", "CONTRIBUTING.md"]
PAGES += sorted(str(path.relative_to(CHECKOUT)) for path in CHECKOUT.glob("docs/**/*.md"))

SHELL_LANGUAGES = {"sh", "bash", "shell", "console"}
FENCED = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.S | re.M)


@dataclass
class Step:
    """A command, and what the page says that it prints. Only a console block says so."""

    command: str
    output: str | None


def is_whole_command(text):
    if text.endswith("\\\n"):
        return False
    parsed = subprocess.run(["bash", "-n"], input=text, capture_output=True, text=True)
    return parsed.returncode == 0 and not parsed.stderr


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    def starts_with(self, words):
        return self.text.removeprefix("$ ").startswith(words)

    def steps(self):
        shows_output = self.language == "console"
        lines = iter(self.text.splitlines(keepends=True))
        steps = []
        for line in lines:
            if shows_output and not line.startswith("$ "):
                assert steps, f"{self} has output before its first command"
                steps[-1].output += line
            elif line.strip() and not line.startswith("#"):
                command = line.removeprefix("$ ")
                while not is_whole_command(command):
                    more = next(lines, None)
                    assert more, f"{self} has a command that the shell cannot read: {line}"
                    command += more
                steps.append(Step(command.rstrip("\n"), "" if shows_output else None))
        return steps


class Page:
    def __init__(self, name):
        self.name = name
        self.path = CHECKOUT / name
        text = self.path.read_text()
        self.prose = FENCED.sub("", text)
        self.blocks = [
            Block(
                name,
                text.count("\n", 0, found.start()) + 1,
                found[2],
                re.sub(f"(?m)^{found[1]}", "", found[3]),
            )
            for found in FENCED.finditer(text)
        ]
        self.shell_blocks = [block for block in self.blocks if block.language in SHELL_LANGUAGES]

    def listing(self, language, holding=""):
        """The text of the first block in this language that holds these words."""
        return next(b.text for b in self.blocks if b.language == language and holding in b.text)

    def code_spans(self):
        return re.findall(r"`([^`]+)`", self.prose)

    def links(self):
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", self.prose))

    def anchors(self):
        """Those that GitHub gives the headings."""
        anchors = []
        for heading in re.findall(r"^#+ (.*)", self.prose, re.M):
            words = re.sub(r"\]\([^)]*\)", "", heading).lower()
            anchor = plain = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
            repeats = 0
            while anchor in anchors:
                repeats += 1
                anchor = f"{plain}-{repeats}"
            anchors.append(anchor)
        return anchors
