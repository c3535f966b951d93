"""The hashes that the server computes, without a server."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import rfc8785

from ._json import encode

_FROM_HANDOFF = ("instructions", "artifact_refs", "input_fingerprints", "context_policy")
_FROM_JOB = ("contract_id", "subject_id", "independent_gate")


def fingerprint(handoff: Mapping[str, Any]) -> str:
    """The fingerprint that the server gives a handoff with these fields, if it accepts them."""
    given = json.loads(encode(handoff))
    job = given.get("job") or {}
    # A text's question does not name it, so that its verdict outlasts a rename.
    is_text = bool((given.get("item") or {}).get("source"))
    if job and job.get("subject_id") is None and not is_text:
        job["subject_id"] = given.get("resource_id")
    granted = [name for name, is_set in (given.get("permissions") or {}).items() if is_set]

    unless_blank = {name: given.get(name) for name in _FROM_HANDOFF}
    unless_blank |= {name: job.get(name) for name in _FROM_JOB}
    unless_blank["permissions"] = sorted(granted, key=_utf16)
    unless_absent = {name: job.get(name) for name in ("input", "rubric")}
    unless_absent["return_contract"] = given.get("return_contract")
    return _hash(
        {"v": 1}
        | {name: value for name, value in unless_blank.items() if value}
        | {name: value for name, value in unless_absent.items() if value is not None}
    )


def result_hash(output: Any) -> str:
    """The hash that the server gives this output, or an event with this payload."""
    return _hash(json.loads(encode(output)))


def _hash(value: Any) -> str:
    return "sha256:" + hashlib.sha256(_canonical(value)).hexdigest()


def _utf16(key: str) -> bytes:
    return key.encode("utf-16-be")


def _canonical(value: Any) -> bytes:
    """The library refuses integers past 2^53, which bailiff keeps, so it gets only the leaves."""
    if isinstance(value, dict):
        keys = sorted(value, key=_utf16)
        return b"{%s}" % b",".join(_canonical(key) + b":" + _canonical(value[key]) for key in keys)
    if isinstance(value, list):
        return b"[%s]" % b",".join(map(_canonical, value))
    if type(value) is int:
        digits = b"%d" % value
        if -(2**63) <= value < 2**64 or (abs(value) < 1e21 and _canonical(float(value)) == digits):
            return digits
        raise ValueError("An integer is too large to keep its digits. Write it as a string.")
    return rfc8785.dumps(value)
