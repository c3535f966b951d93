"""Python values as the JSON that the server gets."""

import json
import os
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel


def encode(value: Any) -> bytes:
    """Raises TypeError or ValueError for what JSON cannot carry. Members keep their order."""
    text = json.dumps(
        value, default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":")
    )
    try:
        return text.encode()
    except UnicodeEncodeError:
        pass  # Its repr would quote the whole request.
    raise ValueError("A string has half of a surrogate pair, which is not text.")


def sketch(value: Any) -> str | None:
    """As much as can be written of a value that `encode` or the server refuses."""

    def plain_or_blank(part: object) -> object:
        try:
            return _plain(part)
        except Exception:
            return vars(part) if isinstance(part, BaseModel) else ""

    try:
        return json.dumps(value, default=plain_or_blank, skipkeys=True, ensure_ascii=False)
    except (ValueError, RecursionError):
        return None


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, type) and issubclass(value, BaseModel):
        return value.model_json_schema()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"A {type(value).__name__} is not JSON. Convert it, or put it in a model.")
