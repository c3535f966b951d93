"""Carries one call to whichever server will answer it."""

import asyncio
import collections
import contextlib
import email.utils
import os
import random
import re
import ssl
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import httpx2

from ._json import encode
from ._notices import Notices, log
from ._problem import Problem

_CONNECT_S = 5.0
_SILENCE_S = 1.0
_PROBE_S = 2.0
_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 1.0
_RETRY_FOR_MS = 60_000
# A shorter outage is not worth a warning.
_QUIET_S = 1.0
# 502 and 504 come from a load balancer in front.
_PASSING = (408, 429, 502, 503, 504)
# In any other member, the server takes a null for absence.
_NULLABLE = ("output", "payload", "state")


@dataclass(frozen=True)
class Call:
    """`members` include the id that `path` names in braces."""

    method: str
    path: str
    members: Mapping[str, Any] = field(repr=False)
    is_repeatable: bool = True
    # For one try, beside its wait_ms.
    timeout_s: float | None = 60.0


@dataclass(frozen=True)
class _Setback:
    """A try that settled nothing."""

    problem: Problem
    may_have_acted: bool
    retry_after_s: float = 0.0


class Link:
    def __init__(
        self,
        servers: str | Sequence[str] | None,
        token: str | None,
        ca_file: str | os.PathLike[str] | None,
        retry_for_ms: int | None,
    ) -> None:
        self.servers = _addresses(servers)
        self._headers = {"Authorization": f"Bearer {_checked(token)}"}
        self._retry_for_s = (_RETRY_FOR_MS if retry_for_ms is None else retry_for_ms) / 1000
        # A server that was never there is a mistake, and one that has gone may be restarting.
        self._expects_a_server = retry_for_ms is not None
        self.standing_notices: collections.Counter[object] = collections.Counter()
        self._current = 0
        self._http = httpx2.AsyncClient(
            verify=ssl.create_default_context(cafile=ca_file) if ca_file else True,
            # A redirect, or a proxy for plain HTTP, would show the token to another host.
            follow_redirects=False,
            trust_env=all(urlsplit(server).scheme == "https" for server in self.servers),
            timeout=httpx2.Timeout(None, connect=_CONNECT_S),
            # With a limit, long polls could keep a heartbeat waiting for a connection.
            limits=httpx2.Limits(max_connections=None),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, call: Call) -> dict[str, Any]:
        """The reply's body. Raises a refusal at once, and a setback when the time is up."""
        try:
            with Notices(self.standing_notices) as notices:
                return await self._persist(call, notices)
        except Problem as problem:
            problem.request_key = call.members.get("request_key")
            raise

    async def _persist(self, call: Call, notices: Notices) -> dict[str, Any]:
        began = time.monotonic()
        give_up_at = None
        in_doubt = None
        pause_s = _FIRST_PAUSE_S
        while True:
            setbacks = []
            # A try that took its time, as a long poll does, has rested enough.
            next_round_at = time.monotonic() + pause_s * random.uniform(0.5, 1)
            for place in self._round():
                outcome = await self._try(self.servers[place], call, time.monotonic() - began)
                if not isinstance(outcome, _Setback):
                    self._current = place
                    return outcome
                log.info("%s %s: %s", call.method, call.path, outcome.problem)
                setbacks.append(outcome)
                # Every standby leads to the same active server, so none is less overloaded.
                is_overloaded = outcome.problem.code == "overloaded"
                if self._current == place and not is_overloaded:
                    self._current = (place + 1) % len(self.servers)
                if outcome.may_have_acted:
                    in_doubt = outcome.problem
                    if not call.is_repeatable:
                        raise _token_in_doubt(in_doubt)
                if is_overloaded:
                    break

            mendable = [each for each in setbacks if each.problem.code != "untrusted_certificate"]
            now = time.monotonic()
            give_up_at = give_up_at or now + self._retry_for_s
            rest_s = max(each.retry_after_s for each in setbacks) + max(next_round_at - now, 0)
            if mendable and not self._expects_a_server:
                raise _nobody_at(self.servers)
            if not mendable or now + rest_s >= give_up_at:
                # A later `overloaded` would say that nothing was done.
                raise in_doubt or (mendable or setbacks)[-1].problem
            if now + rest_s > give_up_at - self._retry_for_s + _QUIET_S:
                mention_outage(notices, mendable[-1].problem)
            await asyncio.sleep(rest_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def _round(self) -> list[int]:
        return [*range(self._current, len(self.servers)), *range(self._current)]

    async def _try(self, server: str, call: Call, elapsed_s: float) -> dict[str, Any] | _Setback:
        members = dict(call.members)
        if wait_ms := members.get("wait_ms") or 0:
            # Never 0, since a feed ends differently for a call that does not wait.
            members["wait_ms"] = wait_ms = max(min(wait_ms, 1), wait_ms - int(elapsed_s * 1000))
        request = self._request(server, call, members)
        try:
            async with asyncio.timeout(call.timeout_s and call.timeout_s + wait_ms / 1000):
                if len(self.servers) > 1 and call.is_repeatable:
                    response = await self._send_watched(server, request)
                else:
                    response = await self._http.send(request)
        # TimeoutError and the errors of TLS are among OSError.
        except (httpx2.RequestError, OSError) as error:
            setback = _setback_of(server, error)
            self._expects_a_server |= setback.may_have_acted
            return setback
        self._expects_a_server = True
        return _outcome_of(server, response)

    def _request(self, server: str, call: Call, members: dict[str, Any]) -> httpx2.Request:
        url = server + re.sub(r"{(\w+)}", lambda name: _segment(members.pop(name[1])), call.path)
        if call.method in ("GET", "DELETE"):
            query = {
                name: str(value).lower() if isinstance(value, bool) else value
                for name, value in members.items()
                if value is not None
            }
            url += "?" + urlencode(query, quote_via=quote) if query else ""
            return self._http.build_request(call.method, url, headers=self._headers)
        body = {name: it for name, it in members.items() if it is not None or name in _NULLABLE}
        headers = self._headers | {"Content-Type": "application/json"}
        return self._http.build_request(call.method, url, headers=headers, content=encode(body))

    async def _send_watched(self, server: str, request: httpx2.Request) -> httpx2.Response:
        """A frozen server looks like a long poll, and would cost a lease before it timed out."""
        async with asyncio.timeout(None) as limit:

            async def watch() -> None:
                # Only silence counts: a server that is stopping refuses probes, yet answers.
                with contextlib.suppress(TimeoutError):
                    while True:
                        await asyncio.sleep(_SILENCE_S)
                        with contextlib.suppress(httpx2.RequestError, ssl.SSLError):
                            async with asyncio.timeout(_PROBE_S):
                                await self._http.get(server + "/healthz")
                limit.reschedule(0)

            watcher = asyncio.create_task(watch())
            try:
                return await self._http.send(request)
            finally:
                watcher.cancel()


def is_outage(problem: Problem) -> bool:
    """Whether the call was given up, rather than refused."""
    return problem.code in ("store_unavailable", "overloaded") or problem.status in _PASSING


def mention_outage(notices: Notices, problem: Problem) -> None:
    notices.give(problem.code, f"Still trying: {problem}")


def _nobody_at(servers: list[str]) -> Problem:
    detail = (
        f"No server can be reached at {', '.join(servers)}. Start `bailiff serve`, or put its "
        "address in BAILIFF_URL. To wait for one that is starting, pass retry_for_ms. "
        "bailiff.run and bailiff.judge need no server."
    )
    return Problem("store_unavailable", detail)


def _addresses(servers: str | Sequence[str] | None) -> list[str]:
    if servers is None:
        servers = os.environ.get("BAILIFF_URL") or "http://127.0.0.1:7433"
    listed = servers.split(",") if isinstance(servers, str) else servers
    addresses = [server.strip().rstrip("/") for server in listed]
    if not addresses or not all(map(_is_address, addresses)):
        # Not quoted, in case it is the token.
        raise ValueError(
            "Give each server as http://HOST:PORT or https://HOST:PORT, with no user or query."
        )
    return addresses


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_place = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return has_place and not re.search(r"[@?#\s]", text)


def _checked(token: str | None) -> str:
    token = (os.environ.get("BAILIFF_TOKEN", "") if token is None else token).strip()
    if not token:
        raise ValueError(
            "There is no token. Pass one, or set BAILIFF_TOKEN. `bailiff serve` puts its first in "
            ".bailiff/admin.token. bailiff.run and bailiff.judge need no server and no token."
        )
    # The HTTP library would quote it in its own complaint.
    if not re.fullmatch(r"[!-~]+", token):
        raise ValueError("The token has a character that no token has. Copy it again.")
    return token


def _segment(name: str) -> str:
    # Unescaped, "." and ".." would be resolved as steps in the path.
    return quote(name, safe="").replace(".", "%2E")


def _setback_of(server: str, error: Exception) -> _Setback:
    """Keeps nothing of the error but words, since it holds the request and so the token."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            detail = (
                f"The certificate of {server} is not trusted: {cause.verify_message}. "
                "If it is your own, name it or its issuer in ca_file."
            )
            return _Setback(Problem("untrusted_certificate", detail), may_have_acted=False)
        cause = cause.__cause__ or cause.__context__
    is_unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
    what = "cannot be reached" if is_unsent else "did not answer"
    detail = f"{server} {what} ({type(error).__name__}). Check that `bailiff serve` runs there."
    return _Setback(Problem("store_unavailable", detail), may_have_acted=not is_unsent)


def _outcome_of(server: str, response: httpx2.Response) -> dict[str, Any] | _Setback:
    status = response.status_code
    try:
        body = response.json()
    except ValueError:
        body = None
    if isinstance(body, dict) and response.is_success:
        return body
    if isinstance(body, dict) and status >= 400 and isinstance(body.get("code"), str):
        problem = Problem(body["code"], body.get("detail", ""), body | {"status": status})
        is_passing = status in _PASSING
    else:
        # A load balancer's page, perhaps. It is not quoted, as it may echo the request.
        is_passing = status in (408, 429) or status >= 500
        code = "overloaded" if status == 429 else "store_unavailable"
        detail = f"{server} answered with status {status}, and not as bailiff does."
        problem = Problem(code if is_passing else "unexpected_reply", detail)
    if not is_passing:
        raise problem
    return _Setback(problem, status >= 500, _seconds(response.headers.get("Retry-After", "")))


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else 0.0


def _token_in_doubt(cause: Problem) -> Problem:
    detail = (
        f"{cause.detail} The token may have been made, and its secret cannot be shown again, so "
        "the call was not repeated. Revoke that name if it is listed, and use another."
    )
    return Problem(cause.code, detail, cause.body)
