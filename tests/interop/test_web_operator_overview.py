"""An operator sees why work has stopped: routes that fail, and sessions at their caps."""

import re

from harness import PASS, REJECT, Reply, wait_until
from playwright.sync_api import expect
from providers import Response
from web_page import PEOPLE

pytest_plugins = ["web_page"]

COLOUR = "(element) => getComputedStyle(element).color"


def row_of(tab, region, text):
    return tab.region(region).locator("tbody tr", has_text=text)


def test_a_route_that_is_refused_or_fails_says_so_and_what_to_do(project, server, mock, open_tab):
    mock.give(Response('{"error": {"message": "Slow down."}}', 429))
    crowded = {"name": "crowded", "kind": "openai", "model": "m", "base_url": mock.url}
    project.configure(
        crowded | {"classes": ["busy"]},
        project.scripted(Reply(status=1), Reply(status=1), PASS, name="broken"),
        PEOPLE | {"classes": ["editor"]},
    )
    admin = server.start()
    admin.ask("limited", target_worker_class="busy")
    admin.await_state(admin.ask("by hand", target_worker_class="editor"), "leased")
    failed = admin.ask("failed", policy={"max_attempts": 2})
    admin.await_state(failed, "failed")
    wait_until(lambda: admin.list_routes()["routes"][0]["paused_until"], "the pause")

    tab = open_tab().sign_in(admin.token, "overview")
    limited, broken = row_of(tab, "Routes", "crowded"), row_of(tab, "Routes", "broken")
    expect(limited).to_contain_text("set its requests_per_minute")
    expect(limited).to_contain_text(re.compile(r"Next try.*\d:\d\d:\d\d"))
    expect(broken.locator(".badge")).to_have_text("failing")
    expect(broken).to_contain_text("The last 2 calls brought no valid answer.")
    expect(row_of(tab, "Routes", "people").locator(".badge")).to_have_text("open")
    tab.assert_accessible()

    admin.retry(handoff_id=failed)
    admin.await_state(failed, "validated")
    tab.skip_to_next_poll()
    expect(broken.locator(".badge")).to_have_text("open")


def test_a_route_that_needs_mending_has_a_next_try(project, server, mock, open_tab):
    mock.give(Response('{"error": {"code": "insufficient_quota"}}', 429))
    route = {"name": "model", "kind": "openai", "model": "m", "base_url": mock.url}
    project.configure(route | {"classes": ["reviewer"]})
    admin = server.start()
    admin.ask()
    until = wait_until(lambda: admin.list_routes()["routes"][0]["paused_until"], "the pause")

    tab = open_tab().sign_in(admin.token, "overview")
    row = row_of(tab, "Routes", "needs mending")
    expect(row).to_contain_text("Add credit")
    next_try = row.locator("small", has_text="Next try").locator("time")
    expect(next_try).to_have_attribute("datetime", re.compile(until[:10]))


def test_a_session_that_its_cap_has_stopped_says_how_to_raise_it(project, server, open_tab):
    project.configure(
        project.scripted(REJECT, name="cheap", price={"per_call": 0.3}),
        project.scripted(REJECT, name="dear", classes=["senior"], price={"per_call": 0.8}),
    )
    admin = server.start()
    for session in ("first draft", "roomy"):
        admin.put_budget(session_id=session, usd=1)
        admin.await_state(admin.ask(session, source_session_id=session), "validated")
    waiting = admin.ask("dear", source_session_id="first draft", target_worker_class="senior")
    writer = server.caller("writer", "manage")
    admin.put_budget(session_id="token/writer", usd=0.1)
    writer.ask("capped", source_session_id="other")

    tab = open_tab().sign_in(admin.token, "overview")
    stopped, roomy = row_of(tab, "Spend", "first draft"), row_of(tab, "Spend", "roomy")
    expect(stopped.locator(".badge")).to_have_text("stopped")
    expect(stopped.locator("code")).to_have_text("bailiff budget 'first draft' DOLLARS")
    expect(roomy).not_to_contain_text("stopped")
    of_token = row_of(tab, "Spend", "this token, in all its sessions")
    expect(of_token).to_contain_text("An admin can raise it with bailiff budget token/writer")
    alarm = stopped.locator(".badge").evaluate(COLOUR)
    expect(stopped.locator("meter")).to_have_css("color", alarm)
    expect(roomy.locator("meter")).not_to_have_css("color", alarm)
    tab.assert_accessible()

    project.bailiff("budget", "first draft", "2")
    admin.await_state(waiting, "validated")
    tab.skip_to_next_poll()
    expect(stopped).to_contain_text("$2.00")
    expect(stopped).not_to_contain_text("stopped")


def test_spend_is_paged_with_its_total_and_a_limited_token_sees_its_own(project, server, open_tab):
    project.configure(project.scripted(PASS, price={"per_call": 0.25}))
    admin = server.start()
    caps = [{"session_id": f"theirs/{n:02}", "usd": 1} for n in range(51)]
    admin.batch(operations=[{"op": "put_budget", "body": cap} for cap in caps])
    admin.await_state(admin.ask(source_session_id="mine/1"), "validated")

    tab = open_tab().sign_in(admin.token, "overview")
    rows = tab.region("Spend").locator("tbody tr")
    tab.shows("Rows 1 to 50 of 52")
    expect(rows).to_have_count(50)
    tab.link("Next page").click()
    tab.shows("Rows 51 to 52 of 52")
    expect(rows).to_have_count(2)
    expect(rows.last).to_contain_text("theirs/")
    expect(tab.link("Next page")).to_have_count(0)
    tab.link("Previous page").click()
    expect(rows).to_have_count(50)

    limited = open_tab()
    limited.expects_failure(403)
    limited.sign_in(server.caller("eye", "observe", session_prefix="mine/").token, "overview")
    expect(limited.region("Spend").locator("tbody tr")).to_have_text([re.compile(r"mine/1\$0.25")])
