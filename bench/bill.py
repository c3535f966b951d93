"""Compares what a book costs with caching, with batches too, and with an earlier release.

The provider is the tests' mock of OpenAI and Anthropic, which keeps its own bill: $3 for a million
tokens of input, and $15 for output. No real provider is called.

As the providers publish, a read of the cache costs a tenth, a write 1.25 times, or twice if it
lasts an hour, and a batch half. `--chapters` takes a real book in place of made-up English.
"""

import argparse
import contextlib
import importlib
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gate import SENTENCE, write_chapters

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/e2e"))
mock = importlib.import_module("vendor")

TEXT = {"type": "string"}
FINDING = {
    "type": "object",
    "required": ["quote", "fault"],
    "properties": {"quote": TEXT, "fault": TEXT},
}
# In full, so that every release reads it.
GATE = {
    "task_or_gate": "continuity",
    "target_worker_class": "reviewer",
    "return_contract": {
        "type": "object",
        "required": ["reason", "evidence", "verdict"],
        "properties": {
            "reason": TEXT,
            "evidence": {"type": "array", "items": FINDING},
            "verdict": {"enum": ["pass", "reject"]},
        },
    },
}
RUBRIC = ["No one speaks or acts after dying.", "Names, ages and places agree with the bible."]


class Plan(NamedTuple):
    name: str
    program: Path
    has_context: bool = True
    is_batched: bool = False


class Bill(NamedTuple):
    billed: float
    counted: float
    calls: int


def words(dice: random.Random, count: int) -> str:
    return " ".join(dice.choices(SENTENCE.split(), k=count)) + "."


def judge() -> Callable[[str], str]:
    """A pass has about 110 tokens. Every fifth answer is a reject, of about 300."""
    answers = iter(range(sys.maxsize))

    def answer(_prompt: str) -> str:
        number = next(answers)
        dice = random.Random(number)
        faults = 3 if number % 5 == 4 else 0
        evidence = [{"quote": words(dice, 20), "fault": words(dice, 25)} for _ in range(faults)]
        verdict = "reject" if evidence else "pass"
        return json.dumps({"reason": words(dice, 75), "evidence": evidence, "verdict": verdict})

    return answer


def route_for(vendor: Any, kind: str, plan: Plan) -> dict[str, Any]:
    route: dict[str, Any] = vendor.route(kind, batch=plan.is_batched or None)
    if kind == "openai":
        # The default at OpenAI's own host.
        route["max_tokens_field"] = "max_completion_tokens"
    if not plan.has_context:
        del route["price"]["cache_read_per_million"], route["price"]["cache_write_per_million"]
    return route


def bill_of(plan: Plan, kind: str, chapters: Path, bible: str, options: argparse.Namespace) -> Bill:
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(mock.Vendor()) as vendor:
        vendor.answer = judge()
        vendor.thinking_tokens = options.thinking
        vendor.batch_hit_share = options.batch_hits
        folder = Path(scratch)
        gate: dict[str, Any] = GATE | {"job": {"rubric": RUBRIC}}
        if plan.has_context:
            (folder / "bible.md").write_text(bible)
            gate["context"] = {"bible": {"file": "bible.md"}}
        else:
            gate["job"]["input"] = {"bible": bible}
        (folder / "gate.json").write_text(json.dumps(gate))
        (folder / "bailiff.yaml").write_text(
            json.dumps({"routes": [route_for(vendor, kind, plan)]})
        )

        def bailiff(*arguments: str) -> str:
            command = [str(plan.program.resolve()), *arguments]
            environment = os.environ | {"MODEL_KEY": mock.KEY}
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True
            )
            if done.returncode not in (0, 1):
                sys.exit(f"{command} failed.\n{done.stderr}{done.stdout[-2000:]}")
            return done.stdout

        bailiff("run", "gate.json", str(chapters), *(["--wait"] if plan.is_batched else []))
        counted = json.loads(bailiff("budget", "continuity", "--json"))["spent"]["usd"]
        return Bill(float(vendor.bill), counted, len(vendor.sales))


def bible_for(chapters: Path, size: int) -> str:
    """Lines from all over the book, so that it is in the book's language."""
    lines = [line for file in sorted(chapters.iterdir()) for line in file.read_text().splitlines()]
    random.Random(1).shuffle(lines)
    return "\n".join(filter(None, lines)).encode()[:size].decode(errors="ignore").strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", default=Path("build/release/bailiff"))
    parser.add_argument("--released", type=Path, help="a program from before caching")
    parser.add_argument("--chapters", type=Path, help="a folder of texts, in place of made-up ones")
    parser.add_argument("--files", type=int, default=100)
    parser.add_argument("--bytes", type=int, default=12_000)
    parser.add_argument("--bible-bytes", type=int, default=50_000)
    parser.add_argument("--thinking", type=int, default=0, help="tokens before each answer")
    parser.add_argument("--batch-hits", type=float, default=1, help="the share that hits the cache")
    options = parser.parse_args()
    plans = [Plan("released", options.released, has_context=False)] if options.released else []
    plans += [
        Plan("caching", options.program),
        Plan("caching and batch", options.program, is_batched=True),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        chapters = (options.chapters or Path(scratch) / "chapters").resolve()
        if not options.chapters:
            write_chapters(chapters, options.files, options.bytes)
        bible = bible_for(chapters, options.bible_bytes)
        for kind in ("openai", "anthropic"):
            bills = [bill_of(plan, kind, chapters, bible, options) for plan in plans]
            for plan, bill in zip(plans, bills, strict=True):
                print(
                    f"{kind}, {plan.name}: ${bill.billed:.6f} for {bill.calls} calls, "
                    f"{bill.billed / bills[0].billed:.3f} x; bailiff counted ${bill.counted:.6f}"
                )


if __name__ == "__main__":
    main()
