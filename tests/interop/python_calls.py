"""What the tests of Python's calls without a server share. PYTEST_DONT_REWRITE"""

import contextlib
import os
import sys
import tempfile
import textwrap

import pytest
from harness import BAILIFF
from python_client import CLIENT, launch

GATE = {"rubric": ["No slips."]}
ROWS = GATE | {"rows": {"input": ["text"]}}
FINE = {"reason": "No slip found.", "evidence": [], "verdict": "pass"}
SLIPPED = {
    "reason": "It has a slip.",
    "evidence": [{"quote": "SLIP", "fault": "A slip."}],
    "verdict": "reject",
}


def slips(input, rubric):
    return SLIPPED if "SLIP" in input["text"] else FINE


def standings(items):
    return [item.standing for item in items]


@pytest.fixture
def book(project):
    """The project as the current folder, with a judge in its config and bailiff on the PATH."""
    (project.root / "bin").mkdir()
    (project.root / "bin/bailiff").symlink_to(BAILIFF)
    project.environment["PATH"] = f"{project.root}/bin:{project.environment['PATH']}"
    project.configure(project.route("judge"))
    with pytest.MonkeyPatch.context() as patch, contextlib.chdir(project.folder):
        patch.setenv("PATH", project.environment["PATH"])
        patch.setattr(tempfile, "tempdir", str(project.temp))
        yield project


def script_in(book, text):
    """The command for a script that has imported bailiff."""
    book.environment["PYTHONPATH"] = str(CLIENT / "src")
    return sys.executable, book.write("script.py", "import bailiff\n" + textwrap.dedent(text))


def start_script(book, text):
    return launch(book, *script_in(book, text))


def others(book):
    """The processes at work in the project, but for this one."""
    return set(book.processes()) - {os.getpid()}
