"""An export takes the memory of one page, however many it has."""

import json

from harness import memory_cap


def test_a_bundle_of_many_pages_is_exported_in_1_gb(project):
    project.write_gate(policy={"max_question_bytes": 8 << 20})
    for number in range(60):
        project.write(f"chapters/{number}.txt", "x" * 5_000_000)
    project.bailiff("submit", "gate.json", "chapters")
    file = project.folder / "bundle.json"

    with file.open("w") as output:
        project.bailiff("export", "--session", "continuity", stdout=output, **memory_cap())

    assert len(json.loads(file.read_bytes())["handoffs"]) == 60
    project.bailiff("check", file)
    assert list(project.temp.iterdir()) == []


def test_a_large_export_with_nowhere_to_wait_prints_nothing_and_says_what_to_set(project):
    project.write_gate(policy={"max_question_bytes": 8 << 20})
    project.bailiff("submit", "gate.json", project.write("letter", "x" * 2_000_000))
    project.temp.rmdir()

    done = project.bailiff("export", "--resource", "letter", status=3)

    assert done.stdout == ""
    assert "Set TMPDIR" in done.stderr
