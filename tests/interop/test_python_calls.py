"""run, status, measure and judge give what the command line gives, and share its verdicts."""

import asyncio
import datetime
import decimal
import doctest
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pandas
import pytest
from harness import CHECKOUT, Reply, template
from python_calls import GATE, ROWS, slips, standings, start_script
from python_client import bailiff, problem_of

pytest_plugins = ["python_calls"]

REPLIES = [
    {"id": "a", "text": "Fine.", "stars": 5, "label": "pass"},
    {"id": "b", "text": "A SLIP,\r\nand more.", "stars": None, "label": "reject"},
]


def write_row_gate(book, **rows):
    book.write_gate(rows={"id": "id", "input": ["text", "stars"], "label": "label"} | rows)


@pytest.mark.parametrize("first", ["python", "command line"])
@pytest.mark.parametrize("kind", ["file", "text", "rows", "dict"])
def test_a_text_is_asked_once_from_either_side(book, kind, first):
    source = book.write("one.txt", "Café SLIP.  \n")
    if kind == "rows":
        write_row_gate(book)
        source = book.write("one.csv", 'id,text,stars\nb,"A SLIP,\nand more.",\n')
    from_python = {
        "file": lambda: bailiff.run("gate.json", Path(source))[0],
        "text": lambda: bailiff.judge("gate.json", "Cafe\u0301 SLIP."),
        "rows": lambda: bailiff.run("gate.json", REPLIES[1:])[0],
        "dict": lambda: bailiff.run(template(), source)[0],
    }[kind]

    if first == "python":
        from_python()
    line = book.bailiff("run", "gate.json", source, "--json", status=1).value
    item = from_python()

    assert (item.standing, item.fingerprint) == ("reject", line["fingerprint"])
    assert len(book.calls()) == 1


def test_items_have_the_members_of_status_and_the_reason(book):
    book.write_chapters(3, slips=[2])
    book.write("chapters/.hidden.txt", "No text.")
    assert bailiff.status("gate.json", "chapters").totals["unasked"] == 3
    assert not (book.folder / ".bailiff").exists()

    asked = bailiff.run("gate.json", "chapters")
    told = bailiff.status("gate.json", "chapters")

    lines = book.bailiff("status", "gate.json", "chapters", "--json", status=1).values
    assert [it.model_dump(include=set(lines[0])) for it in told] == lines
    assert [it.model_dump(include=set(lines[0])) | {"why": []} for it in asked] == lines
    assert [it.reason for it in told] == [
        "No slip found.",
        "The text has a slip.",
        "No slip found.",
    ]
    assert asked[1].output == {"reason": "The text has a slip.", "verdict": "reject"}
    assert [bool(it) for it in (*asked, asked)] == [True, False, True, False]
    assert repr(asked) == "reject: chapters/002.txt\n  The text has a slip.\n2 passed, 1 rejected."
    assert asked.notes[0].startswith("Files left out")


def test_an_appeal_is_no_item_of_its_own(book):
    book.write_chapters(1, slips=[1])
    second = book.scripted('{"reason": "On purpose.", "verdict": "pass"}', classes=["second"])
    book.configure(book.route("judge"), second)
    bailiff.run("gate.json", "chapters")
    book.bailiff("appeal", "chapters/001.txt", "--class", "second", "--reason", "It is meant.")

    (item,) = bailiff.run("gate.json", "chapters")
    assert (item.appeal, item.reason, item.output["verdict"]) == (
        "overturned",
        "On purpose.",
        "pass",
    )


def test_a_dataframe_is_the_table_that_it_would_save(book):
    frame = pandas.DataFrame(
        {
            "text": ["007", None, ' Say "so",\nthen.'],
            "whole": [1, 2, 2**60],
            "gaps": [1, numpy.nan, 3],
            "nullable": pandas.array([1, None, 3], "Int64"),
            "small": numpy.array([0.1, 1e-9, numpy.inf], "float32"),
            "flag": [True, False, True],
            "day": pandas.to_datetime(["2024-01-02", None, "2024-03-04"]),
            "moment": pandas.date_range("2024-01-02", periods=3, freq="h", tz="UTC"),
            "kind": pandas.Categorical(["x", None, "y"]),
            "objects": [decimal.Decimal("1.50"), datetime.date(2024, 1, 2), pandas.NA],
        },
        index=pandas.Index([30, 10, 20], name="key"),
    )
    book.write_gate(rows={"id": "key", "input": list(frame.columns)})
    frame.to_csv("frame.csv")
    saved = book.bailiff("fingerprint", "gate.json", "frame.csv").stdout.split()

    items = bailiff.status("gate.json", frame.assign(unused=[object(), {1}, b""]))
    assert [it.fingerprint for it in items] == saved
    assert [it.resource_id.partition("#")[2] for it in items] == ["30", "10", "20"]
    assert list(frame.join(items.to_pandas())["standing"]) == ["unasked"] * 3
    assert bailiff.status("gate.json", frame.iloc[1:2])[0].fingerprint == saved[1]


def test_cells_that_are_lists_stay_so_and_columns_may_have_our_names(book):
    book.write_gate(rows={"input": ["chat"]})
    row = {"chat": [{"role": "user", "score": numpy.float64("nan"), "turn": numpy.int64(1)}]}
    ours = {"resource_id": "x", "standing": "x", "Reason": "x", "spot_check": "x"}

    item = bailiff.judge("gate.json", row | ours)
    assert (item.standing, item.reason, item.spot_check) == ("pass", "No slip found.", None)
    sent = book.calls()[0].packet["question"]["input"]
    assert sent == {"chat": [{"role": "user", "score": None, "turn": 1}]}


def test_rows_keep_their_names_and_tables_of_other_names_stay(book):
    write_row_gate(book)
    before = bailiff.run("gate.json", REPLIES)
    bailiff.run("gate.json", REPLIES[:1], name="other")
    mended = bailiff.run("gate.json", [REPLIES[1] | {"text": "Mended."}], REPLIES[:1])

    assert [it.resource_id for it in mended] == [it.resource_id for it in before][::-1]
    assert (mended[0].was, mended[0].why, mended[1].why) == ("reject", ["text"], [])
    assert len(book.bailiff("status", "--json").values) == len(book.calls()) == 3


def test_texts_from_threads_and_an_event_loop_each_stay_an_item(book):
    book.write_gate(texts={"from": book.write_chapters(1)})
    texts = ["One.", "A SLIP.", "One.", "Two.", "Chapter 1."]
    with ThreadPoolExecutor(len(texts)) as pool:
        items = list(pool.map(lambda text: bailiff.judge("gate.json", text), texts))

    async def in_a_loop():
        return bailiff.run("gate.json")

    assert asyncio.run(in_a_loop()).notes == book.bailiff("run", "gate.json").stderr.split() == []
    assert standings(items) == ["pass", "reject", "pass", "pass", "pass"]
    board = book.bailiff("status", "--json", status=1).values
    assert ([it["was"] for it in board], len(book.calls())) == ([None] * 5, 4)
    assert not any(it.is_symlink() for it in (book.folder / ".bailiff").rglob("*"))


def test_a_dict_keeps_its_history_through_an_edit_and_its_rejects_under_any_name(book):
    book.write("notes/bible.md", "Mira is alive.")
    gate = GATE | {"context": {"bible": {"file": Path("notes/bible.md")}}}
    assert bailiff.judge(gate, "A SLIP.", judge=slips).task_or_gate == "python"

    edited = bailiff.judge(gate | {"rubric": ["None."]}, "A SLIP.", judge=slips)
    assert (edited.why, edited.was) == (["rubric"], "reject")

    def lenient(input, rubric):
        return {"reason": "Never mind.", "evidence": [], "verdict": "pass"}

    resettled = gate | {"policy": {"priority": 1}}
    assert bailiff.judge(resettled, "A SLIP.", judge=lenient).standing == "reject"
    renamed = gate | {"task_or_gate": "other"}
    assert bailiff.judge(renamed, "A SLIP.", judge=lenient).standing == "flagged"


def test_a_text_that_is_split_stands_as_its_worst_part(book):
    book.write_gate(texts={"split": {"heading": 1}})
    item = bailiff.judge("gate.json", "# One\nFine.\n# Two\nA SLIP.\n")
    assert (item.standing, item.resource_id[-4:]) == ("reject", "#Two")


def test_unfinished_items_come_back_and_say_why(book):
    book.write_gate(policy={"max_attempts": 1})
    broken = book.scripted(Reply(stderr="Out of ink.", status=1), price={"per_call": 1})
    book.configure(broken, name="elsewhere/broken.yaml")
    place = {"config": "elsewhere/broken.yaml", "data": book.root / "data"}

    capped = bailiff.judge("gate.json", "One.", budget=0.5, **place)
    assert (capped.standing, "its cap of $0.50" in capped.reason) == ("waiting", True)
    failed = bailiff.judge("gate.json", "One.", budget="none", **place)
    assert (failed.standing, "Out of ink." in failed.reason) == ("failed", True)
    place.pop("config")
    assert bailiff.judge("gate.json", "One.", **place).standing == "failed"
    assert bailiff.judge("gate.json", "One.", retry_failed=True, **place).passed


def test_bad_input_raises_with_the_programs_words(book, monkeypatch):
    for words, *arguments in [
        ("^The gate: rubrik is not a known field", {"rubrik": ["x"]}, "gate.json"),
        ("^--help: cannot read it", "gate.json", "--help"),
        ("^./-: cannot read it", "gate.json", "-"),
        ("rows: {input:", GATE, REPLIES),
        ("has no rows", ROWS, []),
    ]:
        problem = problem_of(bailiff.run, *arguments)
        assert (problem.code, bool(re.search(words, problem.detail))) == ("bad_input", True), (
            problem
        )
    assert "of type bytes" in problem_of(bailiff.run, ROWS, [{"id": 1, "text": b""}]).__notes__[0]

    for words, call in [
        ("list of str", lambda: bailiff.run(GATE, ["One.", "Two."])),
        ("this is a dict", lambda: bailiff.run(ROWS, {"text": "One."})),
        ("not a list", lambda: bailiff.run(["No slips."], "one.txt")),
        ("call run", lambda: bailiff.judge(GATE, Path("one.txt"))),
        ("no option called budget", lambda: bailiff.status(GATE, budget=1)),
        ("no / or #", lambda: bailiff.run(ROWS, REPLIES, name="../bailiff.db")),
        ("two columns", lambda: bailiff.run(ROWS, pandas.DataFrame([[1, 2]], columns=["a", "a"]))),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            call()
    assert book.calls() == []

    monkeypatch.setenv("PATH", str(book.desk))
    assert "bailiff-runtime" in problem_of(bailiff.judge, GATE, "One.").detail


def test_measure_gives_the_commands_figures_and_a_ladder_that_a_gate_takes(book):
    write_row_gate(book)
    rows = [row | {"id": f"{row['id']}{n}", "stars": n} for row in REPLIES for n in range(3)]
    pandas.DataFrame(rows).to_csv("rows.csv")
    measured = bailiff.measure("gate.json", rows, judges=["reviewer"], target=0.2)

    options = ("--judges", "reviewer", "--target", "20%", "--json")
    figures, ladder = book.bailiff("measure", "gate.json", "rows.csv", *options).values
    assert measured.judges["reviewer"].model_dump() == figures
    assert measured.panel | {"share_to_last": measured.share_to_last} == ladder
    assert measured.to_pandas().loc["reviewer", "rejects.right"] == 3
    gate = json.loads(Path("gate.json").read_text()) | {"panel": measured.panel}
    del gate["target_worker_class"]
    assert (bailiff.run(gate, rows).totals["reject"], len(book.calls())) == (3, 6)

    short = bailiff.measure("gate.json", rows, judges="nobody")
    assert (measured.complete, short.complete, "There is no judge" in repr(short)) == (
        True,
        False,
        True,
    )


def test_a_script_hears_nothing_and_imports_no_pandas(book):
    script = """
        import sys
        def check(input, rubric):
            return {"reason": "Fine.", "evidence": [], "verdict": "pass"}
        assert bailiff.run({"rubric": "None.", "rows": {"input": "a"}}, [{"a": 1.5}], judge=check)
        assert not {"pandas", "numpy"} & sys.modules.keys()
    """
    done = start_script(book, script).finish()
    assert (done.stdout, done.stderr) == ("", "")


def test_the_manuals_sessions_run_as_shown(book):
    pages = ("docs/guide/python.md", "docs/reference/python.md")
    manual = "".join((CHECKOUT / page).read_text() for page in pages)
    (book.folder / "bailiff.yaml").unlink()
    book.bailiff("init")
    sessions = "\n".join(re.findall(r"^```pycon\n(.*?)^```", manual, re.S | re.M))
    test = doctest.DocTestParser().get_doctest(sessions, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert (failed, tried > 10) == (0, True)
