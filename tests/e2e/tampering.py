"""Edits of a SQLite store, as another tool would make them."""

import re
import sqlite3
from pathlib import Path

PACKING = (Path(__file__).resolve().parents[2] / "state/packing.cpp").read_text()
WORDS = "".join(re.findall(r'"(.*)"', PACKING.split("vocabulary =")[1].split(";")[0])).split()

# A record's place is one of these, plus its key. A handoff's is its key.
EVENT, SESSION, TOKEN, BUDGET, ITEM, BATCH, SPEND = (kind * 10**12 for kind in range(1, 8))


def unpacked(body):
    def expanded(match):
        mark, held = match[0][0], match[0][1:]
        if mark >= 0xFE:
            return (b"sha256:" if mark == 0xFF else b"") + held.hex().encode()
        return f'"{WORDS[held[0]]}"'.encode() + (b":" if mark == 0xFC else b"")

    if isinstance(body, str):
        return body
    return re.sub(rb"(?s)[\xfb\xfc].|\xfe.{16}|\xff.{32}", expanded, body).decode()


def connect(file):
    database = sqlite3.connect(file)
    database.create_function("unpacked", 1, unpacked)
    return database


def member(place, path):
    """An expression for a member of a record, as JSON."""
    return f"(SELECT unpacked(body) -> '$.{path}' FROM records WHERE place = {place})"


def setting(place, members):
    """A statement that gives members of a record other values: JSON, or what `member` gives."""
    values = (value if value.startswith("(") else f"'{value}'" for value in members.values())
    pairs = ", ".join(f"'$.{p}', json({v})" for p, v in zip(members, values, strict=True))
    return f"UPDATE records SET body = json_set(unpacked(body), {pairs}) WHERE place = {place}"


def removing(place, path):
    return (
        f"UPDATE records SET body = json_remove(unpacked(body), '$.{path}') WHERE place = {place}"
    )
