"""A book in git, whose clones share nothing but what is committed."""

import hashlib
import json
import subprocess

from harness import DEADLINE_S

WHO = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
CLEAN = {"reason": "Read.", "evidence": [], "verdict": "pass"}


def canonical_hash(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


class Clone:
    def __init__(self, book, folder, **variables):
        self.book = book
        self.folder = folder
        self.variables = book.project.environment | variables

    def git(self, *arguments):
        options = {"cwd": self.folder, "env": self.variables, "timeout": DEADLINE_S, "text": True}
        return subprocess.check_output(
            ["git", *WHO, *arguments], stderr=subprocess.STDOUT, **options
        )

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--message", "Work")

    def clone(self, name, **variables):
        folder = self.book.project.root / name
        self.git("clone", ".", folder)
        return Clone(self.book, folder, **variables)

    def bailiff(self, *arguments, status=0):
        return self.book.project.bailiff(
            *arguments, status=status, cwd=self.folder, env=self.variables
        )

    def standings(self, command="run", *arguments, status=0, gate="gate.yaml"):
        lines = self.bailiff(command, gate, "--json", *arguments, status=status).values
        return {line["resource_id"].removeprefix("chapters/"): line["standing"] for line in lines}

    def write(self, name, text):
        (self.folder / name).write_text(text if isinstance(text, str) else json.dumps(text))

    def configure(self, *routes, **settings):
        self.write("bailiff.yaml", {"routes": routes, "ledger": "verdicts"} | settings)

    def entries(self):
        return sorted(self.folder.glob("verdicts/*/*.json"))

    def entry_that_says(self, verdict):
        return next(file for file in self.entries() if f'"verdict":"{verdict}"' in file.read_text())

    def rewrite(self, file, change):
        """Edits an entry as someone would who knows the format, and returns its new path."""
        entry = json.loads(file.read_text())
        change(entry)
        for answer in entry["answers"]:
            if "output" in answer:
                answer["result_hash"] = "sha256:" + canonical_hash(answer["output"])
        file.unlink()
        file = file.with_name(f"{file.name[:64]}-{canonical_hash(entry)[:16]}.json")
        file.write_text(json.dumps(entry))
        return file


def reader(book, word="SLIP", name="reader", serves="reviewer"):
    return book.project.route("reader", word, name=name, classes=[serves])


def first_clone(book, *more_routes):
    """Two chapters, of which the second has a slip. Nothing has been judged."""
    book.project.write("chapters/1.txt", "The ferry left at dawn.\n")
    book.project.write("chapters/2.txt", "The lamp was lit.\nA SLIP.\n")
    origin = Clone(book, book.project.folder)
    origin.configure(reader(book), *more_routes)
    origin.git("init", "--initial-branch", "main")
    origin.commit()
    return origin


def forge_a_pass(entry):
    entry["answers"][0]["output"] = CLEAN
