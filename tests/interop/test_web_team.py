"""Several people review at once, each in a browser of their own."""

import re

import pytest
from harness import wait_until
from playwright.sync_api import expect
from server import PASSED, REJECTED, job
from web_page import PEOPLE, await_review
from web_team import answer_by_call, answer_with, drafts_in, title, token_for, write_draft

pytest_plugins = ["web_page", "web_reviews"]

NAMES = ("first", "second", "third")
THREE_SEATS = {"target_worker_class": None, "panel": {"seats": ["reviewer"] * 3}}

# The answer reaches the server, and `settle` then gives the page its reply, or loses it.
DELAY_THE_REPLY = """() => {
    const fetchAtOnce = fetch;
    const settled = new Promise((resolve) => (window.settle = resolve));
    window.fetch = async (url, request) => {
        const reply = await fetchAtOnce(url, request);
        if (url.endsWith("/answer") && !(await settled)) throw new TypeError();
        return reply;
    };
}"""

# A driven tab is always in sight.
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""
# Gives a call that the page has begun the time to be answered.
ROUND_TRIP = "fetch('/').then((reply) => reply.text())"


def ask_panel(admin, resource_id="letter"):
    """Its id, and the places of its seats' reviews."""
    panel_id = admin.ask(resource_id, **THREE_SEATS)
    seats = admin.view(panel_id)["panel"]["seats"]
    return panel_id, [await_review(admin, seat["handoff_id"]) for seat in seats]


def open_next(tab):
    """The name of the item that it is given."""
    tab.press("Next review")
    expect(tab.field("Reason")).to_have_value("")
    return title(tab).inner_text()


def holders(client):
    return [review["held_by"] for review in client.list_reviews()["reviews"]]


def answers_sent(tabs):
    return sum(request.url.endswith("/answer") for tab in tabs for request in tab.requests)


def test_three_people_drain_one_inbox_and_no_chapter_is_opened_twice(admin, open_tab):
    chapters = {f"chapter {number}": admin.ask(f"chapter {number}") for number in range(1, 6)}
    for handoff_id in chapters.values():
        await_review(admin, handoff_id)
    tabs = {name: open_tab().sign_in(token_for(admin, name)) for name in NAMES}
    tabs["first"].shows("5 reviews left.")

    given = {}
    for people in (NAMES, NAMES[:2]):
        for name in people:
            chapter = open_next(tabs[name])
            assert chapter not in given
            given[chapter] = name
        if people != NAMES:
            tabs["third"].skip_to_next_poll()
            tabs["third"].shows("2 reviews left, and others have them all open.")
            expect(tabs["third"].button("Next review")).to_have_count(0)
        for name in people:
            answer_with(tabs[name], "pass")
    tabs["second"].shows("No review is left.")

    views = {chapter: admin.view(handoff_id) for chapter, handoff_id in chapters.items()}
    assert {c: view["result"]["provenance"]["reviewer"] for c, view in views.items()} == given
    assert answers_sent(tabs.values()) == len(chapters)


def test_three_people_fill_a_panel_over_each_chapter_and_two_to_one_is_not_flagged(admin, open_tab):
    panels = {chapter: ask_panel(admin, chapter)[0] for chapter in ("chapter 1", "chapter 2")}
    tabs = [open_tab().sign_in(token_for(admin, name)) for name in NAMES]
    expect(tabs[0].rows).to_have_text(
        [re.compile(f"^{chapter}continuity3 seats to fill") for chapter in panels]
    )

    # All three open the same row, and then all three go by Next.
    for tab in tabs:
        tab.link("chapter 1").click()
        expect(title(tab)).to_have_text("chapter 1")
    for tab, verdict in zip(tabs, ["pass", "reject", "pass"], strict=True):
        answer_with(tab, verdict)
        tab.shows("1 review left.")
    assert [open_next(tab) for tab in tabs] == ["chapter 2"] * 3
    for tab, verdict in zip(reversed(tabs), ["reject", "pass", "reject"], strict=True):
        answer_with(tab, verdict)
        tab.shows("No review is left.")

    views = [admin.await_state(panel_id, "validated") for panel_id in panels.values()]
    assert [(view["result"]["verdict"], view["flags"]) for view in views] == [
        ("pass", []),
        ("reject", []),
    ]
    for view in views:
        seats = [admin.view(seat["handoff_id"]) for seat in view["panel"]["seats"]]
        assert sorted(seat["result"]["provenance"]["reviewer"] for seat in seats) == list(NAMES)
    assert answers_sent(tabs) == 6


def test_a_review_that_is_taken_over_keeps_its_draft_and_offers_the_next(admin, open_tab):
    place = await_review(admin, admin.ask("letter"))
    await_review(admin, admin.ask("postscript"))
    first = open_tab().sign_in(token_for(admin, "first"), place)
    write_draft(first, "Half a thought")
    wait_until(lambda: holders(admin) == [["first"], []], "the hold")

    second = open_tab().sign_in(token_for(admin, "second"))
    second.shows("2 reviews left, 1 of them free.")
    expect(second.rows.first).to_contain_text("first")
    second.assert_accessible()
    second.link("letter").click()
    second.shows("first has this review open.")
    expect(second.page.locator("form[inert]")).to_have_count(1)
    second.press("Take it over")
    expect(second.page.locator("form[inert]")).to_have_count(0)

    first.shows("second has taken this review over. Your draft is kept.")
    first.assert_accessible()
    assert open_next(first) == "postscript"
    first.page.go_back()
    first.press("Take it over")
    expect(first.field("Reason")).to_have_value("Half a thought")
    second.shows("first has taken this review over.")
    second.press("Take it back")
    wait_until(lambda: holders(admin) == [["second"], []], "the hold to go back")


def test_a_hold_is_let_go_by_every_way_of_leaving(admin, review):
    _, tab = review()
    address = tab.page.url
    for leave in (
        tab.link("Inbox").click,
        lambda: tab.page.goto("about:blank"),
        tab.button("Sign out").click,
    ):
        tab.page.goto(address)
        wait_until(lambda: holders(admin) == [["reader"]], "the hold")
        leave()
        wait_until(lambda: holders(admin) == [[]], "the hold to end")


def test_a_tab_out_of_sight_keeps_its_hold_and_takes_none(admin, server, review):
    handoff_id, tab = review()
    attempt_id = await_review(admin, handoff_id).removeprefix("reviews/")
    other = server.caller("other", "work")
    wait_until(lambda: holders(admin) == [["reader"]], "the hold")
    tab.page.evaluate(SET_HIDDEN, True)
    # A server forgets its holds when it stops.
    tab.expects_failure("ERR_CONNECTION")
    server.crash_and_restart()

    def holders_a_minute_later():
        tab.skip_to_next_poll()
        tab.page.evaluate(ROUND_TRIP)
        return holders(admin)

    wait_until(lambda: holders_a_minute_later() == [["reader"]], "the hold again")
    other.hold_review(attempt_id=attempt_id, take_over=True)
    notice = tab.button("Take it back")
    wait_until(lambda: holders_a_minute_later() and notice.is_visible(), "the notice")
    other.release_review(attempt_id=attempt_id)
    assert holders_a_minute_later() == [[]]

    tab.page.evaluate(SET_HIDDEN, False)
    expect(notice).to_have_count(0)
    assert holders(admin) == [["reader"]]


def test_a_review_that_ends_elsewhere_says_so_unasked(admin, server, token, open_tab):
    tab = open_tab().sign_in(token)
    tab.expects_failure(409)
    others = [server.caller(name, "work") for name in NAMES[:2]]

    def ends(place, end, heading, words):
        tab.go(place)
        write_draft(tab, "Half a thought")
        end()
        expect(title(tab)).to_have_text(heading)
        expect(title(tab)).to_be_focused()
        tab.shows(words)
        expect(tab.main).to_contain_text("Half a thought")
        expect(tab.main).not_to_contain_text("attempt")

    def answer_amid_the_dialog():
        tab.field("pass").check()
        tab.press("Send answer…")
        answer_by_call(others[0], place, PASSED)

    place = await_review(admin, admin.ask("letter"))
    ends(place, answer_amid_the_dialog, "Answered elsewhere", "first has answered letter,")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    tab.assert_accessible()

    linked = admin.ask("note")
    place = await_review(admin, linked)
    guest = server.client(admin.review_link(handoff_id=linked)["token"])
    ends(
        place,
        lambda: answer_by_call(guest, place, PASSED, reviewer="first"),
        "Answered elsewhere",
        "first (unverified) has answered note,",
    )

    _, seats = ask_panel(admin, "preface")
    ends(
        seats[0],
        lambda: [answer_by_call(other, seats[0], PASSED) for other in others],
        "Already decided",
        "The panel has decided on preface",
    )

    unwanted = admin.ask("postscript")
    place = await_review(admin, unwanted)
    ends(place, lambda: admin.cancel(handoff_id=unwanted), "Review withdrawn", "postscript")


def test_an_expired_review_says_so_in_plain_words(project, server, open_tab):
    project.configure(PEOPLE | {"lease_ms": 1000})
    admin = server.start()
    handoff_id = admin.ask(policy={"max_attempts": 1})
    attempt_id = admin.await_state(handoff_id, "failed")["attempts"][0]["attempt_id"]
    tab = open_tab()
    tab.expects_failure(409)
    tab.sign_in(token_for(admin, "editor"), f"reviews/{attempt_id}")
    tab.shows("The time to answer this review has run out.")
    tab.expects_failure(404)
    tab.go(f"reviews/{attempt_id[:-3]}")
    expect(title(tab)).to_have_text("No such review")
    expect(tab.main).not_to_contain_text(attempt_id[:-3])


@pytest.mark.parametrize(
    ("arrives", "heading"), [(True, "Answer recorded"), (False, "Already answered")]
)
def test_ones_own_answer_is_not_taken_for_anothers(admin, review, arrives, heading):
    handoff_id, tab = review()
    tab.expects_failure(409)
    tab.page.evaluate(DELAY_THE_REPLY)
    write_draft(tab, "It holds.")
    tab.field("pass").check()
    tab.send()
    admin.await_state(handoff_id, "validated")
    tab.page.clock.run_for(3000)
    tab.page.evaluate(ROUND_TRIP)
    expect(tab.page.locator("h1")).to_have_text("letter")

    tab.page.evaluate("(arrives) => settle(arrives)", arrives)
    expect(title(tab)).to_have_text(heading)
    tab.shows("Your answer on letter is stored")
    assert drafts_in(tab) == 0


def test_a_voter_who_may_observe_sees_no_other_vote_before_voting(admin, server, open_tab):
    panel_id = admin.ask("letter", item={}, **THREE_SEATS)
    seat_ids = [seat["handoff_id"] for seat in admin.view(panel_id)["panel"]["seats"]]
    places = [await_review(admin, seat_id) for seat_id in seat_ids]
    answer_by_call(server.caller("first", "work"), places[0], REJECTED)

    tab = open_tab().sign_in(token_for(admin, "second", "observe"))
    for place, sign in [
        ("board", "letter"),
        ("items/letter?gate=continuity", "Mira opened the letter."),
        ("handoffs?task_or_gate=continuity%23reviewer", "letter"),
        (f"handoffs/{panel_id}", "reviewer-2"),
        (f"handoffs/{seat_ids[0]}", "first"),
        ("evidence/letter", "continuity"),
        (places[0], "Mira opened the letter."),
    ]:
        tab.go(place)
        tab.page.reload()
        expect(tab.main).to_contain_text(sign)
        assert REJECTED["reason"] not in tab.page.content()
        expect(tab.main.locator(".badge", has_text="reject")).to_have_count(0)
        expect(tab.main).not_to_contain_text(re.compile(r"\b[01] positive"))

    answer_with(tab, "pass")
    tab.go(f"handoffs/{panel_id}")
    tab.shows(REJECTED["reason"])


def test_a_full_page_of_the_inbox_leads_on_only_if_more_follows(admin, open_tab):
    calls = [{"op": "submit", "body": job(f"chapter {number}")} for number in range(100)]
    admin.batch(operations=calls)
    # It follows them in the store, but whoever asked it may not answer it.
    own = {"input": "Mira left.", "rubric": ["No slips."], "independent_gate": True}
    await_review(admin, admin.ask("elsewhere", job=own))
    tab = open_tab().sign_in(admin.token)
    tab.link("Inbox").click()
    expect(tab.rows).to_have_count(100)
    expect(tab.link("Next page")).to_have_count(0)

    await_review(admin, admin.ask("postscript"))
    tab.skip_to_next_poll()
    tab.shows("101 reviews left.")
    tab.link("Next page").click()
    expect(tab.rows).to_have_text([re.compile("^postscript")])
    tab.link("Previous page").click()
    expect(tab.rows).to_have_count(100)
