"""Shows the program's progress line and notices, where someone is watching."""

import os
import sys
from typing import Any

_NOTEBOOK_COLUMNS = 120


class Screen:
    """A terminal."""

    def open_terminal(self) -> tuple[int, int]:
        """Both ends of a new one, which is as wide."""
        import termios  # Windows has none, and can still use Client.

        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (24, self.columns()))
        return ours, theirs

    def columns(self) -> int:
        try:
            return os.get_terminal_size(sys.stderr.fileno()).columns
        except OSError:
            return 0

    def draw(self, line: str) -> None:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    def note(self, line: str) -> None:
        self.draw(line + "\n")


class Notebook(Screen):
    def __init__(self) -> None:
        self._handle: Any = None

    def columns(self) -> int:
        return _NOTEBOOK_COLUMNS

    def draw(self, line: str) -> None:
        bundle = {"text/plain": line}
        if self._handle is not None:
            self._handle.update(bundle, raw=True)
        elif line:
            display = sys.modules["IPython.display"].display
            self._handle = display(bundle, raw=True, display_id=True)

    def note(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)


def find_screen() -> Screen | None:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return Notebook()
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    return Screen() if is_terminal and os.environ.get("TERM") != "dumb" else None
