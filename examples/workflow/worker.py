"""The writer, the reviewer or the clerk: `worker.py CLASS`, each with a token of its own.

Plain rules stand in for the two models. Put a call to yours in `writer` or `reviewer`.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from bailiff import Answer, AttemptFailed, Client, Lease
from contracts import Draft, Entry, Fault, Review

FIRST_DRAFT = """\
Tobias drowned on the night of the spring tide.
A week later the ferry brought Mira his letter.
"Keep the lamp lit," Tobias said."""


def writer(lease: Lease) -> Draft:
    material = lease.question["input"]
    if lease.task_or_gate == "draft":
        return Draft(text=FIRST_DRAFT)
    text = material["text"]
    for fault in material["faults"]:
        text = text.replace(fault["quote"], fault["quote"].replace(" said", " had written"))
    return Draft(text=text)


def reviewer(lease: Lease) -> Review:
    dead: list[str] = []
    faults = []
    for line in lease.question["input"]["text"].splitlines():
        speakers = [name for name in dead if f"{name} said" in line]
        faults += [Fault(quote=line, why=f"{name} speaks after dying") for name in speakers]
        dead += re.findall(r"(\w+) (?:died|drowned)", line)
    return Review(faults=faults, verdict="reject" if faults else "pass")


def clerk(lease: Lease) -> Answer:
    # Any manager can send the clerk a job, but only an owner can give it this permission.
    if "canon_write" not in lease.question.get("permissions", []):
        raise AttemptFailed("This handoff does not have the permission canon_write.")
    file = Path("canon", lease.resource_id + ".txt")
    write_once(file, lease.question["artifact_refs"][0]["text"] + "\n")
    return Answer(output=Entry(file=str(file)), permissions_used=["canon_write"])


def write_once(file: Path, text: str) -> None:
    """A clerk that dies before it answers is asked again, so this must recognise a repeat."""
    file.parent.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=".") as whole:
        whole.write(text)
        whole.flush()
        os.fsync(whole.fileno())
        try:
            os.link(whole.name, file)  # It appears whole or not at all, and replaces nothing.
        except FileExistsError:
            if file.read_text(encoding="utf-8") != text:
                raise AttemptFailed(f"{file} is settled already, with another text.") from None


if __name__ == "__main__":
    role = sys.argv[1]
    handler = {"writer": writer, "reviewer": reviewer, "clerk": clerk}[role]
    with Client() as client:
        client.work(handler, worker_class=role)
