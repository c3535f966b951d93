"""What a token must not reach or loosen: others' sessions, and the caps that an admin set."""

import re

import pytest
from erasing import event
from harness import wait_until
from keeping import SHORT_TENURE
from server import checkpoint, job

FORBIDDEN = (403, "forbidden")
PRICED = {"price": {"per_call": 1}}


def test_a_token_limited_to_resources_reaches_only_the_sessions_begun_within_its_limits(
    server, start
):
    api = start()
    ann = server.caller("ann", "manage", resource_prefix="ann/")
    bob = server.caller("bob", "manage", resource_prefix="bob/")
    ann.put_session(**checkpoint(0, "Her plot.", "hers"))
    ann.put_budget(session_id="hers", usd=1)
    ann.ask("ann/1", source_session_id="only-asked", target_worker_class="other")
    own = api.decided("bob/1")

    for session, version in [("hers", 1), ("only-asked", 0)]:
        theft = checkpoint(version, "His plot.", session)
        assert bob.refused("get_session", session_id=session) == FORBIDDEN
        assert bob.refused("put_session", **theft) == FORBIDDEN
        assert bob.refused("consume", handoff_id=own, consumer="c", checkpoint=theft) == FORBIDDEN
        asking = job("bob/2", source_session_id=session, checkpoint=theft)
        assert bob.refused("submit", **asking) == FORBIDDEN
        assert bob.refused("get_budget", session_id=session) == FORBIDDEN
        assert bob.refused("put_budget", session_id=session) == FORBIDDEN

    successor = server.caller("ann-2", "manage", resource_prefix="ann/")
    assert successor.get_session(session_id="hers")["state"] == "Her plot."
    assert api.get_budget(session_id="hers")["cap"]["usd"] == 1
    assert bob.put_session(**checkpoint(0, "His plot.", "his"))["version"] == 1


@pytest.mark.parametrize(
    ("scope", "limits"), [("manage", {}), ("admin", {"session_prefix": "draft"})]
)
def test_a_token_may_tighten_an_admins_cap_and_never_loosen_it(server, api, scope, limits):
    caller = server.caller("ci", scope, **limits)
    caller.put_budget(session_id="draft", usd=5)
    api.put_budget(session_id="draft", usd=5)

    caller.put_budget(session_id="draft", usd=2)
    for looser in [{}, {"usd": 6}, {"tokens": 10}]:
        assert caller.refused("put_budget", session_id="draft", **looser) == FORBIDDEN

    caller.put_budget(session_id="draft", usd=5)
    assert api.put_budget(session_id="draft")["cap"]["usd"] is None


def test_a_tokens_own_cap_holds_in_whatever_session_it_names(server, start):
    project = server.project
    project.configure(project.route("judge", **PRICED))
    api = start()
    ci = server.caller("ci", "manage")
    said = project.bailiff("budget", "token/ci", "2").stdout
    assert said == "Token 'ci' has spent $0.00. Its cap is $2.00.\n"

    for name in ("one", "two"):
        api.await_state(ci.ask(name, source_session_id=name), "validated")
    third = ci.ask("three", source_session_id="three")

    waiting = api.view(third)["waiting"]
    assert waiting["cause"] == "budget_reached"
    assert "Token 'ci' has spent $2.00 of its cap of $2.00" in waiting["reason"]
    assert ci.refused("put_budget", session_id="token/ci", usd=9) == FORBIDDEN
    assert ci.get_budget(session_id="token/ci")["spent"]["usd"] == 2
    assert len(project.calls()) == 2

    api.put_budget(session_id="token/ci", usd=3)
    api.await_state(third, "validated")
    assert {each["session_id"] for each in api.get_overview()["sessions"]} == {
        "one",
        "two",
        "three",
    }
    server.assert_sound()


def test_a_tokens_account_is_no_session_and_needs_a_token_that_it_can_bind(server, api):
    ci = server.caller("ci", "manage")

    assert ci.refused("submit", **job(source_session_id="token/other"))[1] == "invalid_request"
    assert ci.refused("put_budget", session_id="token/ci", usd=1) == FORBIDDEN
    assert api.refused("put_budget", session_id="token/cl", usd=1) == (404, "not_found")
    assert api.refused("put_budget", session_id="token/admin", usd=1) == (409, "wrong_state")


def test_a_bundle_that_a_tokens_limits_cut_down_does_not_say_that_it_is_whole(server, api):
    ann = server.caller("ann", "observe", resource_prefix="ann/")
    api.decided("ann/1")
    assert ann.export(session_id="draft")["is_whole"]
    api.decided("bob/1")

    bundle = ann.export(session_id="draft")

    assert (len(bundle["handoffs"]), bundle["is_whole"]) == (1, False)
    assert api.check_bundle(bundle=bundle)["ok"]
    assert ann.export(resource_id="ann/1")["is_whole"]
    server.project.environment["BAILIFF_TOKEN"] = ann.token
    joined = server.project.bailiff("export", "--session", "draft", "--server", server.url)
    assert not joined.value["is_whole"]
    assert api.check_bundle(bundle=joined.value)["ok"]


def test_a_stranger_is_not_told_why_the_store_is_away(server, postgres):
    api = server.start("--store", postgres.new_database().url, *SHORT_TENURE)
    stranger = server.client("blf_" + "0" * 64)
    postgres.crash()

    details = {stranger.call("list_handoffs").body["detail"]}

    def is_unready():
        details.add(api.request("GET", "/readyz").body.get("detail"))
        details.add(stranger.call("list_handoffs").body["detail"])
        return stranger.call("list_handoffs").body.get("standby")

    wait_until(is_unready, "the server to stand down")
    assert not re.search(r"(?i)postgres|database|127\.0\.0\.1", str(details))


@pytest.mark.parametrize("begin", ["ask", "post", "cap"])
def test_asking_an_older_question_in_anothers_session_does_not_take_it_over(server, start, begin):
    start()
    ann = server.caller("ann", "manage", resource_prefix="ann/")
    bob = server.caller("bob", "manage", resource_prefix="bob/")
    bob.ask("bob/1", source_session_id="his")
    if begin == "ask":
        ann.ask("ann/1", source_session_id="hers")
    elif begin == "post":
        ann.post_event(**event("note", "ann/1"), session_id="hers")
    else:
        ann.put_budget(session_id="hers", usd=1)

    bob.ask("bob/1", source_session_id="hers")

    assert bob.refused("put_budget", session_id="hers") == FORBIDDEN
    assert ann.put_session(**checkpoint(0, "Her plot.", "hers"))["version"] == 1
