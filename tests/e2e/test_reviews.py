"""People answer on a human route, and the operations and files that the web page needs."""

import json
import re

import pytest
from harness import CHECKOUT, Reply, endings, handoff, statuses, wait_until
from server import OTHER_HASH, PASSED, REJECTED, Client, answer, ids

PEOPLE = {"name": "people", "kind": "human", "classes": ["reviewer"]}
INDEPENDENT = {"rubric": ["No slips."], "input": "Mira left.", "independent_gate": True}


def serve(server, *before, **settings):
    server.project.configure(*before, PEOPLE | settings)
    return server.start()


def handed_over(api, resource_id="letter", **fields):
    """Asks, and returns what names the review once a person has it."""
    handoff_id = api.ask(resource_id, **fields)

    def with_person():
        view = api.view(handoff_id)
        return (view["waiting"] or {}).get("status") == "awaiting_user" and view

    view = wait_until(with_person, "a person to have it")
    return view | {"attempt_id": view["attempts"][-1]["attempt_id"]}


def verdict(review, output=PASSED, **members):
    names = {name: review[name] for name in ("attempt_id", "fingerprint")}
    return names | {"output": output} | members


def inbox(caller, **members):
    return [review["resource_id"] for review in caller.whole("list_reviews", "reviews", **members)]


def link_to(server, review):
    return server.client(server.admin.review_link(handoff_id=review["handoff_id"])["token"])


def test_a_person_reads_the_packet_and_answers_under_the_name_of_their_token(server):
    api = serve(server)
    review = handed_over(api, private={"expected": "gold"}, forbidden_text=["the butler did it"])
    editor = server.caller("editor", "work")
    assert inbox(editor) == ["letter"]
    packet = editor.get_review(attempt_id=review["attempt_id"])
    assert packet["question"] == review["question"]
    assert not re.search("gold|butler|lease_token", json.dumps(packet))

    reply = editor.answer_review(**verdict(packet, REJECTED, reviewer="someone else"))
    assert (reply["verdict"], reply["polarity"]) == ("reject", "negative")
    provenance = api.view(review["handoff_id"])["result"]["provenance"]
    proven = {"reviewer": "editor", "attested_by": "token", "transport": "human", "model": None}
    assert provenance.items() >= proven.items()
    assert inbox(editor) == []

    assert editor.answer_review(**verdict(packet, REJECTED)) == reply
    second = server.caller("second", "work")
    assert second.refused("answer_review", **verdict(packet)) == (409, "result_hash_conflict")
    closed = second.call("get_review", attempt_id=review["attempt_id"])
    assert closed.refusal == (409, "lease_lost")
    assert "reject" not in json.dumps(closed.body)
    server.assert_sound(results=1)


def test_a_person_is_the_last_fallback(server, project):
    api = serve(server, project.scripted(Reply(status=1)))
    review = handed_over(api)
    api.answer_review(**verdict(review))
    assert endings(api.view(review["handoff_id"])) == [
        ("scripted", "failed", "exit_status"),
        ("people", "valid", None),
    ]


def test_a_refused_answer_can_be_corrected_and_its_reject_outlives_a_kill(server):
    api = serve(server)
    review = handed_over(api, policy={"max_attempts": 1})
    for wrong, words in [
        (verdict(review, {"verdict": "reject"}), "reason"),
        (verdict(review, fingerprint=OTHER_HASH), "fingerprint"),
    ]:
        response = api.call("answer_review", **wrong)
        assert response.refusal == (422, "semantic_invalid")
        assert words in response.body["reasons"][0]
    server.crash_and_restart()
    api.answer_review(**verdict(review))
    view = api.view(review["handoff_id"])
    assert (statuses(view), view["flags"]) == (["valid"], ["discarded_negative"])


def test_of_people_who_answer_at_once_one_is_heard(server):
    review = handed_over(serve(server))
    outputs = [PASSED | {"reason": f"Reason {n}."} for n in range(6)]
    replies = server.at_once([("answer_review", verdict(review, output)) for output in outputs])
    assert sorted(reply.status for reply in replies) == [200] + [409] * 5
    server.assert_sound(results=1)


def assert_hidden(caller, review):
    assert review["resource_id"] not in inbox(caller)
    assert caller.refused("get_review", attempt_id=review["attempt_id"]) == (404, "not_found")
    assert caller.refused("answer_review", **verdict(review)) == (404, "not_found")


def test_an_inbox_holds_only_what_its_token_reaches(server):
    api = serve(server, classes=["reviewer", "poet"])
    novel = handed_over(api, "novel/1")
    poem = handed_over(api, "poems/1", target_worker_class="poet", source_session_id="verse")
    assert inbox(server.caller("all", "work"), limit=1) == ["novel/1", "poems/1"]
    for caller in [
        server.caller("by-class", "work", worker_classes=["poet"]),
        server.caller("by-resource", "work", resource_prefix="poems/"),
        server.caller("by-session", "work", session_prefix="verse"),
    ]:
        assert inbox(caller, limit=1) == ["poems/1"]
        caller.get_review(attempt_id=poem["attempt_id"])
        assert_hidden(caller, novel)
    assert server.caller("manager", "manage").refused("list_reviews") == (403, "forbidden")


def test_a_route_can_name_its_reviewers(server):
    api = serve(server, reviewers=["editor"])
    review = handed_over(api)
    assert inbox(server.caller("editor", "work")) == ["letter"]
    assert_hidden(server.caller("other", "work"), review)
    assert_hidden(api, review)


def test_an_author_is_not_shown_their_own_independent_job(server):
    api = serve(server)
    review = handed_over(api, job=INDEPENDENT)
    assert_hidden(api, review)
    server.caller("editor", "work").answer_review(**verdict(review))
    assert api.view(review["handoff_id"])["flags"] == []


def test_a_route_whose_only_reviewer_is_the_author_says_so(server):
    api = serve(server, reviewers=["admin"])
    handoff_id = api.ask(job=INDEPENDENT)
    view = api.get_handoff(handoff_id=handoff_id, wait_ms=60_000, unless_unavailable="true")
    assert "independent" in view["waiting"]["reason"]


def test_the_attempt_of_a_worker_is_no_review(server, api):
    api.ask()
    assert_hidden(api, api.lease())


def test_a_review_that_is_not_answered_expires(server):
    api = serve(server, lease_ms=100)
    view = api.await_state(api.ask(policy={"max_attempts": 1}), "failed")
    assert (statuses(view), view["result"]) == (["expired"], None)
    assert inbox(api) == []
    late = verdict(view | view["attempts"][0])
    assert api.refused("answer_review", **late) == (409, "lease_lost")


def test_a_link_answers_under_a_name_that_is_only_declared(server, project):
    api = serve(server)
    review = handed_over(api, job=INDEPENDENT)
    url, token = project.bailiff("link", "letter").stdout.strip().split("/#link=")
    assert url == server.url
    server.crash_and_restart()
    guest = server.client(token)
    assert guest.get_caller()["attempt_id"] == review["attempt_id"]
    assert guest.get_review(attempt_id=review["attempt_id"])["question"] == review["question"]
    assert guest.refused("answer_review", **verdict(review)) == (422, "invalid_request")
    as_author = verdict(review, reviewer="admin")
    assert guest.refused("answer_review", **as_author) == (422, "semantic_invalid")
    guest.answer_review(**verdict(review, reviewer="guest"))

    view = api.view(review["handoff_id"])
    provenance = view["result"]["provenance"]
    assert (provenance["reviewer"], provenance["attested_by"]) == ("guest", "declared")
    assert view["flags"] == ["independence_declared"]
    assert guest.refused("get_review", attempt_id=review["attempt_id"]) == (409, "lease_lost")
    assert token not in server.stop().stderr


def test_a_link_can_do_nothing_else(server):
    api = serve(server)
    review, other = handed_over(api), handed_over(api, "other")
    api.ask("unrouted", target_worker_class="editor")
    guest = link_to(server, review)
    own = {"handoff_id": review["handoff_id"]}
    assert inbox(guest) == ["letter"]
    assert guest.refused("get_review", attempt_id=other["attempt_id"]) == (404, "not_found")
    assert guest.refused("answer_review", **verdict(other, reviewer="guest")) == (404, "not_found")
    for operation in ["get_handoff", "cancel", "retry", "review_link", "relay_export"]:
        assert guest.refused(operation, **own) == (403, "forbidden")
    for operation in ["list_handoffs", "get_overview", "list_routes", "journal", "list_tokens"]:
        assert guest.refused(operation) == (403, "forbidden")
    terms = {"worker_class": "editor", "worker_session_id": "desk"}
    assert guest.refused("claim", **terms) == (403, "forbidden")

    # As a worker, it could keep the question for ever, or answer with no name.
    fetched = guest.call("get_attempt", attempt_id=review["attempt_id"]).body
    lease = {"attempt_id": review["attempt_id"], "lease_token": fetched.get("lease_token", "none")}
    for operation, members in [
        ("heartbeat", lease),
        ("release", lease),
        ("fail", lease | {"reason": "No."}),
        ("complete", answer(review | lease)),
    ]:
        assert guest.refused(operation, **members) == (409, "lease_lost")
    assert statuses(api.view(review["handoff_id"])) == ["active"]

    altered = guest.token.replace(review["attempt_id"], other["attempt_id"])
    assert server.client(altered).refused("get_caller") == (401, "unauthenticated")


def test_a_link_ends_with_its_attempt(server):
    api = serve(server)
    review = handed_over(api)
    own = {"handoff_id": review["handoff_id"]}
    guest = link_to(server, review)
    assert server.caller("editor", "work").refused("review_link", **own) == (403, "forbidden")
    api.cancel(**own)
    assert api.refused("review_link", **own) == (409, "wrong_state")
    api.retry(**own)
    again = handed_over(api)
    late = verdict(review, reviewer="guest")
    assert guest.refused("answer_review", **late) == (409, "lease_lost")
    assert guest.refused("answer_review", **verdict(again, reviewer="guest")) == (404, "not_found")


def test_run_leaves_a_question_with_a_person_and_takes_the_verdict_later(server, project):
    project.configure(PEOPLE)
    project.write("one.json", handoff())
    assert "bailiff serve" in project.bailiff("run", "one.json", status=3).stdout
    api = server.start()
    (review,) = api.list_reviews()["reviews"]
    api.answer_review(**verdict(api.get_review(attempt_id=review["attempt_id"])))
    assert endings(project.ask()) == [("people", "valid", None)]


def test_run_waits_for_a_person_if_told_to(server, project):
    api = serve(server)
    run = project.start("run", project.write("one.json", handoff()), "--wait")
    (review,) = wait_until(lambda: api.list_reviews()["reviews"], "the inbox to fill")
    run.await_message("person")
    api.answer_review(**verdict(api.get_review(attempt_id=review["attempt_id"]), REJECTED))
    assert "It has a fault." in run.finish(1).stdout


def test_the_overview_counts_every_state(server, api):
    api.consume(handoff_id=api.decided("consumed"), consumer="editor")
    api.decided("validated")
    api.cancel(handoff_id=api.ask("cancelled"))
    api.ask("leased")
    api.lease()
    api.ask("queued")
    counts = dict.fromkeys(["queued", "leased", "validated", "consumed", "cancelled"], 1)
    assert server.caller("watcher", "observe").get_overview()["handoffs"] == counts | {"failed": 0}
    for caller in [server.caller("w", "work"), server.caller("p", "observe", resource_prefix="q")]:
        assert caller.refused("get_overview") == (403, "forbidden")


def test_a_caller_is_told_its_name_and_all_that_its_scopes_imply(server, api):
    manager = {"name": "manager", "attempt_id": None, "scopes": ["observe", "manage"]}
    assert server.caller("manager", "manage").get_caller() == manager
    assert set(api.get_caller()["scopes"]) == {"observe", "manage", "work", "relay", "admin"}


def test_a_list_is_paged_newest_first_and_by_prefix(server, api):
    names = ["a/1", "b/1", "a/2", "A/3", "a%/4", "第一/5", "a/6"]
    asked = {name: api.ask(name) for name in names}

    def listed(caller=api, **members):
        return ids(caller.whole("list_handoffs", "handoffs", limit=2, **members))

    for prefix in ["a", "a/", "a%", "a_", "第", "z"]:
        expected = [asked[name] for name in names if name.startswith(prefix)]
        assert listed(resource_prefix=prefix) == expected
        assert listed(resource_prefix=prefix, newest_first="true") == expected[::-1]
    assert listed(newest_first="true") == list(asked.values())[::-1]
    limited = server.caller("limited", "observe", resource_prefix="a/")
    assert listed(limited, resource_prefix="b") == []
    assert listed(limited, resource_prefix="a") == listed(resource_prefix="a/")


def test_the_files_of_the_page_need_no_token_and_come_with_their_guards(server, api):
    types = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    folder = CHECKOUT / "api/web"
    files = {f"/web/{file.name}": types.get(file.suffix) for file in folder.iterdir()}
    stranger = Client(server, None, validates=False)
    for path, media_type in (files | {"/": None}).items():
        response = stranger.request("GET", path)
        headers = response.headers
        assert (response.status, headers.get_content_type()) == (200, media_type or "text/html")
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["Referrer-Policy"] == "no-referrer"


def test_nothing_else_is_open_without_a_token(server, api):
    requests = [("POST", "/"), ("GET", "/web/"), ("GET", "/web/../v1/overview")]
    requests += [("GET", "/metrics"), ("GET", "/openapi.json"), ("POST", "/mcp")]
    for described in server.document.operations.values():
        if described["path"].startswith("/v1/") and "webhooks" not in described["path"]:
            requests.append((described["method"], re.sub(r"{\w+}", "x", described["path"])))
    for method, path in requests:
        assert Client(server, None).request(method, path).status == 401, path


@pytest.mark.parametrize("origin", ["http://127.0.0.1:1", "null"])
def test_a_page_of_another_origin_cannot_answer(server, origin):
    api = serve(server)
    review = handed_over(api)
    body = json.dumps({"fingerprint": review["fingerprint"], "output": PASSED})
    path = f"/v1/reviews/{review['attempt_id']}/answer"
    assert api.request("POST", path, body, {"Origin": origin}).refusal == (403, "forbidden")


@pytest.mark.parametrize("ending", ["used", "withdrawn"])
def test_a_link_that_has_ended_does_nothing(server, ending):
    api = serve(server)
    review = handed_over(api)
    link = link_to(server, review)
    if ending == "used":
        link.answer_review(**verdict(review, reviewer="ann"))
    else:
        api.cancel(handoff_id=review["handoff_id"])
        api.retry(handoff_id=review["handoff_id"])
        server.caller("editor", "work").answer_review(**verdict(handed_over(api)))
    entries = api.entries()

    assert link.refused("answer_review", **verdict(review, REJECTED, reviewer="bob"))[0] == 409

    assert (api.view(review["handoff_id"])["flags"], api.entries()) == ([], entries)


def test_a_second_reviewer_is_told_who_answered_first_and_what_became_of_their_answer(server):
    api = serve(server)
    review = handed_over(api)
    ann, bob = (server.caller(name, "work") for name in ("ann", "bob"))
    ann.answer_review(**verdict(review))

    same = bob.call("answer_review", **verdict(review))
    other = bob.call("answer_review", **verdict(review, REJECTED))

    assert (same.status, same.body["answered_by"]) == (409, "ann")
    assert same.body["detail"].startswith("ann answered first")
    assert "now flagged" in other.body["detail"]
    assert api.view(review["handoff_id"])["flags"] == ["discarded_negative"]
