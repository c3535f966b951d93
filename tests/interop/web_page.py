"""Drives the web page in Chromium. A script's error or a breach of the policy fails any test."""

import re

import pytest
from harness import DEADLINE_S
from playwright.sync_api import expect, sync_playwright

PEOPLE = {"name": "people", "kind": "human", "classes": ["reviewer"]}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>&amp;"
# Beyond any pause between two polls.
NEXT_POLL_MS = 61_000

REPORT_VIOLATIONS = """
    addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective));
"""
SELECT_IN_LINE = """(line, words) => {
    const start = line.textContent.indexOf(words);
    getSelection().setBaseAndExtent(line.firstChild, start, line.firstChild, start + words.length);
}"""

expect.set_options(timeout=DEADLINE_S * 1000)


class Tab:
    """One tab, in a browser profile of its own."""

    def __init__(self, context, url):
        self.url = url
        self.page = context.new_page()
        self.page.set_default_timeout(DEADLINE_S * 1000)
        self.page.add_init_script(REPORT_VIOLATIONS)
        self.page.clock.install()
        self.requests = []
        self._errors = []
        self._expected = []
        self.page.on("request", lambda request: self.requests.append(request))
        self.page.on("console", self._note)
        self.page.on("pageerror", lambda error: self._errors.append(error.stack))
        self.page.on("dialog", lambda dialog: (self._errors.append("alert"), dialog.dismiss()))

    def _note(self, message):
        if message.type in ("error", "warning"):
            self._errors.append(message.text)

    def expects_failure(self, what):
        """Chromium logs each call that fails, with its status or its network error."""
        self._expected.append(re.compile(f"Failed to load resource: .*{what}"))

    def assert_clean(self):
        assert [e for e in self._errors if not any(p.match(e) for p in self._expected)] == []
        assert [r.url for r in self.requests if not r.url.startswith(self.url + "/")] == []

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

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)

    def select(self, words, line):
        lines = self.page.locator(f'[data-line="{line}"]', has_text=words)
        lines.evaluate(SELECT_IN_LINE, words)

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

    def assert_no_markup(self):
        expect(self.page.locator("main, dialog").locator("img, script, b")).to_have_count(0)

    def assert_fits_its_width(self):
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width <= self.page.viewport_size["width"]


def await_review(admin, handoff_id):
    """The place of a handoff's review, once a human route has taken it."""
    return "reviews/" + admin.await_state(handoff_id, "leased")["attempts"][-1]["attempt_id"]


# Playwright holds the thread's event loop while it runs, so it ends with each module.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def open_tab(chromium, server):
    """Takes the options of a browser context."""
    tabs = []

    def open_tab(**options):
        tabs.append(Tab(chromium.new_context(**DESKTOP | options), server.url))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    for tab in tabs:
        tab.assert_clean()
