"""What both of the vendor's APIs share: tokens, the prompt cache, batches and the bill."""

import hashlib
import json
import math
import random
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

PASS = '{"reason": "It reads well.", "verdict": "pass"}'
MOST_MARKS = 4
MINUTE, HOUR, DAY = 60, 3600, 86400


@dataclass(eq=False)
class Rejected(Exception):
    """An error of one request, which each API puts in its own form. It is never billed."""

    status: int
    code: str | None
    message: str
    param: str | None = None


def require(condition, message, param=None, code=None, status=400):
    if not condition:
        raise Rejected(status, code, message, param)


def is_within(value, least, most=math.inf):
    return type(value) is int and least <= value <= most


def page_limit(query, usual, most):
    limit = query.get("limit", str(usual))
    require(limit.isdecimal() and 1 <= int(limit) <= most, f"limit is 1 to {most}.", "limit")
    return int(limit)


def new_id(prefix):
    return prefix + uuid.uuid4().hex[:24]


def as_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def count_tokens(text):
    ascii_bytes = len(text.encode("ascii", "ignore"))
    return math.ceil(ascii_bytes / 4) + len(text) - ascii_bytes


def cut(text, tokens):
    """The longest start of a text that has no more than these tokens."""
    quarters = 0
    for index, character in enumerate(text):
        quarters += 1 if character.isascii() else 4
        if quarters > 4 * tokens:
            return text[:index]
    return text


@dataclass
class Tokens:
    """No token is in two of these, but that `output` includes `thinking`."""

    plain: int = 0
    read: int = 0
    written: int = 0
    written_long: int = 0
    output: int = 0
    thinking: int = 0

    @property
    def input(self):
        return self.plain + self.read + self.written + self.written_long


@dataclass
class Prices:
    """Dollars for a million tokens of input and of output. The rest are multipliers."""

    input: Fraction = Fraction(3)
    output: Fraction = Fraction(15)
    read: Fraction = Fraction(1, 10)
    write: Fraction = Fraction(5, 4)
    long_write: Fraction = Fraction(2)
    batch: Fraction = Fraction(1, 2)

    def __setattr__(self, name, value):
        # By way of its text, 0.05 is a twentieth and not the nearest float.
        super().__setattr__(name, Fraction(str(value)))

    def of(self, tokens):
        weighed = tokens.plain + tokens.read * self.read
        weighed += tokens.written * self.write + tokens.written_long * self.long_write
        return (weighed * self.input + tokens.output * self.output) / 1_000_000


@dataclass
class Part:
    text: str
    # Seconds, if a cache mark follows the text.
    lifetime: int | None = None


@dataclass
class Order:
    """A request to a model, in the terms that decide its cost."""

    body: dict
    messages: list[tuple[str, list[Part]]]
    schema: dict | None
    # Whatever, besides the texts, must be the same for a cached prefix to match.
    setup: list
    limit: int | None
    rate: Fraction = Fraction(1)

    @property
    def parts(self):
        return [part for _, parts in self.messages for part in parts]

    @property
    def prompt(self):
        return "\n\n".join("".join(part.text for part in parts) for _, parts in self.messages)

    def prefixes(self):
        """The digest, the tokens and the mark's lifetime of the prompt up to each part's end."""
        digest = hashlib.sha256(json.dumps([self.body["model"], self.setup]).encode())
        schema = json.dumps(self.schema, ensure_ascii=False, separators=(",", ":"))
        tokens = 0 if self.schema is None else count_tokens(schema)
        for number, (role, parts) in enumerate(self.messages):
            for part in parts:
                digest.update(json.dumps([number, role, part.text]).encode())
                tokens += count_tokens(part.text)
                yield Prefix(digest.digest(), tokens, part.lifetime)

    @property
    def input_tokens(self):
        return max(prefix.tokens for prefix in self.prefixes())


class Prefix(NamedTuple):
    digest: bytes
    tokens: int
    lifetime: int | None


class Entry(NamedTuple):
    since: float
    used: float
    lifetime: int


class Output(NamedTuple):
    text: str
    is_cut: bool
    tokens: Tokens
    is_batched: bool


class Endpoint(NamedTuple):
    read: Callable[[dict], Order]
    write: Callable[[Order, Output], dict]

    def order_in(self, body):
        try:
            return self.read(body)
        except (AttributeError, IndexError, KeyError, TypeError) as error:
            raise Rejected(400, None, f"A member is missing or malformed: {error!r}") from error


@dataclass
class Sale:
    prompt: str
    body: dict
    usage: dict
    cost: Fraction
    batch: str | None
    tokens: Tokens


@dataclass
class Batch:
    id: str
    kind: str
    endpoint: Endpoint
    # Bodies by custom_id. At OpenAI they are known only after validation.
    requests: dict = field(default_factory=dict)
    # In OpenAI's words, for either kind.
    status: str = "in_progress"
    is_foreign: bool = False
    unlisted_looks: int = 0
    created_at: float = field(default_factory=time.time)
    ended_at: float | None = None
    # By custom_id: a reply, a Rejected, or None for a request that never ran.
    results: dict = field(default_factory=dict)
    # Members that only OpenAI shows.
    details: dict = field(default_factory=dict)
    could_hit: int = 0


class Account:
    def __init__(self):
        self.answer = lambda prompt: PASS
        self.thinking_tokens = 0
        self.prices = Prices()
        self.cache_minimum = 1024
        self.batch_hit_share = 1
        self.ends_batches = True
        self.finished_before_cancel = 0
        self.queued_token_limit = None
        self.unlisted_looks = 0
        self.sales = []
        self.files = {}
        self.batches = {}
        self.lock = threading.RLock()
        self._cache = {}
        self._aged = 0
        self._random = random.Random(1)

    @property
    def bill(self):
        return sum((sale.cost for sale in self.sales), Fraction(0))

    def age_cache(self, seconds):
        """As if this long had passed. Only the cache notices."""
        self._aged += seconds

    def now(self):
        return time.monotonic() + self._aged

    def sell(self, endpoint, body, arrival, batch=None):
        """The reply, and the prefixes to `remember` when it is given."""
        order = endpoint.order_in(body)
        is_foreign = batch is not None and batch.is_foreign
        text = PASS if is_foreign else self.answer(order.prompt)
        if isinstance(text, Rejected):
            raise replace(text)
        with self.lock:
            tokens, prefixes = self._count_input(order, arrival, batch)
            needed = self.thinking_tokens + count_tokens(text)
            tokens.output = needed if order.limit is None else min(needed, order.limit)
            tokens.thinking = min(self.thinking_tokens, tokens.output)
            text = cut(text, tokens.output - tokens.thinking)
            reply = endpoint.write(order, Output(text, tokens.output < needed, tokens, bool(batch)))
            cost = self.prices.of(tokens) * (self.prices.batch if batch else order.rate)
            if not is_foreign:
                sale = Sale(order.prompt, body, reply["usage"], cost, batch and batch.id, tokens)
                self.sales.append(sale)
        return reply, prefixes

    def _count_input(self, order, arrival, batch):
        # Only a prefix that this request marks can be read, which is the least that is promised.
        prefixes = list(order.prefixes())
        marked = [one for one in prefixes if one.lifetime and one.tokens >= self.cache_minimum]
        hits = [one for one in marked if self._entry(one, arrival)]
        if hits and batch and not self._is_lucky(batch):
            hits = []
        tokens = Tokens(read=hits[-1].tokens if hits else 0)
        for prefix in marked:
            fresh = max(0, prefix.tokens - tokens.input)
            if prefix.lifetime >= HOUR:
                tokens.written_long += fresh
            else:
                tokens.written += fresh
        tokens.plain = prefixes[-1].tokens - tokens.input
        # A read renews an entry for as long as was paid for.
        paid = {one.digest: self._cache[one.digest].lifetime for one in hits}
        return tokens, [one._replace(lifetime=paid.get(one.digest, one.lifetime)) for one in marked]

    def _entry(self, prefix, at):
        entry = self._cache.get(prefix.digest)
        return entry if entry and entry.since <= at < entry.used + entry.lifetime else None

    def _is_lucky(self, batch):
        """Hits are spread evenly, so that a test can work out the bill."""
        share = Fraction(str(self.batch_hit_share))
        batch.could_hit += 1
        return int(batch.could_hit * share) > int((batch.could_hit - 1) * share)

    def remember(self, prefixes):
        with self.lock:
            now = self.now()
            for prefix in prefixes:
                old = self._entry(prefix, now)
                self._cache[prefix.digest] = Entry(old.since if old else now, now, prefix.lifetime)

    def add_batch(self, batch):
        batch.unlisted_looks = 0 if batch.is_foreign else self.unlisted_looks
        self.batches[batch.id] = batch
        return batch

    def batch_of(self, kind, batch_id):
        batch = self.batches.get(batch_id)
        require(batch and batch.kind == kind, f"There is no batch {batch_id}.", status=404)
        return batch

    def look_at_batches(self, kind):
        """Those that one list call can show, newest first."""
        batches = [batch for batch in reversed(self.batches.values()) if batch.kind == kind]
        listed = [batch for batch in batches if not batch.unlisted_looks]
        for batch in batches:
            batch.unlisted_looks = max(0, batch.unlisted_looks - 1)
        return listed

    def run_batch(self, batch, finished, status):
        results = dict.fromkeys(batch.requests)
        for custom_id in list(batch.requests)[:finished]:
            try:
                body = batch.requests[custom_id]
                results[custom_id], prefixes = self.sell(batch.endpoint, body, self.now(), batch)
                self.remember(prefixes)
            except Rejected as rejected:
                results[custom_id] = rejected
        batch.results = dict(self._random.sample(list(results.items()), len(results)))
        batch.status, batch.ended_at = status, time.time()


def beyond(cursor, items):
    """What a list has after the item with this id, or all of it for no id."""
    if cursor is None:
        return items
    ids = [item.id for item in items]
    require(cursor in ids, f"The list has no {cursor}.")
    return items[ids.index(cursor) + 1 :]


def page_of(shown, has_more):
    first, last = (shown[0]["id"], shown[-1]["id"]) if shown else (None, None)
    return {"data": shown, "first_id": first, "last_id": last, "has_more": has_more}
