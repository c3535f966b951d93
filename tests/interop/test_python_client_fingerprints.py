"""The Python client's hashes are the server's."""

import hashlib
import json
import math
import random
import struct

import pytest
from harness import outside_data
from python_client import bailiff, question

pytest_plugins = ["python_fixtures"]

# U+E000 and U+FFFF sort after the astral characters in UTF-16, and before them by code point.
LETTERS = 'aZ0 "\\/\0\b\n\x1f\x7f\x80é\u2028章\ue000\ufb33\uffff\U00010000😀\U0010ffff'
EDGES = [0.0, -0.0, 1.0, 5e-324, 1e-7, 1e-6, 1e16, 1e21, 1e23, 1.7976931348623157e308]
EDGES += [2.0**53, 2.0**63, -(2.0**63), 2.0**64, 999999999999999900000.0]
EDGES += [2**53 + 1, 2**63, -(2**63), 2**64 - 1, 10**20, -(10**19), 18446744073709552000]


def any_text(rng):
    return "".join(rng.choices(LETTERS, k=rng.randrange(4)))


def any_number(rng):
    (bits,) = struct.unpack("d", rng.randbytes(8))
    return rng.choice(
        [
            bits if math.isfinite(bits) else 0.5,
            round(rng.uniform(-10, 10), rng.randrange(17)) * 10.0 ** rng.randrange(-9, 24),
            rng.randrange(-(2**63), 2**64) >> rng.choice([0, 8, 11, 40]),
            rng.choice(EDGES),
        ]
    )


def any_json(rng, depth=3):
    kind = rng.choice(["number", "number", "text", "word"] + ["list", "object"] * depth)
    if kind in ("list", "object"):
        members = {any_text(rng): any_json(rng, depth - 1) for _ in range(rng.randrange(6))}
        return members if kind == "object" else list(members.values())
    if kind == "word":
        return rng.choice([True, False, None])
    return any_number(rng) if kind == "number" else any_text(rng)


def any_handoff(rng, permissions):
    def some(**choices):
        """Each member is absent, null, blank or set."""
        kept = [name for name in choices if rng.random() < 0.7]
        return {name: rng.choice([None, *choices[name]]) for name in kept}

    job = {"input": rng.choice([[any_json(rng)], "", {}, 0, False]), "rubric": [any_json(rng)]}
    job |= some(subject_id=["s"], contract_id=["", "c@1"], independent_gate=[False, True])
    fields = some(
        instructions=["", any_text(rng)],
        artifact_refs=[[], ["a", {"at": any_json(rng)}]],
        input_fingerprints=[[], [any_text(rng)]],
        context_policy=[{}, {"all": any_json(rng)}],
        permissions=[{}, {name: rng.random() < 0.6 for name in rng.sample(permissions, 3)}],
        private=[any_json(rng)],
    )
    if rng.random() < 0.1:
        return question(job=None, return_contract=rng.choice([None, {}]), **fields)
    return question(job=job, **fields, **some(item=[{}, {"source": "book"}]))


def test_the_reference_fingerprints():
    vectors = json.loads(outside_data("fingerprints.json").read_bytes())
    assert vectors
    for vector in vectors:
        assert bailiff.fingerprint(vector["handoff"]) == vector["fingerprint"], vector["name"]


def test_the_vectors_of_rfc_8785():
    folder = outside_data("jcs")
    sources = sorted(folder.glob("input/*.json"))
    assert sources
    for source in sources:
        digest = hashlib.sha256((folder / "output" / source.name).read_bytes()).hexdigest()
        assert bailiff.result_hash(json.loads(source.read_bytes())) == f"sha256:{digest}", source


def test_random_handoffs_and_payloads_hash_as_on_the_server(running, project):
    rng = random.Random(8785)
    permissions = ["canon_write", "\uffff", "😀", "Z"]
    scopes = ["manage", *(f"grant:{name}" for name in permissions)]
    token = project.bailiff("token", "create", "owner", *(f"--scope={it}" for it in scopes)).stdout
    handoffs = [any_handoff(rng, permissions) for _ in range(300)]
    payloads = EDGES + [[any_number(rng) for _ in range(50)] for _ in range(100)]
    events = [
        {"type": "resume_request", "idempotency_key": str(number), "payload": payload}
        for number, payload in enumerate(payloads)
    ]

    with bailiff.Client(running.url, token=token) as client:

        def replies(operation, bodies):
            operations = [{"op": operation, "body": body} for body in bodies]
            return [each["body"] for each in client.call("batch", operations=operations)["results"]]

        for handoff, reply in zip(handoffs, replies("submit", handoffs), strict=True):
            assert reply.get("fingerprint") == bailiff.fingerprint(handoff), (reply, handoff)
        for payload, reply in zip(payloads, replies("post_event", events), strict=True):
            assert reply.get("payload_hash") == bailiff.result_hash(payload), (reply, payload)


def test_what_has_no_fingerprint_is_refused_by_both(running):
    for value in [2**64, -(2**63) - 1, 10**21, 10**400, math.nan, math.inf, "\ud83d"]:
        handoff = question(job={"input": [value], "rubric": "r"}, return_contract={})
        assert running.admin.refused("submit", **handoff) == (400, "malformed_json")
        with pytest.raises(ValueError, match="too large|not JSON compliant|surrogate"):
            bailiff.fingerprint(handoff)
