"""A person without a token reviews by a link."""

import re

from playwright.sync_api import expect
from web_page import PEOPLE, await_review
from web_team import answer_with, begin_as, drafts_in, stored, title, write_draft

pytest_plugins = ["web_page", "web_reviews"]


def link_to(admin, handoff_id):
    await_review(admin, handoff_id)
    return admin.review_link(handoff_id=handoff_id)["url"]


def assert_speaks_to_a_guest(tab):
    expect(tab.page.locator("body")).not_to_contain_text(re.compile("attempt|admin|token", re.I))
    expect(tab.page.locator("input")).to_have_count(0)


def test_a_link_asks_for_a_name_and_opens_one_review(admin, open_tab):
    handoff_id = admin.ask(private={"expected": "a hidden verdict"})
    await_review(admin, handoff_id)
    operator = open_tab().sign_in(admin.token, f"handoffs/{handoff_id}")
    operator.press("Link for a reviewer…")
    url = operator.field("Link").input_value()

    tab = open_tab()
    tab.page.goto(url)
    expect(tab.field("Your name")).to_have_accessible_description(re.compile("unverified"))
    assert tab.page.url == tab.url + "/#/link"
    tab.assert_accessible()
    tab.field("Your name").fill(" ")
    tab.press("Begin the review")
    begin_as(tab, "guest")
    tab.shows("answering as guest (unverified)")
    assert "a hidden verdict" not in tab.page.content()
    expect(tab.page.get_by_role("navigation")).to_have_count(0)
    operator.go("reviews")
    expect(operator.rows).to_contain_text(["a link"])

    write_draft(tab, "It holds.")
    answer_with(tab, "pass")
    provenance = admin.view(handoff_id)["result"]["provenance"]
    assert (provenance["reviewer"], provenance["attested_by"]) == ("guest", "declared")
    assert drafts_in(tab) == 0

    tab.expects_failure(409)
    tab.page.reload()
    expect(title(tab)).to_have_text("Already answered")
    assert "guest" not in tab.page.content()
    assert_speaks_to_a_guest(tab)


def test_a_links_draft_is_for_the_same_name_alone_and_outlives_the_link(admin, open_tab):
    handoff_id = admin.ask()
    url = link_to(admin, handoff_id)
    tab = open_tab()
    tab.expects_failure(409)
    tab.page.goto(url)
    begin_as(tab, "First Guest")
    write_draft(tab, "Half a thought")
    kept = stored(tab) + stored(tab, "sessionStorage")
    assert not re.search("guest|thought", kept, re.I)

    tab.page.reload()
    expect(tab.field("Your name")).to_have_value("")
    begin_as(tab, "second guest")
    expect(tab.field("Reason")).to_have_value("")

    admin.cancel(handoff_id=handoff_id)
    expect(title(tab)).to_have_text("Review withdrawn")
    assert_speaks_to_a_guest(tab)
    admin.retry(handoff_id=handoff_id)
    again = link_to(admin, handoff_id)
    assert again != url
    later = tab.sibling()
    tab.page.close()
    later.page.goto(again)
    begin_as(later, "first  guest ")
    expect(later.field("Reason")).to_have_value("Half a thought")


def test_a_link_leaves_an_editors_sign_in_as_it_was(admin, review):
    _, tab = review()
    write_draft(tab, "Half a thought")
    url = link_to(admin, admin.ask("postscript"))
    beside = tab.sibling()
    beside.page.goto(url)
    expect(beside.field("Your name")).to_be_visible()

    tab.page.goto(url)
    begin_as(tab, "guest")
    expect(title(tab)).to_have_text("postscript")
    tab.page.go_back()
    expect(tab.field("Reason")).to_have_value("Half a thought")

    tab.expects_failure(401)
    tab.page.goto(url[:-4])
    expect(title(tab)).to_have_text("This link does not work")
    tab.link("Back to your own sign-in").click()
    expect(tab.rows).to_contain_text(["draft", "postscript"])
    expect(tab.page.get_by_role("banner")).to_contain_text("reader")


def test_a_link_that_is_cut_off_anywhere_asks_for_no_token(admin, open_tab):
    url = link_to(admin, admin.ask())
    start = url.index("#")
    secret = url.index("=") + 1
    cuts = [url[:end] for end in (start + 1, start + 3, secret - 1, secret, secret + 5, -1)]
    tab = open_tab()
    tab.expects_failure(401)
    for cut in [*cuts, url[:secret] + "%E4%B", url[:secret] + admin.token]:
        tab.go()
        expect(tab.field("Token")).to_be_visible()
        tab.page.goto(cut)
        expect(title(tab)).to_have_text("This link does not work")
        assert_speaks_to_a_guest(tab)
    tab.page.reload()
    expect(title(tab)).to_have_text("This link does not work")
    tab.assert_accessible()


def test_an_expired_link_says_to_ask_for_a_new_one(project, server, open_tab):
    project.configure(PEOPLE | {"lease_ms": 2000})
    admin = server.start()
    handoff_id = admin.ask(policy={"max_attempts": 1})
    url = link_to(admin, handoff_id)
    tab = open_tab()
    tab.expects_failure(409)
    admin.await_state(handoff_id, "failed")
    tab.page.goto(url)
    tab.shows("has run out. If it is still wanted, ask for a new link.")
    assert_speaks_to_a_guest(tab)
