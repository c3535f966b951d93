"""The wheel with the program in it, made from the program under test and installed by pip."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from harness import BAILIFF, CHECKOUT
from python_client import CLIENT

pytest_plugins = ["offline_index"]

TOOLS = Path(os.environ["WHEEL_TOOLS"])
# Only a test that is failing waits this long.
DEADLINE_S = 300


def run(*command, status=0, cwd=None, **environment):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=DEADLINE_S,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """All of pytest's processes share one, as it takes seconds to make."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with (shared / "wheel-path").open("a+") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        note.seek(0)
        if not (printed := note.read()):
            script = CHECKOUT / "scripts/package"
            printed = run(script, "--wheel", XDG_CACHE_HOME=TOOLS.parents[1]).stdout
            note.write(printed)
    (path,) = printed.splitlines()
    return Path(path)


@pytest.fixture
def programs(tmp_path):
    """The folder of programs of an empty environment."""
    venv.create(tmp_path / "venv", symlinks=True)
    return tmp_path / "venv/bin"


@pytest.fixture
def pip(programs, wheels):
    # Borrowing pip saves the seconds that it takes to give an environment its own.
    borrowed = [sys.executable, "-m", "pip", "--python", programs / "python"]
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "PIP_COMPILE": "0"}
    return lambda *arguments: run(*borrowed, *arguments, **offline)


def test_it_installs_and_gives_a_verdict_with_its_own_libraries(wheel, pip, programs, tmp_path):
    version = run(BAILIFF, "--version").stdout.split()[1]
    assert re.fullmatch(rf"bailiff_runtime-{version}-py3-none-manylinux_\w+\.whl", wheel.name)
    pip("install", wheel)
    book = tmp_path / "book"
    run(programs / "bailiff", "init", book)
    first = run(programs / "bailiff", "run", "gate.yaml", cwd=book, status=1)
    assert "2 passed, 1 rejected. 3 asked now" in first.stdout
    again = run(programs / "python", "-m", "bailiff", "run", "gate.yaml", cwd=book, status=1)
    assert "3 asked now" not in again.stdout
    assert "bailiff-client" not in again.stderr

    (program,) = tmp_path.glob("venv/lib/*/site-packages/bailiff/bin/bailiff")
    assert ".symtab" not in run("readelf", "--sections", program).stdout
    from_host = re.findall(rf"(\S+)\.so\S* => (?!{tmp_path})", run("ldd", program).stdout)
    everywhere = {"libc", "libgcc_s", "libm", "libpthread", "libresolv", "libstdc++", "libz"}
    assert "libc" in from_host
    assert set(from_host) <= everywhere

    program.unlink()
    program.write_text("#!/bin/sh\nkill -PIPE $$\n")
    program.chmod(0o755)
    run(programs / "bailiff", status=-signal.SIGPIPE)
    program.unlink()
    assert "Install bailiff-runtime again" in run(programs / "bailiff", status=2).stderr


def test_each_library_in_it_has_its_licence_and_its_source(wheel):
    root = zipfile.Path(wheel)
    (licences,) = [it / "licenses" for it in root.iterdir() if it.name.endswith(".dist-info")]
    index = dict(re.findall(r"^(\S+)  \S+=\S+  (\S+)$", (licences / "README").read_text(), re.M))
    libraries = {it.name for it in (root / "bailiff_runtime.libs").iterdir()}
    assert set(index) == libraries | {"Boost", "CLI11", "UTF8-CPP"}
    notices = {name: (licences / file).read_text("utf-8") for name, file in index.items()}
    assert "Daniel Stenberg" in next(text for name, text in notices.items() if "libcurl" in name)
    cited = set(re.findall(r"common-licenses/[A-Z][\w.-]*\w", "".join(notices.values())))
    assert "common-licenses/LGPL-2.1" in cited
    assert [name for name in cited if not (licences / name).exists()] == []


def test_the_client_alone_does_not_break_it_in_silence(wheel, pip, programs, tmp_path):
    def importing(status):
        return run(programs / "python", "-c", "import bailiff", cwd=tmp_path, status=status).stderr

    pip("install", wheel, CLIENT)
    assert "pip uninstall bailiff-client bailiff-runtime" in importing(0)
    pip("uninstall", "--yes", "bailiff-client")
    assert "pip uninstall bailiff-runtime" in importing(1)
    run(programs / "bailiff", "--version")


def test_a_build_by_pip_names_the_system_packages_that_are_missing(tmp_path):
    for name in ("bash", "dirname"):
        (tmp_path / name).symlink_to(shutil.which(name))
    (tmp_path / "dpkg-query").write_text(
        "#!/bin/sh\ncase $3 in cmake | libcaf-dev) exit 1 ;; esac\nprintf installed\n"
    )
    (tmp_path / "dpkg-query").chmod(0o755)
    build = [TOOLS / "bin/pip", "wheel", "--no-build-isolation", "--no-deps", CHECKOUT]
    said = run(*build, cwd=tmp_path, PATH=tmp_path, status=1).stderr
    assert "sudo apt install --no-install-recommends cmake libcaf-dev\n" in said
