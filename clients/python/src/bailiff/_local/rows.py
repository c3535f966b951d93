"""Rows in memory as JSON Lines, each cell with the words that a CSV file would have for it."""

import datetime
import enum
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from .._json import encode

_WRITTEN_AS_THEY_PRINT = (
    numbers.Number,
    datetime.date,
    datetime.time,
    datetime.timedelta,
    uuid.UUID,
)


class Table:
    """The rows of these lists and DataFrames, one after another."""

    def __init__(self, sources: Sequence[Any]) -> None:
        self.index = sources[0].index if len(sources) == 1 and _is_frame(sources[0]) else None
        # Only the program knows which columns a gate needs, and it names one that is missing.
        self.left_out: dict[str, str] = {}
        self._rows = [self._cells_of(row) for source in sources for row in _rows_of(source)]

    def _cells_of(self, row: Mapping[Any, Any]) -> dict[str, Any]:
        cells = {}
        for name, value in row.items():
            try:
                cells[str(name)] = _cell(value)
            except TypeError as error:
                self.left_out[str(name)] = str(error)
        return cells

    def content(self) -> bytes:
        blank = {name: "" for row in self._rows for name in row}
        kept = [name for name in blank if name not in self.left_out]
        lines = (encode({name: row.get(name, "") for name in kept}) for row in self._rows)
        return b"".join(line + b"\n" for line in lines)


def _is_frame(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(source, pandas.DataFrame)


def _rows_of(source: Any) -> Iterator[Mapping[Any, Any]]:
    if _is_frame(source):
        yield from _rows_of_frame(source)
        return
    is_list = isinstance(source, Iterable) and not isinstance(source, Mapping | bytes)
    for row in source if is_list else [None]:
        if not isinstance(row, Mapping):
            given = type(source).__name__ + (f" of {type(row).__name__}" if is_list else "")
            raise TypeError(
                f"A source is a path, a list of dicts or a DataFrame, and this is a {given}. "
                'Give several paths as *paths, and several texts as [{"text": ...}, ...].'
            )
        yield row


def _rows_of_frame(frame: Any) -> Iterator[Mapping[Any, Any]]:
    if twice := list(frame.columns[frame.columns.duplicated()]):
        raise ValueError(f"The DataFrame has two columns called {twice[0]!r}. Rename one.")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    # By column, as a row would turn its integers into floats.
    columns = {name: frame.index.get_level_values(name).array for name in levels}
    columns |= {name: column.array for name, column in frame.items()}
    for cells in zip(*columns.values(), strict=True):
        yield dict(zip(columns, cells, strict=True))


def _cell(value: object) -> Any:
    plain = _plain(value)
    if plain is None or isinstance(plain, list | dict):
        return "" if plain is None else plain
    # The program evens a file's line ends even for a gate that is exact.
    words = plain if isinstance(plain, str) else str(value if _is_numpy(value) else plain)
    return words.replace("\r\n", "\n").replace("\r", "\n")


def _plain(value: Any) -> Any:
    """As JSON. It refuses what prints differently from one run to the next, such as a set."""
    if isinstance(value, enum.Enum):
        return _plain(value.value)
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return None
    if isinstance(value, BaseModel):
        return _plain(value.model_dump(mode="json", by_alias=True))
    if isinstance(value, Mapping):
        return {str(name): _plain(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(element) for element in value]
    if _is_numpy(value):
        return str(value) if value.dtype.kind in "mM" else _plain(value.tolist())
    if isinstance(value, int | float):
        return value if abs(value) != float("inf") else str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    spans = (pandas.Period, pandas.Interval) if pandas else ()
    if isinstance(value, (*_WRITTEN_AS_THEY_PRINT, *spans)):
        return str(value)
    raise TypeError(type(value).__name__)


def _is_numpy(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.generic | numpy.ndarray)


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return True
    return isinstance(value, numbers.Number) and value != value
