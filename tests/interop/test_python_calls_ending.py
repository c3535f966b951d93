"""However a call ends, it leaves no process and no text. While it lasts, it shows its progress."""

import os
import signal
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Capture, Command, wait_until
from python_calls import GATE, others, script_in, slips, start_script
from python_client import bailiff, problem_of

pytest_plugins = ["python_calls"]

HELD_BY_A_ROUTE = 'bailiff.judge("gate.json", "Top secret.")'
HELD_BY_A_FUNCTION = """
def hang(input, rubric):
    print("called", flush=True)
    threading.Event().wait()
bailiff.judge("gate.json", "Top secret.", judge=hang)
"""


def texts_left(book):
    files = [*book.temp.rglob("*"), *book.folder.glob(".bailiff/python/*")]
    return [
        it for it in files if not it.is_symlink() and it.is_file() and b"secret" in it.read_bytes()
    ]


def test_nothing_is_left_after_a_return_or_an_exception(book):
    bailiff.judge(GATE, "A secret.", judge=slips)
    descriptors = os.listdir("/proc/self/fd")
    bailiff.judge("gate.json", "Top secret.")
    problem_of(bailiff.judge, {"rubrik": "x"}, "Top secret.")

    assert len(os.listdir("/proc/self/fd")) <= len(descriptors)
    assert (list(book.temp.iterdir()), texts_left(book)) == ([], [])
    wait_until(lambda: not others(book), "the program's own helpers to notice", 5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("call", [HELD_BY_A_ROUTE, HELD_BY_A_FUNCTION], ids=["route", "function"])
def test_nothing_is_left_after_ctrl_c_or_a_kill(book, call, number):
    book.configure(book.route("held"))
    # Like a notebook, it lives on after Ctrl-C. Like one under nohup, it ignores some signals.
    script = start_script(
        book,
        f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            exec({call!r})
        except KeyboardInterrupt:
            print("interrupted", flush=True)
            threading.Event().wait()
        """,
    )
    try:
        wait_until(lambda: book.calls() or script.stdout.so_far(), "the judge to be called")
        assert len(others(book)) > 1
        script.process.send_signal(number)
        if number == signal.SIGINT:
            wait_until(lambda: "interrupted" in script.stdout.so_far(), "KeyboardInterrupt")
        wait_until(lambda: others(book) <= {script.process.pid}, "the program and its judge to end")
    finally:
        script.kill()

    assert texts_left(book) == []
    book.let_answer()
    assert bailiff.judge("gate.json", "Top secret.").passed


def test_a_program_that_is_killed_raises(book):
    def check(input, rubric):
        os.kill(int((book.folder / ".bailiff/lock").read_text()), signal.SIGKILL)

    problem = problem_of(bailiff.judge, GATE, "One.", judge=bailiff.Judge(check, name="killer"))
    assert (problem.code, "signal 9" in problem.detail) == ("stopped", True)


def test_a_terminal_gets_a_bar_that_is_wiped(book):
    book.configure(book.route("held"))
    first, _ = book.write_chapters(2)
    ours, theirs = os.openpty()
    command = script_in(book, 'bailiff.run("gate.json", "chapters")')
    script = Command(subprocess.Popen(command, env=book.environment, stderr=theirs))
    os.close(theirs)
    screen = Capture(os.fdopen(ours, "rb"))

    book.let_answer(first)
    wait_until(lambda: "\r\x1b[K[######      ] 1/2" in screen.so_far(), "half a bar")
    book.let_answer()
    script.finish()
    assert screen.whole().endswith("\r\x1b[K")


def test_a_notebook_gets_one_line_that_is_updated(book, monkeypatch):
    shown = []

    def update(bundle, raw):
        shown.append(bundle["text/plain"])

    def display(bundle, raw, display_id):
        assert shown == []
        update(bundle, raw)
        return types.SimpleNamespace(update=update)

    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    book.configure(book.route("held"))
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(bailiff.judge, "gate.json", "One.")
        try:
            wait_until(lambda: shown, "a bar")
        finally:
            book.let_answer()
        assert asking.result().passed
    assert (shown[0][:18], shown[-1]) == ("[            ] 0/1", "")
