"""What the calls return."""

import collections
import importlib
from collections.abc import Iterator, Sequence
from typing import Any, overload

from pydantic import ConfigDict, Field

from .._replies import Reply, Standing

_MOST_SHOWN = 10
_LONGEST_REASON = 200
_WORDS = {
    "pass": "passed",
    "reject": "rejected",
    "flagged": "passed but flagged",
    "neutral": "done",
    "waiting": "waiting",
    "failed": "failed",
    "unasked": "not asked yet",
}
_FIRST_COLUMNS = ("resource_id", "standing", "judge", "reason", "findings")


class Item(Standing):
    """Where a text or a row stands. It is true only if it has passed.

    `reason` is the judge's, or says why there is no verdict. `output` is the judge's whole answer,
    which `status` does not give. `error` is what a function raised in place of one.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    reason: str | None = None
    output: Any = None
    error: BaseException | None = Field(default=None, exclude=True)

    @property
    def passed(self) -> bool:
        return self.standing == "pass"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [f"{self.standing}: {self.resource_id}"]
        lines += [_brief(self.reason)] if self.reason else []
        for finding in self.findings:
            where = f"line {finding.line}: " if finding.line else ""
            lines.append(_brief(f'{where}"{finding.quote}" {finding.fault or ""}'))
        return "\n  ".join(lines)

    __str__ = __repr__


class Items(Sequence[Item]):
    """In the order of their sources. It is true, and `passed`, if each is `pass` or `neutral`.

    `notes` are what the program remarked on the way, such as files that it left out.
    """

    def __init__(self, items: list[Item], notes: list[str], index: Any = None) -> None:
        self._items = items
        self._index = index if index is not None and len(index) == len(items) else None
        self.notes = notes

    @overload
    def __getitem__(self, place: int) -> Item: ...
    @overload
    def __getitem__(self, place: slice) -> list[Item]: ...
    def __getitem__(self, place: int | slice) -> Item | list[Item]:
        return self._items[place]

    def __len__(self) -> int:
        return len(self._items)

    @property
    def totals(self) -> dict[str, int]:
        """How many have each standing."""
        return dict.fromkeys(_WORDS, 0) | collections.Counter(item.standing for item in self)

    @property
    def passed(self) -> bool:
        return all(item.standing in ("pass", "neutral") for item in self)

    def __bool__(self) -> bool:
        return self.passed

    def to_pandas(self) -> Any:
        """A row for each item. It has the index of the DataFrame that was judged, for a join."""
        rows = [dict.fromkeys(_FIRST_COLUMNS) | item.model_dump() for item in self]
        return _pandas().DataFrame(rows, index=self._index)

    def __repr__(self) -> str:
        troubled = [item for item in self if item.standing not in ("pass", "neutral", "unasked")]
        lines = [repr(item) for item in troubled[:_MOST_SHOWN]]
        if len(troubled) > _MOST_SHOWN:
            lines.append(f"and {len(troubled) - _MOST_SHOWN} more")
        counts = [
            f"{count} {_WORDS.get(standing, standing)}"
            for standing, count in self.totals.items()
            if count or standing in ("pass", "reject")
        ]
        return "\n".join([*lines, ", ".join(counts) + "."])


class Score(Reply):
    """How often one verdict matched the label, and how low the true rate could be."""

    count: int
    right: int
    lower: float | None


class Measured(Reply):
    """One judge against the labels."""

    judge: str
    labelled: int
    decided: int
    accuracy: float | None
    kappa: float | None
    base_rate: float
    passes: Score
    rejects: Score
    cost: dict[str, Any]
    against: list[dict[str, Any]]
    disagrees: list[str]

    def __repr__(self) -> str:
        if self.accuracy is None:
            return f"{self.judge}: decided none of {self.labelled}"
        return (
            f"{self.judge}: agrees on {self.accuracy:.1%} of the {self.decided} that it decided, "
            f"of {self.labelled} (passes {self.passes.right}/{self.passes.count}, "
            f"rejects {self.rejects.right}/{self.rejects.count})"
        )

    __str__ = __repr__


class Measurement:
    """Each judge's figures, and as `panel` the ladder that keeps the target, ready for a gate.

    Unless it is `complete`, some answers are missing, and `notes` say why.
    """

    def __init__(self, lines: list[dict[str, Any]], notes: list[str], complete: bool) -> None:
        self.judges = {it["judge"]: Measured.model_validate(it) for it in lines if "judge" in it}
        self.panel: dict[str, Any] | None = next((it for it in lines if "rungs" in it), None)
        self.share_to_last: float | None = self.panel.pop("share_to_last") if self.panel else None
        self.complete = complete
        self.notes = notes

    def __iter__(self) -> Iterator[Measured]:
        return iter(self.judges.values())

    def to_pandas(self) -> Any:
        """A row for each judge."""
        return _pandas().json_normalize([it.model_dump() for it in self]).set_index("judge")

    def __repr__(self) -> str:
        lines = [repr(judge) for judge in self]
        if self.panel:
            rungs = [
                "+".join(rung["seats"]) + f" ({', '.join(rung.get('decides', ['pass', 'reject']))})"
                for rung in self.panel["rungs"]
            ]
            lines.append(
                f"Ladder: {', then '.join(rungs)}. The last gets {self.share_to_last:.1%}."
            )
        return "\n".join([*lines, *self.notes])


def _brief(words: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    line = "".join(it for it in " ".join(words.split()) if it.isprintable())
    return line if len(line) <= _LONGEST_REASON else line[:_LONGEST_REASON] + "…"


def _pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "to_pandas needs pandas: pip install pandas", name="pandas"
        ) from None
