"""The data folder: where it is, whose turn it is, and the names that it lends to data in memory."""

import contextlib
import contextvars
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from .._notices import log
from .._problem import Problem
from .program import Slot

_POLL_S = 0.01
_PATIENCE_S = 3
_Hold = Literal["shared", "alone"]

# A judge's thread inherits it from the call that asks.
_judging_in: contextvars.ContextVar[tuple[Path, ...]] = contextvars.ContextVar(
    "judging", default=()
)


def nearest_config() -> Path | None:
    here = Path.cwd()
    places = (folder / "bailiff.yaml" for folder in (here, *here.parents))
    return next(filter(os.path.exists, places), None)


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextlib.contextmanager
    def lend_name(self, name: str) -> Iterator[str]:
        """A path at which the program reads `Slot.SOURCE`.

        An item is named after its file, and is gone once that is. So the path is a link while
        calls need it, and an empty file in between. Each process finds its own data behind it.
        """
        names = self.path / "python"
        self._make()
        names.mkdir(exist_ok=True)
        with _open(names) as descriptor:
            _await_lock(descriptor, "shared", f"Waiting for another call to leave {names}.")
            try:
                _put(names / name, Slot.SOURCE.path)
                yield os.path.join(".", os.path.relpath(names / name))
            finally:
                _unlock(descriptor)
                if _try_lock(descriptor, "alone"):
                    for entry in list(os.scandir(names)):
                        if entry.is_symlink():
                            _put(Path(entry.path), None)

    def shared(self) -> contextlib.AbstractContextManager[None]:
        """For a call that uses the config's routes, and must not be given another's function."""
        return self._turn("shared")

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """For a call with functions. Only the routes of the folder's holder are called."""
        with self._turn("alone"), _open(self.path / "server.lock", os.O_CREAT) as server:
            # While this is held, no server can start and take the open questions to its routes.
            if not _try_lock(server, "shared"):
                raise Problem(
                    "folder_served",
                    f"`bailiff serve` holds {self.path}, and would use its own routes in place of "
                    "the function. Nothing was asked. Stop it, name another folder with data=, "
                    "or answer through the server with Client.work.",
                )
            with _open(self.path / "lock", os.O_CREAT) as holder:
                _await_lock(holder, "shared", f"Waiting for the command that holds {self.path}.")
            token = _judging_in.set((*_judging_in.get(), self.path.resolve()))
            try:
                yield
            finally:
                _judging_in.reset(token)

    @contextlib.contextmanager
    def _turn(self, how: _Hold) -> Iterator[None]:
        if self.path.resolve() in _judging_in.get():
            raise Problem(
                "bad_input",
                f"A judge cannot ask in {self.path}, where it is being waited for. "
                "Name another folder with data=.",
            )
        self._make()
        with _open(self.path) as descriptor:
            _await_lock(descriptor, how, f"Waiting for another call's turn in {self.path} to end.")
            yield

    def _make(self) -> None:
        """As the program would."""
        try:
            if not self.path.is_dir():
                self.path.mkdir(0o700, parents=True, exist_ok=True)
                (self.path / ".gitignore").write_text("*\n")
        except OSError as error:
            detail = f"The data folder cannot be used: {error}. Name another with data=."
            raise Problem("bad_input", detail) from None


def _put(path: Path, target: str | None) -> None:
    """Puts a link there, or else an empty file, in one step."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    draft.symlink_to(target) if target else draft.touch()
    draft.replace(path)


@contextlib.contextmanager
def _open(path: Path, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | flags, 0o600)
    try:
        yield descriptor
    finally:
        # To close it is not enough if this process has forked meanwhile.
        _unlock(descriptor)
        os.close(descriptor)


def _await_lock(descriptor: int, how: _Hold, notice: str) -> None:
    mention_at = time.monotonic() + _PATIENCE_S
    while not _try_lock(descriptor, how):
        if time.monotonic() > mention_at:
            log.warning("%s", notice)
            mention_at = float("inf")
        time.sleep(_POLL_S)


def _try_lock(descriptor: int, how: _Hold) -> bool:
    import fcntl  # Windows has none, and can still use Client.

    try:
        fcntl.flock(
            descriptor, (fcntl.LOCK_SH if how == "shared" else fcntl.LOCK_EX) | fcntl.LOCK_NB
        )
    except BlockingIOError:
        return False
    return True


def _unlock(descriptor: int) -> None:
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_UN)
