import contextlib
from pathlib import Path

import pytest

pytest.register_assert_rewrite(
    "harness",
    "server",
    "agents",
    "browsers",
    "python_calls",
    "web_board",
    "web_page",
    "web_reviews",
    "web_team",
)

from agents import Agent  # noqa: E402
from harness import BAILIFF, Project  # noqa: E402
from packages import AGENTS, NODE, PATH  # noqa: E402
from providers import Mock  # noqa: E402
from server import Server  # noqa: E402


def pytest_sessionstart():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if routes or not NODE.is_file():
        raise pytest.UsageError(
            "These tests need their packages, and a network of loopback alone. "
            "Run them with scripts/test --interop."
        )
    if not BAILIFF.is_file():
        raise pytest.UsageError(f"{BAILIFF} is missing. Build it, or name another in BAILIFF.")


@pytest.fixture
def project(tmp_path):
    """A folder with a gate and no config. No process may outlive the test."""
    project = Project(tmp_path)
    project.environment["PATH"] = PATH
    project.write_gate()
    yield project
    project.close()


@pytest.fixture
def server(project):
    """A server that is yet to be configured and started."""
    with contextlib.closing(Server(project)) as server:
        yield server


@pytest.fixture
def mock():
    with contextlib.closing(Mock()) as mock:
        yield mock


@pytest.fixture(params=AGENTS)
def agent(request, project, mock):
    return Agent(request.param, project, mock)


@pytest.fixture
def claude(project, mock):
    return Agent("claude", project, mock)


@pytest.fixture
def codex(project, mock):
    return Agent("codex", project, mock)
