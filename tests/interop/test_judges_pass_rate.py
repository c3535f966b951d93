"""The pass rate that spot checks correct is the one that ppi-python gives."""

import re

import numpy
import pytest
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from recorded_judges import GATE, Replay, ttcw

CORRECTED = re.compile(
    r"Corrected by (\d+) spot checks, the pass rate is (\S+)% "
    r"\(90% interval: (\S+)% to (\S+)%\)\. The judge alone says (\S+)%\."
)


def passes(verdicts):
    return numpy.array([verdict == "pass" for verdict in verdicts], dtype=float)


# The weight of gemini-pro, which is worse than chance, is clipped to nothing.
@pytest.mark.parametrize(
    ("judge", "share", "has_weight"),
    [("gpt4", "35%", True), ("claude3-opus", "25%", True), ("gemini-pro", "10%", False)],
)
def test_the_corrected_pass_rate_agrees_with_ppi_python(project, server, judge, share, has_weight):
    items = ttcw().items
    with Replay(project, ttcw(), [judge]) as replay:
        replay.write_table(unlabelled=items)
        replay.write_gate(target_worker_class=judge, spot_check={"class": "editor", "share": share})
        lines = project.bailiff("run", GATE, "--json", status=1).values
        chosen = {line["resource_id"] for line in lines if line.get("spot_check")}
        checked = replay.answer_as_labelled(server, len(chosen))
        said = project.bailiff("status", GATE, status=1).stdout
        assert len(replay.calls) == len(items)
    assert {item.name for item in checked} == chosen

    sample = (
        passes(item.label for item in checked),
        passes(item.answers[judge] for item in checked),
        passes(item.answers[judge] for item in items if item.name not in chosen),
    )
    rate = ppi_mean_pointestimate(*sample).item()
    low, high = (end.item() for end in ppi_mean_ci(*sample, alpha=0.1))
    assert (rate != pytest.approx(sample[0].mean())) == has_weight
    # With fewer checks bailiff would widen the interval, and ppi-python would not.
    assert rate - low > 1 - 0.05 ** (1 / len(checked))
    alone = passes(item.answers[judge] for item in items).mean()

    found = CORRECTED.search(" ".join(said.split()))
    assert found, said
    print(f"\n{judge}: {found[0]} ppi-python: {rate:.3%} ({low:.3%} to {high:.3%}).")
    expected = [f"{100 * figure:.1f}" for figure in (rate, low, high, alone)]
    assert list(found.groups()) == [str(len(checked)), *expected]
    agreed = sum(item.answers[judge] == item.label for item in checked)
    assert f"The judge agrees with {agreed} of {len(checked)} labels" in said
