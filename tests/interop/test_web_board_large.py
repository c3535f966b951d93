"""A gate of 20,000 items, in a real browser."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Project
from playwright.sync_api import expect
from server import Server, answer
from web_board import names, rows, text, totals

pytest_plugins = ["web_page"]

ITEMS = 20_000
REJECT = {"reason": "No.", "evidence": [{"quote": "Reply", "fault": "Curt."}], "verdict": "reject"}


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """No judge has come for the rows, but for one that has rejected the first."""
    with (
        contextlib.closing(Project(tmp_path_factory.mktemp("large"))) as project,
        contextlib.closing(Server(project)) as server,
    ):
        project.write("rows.csv", "reply\n" + "".join(f"Reply {n + 1}.\n" for n in range(ITEMS)))
        table = {"from": "rows.csv", "input": ["reply"]}
        project.write("gate.yaml", {"rubric": ["Be kind."], "rows": table})
        project.bailiff("run", "gate.yaml", status=3)
        admin = server.start()
        admin.complete(**answer(admin.lease(), REJECT))
        yield server


def test_a_large_board_pages_and_searches_without_loading_its_items(server, open_tab):
    tab = open_tab().sign_in(server.admin.token)
    expect(totals(tab)).to_have_text(["20,000 Items", "1 Rejected", "19,999 Waiting", "0 Passed"])
    tab.shows("1 to 50 of 20,000 items")
    assert tab.page.locator("*").count() < 1000
    tab.link("Next page").click()
    expect(names(tab).first).to_have_text("rows.csv#51")
    expect(names(tab).first).to_be_in_viewport()
    tab.link("Next page").click()
    tab.shows("101 to 150 of 20,000 items")
    tab.link("Previous page").click()
    expect(names(tab).first).to_have_text("rows.csv#51")
    tab.field("Find by name").press_sequentially("#1999")
    expect(rows(tab)).to_have_count(11)
    expect(names(tab).last).to_have_text("rows.csv#19999")
    expect(tab.link("Next page")).to_have_count(0)

    # All the items would be 400 such pages.
    calls = [each for each in tab.requests if "/v1/" in each.url]
    sizes = [len(each.response().body()) for each in calls]
    assert len(calls) < 40
    assert max(sizes) < 50_000


def test_each_cell_of_a_large_picture_leads_to_its_item(server, open_tab):
    tab = open_tab().sign_in(server.admin.token)
    picture = tab.page.get_by_role("slider")
    picture.press("End")
    expect(picture).to_have_attribute("aria-valuetext", "rows.csv#20000: waiting")
    tab.assert_accessible()
    picture.press("ArrowLeft")
    picture.press("Enter")
    expect(text(tab)).to_contain_text("Reply 19999.")

    tab.page.go_back()
    picture.locator('[data-standing="reject"]').click()
    expect(tab.page.locator("h1")).to_have_text("rows.csv#1")
    expect(text(tab).locator("mark")).to_have_text("Reply")


def test_more_callers_than_the_server_keeps_boards_for_all_get_theirs(server):
    server.admin.hang_up()  # The server may have closed it as idle.
    callers = [
        server.caller(f"reader-{n}", "observe", resource_prefix=f"rows.csv#{n}")
        for n in range(1, 10)
    ]
    with ThreadPoolExecutor(len(callers)) as pool:
        replies = list(pool.map(lambda caller: caller.list_gates()["gates"], callers))
    assert [len(gates) for gates in replies] == [1] * 9
