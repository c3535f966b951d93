"""`check` tells a pruning from tampering, in a store and in a bundle."""

import copy
import json

import pytest
from erasing import MARK, consumed
from jury import PAIR, Jury
from server import OTHER_HASH, REJECTED, ids
from tampering import EVENT, member, removing, setting
from test_bundles import rehashed


def test_a_bundle_of_pruned_handoffs_checks_and_an_edited_one_does_not(project, server, api):
    jury = Jury(server)
    panel = jury.convene(PAIR, text=MARK)
    jury.vote("first", REJECTED)
    api.appeal(handoff_id=panel, reason=MARK, target_worker_class="senior")
    single = consumed(api, output=REJECTED, task_or_gate="tone")
    project.bailiff("forget", "letter")
    api.ask(text="The next draft.")
    exported = project.bailiff("export", "--resource", "letter").stdout
    bundle = json.loads(exported)

    def faults(edit, handoff_id=single):
        edited = copy.deepcopy(bundle)
        edit(edited["handoffs"][ids(bundle["handoffs"]).index(handoff_id)])
        return ids(api.check_bundle(bundle=rehashed(edited))["faults"])

    def as_if_pruned(item):
        item |= {"pruned_at": bundle["handoffs"][0]["pruned_at"], "question": None}

    assert MARK not in exported
    assert "sound" in project.bailiff("check", project.write("bundle.json", exported)).stdout
    assert faults(lambda item: None) == []
    for edit in (
        lambda item: item["result"].update(verdict="pass", polarity="positive"),
        lambda item: item["result"].update(verdict="accept"),
        lambda item: item["result"].update(output={"verdict": "pass"}),
        lambda item: item["result"].update(result_hash=OTHER_HASH),
        lambda item: item.update(question={"v": 1}),
        lambda item: item.update(pruned_at=None),
        lambda item: item.update(receipts=[]),
        lambda item: item["attempts"][0].update(detail="Planted."),
        lambda item: item["journal"].pop(),
    ):
        assert single in faults(edit)
    assert panel in faults(lambda item: item["result"].update(verdict="pass"), panel)
    unpruned = bundle["handoffs"][-1]["handoff_id"]
    assert unpruned in faults(as_if_pruned, unpruned)


DELETE_PAYLOAD = f"DELETE FROM texts WHERE place = {EVENT + 2}"
# Handoff 1 and event 1 are pruned, and handoff 2 and event 2 are not.
TAMPERING = {
    "text deleted": ["DELETE FROM texts WHERE place = 2"],
    "payload deleted": [DELETE_PAYLOAD],
    "a pruning faked": [
        "DELETE FROM texts WHERE place = 2",
        setting(2, {"pruned": member(1, "pruned")}),
    ],
    "an event's pruning faked": [DELETE_PAYLOAD, setting(EVENT + 2, {"pruned_at": "1"})],
    "a pruning denied": [removing(1, "pruned")],
    "an event's pruning denied": [removing(EVENT + 1, "pruned_at")],
    "a pruning backdated": [setting(1, {"pruned.at": "1"})],
    "text planted": ["INSERT INTO texts VALUES (1, 'output', '{\"verdict\":\"reject\"}')"],
    "payload planted": [f"INSERT INTO texts VALUES ({EVENT + 1}, 'text', '1')"],
    "a pruned verdict changed": [setting(1, {"result.verdict": '"accept"'})],
    "a pruned polarity changed": [setting(1, {"result.polarity": '"negative"'})],
    "a pruned receipt deleted": [setting(1, {"receipts": "[]", "state": '"validated"'})],
}


@pytest.mark.parametrize("how", TAMPERING)
def test_check_tells_a_pruning_from_damage(project, how):
    names = ("pruned", "whole")
    for name in names:
        project.bailiff("event", "post", "resume_request", "--key", name, "--resource", name)
    for name in names:
        project.ask(resource_id=name)
    project.bailiff("forget", "pruned")
    project.assert_sound()

    for statement in TAMPERING[how]:
        assert project.sql(statement) > 0

    assert project.bailiff("check", "--json", status=1).value["fault_count"] > 0


def test_a_pruning_does_not_hide_a_changed_verdict(project):
    project.ask(text="SLIP", status=1)
    project.sql(setting(1, {"result.verdict": '"pass"', "result.polarity": '"positive"'}))

    project.bailiff("forget", "letter", status=None)

    assert project.bailiff("check", "--json", status=1).value["fault_count"] > 0
    assert project.bailiff("consume", "letter", status=None).stdout == ""
