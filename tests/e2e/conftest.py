import pytest

pytest.register_assert_rewrite("harness", "server", "consumer", "provider")

from harness import BAILIFF, Project  # noqa: E402
from provider import Provider  # noqa: E402
from server import Server  # noqa: E402


def pytest_sessionstart():
    if not BAILIFF.is_file():
        raise pytest.UsageError(f"{BAILIFF} is missing. Build it, or name another in BAILIFF.")


@pytest.fixture
def project(tmp_path):
    """A folder with a gate and a route that judges. No process may outlive the test."""
    project = Project(tmp_path)
    project.configure(project.route("judge"))
    project.write_gate()
    yield project
    project.close()


@pytest.fixture
def server(project):
    """A server that is yet to be started. It has no routes, so work waits for outside workers."""
    project.configure()
    server = Server(project)
    yield server
    server.close()


@pytest.fixture
def api(server):
    """The admin's client of a running server."""
    return server.start()


@pytest.fixture
def provider(project):
    """What routes over HTTP lead to. Its keys are in the project's environment."""
    provider = Provider(project)
    yield provider
    provider.close()
