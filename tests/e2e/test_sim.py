"""The simulator repeats exactly, reaches every fault, can fail, and explains itself."""

import codecs
import json
import re
import runpy
import shlex
import subprocess
from html.parser import HTMLParser

import pytest
from harness import BAILIFF, CHECKOUT

# Only a sweep that hangs takes this long, even with sanitizers.
SWEEP_DEADLINE_S = 1200
SWEPT = 400


def printed(*arguments):
    """The values that a `bailiff sim` which needs no files prints."""
    command = [BAILIFF, "sim", "--json", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=SWEEP_DEADLINE_S)
    assert done.returncode == 0, done.stderr + done.stdout
    return [json.loads(line) for line in done.stdout.splitlines()]


SCENARIOS = [row["name"] for row in printed("--list")]
FAULTS = printed("--list-faults")
KINDS = [row["kind"] for row in FAULTS if "kind" in row]
POINTS = [row["point"] for row in FAULTS if "point" in row]
BUGS = runpy.run_path(str(CHECKOUT / "scripts/lib/planted_bugs.py"))["BUGS"]

SMALL = """\
handoffs:
  - {name: ch1}
routes:
  - {name: model}
"""
EXPECTS_A_REJECT = SMALL + "expect:\n  handoffs:\n    ch1: {verdict: reject}\n"
IMPATIENT = """\
faults_end_ms: 1000
patience_ms: 1000
handoffs:
  - {name: ch, count: 4, verdict: either}
  - {name: preface, plain: true}
routes:
  - {name: model, takes_ms: 60000}
consumers:
  - {name: repair}
faults:
  - {kind: garbage}
  - {kind: clock_jump, at_ms: 500}
"""


def sim(project, *arguments, **options):
    return project.bailiff("sim", "--json", *arguments, **options).values


def summary(project, *arguments, **options):
    return sim(project, *arguments, **options)[-1]


def promises(finding):
    return {each["promise"] for each in finding["broken"]}


@pytest.fixture(scope="module")
def sweep():
    (only,) = printed("--seeds", f"1..{SWEPT}")
    return only


# Seeds.


@pytest.mark.parametrize("seed", [1, 2, 2**64 - 1])
def test_a_seed_gives_the_same_run_in_any_process_and_surroundings(project, seed):
    other = {"TZ": "Asia/Kathmandu", "LC_ALL": "C", "PADDING": "x" * 20_000}
    elsewhere = {"cwd": project.desk, "env": project.environment | other}

    here = summary(project, "--seed", seed)

    assert summary(project, "--seed", seed, **elsewhere) == here
    assert summary(project, "--seed", seed, "--log-level", "debug") == here
    assert summary(project, "--seeds", f"{seed}..{seed}") == here


def test_a_sweep_is_the_same_on_any_number_of_threads(project):
    one, *others = [summary(project, "--seeds", "1..12", "--jobs", jobs) for jobs in (1, 2, 5)]

    assert others == [one, one]


@pytest.mark.parametrize("scenario", [(), ("stale-owner",)], ids=["picked", "named"])
def test_different_seeds_give_different_runs(project, scenario):
    traces = {summary(project, *scenario, "--seed", seed)["trace_hash"] for seed in range(6)}

    assert len(traces) == 6


def test_a_seeds_scenario_can_be_saved_and_gives_the_same_run(project):
    picked = summary(project, "--seed", 3, "--save", "three.yaml")

    assert summary(project, "three.yaml") == picked


def test_a_simulation_leaves_no_file_behind(project):
    before = set(project.root.rglob("*"))

    sim(project, "--seed", 1)

    assert set(project.root.rglob("*")) == before


def test_hundreds_of_seeds_break_no_promise(sweep):
    assert (sweep["seeds"], sweep["violations"]) == (SWEPT, 0)
    assert sweep["figures"]["handoffs"] >= 20 * SWEPT


def test_the_sweep_reaches_every_kind_of_fault(sweep):
    assert [kind for kind in KINDS if sweep["faults"][kind] == 0] == []


def test_every_fault_point_is_struck(project, sweep):
    def is_struck_when_aimed_at(point):
        """The seeds' own workloads, with a crash at this point as the first fault."""
        for seed in range(1, 101):
            sim(project, "--seed", seed, "--save", "seed.yaml")
            text = (project.folder / "seed.yaml").read_text()
            if "faults:\n" in text:
                aimed = f"faults:\n  - {{kind: crash, point: {point}}}\n"
                file = project.write("aimed.yaml", text.replace("faults:\n", aimed))
                if summary(project, file)["points"][point] > 0:
                    return True
        return False

    # Which of the rare points a sweep misses changes with every change to the runtime.
    missed = [point for point in POINTS if sweep["points"][point] == 0]
    rarest = min(POINTS, key=sweep["points"].get)
    assert [point for point in {*missed, rarest} if not is_struck_when_aimed_at(point)] == []


def test_the_sweep_loses_and_tears_writes_and_reorders_messages(sweep):
    assert all(sweep["cases"][case] for case in ("lost_write", "torn_write", "reordered_request"))


def test_json_ends_with_one_object_that_counts_every_fault_and_point(project):
    (only,) = sim(project, "stale-owner")

    assert (only["seeds"], only["violations"]) == (1, 0)
    assert only["steps"] > 0
    assert re.fullmatch("sha256:[0-9a-f]{64}", only["trace_hash"])
    assert only["faults"] == dict.fromkeys(KINDS, 0) | {"pause_worker": 1}
    assert only["points"] == dict.fromkeys(POINTS, 0)
    assert only["figures"].items() >= {"attempts": 2, "duplicate_calls": 1, "rejected": 1}.items()


# Named scenarios.


def test_the_failures_that_users_ask_about_have_named_scenarios():
    assert set(SCENARIOS) >= {
        "stale-owner",
        "duplicate-event",
        "lost-acknowledgement",
        "crash-between-result-and-receipt",
        "transport-fallback",
        "valid-reject",
        "no-eligible-route",
        "manager-resume",
    }


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_named_scenario_holds_under_any_seed(project, name):
    swept = summary(project, name, "--seeds", "1..10")

    assert (swept["seeds"], swept["violations"]) == (10, 0)


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_fault_of_a_named_scenario_strikes(project, name):
    assert "never struck" not in project.bailiff("sim", name).stderr


def test_a_store_that_fails_while_it_is_compacted_comes_back(project):
    faults = [{"kind": "read_error", "percent": 10}, {"kind": "prune", "at_ms": 10000}]
    scenario = {"handoffs": [{"name": "ch1"}], "routes": [{"name": "strict"}], "faults": faults}

    swept = summary(project, project.write("compact.yaml", scenario), "--seeds", "1..3")

    assert (swept["violations"], swept["faults"]["prune"]) == (0, 3)


def test_a_fault_that_never_strikes_is_pointed_out(project):
    file = project.write("idle.yaml", SMALL + "faults:\n  - {kind: wrong_fingerprint}\n")

    assert "faults[0], wrong_fingerprint, never struck" in project.bailiff("sim", file).stderr


def test_the_report_tells_the_story_and_what_it_cost(project):
    report = project.bailiff("sim", "stale-owner").stdout

    steps = [
        "slow +ch1 +gets attempt 1",
        "as expired",
        "steady +ch1 +answers reject",
        "slow +ch1 +has its complete refused: lease_lost",
        r"Attempts: 2\. Paid calls: 2\. Duplicate paid calls: 1\.",
        "Time to verdict: ",
        "Every promise held",
    ]
    assert re.search(".*".join(steps), report, re.DOTALL), report


def test_two_lease_settings_can_be_compared(project):
    stalls = """\
handoffs: [{name: ch1}]
workers: [{name: slow, takes_ms: 3000}, {name: steady, takes_ms: 2000, starts_ms: 500}]
faults: [{kind: pause_worker, target: slow, at_ms: 1000, for_ms: 20000}]
"""
    file = project.write("stalls.yaml", stalls)

    short, long = [
        summary(project, file, "--policy", f"{{lease_ms: {lease}}}")["figures"]
        for lease in (5000, 60000)
    ]

    assert (short["duplicate_calls"], long["duplicate_calls"]) == (1, 0)
    assert short["median_verdict_ms"] < 10_000 < 20_000 < long["median_verdict_ms"]


# Runs that fail.


def test_a_false_expectation_fails_with_a_command_that_replays_it(project):
    file = project.write("my 'first' try.yaml", EXPECTS_A_REJECT)

    report = project.bailiff("sim", file, "--seeds", "7..9", status=1).stdout

    assert 'For ch1, verdict is "pass", not "reject".' in report
    (replay,) = re.findall("To replay it: bailiff (.*)", report)
    again = project.bailiff(*shlex.split(replay), status=1).stdout
    assert 'For ch1, verdict is "pass", not "reject".' in again
    assert re.search(r"Trace \S+", again)[0] == re.search(r"Trace \S+", report)[0]


def test_a_replay_keeps_the_policy(project):
    file = project.write("late.yaml", "faults_end_ms: 0\npatience_ms: 10000\n" + SMALL)
    sim(project, file)

    finding, swept = sim(
        project, file, "--policy", "{delay_ms: 60000}", "--seeds", "4..5", status=1
    )

    replayed = project.bailiff(*shlex.split(finding["replay"])[1:], "--json", status=1).values
    assert (replayed[0], replayed[-1]) == (finding, swept)


@pytest.mark.parametrize(("options", "seeds"), [((), [7]), (("--keep-going",), [7, 8, 9])])
def test_a_sweep_stops_at_the_first_broken_seed_unless_told_to_go_on(project, options, seeds):
    file = project.write("wrong.yaml", EXPECTS_A_REJECT)

    *findings, swept = sim(project, file, "--seeds", "7..9", *options, status=1)

    assert [finding["seed"] for finding in findings] == seeds
    assert all(promises(finding) == {"expectation"} for finding in findings)
    assert swept["seeds"] == swept["violations"] == len(seeds)


@pytest.mark.parametrize(
    "expectation",
    [
        {"handoffs": {"ch1": {"state": "failed"}}},
        {"handoffs": {"*": {"attempts": ["failed", "valid"]}}},
        {"handoffs": {"ch1": {"carriers": ["another"]}}},
        {"handoffs": {"ch1": {"flags": ["discarded_negative"]}}},
        {"handoffs": {"ch1": {"waiting": "backoff"}}},
        {"handoffs": {"ch1": {"receipts": []}}},
        {"figures": {"paid_calls": 2}},
        {"figures": {"longest_verdict_ms": {"at_most": 10}}},
        {"refusals": {"lease_lost": {"at_least": 1}}},
    ],
    ids=json.dumps,
)
def test_every_kind_of_expectation_can_fail(project, expectation):
    file = project.write("wrong.yaml", f"{SMALL}expect: {json.dumps(expectation)}\n")

    finding, _ = sim(project, file, status=1)

    assert promises(finding) == {"expectation"}


def test_a_broken_run_is_shrunk_and_the_small_one_is_saved(project):
    file = project.write("impatient.yaml", IMPATIENT)

    finding, small, whole = sim(project, file, "--save", "small.yaml", status=1)

    assert promises(finding) == promises(small) == {"progress"}
    assert whole["figures"]["handoffs"] == 5
    assert (project.folder / "small.yaml").read_text() == small["shrunk"]
    assert not re.search("^(faults|consumers):", small["shrunk"], re.MULTILINE)
    again, alone = sim(project, "small.yaml", "--no-shrink", status=1)
    assert again["broken"] == small["broken"]
    assert alone["figures"]["handoffs"] == 1


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.name)
def test_a_planted_bug_still_fits_its_source_exactly_once(bug):
    assert bug.wrong != bug.right
    assert (CHECKOUT / bug.file).read_text(encoding="utf-8").count(bug.right) == 1


def test_there_are_at_least_ten_bugs_to_plant():
    assert len({bug.name for bug in BUGS}) == len(BUGS) >= 10


# The timeline.


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.source = file.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.texts.append(text)


def drawn(project, *arguments, **options):
    sim(project, *arguments, "--timeline", "out.html", **options)
    return Page(project.folder / "out.html")


def test_a_timeline_has_a_lane_for_each_party_and_needs_no_other_file(project):
    page = drawn(project, "stale-owner")

    assert "svg" in page.tags
    lanes = re.findall(r'<text x="8" [^>]*>(\w+)</text>', page.source)
    assert lanes == ["pipeline", "server", "slow", "steady"]
    assert not page.tags & {"script", "link", "img", "image", "iframe", "object", "use"}
    assert not page.attributes & {"src", "href", "xlink:href"}
    assert not re.search(r"url\(|@import|https?:", page.source)


def test_a_users_text_stays_text_in_a_timeline(project):
    about = '</p><script>alert("第1章 & more")</script>'
    name, worker = '"><i onclick=x>&lt;', "<b>w"
    scenario = {
        "about": about,
        "handoffs": [{"name": name}],
        "workers": [{"name": worker}],
        "expect": {"handoffs": {name: {"carriers": ["<u>"]}}},
    }

    page = drawn(project, project.write("<em>.json", scenario), status=1)

    assert not page.tags & {"script", "i", "b", "u", "em"}
    assert "onclick" not in page.attributes
    assert {about, name, worker, "<em>.json"} <= set(page.texts)


# Scenario files.


@pytest.mark.parametrize(
    ("addition", "line", "remedy"),
    [
        ("worker: []", 5, "did you mean workers?"),
        ("policy: {lease_ms: 5}", 5, "policy.lease_ms must be at least 100"),
        ("  - {name: slow, takes_ms: 2s}", 5, "routes[1].takes_ms must be a whole number"),
        ("  - {name: model}", 5, "choose another"),
        ("faults:\n  - {kind: crash}\n  - {kind: crsh}", 7, "did you mean crash?"),
        ("faults:\n  - {kind: earthquake}", 6, "`bailiff sim --list-faults` names them"),
        ("faults:\n  - kind: crash\n    point: ack.after_comit", 7, "mean ack.after_commit?"),
        ("faults:\n  - {kind: garbage, target: modle}", 6, "did you mean model?"),
        ("faults:\n  - {kind: crash, percent: 5}", 6, "without a point; remove it"),
        ("faults:\n  - {kind: error}", 6, "must name a point"),
        (
            "faults_end_ms: 9\nfaults:\n  - {kind: crash, at_ms: 10}",
            7,
            "not be after faults_end_ms",
        ),
        ("expect:\n  handoffs:\n    ch2: {verdict: pass}", 7, "did you mean ch1?"),
        ("expect:\n  figures:\n    payed_calls: 1", 7, "did you mean paid_calls?"),
        ("workers:\n\t- {name: slow}", 6, "indent with spaces"),
    ],
)
def test_a_mistake_in_a_scenario_names_its_file_line_and_remedy(project, addition, line, remedy):
    file = project.write("mine.yaml", f"{SMALL}{addition}\n")

    done = project.bailiff("sim", file, status=2)

    assert done.stderr.startswith(f"bailiff: mine.yaml:{line}: ")
    assert remedy in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ((), "bailiff sim stale-owner"),
        (("stale-ownr",), "did you mean stale-owner?"),
        (("--seed", "one"), "--seed takes a whole number"),
        (("--seed", 2**64), "--seed takes a whole number"),
        (("--seeds", "5"), "such as 1..1000"),
        (("--seeds", "9..1"), "the smaller number first"),
        (("stale-owner", "--policy", "{lease: 5000}"), "did you mean lease_ms?"),
        (("stale-owner", "--policy", "5000"), "such as '{lease_ms: 5000}'"),
        (("stale-owner", "--timeline", "absent/out.html"), "absent/out.html cannot be written"),
    ],
)
def test_a_mistake_on_the_command_line_names_its_remedy(project, arguments, remedy):
    assert remedy in project.bailiff("sim", *arguments, status=2).stderr


AS_YAML = """\
# A chapter, and a crash.
about: Le résumé du 第1章
handoffs:
  - name: 第1章
    verdict: reject
routes:
  - {name: modèle, takes_ms: [500, 1500]}
faults:
  - {kind: crash, point: result.after_commit}
"""
AS_VALUE = {
    "faults": [{"point": "result.after_commit", "kind": "crash"}],
    "routes": [{"name": "modèle", "takes_ms": [500, 1500]}],
    "handoffs": [{"name": "第1章", "verdict": "reject"}],
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.yaml", codecs.BOM_UTF8 + AS_YAML.encode()),
        ("crlf.yaml", AS_YAML.replace("\n", "\r\n")),
        ("le.yaml", codecs.BOM_UTF16_LE + AS_YAML.replace("\n", "\r\n").encode("utf-16-le")),
        ("be.yaml", codecs.BOM_UTF16_BE + AS_YAML.encode("utf-16-be")),
        ("indented.json", AS_VALUE),
        ("escaped.json", json.dumps(AS_VALUE)),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 20 else "",
)
def test_a_scenario_gives_the_same_run_however_it_was_saved(project, name, content):
    plain = summary(project, project.write("plain.yaml", AS_YAML))

    assert summary(project, project.write(name, content)) == plain
