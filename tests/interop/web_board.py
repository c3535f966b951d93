"""Finds the parts of the board, and of an item's page."""

from urllib.parse import quote

from playwright.sync_api import expect


def rows(tab):
    return tab.page.locator(".item-rows > li")


def row(tab, name):
    return rows(tab).filter(has=tab.link(name))


def names(tab):
    return rows(tab).locator("header a")


def totals(tab):
    return tab.page.get_by_role("navigation", name="Totals").get_by_role("link")


def findings(tab):
    return tab.region("Findings").get_by_role("listitem")


def versions(tab):
    return tab.region("Versions").get_by_role("listitem")


def text(tab):
    return tab.page.get_by_role("article")


def item_place(name, gate="gate"):
    return f"items/{quote(name, safe='')}?gate={quote(gate, safe='')}"


def assert_marked(within, words, line):
    expect(within.locator(f'[data-line="{line}"] mark')).to_have_text(words)
