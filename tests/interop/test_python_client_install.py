"""The client is installed outside the checkout as the manual says, and runs the manual's code."""

import importlib.metadata
import re
import shutil
import sys
import venv
import zipfile

import pytest
from harness import CHECKOUT
from packaging.requirements import Requirement
from python_client import CLIENT, launch

pytest_plugins = ["python_fixtures"]

MANUAL = (CHECKOUT / "docs/python.md").read_text()
INSTALLS = re.search(r"^```sh\n(.*?)\n```", MANUAL, re.S | re.M)[1].split("\n")
PROGRAMS = dict(re.findall(r"^```python\n# (\S+)\n(.*?)^```", MANUAL, re.S | re.M))
WAYS = dict(zip(["path", "wheel", "git"], INSTALLS, strict=True))


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """In place of an index: the pinned libraries, packed again as wheels."""
    folder = tmp_path_factory.mktemp("wheels")
    wanted = ["flit_core", "httpx2", "pydantic", "rfc8785"]
    for name in wanted:
        package = importlib.metadata.distribution(name)
        needs = map(Requirement, package.requires or [])
        wanted += [it.name for it in needs if not it.marker or it.marker.evaluate({"extra": ""})]
        tag = re.findall(r"^Tag: (.*)", package.read_text("WHEEL"), re.M)[-1]
        file = folder / f"{package.name.replace('-', '_')}-{package.version}-{tag}.whl"
        if not file.exists():
            with zipfile.ZipFile(file, "w") as wheel:
                for member in package.files:
                    if member.suffix != ".pyc" and ".." not in member.parts:
                        wheel.write(member.locate(), member)
    return folder


def test_every_example_in_the_manual_is_run():
    assert list(PROGRAMS) == ["manager.py", "worker.py", "both.py"]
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
        file = project.write(name, PROGRAMS[name])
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
