"""What lets pip install the client with no network."""

import importlib.metadata
import re
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from python_client import CLIENT


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    """In place of an index: the pinned libraries, packed again as wheels."""
    folder = tmp_path_factory.mktemp("wheels")
    project = tomllib.loads((CLIENT / "pyproject.toml").read_text())["project"]
    wanted = ["flit_core", *(Requirement(it).name for it in project["dependencies"])]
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
