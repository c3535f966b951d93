"""Signing in and out, in one tab and in several."""

import json

from harness import wait_until
from playwright.sync_api import expect
from web_page import await_review
from web_team import overlook, stored, title, token_for, write_draft

pytest_plugins = ["web_page", "web_reviews"]

TEXT = "Mira opened the letter."
# The drivers turn the browsers' back-forward cache off, so this stands in for it.
TRANSITION = "(type) => dispatchEvent(new PageTransitionEvent(type, { persisted: true }))"


def assert_signed_out(tab):
    expect(tab.field("Token")).to_be_visible()
    assert TEXT not in tab.page.content()
    assert stored(tab, "sessionStorage") == "[]"


def test_a_wrong_or_revoked_token_leads_to_the_sign_in(admin, token, open_tab):
    tab = open_tab()
    tab.expects_failure(401)
    tab.go()
    tab.field("Token").fill("不是")
    tab.press("Sign in")
    tab.shows("The server does not know this token.")
    tab.assert_accessible()
    tab.sign_in(token)
    tab.shows("Nothing is waiting for you.")
    assert tab.page.context.cookies() == []
    assert token not in stored(tab)
    admin.revoke_token(name="reader")
    tab.skip_to_next_poll()
    tab.shows("The server no longer accepts your token.")
    assert_signed_out(tab)


def test_signing_out_reaches_every_tab_of_that_token_and_no_other(admin, token, review):
    handoff_id, tab = review()
    twin = tab.duplicate()
    write_draft(twin, "Half a thought")
    apart = tab.sibling().sign_in(token, await_review(admin, handoff_id))
    apart.shows(TEXT)
    other = tab.sibling().sign_in(token_for(admin, "other"))

    tab.link("Inbox").click()
    tab.press("Sign out")
    for each in (twin, apart):
        each.shows("You have signed out in another tab.")
        assert_signed_out(each)
    tab.page.go_back()
    assert "#/reviews/" in tab.page.url
    assert_signed_out(tab)

    other.page.reload()
    other.press("Sign out")
    wait_until(lambda: stored(tab) == "[]", "the browser to keep nothing")


def test_a_tab_that_slept_through_a_sign_out_wakes_signed_out(admin, token, review):
    handoff_id, tab = review()
    frozen, cached, discarded = tab.sibling(), tab.sibling(), tab.sibling()
    overlook(frozen, "storage")
    overlook(cached, "storage")
    for each in (frozen, cached, discarded):
        each.sign_in(token, await_review(admin, handoff_id)).shows(TEXT)
    cached.page.evaluate(TRANSITION, "pagehide")
    assert TEXT not in cached.page.content()
    discarded.page.goto("about:blank")

    # Not even a new sign-in with the same token revives them, and they leave its draft alone.
    tab.press("Sign out")
    tab.sign_in(token, await_review(admin, handoff_id))
    write_draft(tab, "A later thought")
    for each in (frozen, cached):
        wait_until(lambda each=each: ".draft." in stored(each), "the storage to be shared")

    frozen.page.evaluate("document.dispatchEvent(new Event('resume'))")
    cached.page.evaluate(TRANSITION, "pageshow")
    discarded.page.go_back()
    for each in (frozen, cached, discarded):
        assert_signed_out(each)
    tab.page.reload()
    expect(tab.field("Reason")).to_have_value("A later thought")


def test_the_operators_views_lie_under_one_entry(admin, open_tab):
    tab = open_tab().sign_in(admin.token)
    views = tab.page.get_by_role("navigation", name="Views")
    expect(views.get_by_role("link")).to_have_text(["Board", "Inbox", "Operator"])
    expect(views.locator("[aria-current]")).to_have_text("Board")
    tab.link("Operator").click()
    tab.page.get_by_role("navigation", name="Operator").get_by_text("Effects").click()
    expect(tab.page.get_by_role("banner").locator("[aria-current]")).to_have_text(
        ["Operator", "Effects"]
    )


def test_view_opens_the_board_signed_in_and_says_when_to_run_it_again(project, open_tab):
    project.configure(project.route("judge"))
    project.write_chapters(2, slips=[2])
    project.gate(status=1)
    project.environment["BROWSER"] = "true"
    view = project.start("view", "--json")
    wait_until(lambda: "\n" in view.stdout.so_far(), "the address")
    address = json.loads(view.stdout.so_far())["url"]
    url, secret = address.split("/#token=")

    tab = open_tab(url)
    tab.page.goto(address)
    expect(title(tab)).to_have_text("Board")
    tab.shows("chapters/002.txt")
    assert secret not in tab.page.url + stored(tab)
    beside = tab.sibling()
    beside.go("board")
    beside.shows("chapters/002.txt")

    beside.expects_failure(401)
    beside.page.goto(address[:-4])
    beside.shows("run bailiff view again")
    expect(beside.page.locator("input")).to_have_count(0)
    expect(beside.main).not_to_contain_text("token")
    beside.assert_accessible()

    tab.expects_failure("ERR_CONNECTION")
    view.kill()
    tab.skip_to_next_poll()
    tab.shows("If “bailiff view” has stopped, run it again.")
