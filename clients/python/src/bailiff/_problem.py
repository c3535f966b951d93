"""The error of a call."""

from collections.abc import Mapping
from typing import Any


class Problem(Exception):
    """A refusal by the server, or the client's account of why it has no answer. Act on `code`.

    `status` is None if the client made it. `body` has every member that the server sent, such as
    `version` in a `version_conflict`. To repeat a write later, pass it `request_key` again.
    """

    def __init__(self, code: str, detail: str, body: Mapping[str, Any] | None = None) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.body = dict(body or {})
        self.status: int | None = self.body.get("status")
        self.pointer: str | None = self.body.get("pointer")
        self.request_key: str | None = None

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"
