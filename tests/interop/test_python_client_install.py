"""The client is installed outside the checkout as the manual says, and runs the manual's code."""

import re
import shutil
import sys
import venv

import pytest
from harness import CHECKOUT
from python_client import CLIENT, launch

pytest_plugins = ["offline_index", "python_fixtures"]

MANUAL = (CHECKOUT / "docs/reference/python.md").read_text()
INSTALLS = re.search(r"^```sh\n(pip install \./clients/python.*?)\n```", MANUAL, re.S | re.M)[
    1
].split("\n")
PROGRAMS = dict(re.findall(r"^```python\n# (\S+)\n(.*?)^```", MANUAL, re.S | re.M))
WAYS = dict(zip(["path", "wheel", "git"], INSTALLS, strict=True))
ASYNCIO_PROGRAM = """\
import asyncio

from bailiff import AsyncClient, Lease


async def count(lease: Lease) -> int:
    return len(lease.question["input"].split())


async def main() -> None:
    async with AsyncClient() as client:
        asked = await client.ask(
            source_session_id="draft-1",
            resource_id="ch1",
            task_or_gate="length",
            target_worker_class="counter",
            job={"input": "It was a dark night.", "rubric": "Count the words."},
            return_contract={"type": "integer"},
            policy={"positive": []},
        )
        await client.work(count, worker_class="counter", until_idle=True)
        print((await client.wait(asked)).output)


asyncio.run(main())
"""


def test_every_example_in_the_manual_is_run():
    assert list(PROGRAMS) == ["manager.py", "worker.py"]
    assert MANUAL.count("```python") == len(PROGRAMS)


# To install from a path is to build the wheel and install that.
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_manuals_examples_run_from_an_installed_client(way, wheels, running, project):
    repository = project.folder
    shutil.copytree(CLIENT, repository / "clients/python", ignore=shutil.ignore_patterns("__pyc*"))
    venv.create(project.root / "venv", symlinks=True)
    python = project.root / "venv/bin/python"
    # Borrowing pip saves the seconds that it takes to give an environment its own.
    script = f"""
        pip() {{ {sys.executable} -m pip --python {python} "$@"; }}
        git init --quiet && git add clients
        git -c user.name=test -c user.email=test@example.org commit --quiet -m "Add the client"
        {WAYS[way]}
        rm -rf clients dist .git
    """
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "PIP_COMPILE": "0"}
    url = repository.as_uri()
    launch(project, "bash", "-ec", script, REPOSITORY_URL=url, **offline).finish()
    assert len(list(project.root.glob("venv/lib/*/site-packages/bailiff/py.typed"))) == 1

    def start(name, *scopes):
        token = running.admin.token
        if scopes:
            token = running.admin.create_token(name=name, scopes=scopes)["token"]
        file = project.write(name, (PROGRAMS | {"both.py": ASYNCIO_PROGRAM})[name])
        return launch(project, python, file, BAILIFF_URL=running.url, BAILIFF_TOKEN=token)

    worker = start("worker.py", "work")
    try:
        assert start("manager.py", "manage").finish().stdout == "consumed reject A stock opening.\n"
    finally:
        worker.kill()
    assert start("manager.py").finish().stdout == "already_consumed reject A stock opening.\n"
    session = running.admin.get_session(session_id="draft-1")
    assert (session["version"], session["state"]) == (1, {"ch1_passed": False})
    assert start("both.py").finish().stdout == "5\n"
