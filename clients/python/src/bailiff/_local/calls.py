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

    Options:
    - `judge`: a function or a Judge to ask in place of the config's route, or a dict of them by
      class. Other classes keep their routes. A class that the gate does not ask is refused before
      anything is sent.
    - `config`, `data`, `encoding`: as on the command line.
    - `budget`: a cap in dollars, or a string such as "500ktokens".
    - `ledger`: a folder of verdicts to carry from and add to.
    - `retry_failed`: ask failed items again.

    Cells are read as `to_csv` would write them:
    - None, NaN, NA, NaT and a missing key are "".
    - A number or a boolean is a string: "3", "3.0", "True". pandas turns integers with a gap into
      floats, unless their type is Int64.
    - A timestamp is "2024-01-02 09:30:00", or at midnight with no zone "2024-01-02". `to_csv`
      differs if a column mixes the two, or has fractions of a second.
    - A list, a dict or a Pydantic model is JSON, as in a .jsonl file.
    - The index is a column, if it has a name.
    - A column that holds any other object, such as bytes or a set, is left out.

    It blocks, so in a coroutine use `await asyncio.to_thread(bailiff.run, ...)`. A terminal or a
    notebook shows a progress bar. The program ends with the call, also after Ctrl-C or `kill -9`.
    Your texts are never put in a temporary file that has a name.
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
    """Asks the gate of one text or one row, with the options of `run`.

    Each text is an item of its own, named by its hash. If the gate splits the text, or the file
    holds several gates, this returns the item that stands worst.
    """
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
    `confidence` and `last` are the command's options, and the rest are those of `run`.
    """
    terms = {"target": target, "confidence": confidence, "last": last, "budget": budget}
    with Call(gate, options, **terms, retry_failed=retry_failed) as call:
        call.add_sources(sources, name)
        classes = [judges] if isinstance(judges, str) else list(judges)
        return call.measurement(classes or list(call.judges))
