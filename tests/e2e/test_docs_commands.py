"""Each shell block in the docs is run as a reader would run it, or is listed with an excuse.

To add a page, give it a function under `@walk`, which follows its blocks in order.
"""

import contextlib
import inspect
import json
import re

import pytest
import yaml
from book import docx, paragraph
from harness import CHECKOUT, Project
from manual import PAGES, Page
from postgres import PASSWORD
from provider import says
from reader import Reader

BUILDS = "it builds the program, or runs the tests"
MEASURES = "it is a benchmark"

# By page, and by how the block starts. test_docs_names.py checks the commands and options in these.
NOT_RUN = {
    "README.md": {
        "scripts/demo": BUILDS,
        "pip install": "it builds a wheel, and installs it on the machine",
    },
    "CONTRIBUTING.md": {
        "scripts/test": BUILDS,
        "cmake --build --preset release": BUILDS,
        "build/release/bailiff sim --seeds 1..5000": "it takes many minutes, and compiles",
        "BAILIFF_CHAOS_ROUNDS=5": BUILDS,
        "cmake --preset sanitize": BUILDS,
        "scripts/fuzz": BUILDS,
    },
    "docs/performance.md": {
        "scripts/bench compare": MEASURES,
        "scripts/bench scale  ": MEASURES,
        "scripts/bench scale --only": MEASURES,
        "scripts/bench cluster": MEASURES,
        "python3 bench/gate.py": MEASURES,
        "python3 bench/bill.py": MEASURES,
        "scripts/bench waiting": MEASURES,
        "python3 bench/in_flight.py": MEASURES,
    },
    "docs/simulator.md": {"bailiff sim --seeds 1..3000": MEASURES},
}

# These pages need more than the program, and the tests in this folder run them.
RUN_ELSEWHERE = {
    "docs/install.md": "tests/packaging",
    "docs/python.md": "tests/interop",
    "docs/typescript.md": "tests/interop",
    "docs/workflow.md": "tests/interop",
}

WALKS = {}


def walk(page):
    """The function gets a reader in an empty folder, and then any fixtures that it names."""
    return lambda function: WALKS.setdefault(page, function)


def tone_gate():
    return Page("docs/gate-files.md").listing("yaml", "task_or_gate: tone")


@walk("README.md")
def readme(reader):
    reader.copy_examples()
    reader.follow("bailiff run gate.yaml", statuses=[1, 0, 0])
    reader.project.write("book.yaml", reader.page.listing("yaml", "rubric:"))
    chapters = (paragraph(name, "Heading1") + paragraph(f"{name} again.") for name in "AB")
    reader.project.write("book.docx", docx("".join(chapters)))
    assert "2 passed" in reader.do("bailiff run book.yaml")
    reader.follow("bailiff init my-book", statuses=[0, 0, 1])


@walk("docs/agents.md")
def agents(reader):
    reader.start("bailiff serve")
    reader.follow("export BAILIFF_TOKEN=")
    caller = reader.do('curl -s -H "Authorization: Bearer $BAILIFF_TOKEN" 127.0.0.1:7433/v1/caller')
    assert json.loads(caller)["scopes"] == ["work"]


@walk("docs/ci.md")
def ci(reader):
    reader.copy_examples()
    reader.follow("bailiff run gate.yaml --ledger verdicts\n", statuses=[1, 0, 1])
    reader.follow("bailiff run gate.yaml --ledger verdicts --annotate", statuses=[1])


@walk("docs/cluster.md")
def cluster(reader, postgres):
    reader.do("bailiff init my-book && cd my-book")
    reader.follow("bailiff cluster init --servers desk")
    reader.follow("mv bailiff.yaml node.yaml")
    reader.follow("bailiff node")
    reader.follow("bailiff cluster status")
    reader.do("bailiff run gate.yaml chapters/", status=1)
    story = reader.do("bailiff show chapters/03-the-letter.txt")
    assert "valid on route house-rules of node attic" in story
    reader.stop_servers()

    (socket,) = postgres.sql("SHOW unix_socket_directories")
    reader.do(f"export PGHOST={socket} PGPORT={postgres.port} PGUSER=owner PGPASSWORD={PASSWORD}")
    reader.stand_ins["@localhost/"] = f"@{postgres.host}:{postgres.port}/"
    reader.follow("createuser", typed=f"{PASSWORD}\n" * 2)
    reader.follow("bailiff store copy")
    store = "--store postgres://bailiff@localhost/bailiff"
    reader.start(f"bailiff serve {store} --cluster-cert cluster/desk.pem")
    reader.follow("bailiff cluster init --servers cellar")


@walk("docs/commands.md")
def commands(reader):
    reader.copy_examples()
    reader.do("bailiff run gate.yaml chapters/", status=1)
    reader.follow("bailiff check")


@walk("docs/effects.md")
def effects(reader):
    reader.copy_examples()
    # The page's other consumer is at a URL that is not ours.
    repair = yaml.safe_load(reader.page.listing("yaml", "consumers:"))["consumers"][0]
    config = yaml.safe_load((CHECKOUT / "examples/bailiff.yaml").read_text())
    reader.project.write("bailiff.yaml", config | {"consumers": [repair]})
    reader.project.write("open-ticket", "#!/bin/sh\nexit 1\n")
    reader.do("chmod +x open-ticket && bailiff run gate.yaml chapters/", status=1)
    reader.follow("bailiff session put")
    reader.follow("bailiff event post")
    reader.follow("export HOOK_SECRET=")
    assert re.fullmatch(r"whsec_\S{44}\n", reader.do("printenv HOOK_SECRET"))
    reader.follow("bailiff effects --in-doubt")


def mend_the_third_chapter(reader):
    reader.do("sed -i 's/Tobias laughed and poured her/She poured herself/' ../chapters/03-*")


@walk("docs/evidence.md")
def evidence(reader):
    reader.copy_examples()
    reader.do("cd panel && bailiff run gate.yaml ../chapters/", status=1)
    (appeal,) = [b for b in Page("docs/panels.md").shell_blocks if b.starts_with("bailiff appeal")]
    reader.do(appeal.steps()[0].command)
    reader.do("bailiff run gate.yaml ../chapters/", status=1)
    mend_the_third_chapter(reader)
    reader.do("bailiff run gate.yaml ../chapters/")
    reader.follow("bailiff history")
    reader.follow("bailiff export", statuses=[0, 0, 1])
    reader.follow("bailiff run gate.yaml ../chapters/ --report")
    assert reader.do("cat verdicts.xml").count("<testcase ") == 3


@walk("docs/gate-files.md")
def gate_files(reader):
    reader.copy_examples()
    reader.project.write("gate.yaml", reader.page.listing("yaml"))
    reader.project.write("epilogue.txt", "The ferry ran on time.\n")
    reader.follow("bailiff run gate.yaml chapters/ epilogue.txt", statuses=[1])
    assert len(reader.project.listed()) == 4
    parts = (reader.page.listing("yaml", part) for part in ("rubric", "split:", "neighbour:"))
    reader.project.write("book.yaml", "\n".join(parts))
    reader.project.write("book.md", "## One\n\nMira left.\n\n## Two\n\nShe came back.\n")
    assert "2 passed" in reader.do("bailiff run book.yaml")
    reader.project.write("tone.yaml", tone_gate())
    reader.follow("sed s/rubric/rubrik/", statuses=[0, 2])
    reader.follow("printf %s")


@walk("docs/http.md")
def http(reader):
    reader.start("bailiff serve")
    reader.follow("URL=")
    reader.follow("api $ADMIN /v1/handoffs")
    reader.follow("api $WORKER /v1/claims")
    reader.follow("api $ADMIN '/v1/handoffs/ch1-tone")
    reader.follow("api $WORKER /v1/claims")


@walk("docs/judges.md")
def judges(reader):
    reader.copy_examples()
    reader.do("cp -r judges fresh && cd judges")
    reader.follow("bailiff measure gate.yaml --judges cheap,careful\n")
    reader.follow("bailiff measure gate.yaml --judges cheap,careful --target")
    gate = (CHECKOUT / "examples/judges/gate.yaml").read_text()
    ladder = reader.page.listing("yaml", "rungs:")
    assert ladder in reader.do("bailiff measure gate.yaml --judges cheap,careful --target 85%")
    reader.project.write("judges/gate.yaml", gate + ladder)
    reader.follow("bailiff run", statuses=[3])

    reader.do("cd ../fresh")
    reader.project.write("fresh/gate.yaml", gate + reader.page.listing("yaml", "spot_check:"))
    reader.follow("bailiff run", statuses=[1, 0, 1])

    reader.project.write("labels.csv", reader.page.listing("csv"))
    reader.project.write("book.yaml", reader.page.listing("yaml", "labels:"))
    assert "2 labelled items" in reader.do("cd .. && bailiff measure book.yaml")


@walk("docs/keeping.md")
def keeping(reader, postgres):
    reader.copy_examples()
    reader.follow("bailiff run gate.yaml", statuses=[1])
    reader.follow("bailiff backup")
    reader.follow("bailiff restore monday.db")
    reader.follow("bailiff prune")
    reader.follow("bailiff forget")

    (socket,) = postgres.sql("SHOW unix_socket_directories")
    reader.do(f"export PGHOST={socket} PGPORT={postgres.port} PGUSER=owner PGPASSWORD={PASSWORD}")
    postgres.sql(f"ALTER ROLE owner PASSWORD '{PASSWORD}'")
    # Another page's walk has a database named bailiff.
    reader.do("createdb kept-bailiff && createdb kept-restored")
    reader.stand_ins["bailiff@db/"] = f"owner@{postgres.host}:{postgres.port}/kept-"
    reader.do("bailiff store copy postgres://bailiff@db/bailiff")
    reader.follow("pg_dump")


@walk("docs/panels.md")
def panels(reader):
    reader.copy_examples()
    reader.do("cd panel")
    reader.follow("bailiff run", statuses=[1])
    reader.follow("bailiff show")
    reader.follow("bailiff appeal")


@walk("docs/people.md")
def people(reader):
    reader.project.write("tone.yaml", tone_gate())
    reader.follow("bailiff submit")
    (envelope,) = re.findall(r'^\{"attempt_id".*', reader.do("bailiff relay export ch1"), re.M)
    # The page shows the good reply first, but only an open attempt can refuse a bad one.
    reader.project.write("bad-reply.txt", envelope.replace("OUTPUT", '{"verdict": "maybe"}'))
    reader.follow("bailiff relay import bad-reply.txt", statuses=[2])
    reader.project.write("reply.txt", envelope.replace("OUTPUT", '{"verdict": "reject"}'))
    reader.follow("bailiff relay import reply.txt")
    reader.follow("bailiff token create")


@walk("docs/routes.md")
def routes(reader, provider):
    model = provider.route("openai", says(model="your-model"), name="model")
    backup = provider.route("anthropic", name="backup", api_key_env="ANTHROPIC_API_KEY")
    reader.project.configure(model | {"price": {"per_call": 0}}, backup)
    reader.project.write("tone.yaml", tone_gate())
    reader.project.bailiff("run", "tone.yaml")
    reader.do(f"export MODEL_KEY={reader.project.environment['MODEL_KEY']}")
    reader.follow("bailiff show ch1 --prompt")
    reader.follow("bailiff doctor", statuses=[1])


@walk("docs/serving.md")
def serving(reader):
    reader.follow("bailiff serve")
    reader.follow("bailiff token create")


@walk("docs/simulator.md")
def simulator(reader):
    reader.follow("bailiff sim stale-owner")
    reader.do("bailiff sim stale-owner --save mine.yaml")
    shown = yaml.safe_load(reader.page.listing("yaml"))
    assert yaml.safe_load(reader.do("cat mine.yaml")) == shown | {"seed": 1}
    reader.project.write("cluster.yaml", reader.page.listing("yaml", "servers: 2"))
    reader.do("bailiff sim cluster.yaml")
    reader.follow("bailiff sim --list-faults")
    reader.project.write("impatient.yaml", reader.page.listing("yaml", "patience_ms"))
    reader.follow("bailiff sim impatient.yaml", statuses=[1])
    reader.follow("bailiff sim flaky-workers")
    reader.follow("bailiff serve --fault")


@walk("docs/spend.md")
def spend(reader, provider):
    reader.copy_examples()
    price = yaml.safe_load(reader.page.listing("yaml"))["routes"][0]["price"]
    reply = says('{"reason": "Fine.", "evidence": [], "verdict": "pass"}', usage=(493, 18))
    reader.project.configure(provider.route("openai", reply, name="model", price=price))
    reader.do(f"export MODEL_KEY={reader.project.environment['MODEL_KEY']}")
    reader.follow("bailiff run gate.yaml chapters/ --dry-run")
    reader.follow("bailiff run gate.yaml chapters/ --budget", statuses=[3, 0])


@walk("docs/standing.md")
def standing(reader):
    reader.copy_examples()
    reader.do("bailiff run gate.yaml", status=1)
    reader.follow("sed -i", statuses=[0, 3])


@walk("docs/tables.md")
def tables(reader):
    reader.copy_examples()
    reader.do("cd judges")
    gate = (CHECKOUT / "examples/judges/gate.yaml").read_text()
    assert yaml.safe_load(reader.page.listing("yaml")) == yaml.safe_load(gate)
    reader.follow("bailiff run gate.yaml\n", statuses=[1])
    reader.follow("sed ", statuses=[0, 2])
    reader.follow("bailiff status gate.yaml --report", statuses=[1, 0])
    reader.follow("bailiff run gate.yaml --min-pass")


@walk("docs/workers.md")
def workers(reader):
    reader.copy_examples()
    reader.do("rm bailiff.yaml && bailiff submit gate.yaml chapters/")
    reader.start("bailiff serve")
    reader.follow("export BAILIFF_TOKEN=")
    reader.follow("bailiff worker")

    reader.project.write("worker.py", reader.page.listing("python"))
    reader.project.bailiff("submit", reader.project.write("tone.yaml", tone_gate()))
    reader.do("export URL=http://127.0.0.1:7433")
    assert "'verdict': 'reject'" in reader.start("python3 -u worker.py")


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


def test_the_readme_shows_commands_that_the_demo_runs():
    demo = re.findall(r"^expect \d+ (.*)", (CHECKOUT / "scripts/demo").read_text(), re.M)
    block = next(b for b in Page("README.md").shell_blocks if b.starts_with("bailiff run"))
    assert [step.command for step in block.steps() if step.command not in demo] == []
