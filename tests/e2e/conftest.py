import pytest

pytest.register_assert_rewrite(
    "harness", "server", "consumer", "provider", "cluster", "postgres", "jury", "walks"
)

from book import Book  # noqa: E402
from harness import BAILIFF, Project  # noqa: E402
from jury import Jury  # noqa: E402
from keeping import SHORT_TENURE  # noqa: E402
from postgres import Postgres  # noqa: E402
from provider import Provider  # noqa: E402
from server import Server  # noqa: E402
from vendor import KEY, Vendor  # noqa: E402

from cluster import Cluster  # noqa: E402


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
def book(project):
    """The project, with a short gate, a bible and a judge that quotes."""
    return Book(project)


@pytest.fixture
def server(project):
    """A server that is yet to be started. It has no routes, so work waits for outside workers."""
    project.configure()
    server = Server(project)
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgres"])
def start(request, server):
    """Starts the server, on either kind of store."""
    if request.param == "sqlite":
        return server.start
    url = request.getfixturevalue("postgres").new_database().url
    return lambda: server.start("--store", url, *SHORT_TENURE)


@pytest.fixture
def api(server):
    """The admin's client of a running server."""
    return server.start()


@pytest.fixture
def jury(server, api):
    """Outside workers for the seats of panels. The store must be sound at the end."""
    yield Jury(server)
    server.assert_sound()


@pytest.fixture
def provider(project):
    """What routes over HTTP lead to. Its keys are in the project's environment."""
    provider = Provider(project)
    yield provider
    provider.close()


@pytest.fixture
def vendor(project):
    """OpenAI and Anthropic, with a bill. Its key is in the project's environment."""
    vendor = Vendor()
    project.environment["MODEL_KEY"] = KEY
    yield vendor
    vendor.close()


@pytest.fixture
def cluster(project):
    """Certificates, and members that are yet to be started. Each has a folder of its own."""
    cluster = Cluster(project)
    yield cluster
    cluster.close()


@pytest.fixture(scope="session")
def shared_postgres():
    postgres = Postgres()
    yield postgres
    postgres.close()


@pytest.fixture
def postgres(shared_postgres):
    """A running PostgreSQL on loopback, which the test may stop."""
    shared_postgres.start()
    yield shared_postgres
    shared_postgres.stop()
