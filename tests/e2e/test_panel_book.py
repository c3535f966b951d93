"""A whole novel goes before a panel."""

import re
import shutil
from collections import Counter

import pytest
from harness import GATE, PASS, REJECT, outside_data, statuses, wait_until
from jury import CHAIRED, PAIR, as_model, model_route, on_panel, votes
from server import PASSED, REJECTED

# Each reviewer rejects the chapters that name its place.
DISLIKES = {"first": "火焰山", "second": "流沙河"}
CONCURRENCY = 4


@pytest.fixture
def chapters(project):
    """The texts, by resource."""
    folder = project.folder / "chapters"
    shutil.copytree(outside_data("novels/xiyouji"), folder, copy_function=shutil.copyfile)
    texts = {f"chapters/{f.name}": f.read_text("utf-8-sig") for f in sorted(folder.iterdir())}
    assert len(texts) == 100
    return texts


@pytest.fixture
def serve(server):
    """Starts the server. To hold hundreds of views to their schema would take most of the time."""

    def start():
        client = server.start()
        client.validates = False
        return client

    return start


def chapter_in(request, chapters):
    """A judge is told no path."""
    openings = {text.split()[0]: name for name, text in chapters.items()}
    return next(name for opening, name in openings.items() if f"\n{opening}" in request.prompt[1])


def opinion(seat, text):
    return "reject" if DISLIKES[seat] in text else "pass"


def judge(seat):
    def reply(request):
        rejects = opinion(seat, request.prompt[1]) == "reject"
        return as_model(seat, REJECT if rejects else PASS)(request)

    return reply


def at_gate(api, gate, **members):
    return api.whole("list_handoffs", "handoffs", task_or_gate=gate, **members)


def test_a_person_gets_exactly_the_disputed_chapters_across_a_kill_and_an_edit_costs_two_calls(
    project, server, provider, chapters, serve
):
    def reviewer(seat):
        def reply(request):
            is_early = chapter_in(request, chapters) <= "chapters/050.txt"
            return (judge(seat) if is_early else provider.held(judge(seat)))(request)

        return model_route(provider, seat, [seat], reply, concurrency=CONCURRENCY)

    people = {"name": "people", "kind": "human", "classes": ["chair"]}
    project.configure(*map(reviewer, DISLIKES), people)
    project.write_gate(**on_panel(CHAIRED))
    opinions = {name: {s: opinion(s, text) for s in DISLIKES} for name, text in chapters.items()}
    disputed = [name for name, said in opinions.items() if said["first"] != said["second"]]
    assert min(disputed) < "chapters/050.txt" < max(disputed)

    admin = serve()
    project.bailiff("submit", *GATE)
    provider.await_requests(2 * (50 + CONCURRENCY))
    early = [name for name in disputed if name <= "chapters/050.txt"]

    def with_people():
        return [(v["waiting"] or {}).get("cause") for v in at_gate(admin, "continuity#chair")]

    wait_until(lambda: with_people() == ["with_person"] * len(early), "the early tie-breaks")
    server.kill()
    provider.let_go()
    admin = serve()
    waiting = [view["resource_id"] for view in project.gate(status=3) if not view["result"]]

    assert waiting == disputed
    assert sorted(v["resource_id"] for v in at_gate(admin, "continuity#chair")) == disputed
    seats = [view for seat in DISLIKES for view in at_gate(admin, f"continuity#{seat}")]
    ended = Counter(status for view in seats for status in statuses(view))
    assert ended == {"valid": 200, "released": 2 * CONCURRENCY}
    calls = len(provider.requests())
    assert calls == ended.total()

    editor = server.caller("editor", "work")
    reviews = editor.whole("list_reviews", "reviews")
    assert sorted(review["resource_id"] for review in reviews) == disputed
    for turn, review in enumerate(reviews):
        packet = editor.get_review(attempt_id=review["attempt_id"])
        output = REJECTED if turn % 2 else PASSED
        names = {name: packet[name] for name in ("attempt_id", "fingerprint")}
        editor.answer_review(output=output, **names)
        opinions[review["resource_id"]]["chair"] = output["verdict"]
    views = project.gate(status=1)

    assert {view["resource_id"]: votes(view) for view in views} == opinions
    majorities = [Counter(said.values()).most_common(1)[0][0] for said in opinions.values()]
    assert [view["result"]["verdict"] for view in views] == majorities
    assert [view["resource_id"] for view in views if view["consume"] == "consumed"] == disputed
    assert len(provider.requests()) == calls

    edited = list(chapters)[4::8]
    assert len(edited) == 12
    for name in edited:
        project.write(name, re.sub("|".join(DISLIKES.values()), "某地", chapters[name]) + "完\n")
    project.bailiff("run", *GATE, status=1)

    again = sorted((chapter_in(each, chapters), each.route) for each in provider.requests()[calls:])
    assert again == [(name, seat) for name in edited for seat in DISLIKES]
    total = 3 * 112 + len(disputed)
    server.assert_sound(handoffs=total, results=total, receipts=total)
    bundle = project.bailiff("export", "--session", "continuity").stdout
    report = project.bailiff("check", project.write("book.json", bundle), "--json").value
    assert (report["ok"], report["handoffs"]) == (True, total)
    print(f"{len(disputed)} disputed, {calls} calls, {ended}, a bundle of {len(bundle.encode())}")


def test_a_run_that_is_killed_at_any_moment_opens_each_tie_break_once(project, provider, chapters):
    project.configure(
        *(model_route(provider, seat, [seat], judge(seat)) for seat in DISLIKES),
        model_route(provider, "chair", ["chair"]),
    )
    project.write_gate(**on_panel(CHAIRED))
    # Its last call is held, so that no run can end before it is killed.
    last = provider.held(judge("first"))
    provider.script("first", *[judge("first")] * 99, last)

    for calls in (30, 90, 150):
        run = project.start("run", *GATE)
        provider.await_requests(calls)
        run.kill()
    provider.let_go()
    views = project.gate(status=1)

    expected = [{seat: opinion(seat, text) for seat in DISLIKES} for text in chapters.values()]
    disputed = [said for said in expected if said["first"] != said["second"]]
    for said in disputed:
        said["chair"] = "pass"
    assert [votes(view) for view in views] == expected
    total = 300 + len(disputed)
    project.assert_sound(handoffs=total, results=total, receipts=total)


def test_a_dead_provider_never_makes_one_model_vote_twice(
    project, server, provider, chapters, serve
):
    dead = model_route(provider, "dead", PAIR["seats"], base_url=provider.dead_url)
    alive = model_route(provider, "alive", PAIR["seats"])
    same_model = model_route(provider, "ALIVE", PAIR["seats"], name="reseller")
    project.configure(dead, alive, same_model)
    project.write_gate(**on_panel(PAIR))
    admin = serve()
    project.bailiff("submit", *GATE)

    wait_until(lambda: admin.get_overview()["handoffs"]["validated"] >= 100, "a vote on each")

    panels = at_gate(admin, "continuity")
    assert [view["result"] for view in panels] == [None] * 100
    assert sorted(chapter_in(each, chapters) for each in provider.requests()) == list(chapters)

    server.stop()
    project.configure(dead, alive, same_model, model_route(provider, "spare", PAIR["seats"]))
    admin = serve()
    project.bailiff("run", *GATE)

    voters = {name: [] for name in chapters}
    for seat in PAIR["seats"]:
        for view in at_gate(admin, f"continuity#{seat}"):
            voters[view["resource_id"]].append(view["result"]["provenance"]["model"].lower())
    assert [sorted(models) for models in voters.values()] == [["alive", "spare"]] * 100
    assert len(provider.requests()) == 200
    server.assert_sound(handoffs=300, results=300)
