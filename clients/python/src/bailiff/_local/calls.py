"""The four calls. Each blocks, and may be made from any thread or inside an event loop."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from .call import Call, FilePath, Gate, Options
from .results import Item, Items, Measurement

# To a type checker, a DataFrame is an iterable of its columns' names.
Source = FilePath | Iterable[Any]

_WORST_FIRST = ("reject", "failed", "waiting", "flagged", "neutral", "pass")


def run(
    gate: Gate,
    *sources: Source,
    name: str = "rows",
    budget: float | str | None = None,
    ledger: FilePath | None = None,
    retry_failed: bool = False,
    **options: Unpack[Options],
) -> Items:
    """Asks the gate of each item that has no verdict yet, as `bailiff run` does.

    A gate is a file or a dict. A source is a path, a list of dicts or a DataFrame, whose rows are
    called `name`. A reject is a result, and so is an item that is waiting or has failed. Bad input
    raises a Problem.
    """
    with Call(gate, options, budget=budget, ledger=ledger, retry_failed=retry_failed) as call:
        call.add_sources(sources, name)
        return call.items("run")


def status(
    gate: Gate,
    *sources: Source,
    name: str = "rows",
    ledger: FilePath | None = None,
    **options: Unpack[Options],
) -> Items:
    """Says where each item stands, and asks nobody. Give it the `judge` that `run` is given."""
    with Call(gate, options, ledger=ledger) as call:
        call.add_sources(sources, name)
        return call.items("status")


def judge(
    gate: Gate,
    text: str | Mapping[str, Any],
    *,
    budget: float | str | None = None,
    ledger: FilePath | None = None,
    retry_failed: bool = False,
    **options: Unpack[Options],
) -> Item:
    """Asks the gate of one text or one row. Of a text that it splits, this is the worst part."""
    with Call(gate, options, budget=budget, ledger=ledger, retry_failed=retry_failed) as call:
        call.add_text(text)
        return min(call.items("run"), key=lambda item: _WORST_FIRST.index(item.standing))


def measure(
    gate: Gate,
    *sources: Source,
    judges: str | Sequence[str] = (),
    target: float | str | None = None,
    confidence: float | str | None = None,
    last: str | None = None,
    name: str = "rows",
    budget: float | str | None = None,
    retry_failed: bool = False,
    **options: Unpack[Options],
) -> Measurement:
    """Compares judges with your labels, as `bailiff measure` does.

    `judges` are classes, cheapest first: by default those in `judge`, or else the gate's own. With
    a `target`, such as 0.85, it also builds the ladder whose verdicts are right that often.
    """
    terms = {"target": target, "confidence": confidence, "last": last, "budget": budget}
    with Call(gate, options, **terms, retry_failed=retry_failed) as call:
        call.add_sources(sources, name)
        classes = [judges] if isinstance(judges, str) else list(judges)
        return call.measurement(classes or list(call.judges))
