"""Files as people save them, and paths as people type them."""

import codecs
import json
import os
import shutil

import pytest
from harness import GATE, handoff, template

TEXT = "第一回\n\n悟空说：“Café closed.”\n"
SENT = TEXT.removesuffix("\n")
GATE_YAML = """\
# 连贯性
task_or_gate: continuity
target_worker_class: reviewer
instructions: |
  Read it.
  请引用原文。
job:
  rubric: [No slips.]
return_contract: {type: object, properties: {verdict: {enum: [pass, reject]}}}
"""
WAYS_TO_SAVE = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16le"),
    "UTF-16BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16be"),
}


def fingerprints(project, *arguments, **options):
    return project.bailiff("fingerprint", *arguments, **options).stdout.split()


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_saving_every_file_another_way_asks_no_new_question(project, way):
    files = {
        "gate.yaml": GATE_YAML,
        "a.txt": TEXT,
        "bailiff.yaml": (project.folder / "bailiff.yaml").read_text(),
    }
    for name, text in files.items():
        project.write(name, WAYS_TO_SAVE[way](text))
    saved = project.bailiff("run", "gate.yaml", "a.txt", "--json").value
    for name, text in files.items():
        project.write(name, text)

    clean = project.bailiff("run", "gate.yaml", "a.txt", "--json").value

    assert saved["question"]["input"] == {"text": SENT}
    assert clean == saved | {"consume": "already_consumed", "why": []}


def test_json_lines_with_blank_lines_a_list_and_stdin_mean_the_same(project):
    handoffs = [handoff("One."), handoff("Two.")]
    one, two = map(json.dumps, handoffs)
    expected = [fingerprints(project, project.write("h.json", each))[0] for each in handoffs]
    project.write("lines.jsonl", f"\ufeff\r\n{one}\r\n  \r\n\r\n{two}\r\n\r\n")

    assert fingerprints(project, "lines.jsonl") == expected
    assert fingerprints(project, project.write("list.json", handoffs)) == expected
    assert fingerprints(project, project.write("list.yaml", f"- {one}\n- {two}\n")) == expected
    with (project.folder / "lines.jsonl").open() as lines:
        assert fingerprints(project, "-", stdin=lines) == expected


def test_in_yaml_no_and_dates_are_strings(project):
    project.write("gate.yaml", GATE_YAML.replace("[No slips.]", "[no, 2024-01-02, on, true, 12]"))

    view = project.bailiff("run", "gate.yaml", project.write("a.txt", TEXT), "--json").value

    assert view["question"]["rubric"] == ["no", "2024-01-02", "on", True, 12]


def test_however_a_path_is_spelt_the_fingerprint_is_the_same(project):
    (name,) = project.write_chapters(1)
    (expected,) = fingerprints(project, "gate.json", name)
    spellings = [f"./{name}", "chapters/", "./chapters", f"chapters/../{name}", f"../book/{name}"]

    for spelling in [*spellings, project.folder / name]:
        assert fingerprints(project, "./gate.json", spelling) == [expected], spelling
    inside = project.folder / "chapters"
    assert fingerprints(project, "../gate.json", "001.txt", cwd=inside) == [expected]


def test_folders_are_read_to_any_depth_in_name_order_without_hidden_files(project):
    for name in ("b.txt", "a/z.txt", "c.md", ".notes", ".git/x", "Thumbs.db"):
        project.write(f"chapters/{name}", name)

    views = project.gate("chapters/b.txt")

    assert [view["resource_id"] for view in views] == [
        "chapters/a/z.txt",
        "chapters/b.txt",
        "chapters/c.md",
    ]


def test_paths_may_hold_chinese_and_spaces(project):
    gate = project.write("西游 记/关 卡.json", template())
    project.write("西游 记/第 一 卷/第一回 灵根.txt", TEXT)

    report = project.bailiff("run", gate, "西游 记/第 一 卷").stdout

    assert "第 一 卷/第一回 灵根.txt" in report
    assert project.show("第 一 卷/第一回 灵根.txt")["question"]["input"] == {"text": SENT}


def test_gbk_is_refused_by_name_and_then_read_with_encoding(project):
    project.write("chapters/clean.txt", TEXT)
    project.write("chapters/old.txt", TEXT.encode("gbk"))

    message = project.bailiff("run", *GATE, status=2).stderr

    assert "chapters/old.txt:1:" in message
    assert "--encoding" in message
    assert project.listed() == []
    views = project.gate("--encoding", "gbk")
    assert [view["question"]["input"]["text"] for view in views] == [SENT, SENT]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_config_that_another_user_has_left_above_is_used_only_if_it_is_named(project):
    project.write_chapters(1)
    shutil.chown(project.folder / "bailiff.yaml", "nobody")
    run, below = ("run", "../gate.json", "."), project.folder / "chapters"

    assert "--config" in project.bailiff(*run, cwd=below, status=2).stderr
    assert project.calls() == []

    project.bailiff(*run, "--config", "../bailiff.yaml", cwd=below)
    shutil.chown(below, "nobody")
    project.bailiff(*run, cwd=below)
    assert len(project.calls()) == 1


def test_the_nearest_config_above_is_used_with_the_data_beside_it(project):
    project.write_chapters(1)

    project.bailiff("run", "../gate.json", ".", cwd=project.folder / "chapters")

    assert [view["consume"] for view in project.gate()] == ["already_consumed"]
