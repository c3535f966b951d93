"""The workflow example ends the same way whatever is killed, and only its owner settles it."""

import contextlib
import json
import re
import signal
import sys
import threading
from collections import Counter

import pytest
from harness import BAILIFF, CHECKOUT, statuses, wait_until
from meddler import Meddler
from python_client import CLIENT, bailiff, launch
from server import LONG_MS

pytest_plugins = ["python_fixtures"]

EXAMPLE = CHECKOUT / "examples/workflow"
JOBS = {"writer": 2, "reviewer": 2, "clerk": 1}
WRITES = {"checkpoint": 1, "submit": 5, "claim": 5, "complete": 5, "consume": 5}
CANON = """\
Tobias drowned on the night of the spring tide.
A week later the ferry brought Mira his letter.
"Keep the lamp lit," Tobias had written.
"""


class Workflow:
    """The example's programs behind a proxy, which kills the victim around each of their writes."""

    def __init__(self, server, victim):
        self.server = server
        self.project = server.project
        self.victim = victim
        self.file = self.project.folder / "canon/the-letter.txt"
        self.kills = set()
        self.versions_of_file = set()
        self.programs = {}
        self._answered = {role: set() for role in JOBS}
        self._lock = threading.Lock()
        scopes = {role: f"--scope work --class {role}" for role in JOBS}
        scopes |= {"manager": "--scope manage", "owner": "--scope manage --scope grant:canon_write"}
        self.tokens = {
            name: self.project.bailiff("token", "create", name, *options.split()).stdout.strip()
            for name, options in scopes.items()
        }
        self.proxy = Meddler(server, self._meddle)

    def start(self, name):
        file, *rest = {"manager": ["manager.py"], "owner": ["settle.py"]}.get(
            name, ["worker.py", name]
        )
        access = {"BAILIFF_URL": self.proxy.url, "BAILIFF_TOKEN": self.tokens[name]}
        with self._lock:
            command = (sys.executable, EXAMPLE / file, *rest)
            self.programs[name] = launch(
                self.project, *command, PYTHONPATH=CLIENT / "src", **access
            )

    def run(self, name, status=0):
        """Runs a program to its end, and starts again whichever is killed meanwhile."""

        def ended():
            return [each for each, program in self.programs.items() if not program.running]

        self.start(name)
        while True:
            for each in wait_until(ended, "a program to end"):
                program = self.programs[each]
                if each == name and program.process.returncode != -signal.SIGKILL:
                    return self.programs.pop(name).finish(status)
                program.finish(-signal.SIGKILL)
                self.start(each)

    def _meddle(self, request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        (name,) = [name for name in self.tokens if self.tokens[name] == token]
        write = self._write_in(request, name)
        if write and self._kill(name, "before", write):
            return None
        reply = request.forward()
        if not (write and reply and reply.status < 300):
            return reply
        if write[0] == "claim" and not json.loads(reply.body)["attempts"]:
            return reply
        if write[0] == "complete":
            self._answered[name].add(write)
        return None if self._kill(name, "after", write) else reply

    def _write_in(self, request, name):
        """What names this write, however often it is made."""
        last = request.path.rpartition("/")[2]
        if request.method == "PUT":
            return "checkpoint", request.path
        if last == "handoffs":
            return "submit", json.dumps(request.members | {"request_key": None})
        if last == "claims" and len(self._answered[name]) < JOBS[name]:
            return "claim", name, len(self._answered[name])
        if last in ("complete", "consume"):
            return last, request.members["fingerprint"]
        return None

    def _kill(self, name, moment, write):
        with self._lock:
            if self.file.exists():
                self.versions_of_file.add((self.file.stat().st_ino, self.file.stat().st_mtime_ns))
            if self.victim == "nobody" or (moment, write) in self.kills:
                return False
            self.kills.add((moment, write))
            if self.victim == "server":
                self.server.crash_and_restart()
            else:
                self.programs[name].process.kill()
            return True

    def close(self):
        with self._lock:
            self.victim = "nobody"
        for program in self.programs.values():
            program.process.kill()
            program.process.wait()
        self.proxy.close()


@pytest.mark.parametrize("victim", ["nobody", "program", "server"])
def test_it_ends_the_same_with_a_kill_before_and_after_every_write(running, victim):
    api = running.admin
    with contextlib.closing(Workflow(running, victim)) as workflow:
        for role in JOBS:
            workflow.start(role)
        assert "the-letter has passed" in workflow.run("manager").stdout
        assert not workflow.file.exists()
        assert "settled, as canon/the-letter.txt" in workflow.run("owner").stdout

    kills = Counter((moment, write[0]) for moment, write in workflow.kills)
    moments = [] if victim == "nobody" else ["before", "after"]
    assert kills == {(moment, kind): count for moment in moments for kind, count in WRITES.items()}

    views = api.list_handoffs()["handoffs"]
    assert [
        (
            view["task_or_gate"],
            view["askers"][0]["caller"],
            view["result"]["verdict"],
            statuses(view).count("valid"),
            [receipt["consumer"] for receipt in view["receipts"]],
        )
        for view in views
    ] == [
        ("draft", "manager", None, 1, ["step-1"]),
        ("continuity", "manager", "reject", 1, ["step-2"]),
        ("repair", "manager", None, 1, ["step-3"]),
        ("continuity", "manager", "pass", 1, ["step-4"]),
        ("settle", "owner", None, 1, ["owner"]),
    ]
    session = api.get_session(session_id="lighthouse")
    assert (session["version"], session["state"]["passed_as"]) == (5, views[3]["handoff_id"])
    assert session["open"] == session["unconsumed"] == session["unconfirmed"] == []
    assert list(workflow.file.parent.iterdir()) == [workflow.file]
    assert (workflow.file.read_text(), len(workflow.versions_of_file)) == (CANON, 1)


def test_nothing_enters_the_canon_without_both_a_pass_and_the_grant(running):
    api = running.admin
    with contextlib.closing(Workflow(running, "nobody")) as workflow:
        rejected = api.decided("the-letter", {"reason": "A slip.", "verdict": "reject"})
        api.put_session(session_id="lighthouse", expected_version=0, state={"passed_as": rejected})
        assert "has not passed" in workflow.run("owner", status=1).stderr

        workflow.start("clerk")
        order = {"target_worker_class": "clerk", "artifact_refs": [{"text": "Unread."}]}
        ungranted = api.ask("the-letter", **order, policy={"max_attempts": 1})
        assert "canon_write" in api.await_state(ungranted, "failed")["attempts"][0]["detail"]
    assert not workflow.file.exists()


def test_a_flagged_pass_stops_the_manager_and_cannot_be_settled(running):
    client = bailiff.Client(running.url, token=running.admin.token)
    answers = [{"verdict": "reject"}, {"faults": [], "verdict": "pass"}]
    stop = threading.Event()
    reviewer = threading.Thread(
        target=client.work,
        args=[lambda lease: answers[lease.attempt_number > 1]],
        kwargs={"worker_class": "reviewer", "lease_ms": LONG_MS, "stop": stop},
    )
    with client, contextlib.closing(Workflow(running, "nobody")) as workflow:
        reviewer.start()
        try:
            workflow.start("writer")
            assert "only a flagged pass" in workflow.run("manager", status=1).stderr
            assert "has not passed" in workflow.run("owner", status=1).stderr
        finally:
            stop.set()
            reviewer.join()
        assert [it.task_or_gate for it in client.list_handoffs().handoffs] == [
            "draft",
            "continuity",
        ]


def test_one_command_tells_the_story_in_the_manual(project):
    page = (CHECKOUT / "docs/reference/workflow.md").read_text()
    command, story = re.search(r"^```console\n\$ (.*?)\n(.*?)^```", page, re.S | re.M).groups()
    tools = {"BAILIFF": BAILIFF, "PYTHON": sys.executable, "PYTHONPATH": CLIENT / "src"}
    told = launch(project, CHECKOUT / command, **tools).finish().stdout

    # On a busy machine a lease may run out, which adds entries.
    entries = re.compile(r"\d+ journal entries")
    assert entries.sub("", told) == entries.sub("", story)
    assert list(project.temp.iterdir()) == []
