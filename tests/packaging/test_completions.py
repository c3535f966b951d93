"""The installed completions complete, in each shell."""

import contextlib

import pytest
from installing import commands_and_options
from shells import Fish, Terminal


@pytest.fixture(scope="module", params=["bash", "zsh", "fish"])
def shell(request, home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    (folder / "chapters").mkdir()
    for name in ("gate.yaml", "my notes.txt", "chapters/ferry.txt"):
        (folder / name).touch()
    if request.param == "fish":
        yield Fish(home, folder)
    else:
        with contextlib.closing(Terminal(request.param, home, folder)) as terminal:
            yield terminal


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("fing", "fingerprint"),
        ("token cr", "create"),
        ("cluster in", "init"),
        ("--json --data run tok", "token"),
        ("--server http://127.0.0.1:7433 token --json rev", "revoke"),
        ("--log-level=off doc", "doctor"),
        ("run --dry", "--dry-run"),
        ("run gate.yaml --conf", "--config"),
        ("event list --fol", "--follow"),
        ("list --state val", "validated"),
        ("list --state=val", "--state=validated"),
        ("--log-level de", "debug"),
        ("mcp --role w", "worker"),
        ("token create ci --scope work --scope obs", "observe"),
        ("run ga", "gate.yaml"),
        ("run --wait gate.yaml chapters/f", "chapters/ferry.txt"),
        ("stat", "status"),
        ("status ga", "gate.yaml"),
        ("status gate.yaml --accept-fl", "--accept-flagged"),
        ("status gate.yaml chapters/f", "chapters/ferry.txt"),
        ("run gate.yaml my", "my notes.txt"),
        ("show chapters/f", "chapters/ferry.txt"),
        ("appeal chapters/f", "chapters/ferry.txt"),
        ("serve --tls-cert ga", "gate.yaml"),
        ("list --config=ga", "--config=gate.yaml"),
        ("list --data ch", "chapters"),
        ("init ch", "chapters"),
        ("worker -- sha256s", "sha256sum"),
        ("worker -- cat chapters/f", "chapters/ferry.txt"),
    ],
)
def test_a_tab_completes_what_fits(shell, typed, completed):
    assert shell.complete(f"bailiff {typed}") == completed


@pytest.mark.parametrize(
    "typed",
    ["ga", "list --fol", "token list --sco", "list --limit ga", "list --data ga", "token fing"],
)
def test_a_tab_offers_nothing_that_does_not_fit(shell, typed):
    assert shell.complete(f"bailiff {typed}") == typed.split()[-1]


def test_every_command_completes(shell, home):
    for *before, name in filter(None, commands_and_options(home)):
        assert shell.complete(" ".join(["bailiff", *before, name[:-1]])) == name
