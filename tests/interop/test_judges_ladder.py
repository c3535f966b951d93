"""The ladder that `measure` prints keeps its target on items that it has not seen."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, median

import pytest
from recorded_judges import (
    GATE,
    VERDICTS,
    Replay,
    in_both_orders,
    llmbar,
    lower_bound,
    seats_of,
    ttcw,
)

JUDGES = [
    in_both_orders(name) for name in ("ChatGPT.Vanilla", "PaLM2.Vanilla", "GPT-4.Metrics_Reference")
]
LAST = {"seats": ["editor"]}
SPLITS = 200


@pytest.fixture
def replay(project):
    with Replay(project, llmbar(), JUDGES) as replay:
        yield replay


def halves(seed):
    """The labelled half of LLMBar, and the half that is held out."""
    items = list(llmbar().items)
    random.Random(seed).shuffle(items)
    return items[: len(items) // 2], items[len(items) // 2 :]


def judge_of(rung):
    return "+".join(rung["seats"])


def earned(judges, labelled, target):
    """The last line of `measure --json`, by SciPy's bound."""
    alpha = 0.1 / (2 * len(judges))
    rungs, left = [], labelled
    for judge in judges:
        decides = []
        for verdict in VERDICTS:
            labels = [item.label for item in left if item.verdict_of(judge) == verdict]
            if lower_bound(labels.count(verdict), len(labels), alpha) >= target:
                decides.append(verdict)
        if decides:
            rungs.append({"seats": seats_of(judge), "decides": decides})
            left = [item for item in left if item.verdict_of(judge) not in decides]
    return {"rungs": [*rungs, LAST], "share_to_last": pytest.approx(len(left) / len(labelled))}


def climb(rungs, item):
    """The rung, from 1, at which the recorded answers leave an item, and its standing there."""
    for number, rung in enumerate(rungs[:-1], 1):
        if item.is_unreadable_for(judge_of(rung)):
            return number, "failed"
        if (verdict := item.verdict_of(judge_of(rung))) in rung["decides"]:
            return number, verdict
    return len(rungs), "waiting"


def measured_ladders(replay):
    """The last line of `measure` for each split. Two stores share the work, to halve the wait."""

    def measure(replay, seeds):
        arguments = ("--target", "80%", "--json")
        return [replay.measure(halves(seed)[0], *arguments).values[-1] for seed in seeds]

    seeds = range(SPLITS // 2), range(SPLITS // 2, SPLITS)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(measure, (replay, replay.twin()), seeds)
    return first + second


def test_held_out_halves_keep_the_target_and_few_items_need_a_person(replay):
    replay.measure(llmbar().items)
    calls = len(replay.calls)
    assert calls == len(llmbar().items) * len(seats_of(*JUDGES))

    without_chatgpt = kept_overall = kept_by_each = without_judges = 0
    to_a_person = []
    for seed, ladder in enumerate(measured_ladders(replay)):
        labelled, held_out = halves(seed)
        assert ladder == earned(JUDGES, labelled, 0.8), seed
        rungs = ladder["rungs"]

        by_verdict = {}
        for item in held_out:
            number, standing = climb(rungs, item)
            if standing in VERDICTS:
                by_verdict.setdefault((number, standing), []).append(standing == item.label)
        decided = [is_right for each in by_verdict.values() for is_right in each]
        without_chatgpt += JUDGES[0] not in map(judge_of, rungs)
        without_judges += rungs == [LAST]
        kept_overall += not decided or mean(decided) >= 0.8
        kept_by_each += all(mean(each) >= 0.8 for each in by_verdict.values())
        # An item whose seat failed needs a person too.
        to_a_person.append(1 - len(decided) / len(held_out))

    print(
        f"\nOf {SPLITS} splits, {without_chatgpt} leave ChatGPT out, and {without_judges} every"
        f" judge. {kept_overall} keep the target over all that judges decide, and {kept_by_each}"
        f" for every admitted verdict. The share that goes to a person has a median of"
        f" {median(to_a_person):.1%} and a mean of {mean(to_a_person):.1%}."
    )
    assert len(replay.calls) == calls
    assert without_chatgpt >= 0.9 * SPLITS
    # A ladder with no judge cannot miss the target, so it earns no credit.
    assert kept_overall - without_judges >= 0.9 * SPLITS
    assert kept_by_each - without_judges >= 0.9 * SPLITS
    assert median(to_a_person) < 0.15


@pytest.mark.parametrize(
    ("seed", "decides", "measured_before"),
    [
        pytest.param(1, [["pass", "reject"]], 0, id="the commonest ladder"),
        pytest.param(102, [["pass"], ["reject"]], 105, id="three rungs, partly measured before"),
    ],
)
def test_a_pasted_ladder_decides_each_item_at_the_rung_that_the_answers_imply(
    project, server, replay, seed, decides, measured_before
):
    labelled, held_out = halves(seed)
    replay.measure(labelled + held_out[:measured_before])
    rungs = replay.measure(labelled, "--target", "80%", "--json").values[-1]["rungs"]
    assert [rung["decides"] for rung in rungs[:-1]] == decides
    printed = replay.measure(labelled, "--target", "80%").stdout
    pasted = re.search(r"^panel:\n(?: .*\n)+", printed, re.MULTILINE)[0]
    own = "".join(f"{name}: {json.dumps(value)}\n" for name, value in replay.gate().items())
    (project.folder / GATE).unlink()
    gate = project.write(GATE.replace(".json", ".yaml"), own + pasted)
    replay.write_table(labelled, held_out)
    names = [item.name for item in held_out]

    def run(expected):
        standings = {name: standing for name, (_, standing) in expected.items()}
        status = 1 if set(standings.values()) <= set(VERDICTS) else 3
        lines = project.bailiff("run", gate, *names, "--json", status=status).values
        assert {line["resource_id"]: line["standing"] for line in lines} == standings
        for line in lines:
            if line["standing"] in VERDICTS:
                output = line["result"]["output"]
                assert (output["rung"], output["verdict"]) == expected[line["resource_id"]]

    measured = list(replay.calls)
    expected = {item.name: climb(rungs, item) for item in held_out}
    run(expected)

    waiting = {name for name, (_, standing) in expected.items() if standing == "waiting"}
    reviewed = replay.answer_as_labelled(server, len(waiting))
    assert {item.name for item in reviewed} == waiting
    run(expected | {item.name: (len(rungs), item.label) for item in reviewed})

    stored = {(s, i) for s, i in measured if replay.item_named(i).answers[s]}
    reached = {
        (seat, item.id)
        for item in held_out
        for rung in rungs[:-1][: expected[item.name][0]]
        for seat in rung["seats"]
    }
    asked = replay.calls[len(measured) :]
    print(f"\n{pasted}{len(asked)} calls, {len(waiting)} of {len(held_out)} items to a person.")
    assert len(asked) == len(set(asked))
    assert set(asked) <= reached - stored
    project.assert_sound()


def test_on_ttcw_gpt4_with_claude_earns_rejects_alone(project):
    judges = ["gpt4+claude3-opus"]
    with Replay(project, ttcw(), judges) as replay:
        pair, ladder = replay.measure(ttcw().items, "--target", "75%", "--json").values
    print(f"\nPasses: {pair['passes']}. Rejects: {pair['rejects']}. {ladder}")
    assert ladder["rungs"] == [{"seats": ["gpt4", "claude3-opus"], "decides": ["reject"]}, LAST]
    assert ladder == earned(judges, ttcw().items, 0.75)
