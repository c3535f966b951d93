"""The user's config, with functions in place of the routes of their classes."""

import copy
import functools
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .program import Command


def with_routes(
    file: Path | None, is_named: bool, routes: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """A config that means the same wherever it lies. `file` is the nearest, unless it is named."""
    config: dict[str, Any] = {}
    if file is not None:
        content = file.read_bytes() if file.is_file() else None
        config = copy.deepcopy(_read(file.absolute(), is_named, content))
        _anchor(config, file.absolute().parent.resolve())
    taken = {name for route in routes for name in route["classes"]}
    others = [
        route | {"classes": classes}
        for route in config.get("routes") or []
        if (classes := [name for name in route["classes"] if name not in taken])
    ]
    return config | {"routes": [*others, *routes]}


@functools.lru_cache(8)
def _read(file: Path, is_named: bool, content: bytes | None) -> dict[str, Any]:
    """The program checks it, and reads it into a scratch store: its YAML is not PyYAML's."""
    with tempfile.TemporaryDirectory(prefix="bailiff-") as scratch:
        # Unless it is named, the program also checks whose it is.
        command = Command(
            [f"--data={scratch}", *([f"--config={file}"] if is_named else [])], ["it"]
        )
        is_blank = content is not None and not re.search(rb"^\s*[^#\s]", content, re.M)
        state = "{}" if is_blank else f"@{file}"
        command.adding("--expect=0", f"--state={state}").values("session", "put")
        return command.values("session", "show")[0]["state"] or {}


def _anchor(config: dict[str, Any], folder: Path) -> None:
    def anchor(holder: dict[str, Any] | None, name: str) -> None:
        if holder and holder.get(name):
            holder[name] = str(folder / holder[name])

    routes = config.get("routes") or []
    anchor(config, "ledger")
    for route in routes:
        anchor(route, "ca_file")
        anchor(route.get("price"), "table")
    notices = [route.get("notify") or {} for route in routes]
    for entry in [*routes, *notices, *(config.get("consumers") or [])]:
        if entry.get("command"):
            entry["command"] = [
                f"{folder}/{word.removeprefix('./')}" if word.startswith(("./", "../")) else word
                for word in entry["command"]
            ]
