"""Says why a call is held up, without saying it again and again."""

import logging
from collections import Counter
from typing import Self

# It has no handler, so Python prints its warnings unless the program has set up logging.
log = logging.getLogger("bailiff")


class Notices:
    """Those of one call. `standing` counts the client's calls that each reason is holding up."""

    def __init__(self, standing: Counter[object]) -> None:
        self._standing = standing
        self._own: set[object] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._standing -= Counter(self._own)

    @property
    def has_any(self) -> bool:
        return bool(self._own)

    def give(self, reason: object, words: str) -> None:
        """A thousand calls that are stuck for one reason make one warning."""
        if reason in self._own:
            return
        if not self._standing[reason]:
            log.warning("%s", words)
        self._own.add(reason)
        self._standing[reason] += 1
