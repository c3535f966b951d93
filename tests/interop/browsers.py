"""Debian's Chromium and Firefox, and what Playwright has no common way to ask of them."""

import contextlib
import json
import shutil
import socket
import tempfile
from pathlib import Path

from harness import DEADLINE_S, wait_until


class Chromium:
    """What Playwright lacks goes by the DevTools protocol."""

    name = "chromium"
    options = {
        # The same engine as /usr/bin/chromium, which takes three times as long to open a profile.
        "executable_path": "/usr/bin/chromium-headless-shell",
        "args": ["--disable-background-networking"],
    }

    def __init__(self, playwright):
        self.driven = playwright.chromium.launch(**self.options)

    def close(self):
        self.driven.close()

    def emulate(self, page, **options):
        """The context has seen to it."""

    def set_scheme(self, page, scheme):
        page.emulate_media(color_scheme=scheme)

    def duplicate(self, page):
        """The tab strip is out of reach, but a window that a page opens gets the same copy."""
        page.evaluate("void open(location.href)")

    def download(self, button, path):
        with button.page.expect_download() as saving:
            button.click()
        saving.value.save_as(path)

    def tap(self, page, x, y):
        page.touchscreen.tap(x, y)

    @contextlib.contextmanager
    def long_press(self, page, x, y):
        """Only a touch that is made from the mouse ever becomes a long press."""
        session = page.context.new_cdp_session(page)
        place = {"x": round(x), "y": round(y), "button": "left"}
        session.send("Emulation.setEmitTouchEventsForMouse", {"enabled": True})
        session.send("Input.emulateTouchFromMouseEvent", {"type": "mousePressed"} | place)
        yield
        session.send("Input.emulateTouchFromMouseEvent", {"type": "mouseReleased"} | place)
        session.send("Emulation.setEmitTouchEventsForMouse", {"enabled": False})

    def compose(self, page, text):
        caret = {"selectionStart": len(text), "selectionEnd": len(text)}
        page.context.new_cdp_session(page).send("Input.imeSetComposition", {"text": text} | caret)

    def commit(self, page, text):
        page.keyboard.insert_text(text)


class BrowserConsole:
    """Runs scripts in Firefox's own windows, by the protocol of its developer tools."""

    def __init__(self, path):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(DEADLINE_S)
        wait_until(lambda: self._socket.connect_ex(path) == 0, "Firefox's console")
        self._stream = self._socket.makefile("rb")
        self._receive("applicationType")
        process = self._ask("root", "getProcess", "processDescriptor", id=0)["processDescriptor"]
        self._actor = self._ask(process["actor"], "getTarget", "process")["process"]["consoleActor"]

    def run(self, script):
        reply = self._ask(self._actor, "evaluateJSAsync", "result", text=script)
        assert not reply["hasException"], reply["exceptionMessage"]
        return reply["result"]

    def close(self):
        self._stream.close()
        self._socket.close()

    def _ask(self, actor, kind, wanted, **members):
        packet = json.dumps({"to": actor, "type": kind} | members).encode()
        self._socket.sendall(b"%d:%s" % (len(packet), packet))
        return self._receive(wanted)

    def _receive(self, wanted):
        """The next packet that has this member."""
        while True:
            size = b""
            while (digit := self._stream.read(1)).isdigit():
                size += digit
            packet = json.loads(self._stream.read(int(size)))
            assert "error" not in packet, packet
            if wanted in packet:
                return packet


class Firefox:
    """Playwright drives it by WebDriver BiDi. What that lacks goes by the browser console."""

    name = "firefox"
    options = {
        "channel": "moz-firefox",
        "executable_path": "/usr/bin/firefox-esr",
        "firefox_user_prefs": {
            "devtools.chrome.enabled": True,
            "devtools.debugger.remote-enabled": True,
            "devtools.debugger.prompt-connection": False,
            # Playwright loses a page that comes back from this cache. It turns Chromium's off too.
            "browser.sessionhistory.max_total_viewers": 0,
            "dom.w3c_touch_events.enabled": 1,
            # Each profile gets one process, not several.
            "dom.ipc.processPrelaunch.enabled": False,
            "fission.autostart": False,
        },
    }

    def __init__(self, playwright):
        self._folder = tempfile.TemporaryDirectory()
        path = f"{self._folder.name}/console"
        self._downloads = Path(self._folder.name, "downloads")
        self._downloads.mkdir()
        self.driven = playwright.firefox.launch(
            args=[f"--start-debugger-server={path}"], downloads_path=self._downloads, **self.options
        )
        self._console = BrowserConsole(path)
        # The page's opener policy gives its tab a new context, which must get the overrides again.
        self._console.run("""Services.obs.addObserver(
            (context) => Object.assign(context, context.embedderElement?.overrides),
            "browsing-context-did-set-embedder")""")

    def close(self):
        self._console.close()
        self.driven.close()
        self._folder.cleanup()

    def _in_window_of(self, page, script):
        page.bring_to_front()
        return self._console.run(f"""{{
            const window = Services.wm.getMostRecentWindow("navigator:browser");
            const browser = window.gBrowser.selectedBrowser;
            {script}
        }}""")

    def _override(self, page, **overrides):
        self._in_window_of(
            page,
            f"""browser.overrides = {{...browser.overrides, ...{json.dumps(overrides)}}};
            Object.assign(browser.browsingContext, browser.overrides);""",
        )

    def emulate(self, page, viewport, color_scheme=None, has_touch=False, **options):
        if color_scheme:
            self.set_scheme(page, color_scheme)
        if has_touch:
            self._override(page, touchEventsOverride="enabled")
            # No touch arrives below the window's edge, and its toolbars take some of the room.
            self._in_window_of(page, f"window.resizeTo(600, {viewport['height'] + 200})")

    def set_scheme(self, page, scheme):
        self._override(page, prefersColorSchemeOverride=scheme)

    def duplicate(self, page):
        self._in_window_of(page, "window.duplicateTabIn(window.gBrowser.selectedTab, 'tab')")

    def download(self, button, path):
        """Playwright is not told of a file that a script makes. It is empty until it is whole."""
        button.click()
        (file,) = wait_until(
            lambda: [
                f for f in self._downloads.iterdir() if f.suffix != ".part" and f.stat().st_size
            ],
            "a download",
        )
        shutil.move(file, path)

    def _touch(self, page, x, y, *states):
        self._in_window_of(
            page,
            f"""const [x, y] = [browser.screenX + {x}, browser.screenY + {y}];
            const utils = window.windowUtils;
            for (const state of {json.dumps(states)})
                utils.sendNativeTouchPoint(0, utils[state], x, y, 1, 90, null);""",
        )

    def tap(self, page, x, y):
        self._touch(page, x, y, "TOUCH_CONTACT", "TOUCH_REMOVE")

    @contextlib.contextmanager
    def long_press(self, page, x, y):
        # The desktop's menu would open, and take the keyboard.
        self._in_window_of(
            page,
            "window.document.getElementById('contentAreaContextMenu')"
            ".addEventListener('popupshowing', (event) => event.preventDefault())",
        )
        self._touch(page, x, y, "TOUCH_CONTACT")
        yield
        self._touch(page, x, y, "TOUCH_REMOVE")

    def _with_input_method(self, page, script):
        # The window hears a little later than the page that a field has the focus.
        wait_until(lambda: self._in_window_of(page, "window.windowUtils.IMEStatus"), "a text field")
        self._in_window_of(
            page,
            f"""const ime = (window.ime ??= Cc["@mozilla.org/text-input-processor;1"]
                .createInstance(Ci.nsITextInputProcessor));
            ime.beginInputTransactionForTests(window);
            {script}""",
        )

    def compose(self, page, text):
        self._with_input_method(
            page,
            f"""const text = {json.dumps(text)};
            ime.setPendingCompositionString(text);
            ime.appendClauseToPendingComposition(text.length, ime.ATTR_RAW_CLAUSE);
            ime.setCaretInPendingComposition(text.length);
            ime.flushPendingComposition();""",
        )

    def commit(self, page, text):
        self._with_input_method(page, f"ime.commitCompositionWith({json.dumps(text)})")
