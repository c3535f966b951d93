import shutil

import pytest

pytest.register_assert_rewrite("installing")

from installing import BUILD, CHECKOUT, follow, run  # noqa: E402


def pytest_sessionstart():
    if not (BUILD / "CPackConfig.cmake").is_file():
        raise pytest.UsageError(
            f"{BUILD} is not built. Build it, or name another in BAILIFF_BUILD."
        )


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A user's home, which has the build, a copy of the examples, and bailiff in .local."""
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(CHECKOUT / "examples", home / "examples")
    (home / "build").mkdir()
    (home / "build/release").symlink_to(BUILD)
    follow("cmake --install", home)
    (home / "build/release").unlink()
    return home


@pytest.fixture(scope="session")
def prefix(home):
    return home / ".local"


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, home=folder)
    (only,) = folder.glob("*.deb")
    return only
