"""A project that buys its verdicts from the vendor, and a way to let many of them wait at once."""

import contextlib
import itertools
import json
import os
import random
import re
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from harness import DEADLINE_S, Project
from vendor import KEY, Vendor

APIS = {"chat": "openai", "responses": "openai", "messages": "anthropic"}
# At OpenAI's own host, a chat has this setting by default.
SETTINGS = {
    "chat": {"max_tokens_field": "max_completion_tokens"},
    "responses": {"api": "responses"},
}
# One for each kind of batch.
KINDS = ("chat", "messages")
# Its name is also that of its session.
GATE = "gate.json"
MICRO = Fraction(1, 1_000_000)
NOTHING = {"usd": 0, "tokens": 0}
PASS = json.dumps({"reason": "It reads well.", "evidence": [], "verdict": "pass"})
EVIDENCE = [{"quote": "SLIP", "fault": "It is a slip."}]
REJECT = json.dumps({"reason": "It has a fault.", "evidence": EVIDENCE, "verdict": "reject"})
ENGLISH = "the mill wheel stood still and Mira counted sacks until a boat came over grey water"
CHINESE = "磨坊的水车停了米拉数着麻袋直到一条船从灰色水面上驶来"


def prose(size, seed=0, language="english"):
    """About this many bytes."""
    dice, lines = random.Random(seed), []
    while size > 0:
        if language == "english":
            lines.append(" ".join(dice.choices(ENGLISH.split(), k=18)) + ".")
        else:
            lines.append("".join(dice.choices(CHINESE, k=30)) + "。")
        size -= len(lines[-1].encode()) + 1
    return "\n".join(lines)


def chapter_in(prompt):
    return int(re.findall(r"Chapter (\d+)\.", prompt)[-1])


def judge(prompt):
    return REJECT if "SLIP" in prompt else PASS


def dollars(amount):
    return Fraction(str(amount["usd"]))


def causes(views):
    return [view["waiting"] and view["waiting"]["cause"] for view in views]


def codes(view):
    return [attempt["code"] or attempt["status"] for attempt in view["attempts"]]


def await_slowly(condition, what, deadline_s=2 * DEADLINE_S):
    """As wait_until, but it outlasts the search for a lost batch, and hardly uses the processor."""
    start = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - start) > deadline_s:
            pytest.fail(f"gave up waiting for {what}")
        time.sleep(min(0.005 + waited / 10, 0.25))
    return value


class Customer:
    def __init__(self, project, vendor, api):
        self.project, self.vendor, self.api, self.kind = project, vendor, api, APIS[api]
        project.environment["MODEL_KEY"] = KEY
        vendor.answer = judge
        self.configure()
        self.write_gate()

    def route(self, **settings):
        return self.vendor.route(self.kind, **SETTINGS.get(self.api, {}) | settings)

    def configure(self, **settings):
        self.project.configure(self.route(**settings))

    def write_gate(self, bible=None, name=GATE, **fields):
        gate = {"rubric": ["No slips."], "texts": {"from": ["chapters"]}}
        if bible:
            gate["context"] = {"bible": {"file": self.project.write(f"{name}.md", bible)}}
        return self.project.write(name, gate | {"policy": {"backoff_ms": 0}} | fields)

    def write_chapters(self, count, size, language="english"):
        """They differ in length, by up to a third of `size`."""
        for number in range(1, count + 1):
            text = prose(size * random.Random(number).uniform(2 / 3, 4 / 3), number, language)
            self.project.write(f"chapters/{number:03}.txt", f"Chapter {number}.\n{text}\n")

    def answer_in_turn(self, answers):
        """The chapter of each number gets these answers first."""
        left = {number: iter(each) for number, each in answers.items()}
        self.vendor.answer = lambda p: next(left.get(chapter_in(p), iter(())), None) or judge(p)

    def reply_once(self, step, moment, reply):
        replies = [reply]
        self.vendor.hook = lambda *at: replies.pop() if at == (step, moment) and replies else None

    def start(self, *arguments):
        return self.project.start("run", GATE, *arguments)

    def finish(self, command, status=0):
        await_slowly(lambda: not command.running, f"the end of {command.process.args}")
        return command.finish(status)

    def run(self, *arguments, status=0):
        """The view of each item."""
        command = self.start("--json", *arguments)
        done = self.finish(command, None)
        told = [(codes(view), view["waiting"]) for view in done.values]
        assert status in (None, command.process.returncode), (done.stderr, told, self.steps())
        return done.values

    def said(self, *arguments, status=0):
        """What a command tells a person, without its line breaks."""
        done = self.finish(self.project.start(*arguments), status)
        return " ".join((done.stdout + done.stderr).split())

    def estimate(self):
        return self.project.bailiff("run", GATE, "--dry-run", "--json").value

    def budget(self):
        return self.project.bailiff("budget", "gate", "--json").value

    def steps(self):
        return [request.step for request in self.vendor.requests]

    def bought(self):
        return sorted(chapter_in(sale.prompt) for sale in self.vendor.sales)

    def left_at_the_vendor(self):
        """OpenAI cannot delete a batch, but keeps no text in one."""
        files = [file.name for file in self.vendor.files.values() if not file.is_foreign]
        batches = [batch for batch in self.vendor.batches.values() if not batch.is_foreign]
        return files + [b.id for b in batches if b.kind == "anthropic" or not b.ended_at]

    def assert_counted(self, budget=None):
        """Each call is rounded up to a millionth of a dollar."""
        budget, sales = budget or self.budget(), self.vendor.sales
        excess = dollars(budget["spent"]) - self.vendor.bill
        assert 0 <= excess <= len(sales) * MICRO, (budget["spent"], float(self.vendor.bill))
        assert budget["spent"]["tokens"] == sum(s.tokens.input + s.tokens.output for s in sales)
        assert budget["reserved"] == NOTHING

    def assert_settled(self, bought=None):
        assert bought is None or self.bought() == list(bought)
        assert self.left_at_the_vendor() == []
        self.assert_counted()
        self.project.assert_sound()


class Cases:
    """A batch takes seconds of waiting, so these run side by side, each with its own customer.

    To run only some, put a pattern for their names in the variable CASE.
    """

    def __init__(self):
        self._cases = {}

    def each(self, apis=KINDS, **choices):
        """Adds a function, for each API with each combination of its other arguments."""

        def add(function):
            for api, *values in itertools.product(apis, *choices.values()):
                name = f"{function.__name__}[{'-'.join(map(str, [api, *values]))}]"
                self._cases[name] = function, api, dict(zip(choices, values, strict=True))
            return function

        return add

    def _failure_of(self, name, root):
        function, api, arguments = self._cases[name]
        root.mkdir()
        try:
            with (
                contextlib.closing(Vendor()) as vendor,
                contextlib.closing(Project(root)) as project,
            ):
                function(Customer(project, vendor, api), **arguments)
        except (Exception, pytest.fail.Exception):
            return f"{name}, in {root}:\n{traceback.format_exc()}"
        return None

    def run(self, folder):
        names = [name for name in self._cases if re.search(os.environ.get("CASE", ""), name)]
        if not names:
            pytest.skip("CASE names none of these")
        with ThreadPoolExecutor(len(names)) as pool:
            roots = [folder / str(number) for number in range(len(names))]
            failures = list(filter(None, pool.map(self._failure_of, names, roots)))
        if failures:
            summary = f"{len(failures)} of {len(names)} cases failed."
            pytest.fail("\n".join([summary, *failures]), pytrace=False)
