"""A function judges in place of a route, and nothing else judges in place of it."""

import asyncio
import functools
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import DEADLINE_S, wait_until
from python_calls import FINE, GATE, ROWS, SLIPPED, slips, standings
from python_client import PASS, Review, bailiff, problem_of

pytest_plugins = ["python_calls"]


def defined(source, **names):
    exec(source, names)
    return names["check"]


class Held:
    """A function that answers once it is let."""

    def __init__(self):
        self.is_called, self.may_answer = threading.Event(), threading.Event()
        self.judge = bailiff.Judge(self.answer, name="held")

    def answer(self, input, rubric):
        self.is_called.set()
        assert self.may_answer.wait(DEADLINE_S)
        return FINE


def test_it_gets_the_input_and_the_rubric_and_may_answer_in_any_form(book):
    seen = []

    async def later():
        await asyncio.sleep(0)
        return PASS

    def check(input, rubric):
        seen.append((input, rubric))
        text = f"Well. ```json\n{PASS.model_dump_json()}\n```"
        forms = {"dict": PASS.model_dump, "model": lambda: PASS, "text": lambda: text}
        return forms.get(input["text"], later)()

    rows = [{"text": form, "secret": 1} for form in ("dict", "model", "text", "async")]
    gate = ROWS | {"return_contract": Review}
    items = bailiff.run(gate, rows, judge=bailiff.Judge(check, name="forms"), budget=0.01)

    assert [(it.judge, it.output) for it in items] == [("forms", PASS.model_dump())] * 4
    assert seen == [({"text": row["text"]}, ["No slips."]) for row in rows]
    assert book.calls() == []


def test_an_exception_is_no_verdict_and_its_traceback_is_shown_once(book, caplog):
    def check(input, rubric):
        if input["text"] == "exit":
            raise SystemExit
        if input["text"] != "fine":
            raise KeyError("quota key " + "sk-123")
        return FINE

    rows = [{"text": text} for text in ("a", "b", "c", "d", "exit", "fine")]
    items = bailiff.run(ROWS, rows, judge=check)

    assert standings(items) == ["failed"] * 5 + ["pass"]
    assert (type(items[0].error), "KeyError" in items[0].reason) == (KeyError, True)
    assert caplog.text.count('raise KeyError("quota key "') == 1
    assert "sk-123" not in json.dumps(book.listed())
    assert book.calls() == []
    assert bailiff.run(ROWS, rows, judge=slips).passed


def test_a_reject_that_cannot_be_sent_flags_a_later_pass(book):
    assert bailiff.judge(GATE, "SLIP", judge=lambda *_: SLIPPED | {"at": {1}}).standing == "failed"
    assert bailiff.judge(GATE, "SLIP", judge=lambda *_: FINE).standing == "flagged"


def test_a_pass_belongs_to_its_function_and_a_reject_stands(book):
    rows = [{"text": "Fine."}, {"text": "A SLIP."}]
    first = bailiff.run(ROWS, rows, judge=slips)
    assert standings(bailiff.status(ROWS, rows, judge=slips)) == ["pass", "reject"]
    assert standings(bailiff.status(ROWS, rows)) == ["unasked", "reject"]

    other = bailiff.run(ROWS, rows, judge=lambda *_: FINE)
    assert [(it.standing, it.why) for it in other] == [("pass", ["judge"]), ("reject", [])]
    assert (other[0].task_or_gate, other[0].judge[:7]) == ("python", "lambda@")

    renamed = bailiff.Judge(lambda *_: 1 / 0, name=first[0].judge)
    assert bailiff.run(ROWS, rows, judge=renamed)[0].handoff_id == first[0].handoff_id


def test_a_functions_name_changes_with_all_that_decides_its_answers():
    source = "def helper(): return 1\ndef check(input, rubric, n=2): return ask(MODEL, helper(), 3)"

    def name(text=source, **names):
        return bailiff.Judge(defined(text, **{"MODEL": "a", "ask": []} | names)).name

    def closure(model):
        return lambda input, rubric: model

    assert name() == name("# A remark.\n\n" + source, ask=[1])
    edits = [name(source.replace(digit, "9")) for digit in "123"]
    made = [closure("a"), closure("b"), *(functools.partial(slips, n=n) for n in (1, 2))]
    names = [name(), name(MODEL="b"), *edits, *(bailiff.Judge(it).name for it in made)]
    assert len(set(names)) == len(names)
    for nameless in (Held().answer, closure([])):
        with pytest.raises(TypeError, match="Give it a name"):
            bailiff.Judge(nameless)


def test_the_configs_other_routes_stay_wherever_the_call_is_made(book, monkeypatch):
    book.write("yes.sh", f"cat > /dev/null; echo '{json.dumps(FINE)}'")
    route = "{name: no, kind: command, classes: [second, reviewer], command: [sh, ./yes.sh]}"
    book.write("bailiff.yaml", f"routes:\n  - {route}  # YAML 1.1 would read a boolean.\n")
    book.write("deep/one.txt", "Fine.")
    panel = GATE | {"panel": {"seats": ["reviewer", "second"]}}
    with monkeypatch.context() as patch:
        patch.chdir("deep")
        assert bailiff.run(panel, "one.txt", judge={"reviewer": slips}).passed

    routes = [it["result"]["provenance"]["route"] for it in book.listed() if it["seat_of"]]
    assert routes == [bailiff.Judge(slips).name, "no"]


def test_functions_are_measured_by_class(book):
    gate = GATE | {"rows": {"input": "text", "label": "good"}}
    rows = [{"text": "Fine.", "good": True}, {"text": "A SLIP.", "good": False}]
    measured = bailiff.measure(gate, rows, judge={"lax": lambda *_: FINE, "keen": slips})
    assert [(it.judge, it.accuracy) for it in measured] == [("lax", 0.5), ("keen", 1.0)]
    with pytest.raises(ValueError, match="'kean'"):
        bailiff.measure(gate, rows, judges=["keen"], judge={"kean": slips})


def test_a_function_for_a_class_that_is_not_asked_is_refused(book):
    book.configure(book.route("judge", classes=["strong"]))
    book.write_gate(target_worker_class="strong")
    for judge in (slips, {"strnog": slips}):
        assert (
            "target_worker_class"
            in problem_of(bailiff.judge, "gate.json", "A.", judge=judge).detail
        )
    assert bailiff.judge(GATE | {"target_worker_class": "strong"}, "A.", judge=slips).passed
    assert book.calls() == []


def test_no_server_takes_the_functions_questions(book, server):
    held = Held()
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(bailiff.judge, GATE, "One.", judge=held.judge)
        assert held.is_called.wait(DEADLINE_S)
        try:
            book.bailiff("serve", "--listen", f"127.0.0.1:{server.port}", status=2)
        finally:
            held.may_answer.set()
        assert asking.result().judge == "held"

    server.start()
    assert problem_of(bailiff.judge, GATE, "Two.", judge=slips).code == "folder_served"
    assert (len(book.listed()), book.calls()) == (1, [])
    assert bailiff.judge("gate.json", "Two.").judge == "judge"


def test_calls_with_different_judges_take_turns(book, caplog, monkeypatch):
    monkeypatch.setattr(bailiff._local.folder, "_PATIENCE_S", 0)
    held = Held()
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(bailiff.judge, GATE, "One.", judge=held.judge)]
        assert held.is_called.wait(DEADLINE_S)
        calls.append(pool.submit(bailiff.judge, GATE, "Two.", judge=bailiff.Judge(slips, name="s")))
        calls.append(pool.submit(bailiff.judge, "gate.json", "Three."))
        try:
            wait_until(lambda: caplog.text.count("another call's turn") == 2, "both to say so")
        finally:
            held.may_answer.set()
        assert [it.result().judge for it in calls] == ["held", "s", "judge"]


def test_a_judge_that_asks_in_its_own_folder_fails_and_does_not_hang(book):
    item = bailiff.judge(GATE, "One.", judge=lambda *_: bailiff.judge(GATE, "Two."))
    assert "data=" in item.error.detail


def test_only_the_program_can_call_the_function():
    seen = []
    judge = bailiff.Judge(lambda *given: seen.append(given), name="spy")
    with bailiff._local.desk.Desk({"reviewer": judge}) as desk:
        (secret,) = desk.variables.values()
        for given, status in [("", 403), (secret[:-1], 403), (secret, 200)]:
            assert seen == []
            connection = http.client.HTTPConnection(*desk.listener.getsockname())
            connection.request("POST", "/0", b'{"question": {}}', {"Authorization": given})
            assert connection.getresponse().status == status
            connection.close()


def test_a_ledger_carries_a_functions_verdicts_to_a_fresh_store(book):
    (book.folder / "gate.json").unlink()
    rows = [{"text": "Fine."}, {"text": "A SLIP."}]
    book.write("bailiff.yaml", {"ledger": "verdicts"})
    bailiff.run(ROWS, rows, judge=slips)
    book.write("one.txt", "Fine.")
    assert bailiff.run(GATE, ".", judge=slips).passed
    (book.folder / "bailiff.yaml").unlink()

    fresh = {"data": book.root / "fresh", "ledger": "verdicts"}
    assert standings(bailiff.status(ROWS, rows, **fresh)) == ["pass", "reject"]
    broken = bailiff.Judge(lambda *_: 1 / 0, name=bailiff.Judge(slips).name)
    assert standings(bailiff.run(ROWS, rows, judge=broken, **fresh)) == ["pass", "reject"]
