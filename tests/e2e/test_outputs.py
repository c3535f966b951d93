"""No file that a command writes takes the place of one that it needs."""

import pytest
from harness import GATE, template


def refused(project, victim, *arguments, **options):
    file = project.folder / victim
    before = file.read_bytes()

    message = project.bailiff(*arguments, status=2, **options).stderr

    assert "it would replace" in message
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("victim", "arguments"),
    [
        ("chapters/novel.html", "gate.json chapters/novel.html"),
        ("chapters/novel.html", "gate.json chapters"),
        ("chapters/novel.html", "gate.json chapters --exclude *.html"),
        ("gate.xml", "gate.xml chapters"),
        ("routes.xml", "gate.json chapters --config routes.xml"),
        ("prompt.xml", "gate.json chapters --config routes.xml"),
    ],
)
def test_a_report_replaces_nothing_that_the_run_reads(project, victim, arguments):
    project.write_chapters(1)
    project.write("chapters/novel.html", "<p>The only copy.</p>")
    project.write("gate.xml", template())
    project.write("prompt.xml", "<prompt>Be fair.</prompt>")
    project.configure(project.route("judge", "./prompt.xml"), name="routes.xml")

    refused(project, victim, "run", *arguments.split(), "--report", f"../book/{victim}")

    assert project.calls() == []


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
@pytest.mark.parametrize(
    "victim", ["chapters/001.txt", "gate.json", "bailiff.yaml", ".bailiff/bailiff.db"]
)
def test_nor_does_it_through_a_link(project, link, victim):
    project.write_chapters(1)
    project.gate()
    getattr(project.folder / "report.html", link)(project.folder / victim)

    refused(project, victim, "run", *GATE, "--report", "report.html")


def test_nor_the_file_on_stdin(project):
    name = project.write("novel.html", "<p>The only copy.</p>")

    with (project.folder / name).open() as novel:
        refused(project, name, "run", "gate.json", "-", "--report", name, stdin=novel)


@pytest.mark.parametrize("option", ["--save", "--timeline"])
@pytest.mark.parametrize(
    "victim", ["mine.yaml", "policy.yaml", "bailiff.yaml", ".bailiff/bailiff.db"]
)
def test_the_simulator_replaces_neither_its_input_nor_the_store(project, option, victim):
    project.ask()
    project.bailiff("sim", "stale-owner", "--save", "mine.yaml")
    project.write("policy.yaml", "max_attempts: 7")

    refused(project, victim, "sim", "mine.yaml", "--policy", "@policy.yaml", option, f"./{victim}")


def test_a_timeline_does_not_replace_the_scenario_that_was_just_saved(project):
    done = project.bailiff("sim", "--seed", 1, "--save", "out", "--timeline", "./out", status=2)

    assert "it would replace the saved scenario" in done.stderr


@pytest.mark.parametrize("name", ["bailiff.db-journal", "bailiff.db.restoring", "store.url"])
def test_a_backup_takes_no_name_that_the_store_uses(project, name):
    project.ask()

    assert "the store's file" in project.bailiff("backup", f".bailiff/{name}", status=2).stderr
    project.assert_sound(handoffs=1)
