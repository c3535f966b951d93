"""What the tests of backups, pruning and old stores share."""

import contextlib
import sqlite3
import subprocess

from harness import DEADLINE_S, wait_until
from postgres import program

# A dump shows the seat as taken, and `restore` waits one tenure to see that it is not.
SHORT_TENURE = ("--tenure-ms", 1000)


def back_up(project, name="monday.db"):
    project.bailiff("backup", name)
    return project.folder / name


def restore(project, *arguments, status=0):
    return project.bailiff("restore", *arguments, "--json", status=status).value


def files_in(folder):
    """Each file's bytes. SQLite's index of its log is scratch space, and so are the locks."""
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and not path.name.endswith(("-shm", "lock"))
    }


def edit(file, script):
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def format_of(file):
    with contextlib.closing(sqlite3.connect(file)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def configure_consumers(project, *entries):
    project.write("bailiff.yaml", {"routes": [], "consumers": entries})


def await_doubts(api, count):
    def listed():
        effects = api.whole("list_effects", "effects", effect="in_doubt")
        return len(effects) >= count and effects

    return wait_until(listed, f"{count} effects in doubt")


def postgres_tool(name, *arguments, **options):
    """What one of PostgreSQL's own programs prints."""
    command = [program(name), *map(str, arguments)]
    done = subprocess.run(command, env={}, capture_output=True, timeout=DEADLINE_S, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout
