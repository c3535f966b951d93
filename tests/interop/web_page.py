"""Drives the web page in each browser. A script's error or a breach of policy fails any test."""

import contextlib
import re

import pytest
from browsers import Chromium, Firefox
from harness import DEADLINE_S, wait_until
from packages import NODE_MODULES
from playwright.sync_api import expect, sync_playwright

BROWSERS = {"chromium": Chromium, "firefox": Firefox}
PEOPLE = {"name": "people", "kind": "human", "classes": ["reviewer"]}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DARK = {"color_scheme": "dark"}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>&amp;"
# Beyond any pause between two polls.
NEXT_POLL_MS = 61_000

REPORT_VIOLATIONS = """
    addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective));
"""
# A line may be in several nodes, where part of it is marked.
RANGE_IN_LINE = """(line, words) => {
    const place = (offset, isEnd) => {
        const nodes = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
        while (offset >= nodes.nextNode().length + isEnd) offset -= nodes.currentNode.length;
        return [nodes.currentNode, offset];
    };
    const start = line.textContent.indexOf(words);
    const range = new Range();
    range.setStart(...place(start, false));
    range.setEnd(...place(start + words.length, true));
    return range;
}"""
SELECT_RANGE = """(range) => getSelection().setBaseAndExtent(
    range.startContainer, range.startOffset, range.endContainer, range.endOffset)"""
START_OF_RANGE = """(range) => {
    scrollBy({top: range.getClientRects()[0].top - innerHeight / 3, behavior: "instant"});
    const {left, top, height} = range.getClientRects()[0];
    return [left + 4, top + height / 2];
}"""
HEAR_LONG_PRESS = """() => {
    const events = [];
    addEventListener("contextmenu", (event) => events.push(event), {capture: true, once: true});
    return events;
}"""
IS_DARK = "matchMedia('(prefers-color-scheme: dark)').matches"
# Colours that are still changing would be measured half way.
SERIOUS_FAULTS = """async () => {
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
    const {violations} = await axe.run({resultTypes: ["violations"], preload: false});
    return violations
        .filter(({impact}) => impact === "serious" || impact === "critical")
        .flatMap(({id, nodes}) => nodes.map((it) => `${id}: ${it.html}\\n${it.failureSummary}`));
}"""

expect.set_options(timeout=DEADLINE_S * 1000)


class Profile:
    """One person's browser. Its tabs share storage and a clock, and an error in any counts."""

    def __init__(self, browser, **options):
        self.browser = browser
        self.options = DESKTOP | options
        self.tabs = []
        self.errors = []
        self.expected = []
        self.context = browser.driven.new_context(**self.options)
        self.context.set_default_timeout(DEADLINE_S * 1000)
        self.context.add_init_script(REPORT_VIOLATIONS)
        self.context.clock.install()
        self.context.on("console", self._note)
        self.context.on(
            "weberror", lambda it: self.errors.append(it.error.stack or it.error.message)
        )
        self.context.on("dialog", lambda dialog: (self.errors.append("alert"), dialog.dismiss()))

    def _note(self, message):
        # A hold that is being renewed may cross the answer that ends its review.
        is_late_hold = message.location["url"].endswith("/hold") and "409" in message.text
        if message.type in ("error", "warning") and not is_late_hold:
            self.errors.append(message.text)

    def add_tab(self, url, page=None):
        page = page or self.context.new_page()
        self.browser.emulate(page, **self.options)
        self.tabs.append(Tab(self, page, url))
        return self.tabs[-1]

    def assert_clean(self):
        assert [e for e in self.errors if not any(p.match(e) for p in self.expected)] == []
        for tab in self.tabs:
            own = (f"{tab.url}/", f"blob:{tab.url}/")
            assert [r.url for r in tab.requests if not r.url.startswith(own)] == []


class Tab:
    """One tab, on the server at `url`."""

    def __init__(self, profile, page, url):
        self.profile = profile
        self.browser = profile.browser
        self.page = page
        self.url = url
        self.requests = []
        page.on("request", lambda request: self.requests.append(request))

    def expects_failure(self, what):
        """Chromium logs each call that fails, with its status or its network error."""
        self.profile.expected.append(re.compile(f"Failed to load resource: .*{what}"))

    def sibling(self):
        """A new, blank tab in the same profile."""
        return self.profile.add_tab(self.url)

    def duplicate(self):
        """A new tab at the same address, with a copy of this one's session storage."""
        with self.page.context.expect_page() as opening:
            self.browser.duplicate(self.page)
        opening.value.locator("main").wait_for(state="attached")
        return self.profile.add_tab(self.url, opening.value)

    def go(self, place=""):
        self.page.goto(f"{self.url}/#/{place}")

    def sign_in(self, token, place=""):
        self.go(place)
        self.field("Token").fill(token)
        self.press("Sign in")
        expect(self.button("Sign out")).to_be_visible()
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label, group=None):
        within = self.group(group) if group else self.page
        return within.get_by_label(re.compile(f"^{re.escape(label)}( optional)?$"))

    def group(self, name):
        return self.page.get_by_role("group", name=re.compile(f"^{re.escape(name)}( optional)?$"))

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    @property
    def main(self):
        return self.page.get_by_role("main")

    @property
    def rows(self):
        return self.page.locator("tbody tr")

    def press(self, name):
        self.button(name).click()

    def download(self, name, path):
        """Presses a button, and saves the file that it gives."""
        self.browser.download(self.button(name), path)
        return path

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)

    def _range(self, words, line):
        lines = self.page.locator(f'[data-line="{line}"]', has_text=words)
        return lines.evaluate_handle(RANGE_IN_LINE, words)

    def select(self, words, line):
        self._range(words, line).evaluate(SELECT_RANGE)

    def touch_select(self, words, line):
        """A long press takes the first word. No driver reaches the handles: a script widens it."""
        wanted = self._range(words, line)
        self.page.evaluate("getSelection().removeAllRanges()")
        place = wanted.evaluate(START_OF_RANGE)

        def press():
            heard = self.page.evaluate_handle(HEAR_LONG_PRESS)
            with self.browser.long_press(self.page, *place):
                wait_until(lambda: heard.evaluate("(events) => events.length"), "a long press")
            return self.page.evaluate("String(getSelection())")

        # Firefox selects nothing while it takes the page to be still scrolling.
        wait_until(press, "a selection")
        wanted.evaluate(SELECT_RANGE)

    def tap(self, target):
        target.click(trial=True)
        box = target.bounding_box()
        self.browser.tap(self.page, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def compose(self, *steps):
        """An input method shows each of these in turn in the focused field, as yet uncommitted."""
        for text in steps:
            self.browser.compose(self.page, text)

    def commit(self, text):
        self.browser.commit(self.page, text)

    def send(self):
        self.press("Send answer…")
        self.press("Send")

    def tab_to(self, target):
        expect(target).to_be_visible()
        for _ in range(50):
            if target.evaluate("(element) => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"the Tab key does not reach {target}")

    def enter(self, target):
        self.tab_to(target)
        self.page.keyboard.press("Enter")

    def skip_to_next_poll(self):
        self.page.clock.fast_forward(NEXT_POLL_MS)

    def set_scheme(self, scheme):
        self.browser.set_scheme(self.page, scheme)
        wait_until(lambda: self.page.evaluate(IS_DARK) == (scheme == "dark"), f"a {scheme} page")

    def screenshot(self, path, full_page=True):
        if self.browser.name == "firefox":
            # Playwright adds a style element there first, which the policy refuses.
            self.profile.expected.append(re.compile(".*style-src-elem"))
        self.page.screenshot(path=path, full_page=full_page, caret="initial")

    def assert_accessible(self):
        """axe finds nothing serious in what is shown now, whether light or dark."""
        if not self.page.evaluate("'axe' in window"):
            # The policy would refuse a script element, but does not bind the driver.
            self.page.evaluate((NODE_MODULES / "axe-core/axe.min.js").read_text() + ";null")
        faults = []
        for scheme in ("light", "dark") if self.page.evaluate(IS_DARK) else ("dark", "light"):
            self.set_scheme(scheme)
            faults += [f"In the {scheme}, {each}" for each in self.page.evaluate(SERIOUS_FAULTS)]
        assert not faults, "\n".join(faults)

    def assert_no_markup(self):
        expect(self.page.locator("main, dialog").locator("img, script, b")).to_have_count(0)

    def assert_fits_its_width(self):
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width <= self.page.viewport_size["width"]


def await_review(admin, handoff_id):
    """The place of a handoff's review, once a human route has taken it."""
    return "reviews/" + admin.await_state(handoff_id, "leased")["attempts"][-1]["attempt_id"]


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request):
    with (
        sync_playwright() as driver,
        contextlib.closing(BROWSERS[request.param](driver)) as browser,
    ):
        yield browser


@pytest.fixture
def open_tab(browser, server):
    """Opens a tab in a new profile, with the options of a browser context."""
    profiles = []

    def open_tab(url=None, **options):
        profiles.append(Profile(browser, **options))
        return profiles[-1].add_tab(url or server.url)

    yield open_tab
    for profile in profiles:
        profile.context.close()
    for profile in profiles:
        profile.assert_clean()
