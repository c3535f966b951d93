"""Each shell block in the docs is run as a reader would run it, or is listed with an excuse.

To add a page, give it a function under `@walk` in walks/, which follows its blocks in order.
"""

import contextlib
import inspect

import pytest
from harness import CHECKOUT, Project
from manual import PAGES, Page
from reader import Reader
from walks import WALKS

BUILDS = "it builds the program, or runs the tests"
MEASURES = "it is a benchmark"

# By page, and by how the block starts. test_docs_names.py checks the commands and options in these.
NOT_RUN = {
    "README.md": {"scripts/demo": BUILDS},
    "docs/guide/book.md": {"scripts/demo": BUILDS},
    "docs/guide/python.md": {"wheel=": "it builds a wheel, and installs it on the machine"},
    "CONTRIBUTING.md": {
        "scripts/test": BUILDS,
        "cmake --build --preset release": BUILDS,
        "build/release/bailiff sim --seeds 1..5000": "it takes many minutes, and compiles",
        "BAILIFF_CHAOS_ROUNDS=5": BUILDS,
        "cmake --preset sanitize": BUILDS,
        "scripts/fuzz": BUILDS,
    },
    "docs/internals/performance.md": {
        "scripts/bench compare": MEASURES,
        "scripts/bench scale  ": MEASURES,
        "scripts/bench scale --only": MEASURES,
        "scripts/bench cluster": MEASURES,
        "python3 bench/gate.py": MEASURES,
        "python3 bench/bill.py": MEASURES,
        "scripts/bench waiting": MEASURES,
        "python3 bench/in_flight.py": MEASURES,
    },
    "docs/internals/simulator.md": {"bailiff sim --seeds 1..3000": MEASURES},
}

# These pages need more than the program, and the tests in this folder run them.
RUN_ELSEWHERE = {
    "docs/operating/install.md": "tests/packaging",
    "docs/reference/python.md": "tests/interop",
    "docs/reference/typescript.md": "tests/interop",
    "docs/reference/workflow.md": "tests/interop",
}


@pytest.fixture
def project(tmp_path):
    """An empty folder."""
    project = Project(tmp_path)
    yield project
    project.close()


def unlisted(page, blocks):
    starts = tuple(NOT_RUN.get(page, ()))
    return [str(block) for block in blocks if not block.starts_with(starts)]


@pytest.mark.parametrize("page", WALKS)
def test_a_pages_commands_do_what_it_shows(project, request, page):
    names = list(inspect.signature(WALKS[page]).parameters)[1:]
    fixtures = [request.getfixturevalue(name) for name in names]
    with contextlib.closing(Reader(project, Page(page))) as reader:
        WALKS[page](reader, *fixtures)
    assert unlisted(page, reader.unread) == [], "follow these blocks, or list them in NOT_RUN"


def test_no_other_page_has_a_block_that_is_neither_run_nor_listed():
    others = [page for page in PAGES if page not in WALKS | RUN_ELSEWHERE]
    assert [block for page in others for block in unlisted(page, Page(page).shell_blocks)] == []


def test_each_excuse_is_for_exactly_one_block():
    counts = {
        (page, start): sum(block.starts_with(start) for block in Page(page).shell_blocks)
        for page, starts in NOT_RUN.items()
        for start in starts
    }
    assert {excuse: count for excuse, count in counts.items() if count != 1} == {}


@pytest.mark.parametrize(("page", "folder"), RUN_ELSEWHERE.items())
def test_a_page_that_is_run_elsewhere_is_named_by_those_tests(page, folder):
    files = [path for path in (CHECKOUT / folder).glob("*") if path.is_file()]
    assert any(page.removeprefix("docs/") in path.read_text() for path in files)


def test_every_block_names_its_language_so_that_no_command_goes_unseen():
    assert [str(b) for page in PAGES for b in Page(page).blocks if not b.language] == []
