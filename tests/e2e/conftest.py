import pytest

pytest.register_assert_rewrite("harness")

from harness import BAILIFF, Project  # noqa: E402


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
