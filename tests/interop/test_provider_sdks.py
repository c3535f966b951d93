"""The official SDKs work against the vendor, and its bill agrees with sums worked out beforehand.

Sums are in millionths of a dollar: 3 for a token of input, and 15 for one of output.
"""

import contextlib
import http.client
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import anthropic
import httpx2
import openai
import pytest
import sdk_types
import vendor_anthropic
import vendor_openai
from harness import CHECKOUT, DEADLINE_S, PASS
from sdk_types import Misfit, check_reply, check_request
from vendor import HANG_UP, KEY, Rejected, Vendor, count_tokens

GPT, CLAUDE = "gpt-5.6", "claude-sonnet-5-5"
CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
SHARED = "s" * 8000  # 2,000 tokens
QUESTION = "q" * 400  # 100 tokens
SCHEMA = {"type": "object"}  # 17 bytes without the space, so 5 tokens
OUTPUT = 12 * 15  # A pass has 47 bytes.
PLAIN = 2100 * 3 + OUTPUT
WRITE = 2000 * Fraction("3.75") + 100 * 3 + OUTPUT
READ = 2000 * Fraction("0.3") + 100 * 3 + OUTPUT
API_ERRORS = (openai.APIStatusError, anthropic.APIStatusError)


def client_of(sdk, url):
    direct = httpx2.Client(trust_env=False)
    options = {"max_retries": 0, "timeout": DEADLINE_S, "_strict_response_validation": True}
    return sdk(api_key=KEY, base_url=url, http_client=direct, **options)


def texts_of(shared):
    return [shared] if isinstance(shared, str) else shared


class OpenAI:
    kind = "openai"

    def __init__(self, vendor):
        self.sdk = client_of(openai.OpenAI, f"{vendor.url}/v1")
        self.batches = self.sdk.batches

    def messages(self, question, shared, is_marked):
        mark = {"prompt_cache_breakpoint": {"mode": "explicit"}} if is_marked else {}
        parts = [{"type": self.part_type, "text": text} | mark for text in texts_of(shared)]
        return [{"role": "developer", "content": parts}, {"role": "user", "content": question}]

    def line(self, custom_id, body):
        return {"custom_id": custom_id, "method": "POST", "url": self.path, "body": body}

    def upload(self, *lines):
        content = "".join(json.dumps(line) + "\n" for line in lines).encode()
        return self.sdk.files.create(file=("batch.jsonl", content), purpose="batch").id

    def create(self, file_id, **more):
        return self.batches.create(
            input_file_id=file_id, endpoint=self.path, completion_window="24h", **more
        ).id

    def submit(self, bodies):
        return self.create(self.upload(*(self.line(f"n{n}", b) for n, b in enumerate(bodies))))

    def has_ended(self, batch_id):
        return self.batches.retrieve(batch_id).status not in ("validating", "in_progress")

    def outcomes(self, batch_id):
        batch, outcomes = self.batches.retrieve(batch_id), {}
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            for line in map(json.loads, self.sdk.files.content(file_id).iter_lines()):
                status = line["response"] and line["response"]["status_code"]
                assert (status == 200) == (file_id == batch.output_file_id)
                outcomes[line["custom_id"]] = {200: "done", None: "not run"}.get(status, "error")
        return outcomes


class Chat(OpenAI):
    path, part_type = CHAT, "text"

    def body(self, question=QUESTION, shared=SHARED, is_marked=False, schema=None, limit=1000):
        body = {"model": GPT, "messages": self.messages(question, shared, is_marked)}
        if schema:
            form = {"name": "verdict", "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        return body | {"max_completion_tokens": limit, "prompt_cache_options": {"mode": "explicit"}}

    def send(self, body, **more):
        """The reply's text, and whether it was cut off."""
        choice = self.sdk.chat.completions.create(**body, **more).choices[0]
        return choice.message.content, choice.finish_reason == "length"


class Responses(OpenAI):
    path, part_type = RESPONSES, "input_text"

    def body(self, question=QUESTION, shared=SHARED, is_marked=False, schema=None, limit=1000):
        body = {"model": GPT, "input": self.messages(question, shared, is_marked), "store": False}
        if schema:
            body["text"] = {"format": {"type": "json_schema", "name": "verdict", "schema": schema}}
        return body | {"max_output_tokens": limit, "prompt_cache_options": {"mode": "explicit"}}

    def send(self, body, **more):
        response = self.sdk.responses.create(**body, **more)
        reason = response.incomplete_details and response.incomplete_details.reason
        assert response.status == ("incomplete" if reason else "completed")
        return response.output_text, reason == "max_output_tokens"


class Messages:
    kind, path = "anthropic", MESSAGES

    def __init__(self, vendor):
        self.sdk = client_of(anthropic.Anthropic, vendor.url)
        self.batches = self.sdk.messages.batches

    def body(self, question=QUESTION, shared=SHARED, is_marked=False, schema=None, limit=1000):
        mark = {"cache_control": {"type": "ephemeral"}} if is_marked else {}
        system = [{"type": "text", "text": text} | mark for text in texts_of(shared)]
        body = {"model": CLAUDE, "max_tokens": limit, "system": system}
        if schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body | {"messages": [{"role": "user", "content": question}]}

    def send(self, body, **more):
        message = self.sdk.messages.create(**body, **more)
        text = "".join(block.text for block in message.content if block.type == "text")
        return text, message.stop_reason == "max_tokens"

    def submit(self, bodies):
        requests = [{"custom_id": f"n{n}", "params": body} for n, body in enumerate(bodies)]
        return self.batches.create(requests=requests).id

    def has_ended(self, batch_id):
        return self.batches.retrieve(batch_id).processing_status == "ended"

    def outcomes(self, batch_id):
        words = {"succeeded": "done", "errored": "error"}
        lines = self.batches.results(batch_id)
        return {line.custom_id: words.get(line.result.type, "not run") for line in lines}


@pytest.fixture
def vendor():
    """Each of its replies must fit the SDKs' types."""
    with contextlib.closing(Vendor()) as vendor:
        yield vendor
    for reply in vendor.replies:
        check_reply(*reply)


@pytest.fixture(params=[Chat, Responses, Messages])
def api(request, vendor):
    return request.param(vendor)


@pytest.fixture
def chat(vendor):
    return Chat(vendor)


@pytest.fixture
def messages(vendor):
    return Messages(vendor)


def costs(vendor):
    return [sale.cost * 1_000_000 for sale in vendor.sales]


@contextlib.contextmanager
def refused(status, match=None):
    with pytest.raises(API_ERRORS, match=match) as caught:
        yield caught
    assert caught.value.status_code == status


def post(vendor, path, body, headers):
    """For what an SDK will not send. Returns the status."""
    connection = http.client.HTTPConnection(vendor.url.removeprefix("http://"), timeout=DEADLINE_S)
    with contextlib.closing(connection):
        connection.request("POST", path, body, headers)
        return connection.getresponse().status


def test_the_vendor_needs_only_the_standard_library():
    command = ["/usr/bin/python3", "-S", "-B", "-c", "import vendor; vendor.Vendor().close()"]
    subprocess.run(command, cwd=CHECKOUT / "tests/e2e", check=True, timeout=DEADLINE_S)


def test_a_route_has_the_vendors_prices(vendor):
    route = vendor.route("openai", name="judge", api_key_env=None)
    assert (route["name"], route["base_url"]) == ("judge", f"{vendor.url}/v1")
    assert "api_key_env" not in route
    assert list(route["price"].values()) == [3, 15, 0.3, 3.75]


def test_the_models_can_be_looked_up(vendor, chat, messages):
    assert [model.id for model in chat.sdk.models.list()] == [GPT]
    assert messages.sdk.models.retrieve(CLAUDE).id == CLAUDE
    sdk_types.check_traffic(vendor)
    with refused(404):
        messages.sdk.models.retrieve("another")


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("abcd", 1), ("abcde", 2), ("灯台🕯", 3), ("a灯b", 2)]
)
def test_a_token_is_four_ascii_bytes_or_one_other_character(text, tokens):
    assert count_tokens(text) == tokens


def test_a_call_is_answered_and_billed(vendor, api):
    assert api.send(api.body()) == (PASS, False)
    [sale] = vendor.sales
    assert (sale.prompt, sale.body, sale.batch) == (f"{SHARED}\n\n{QUESTION}", api.body(), None)
    assert vendor.bill == Fraction("0.00648")


def test_each_text_is_rounded_up_and_the_schema_is_input(vendor, api):
    api.send(api.body("灯台?", ["a", "b"], schema=SCHEMA))
    assert costs(vendor) == [(5 + 1 + 1 + 3) * 3 + OUTPUT]


def test_prices_can_be_set(vendor, api):
    vendor.prices.input, vendor.prices.read = 2, 0.05
    for _ in range(2):
        api.send(api.body(is_marked=True))
    assert costs(vendor) == [5000 + 200 + OUTPUT, 200 + 200 + OUTPUT]


def test_flex_is_at_half_price(vendor, chat):
    assert (
        chat.sdk.chat.completions.create(**chat.body(), service_tier="flex").service_tier == "flex"
    )
    assert costs(vendor) == [3240]


@pytest.mark.parametrize(
    ("thinking", "text", "billed"),
    [(7, PASS, 19), (8, PASS, 20), (15, PASS[:20], 20), (99, "", 20)],
)
def test_the_output_limit_covers_thinking_and_text(vendor, api, thinking, text, billed):
    vendor.thinking_tokens = thinking
    assert api.send(api.body(limit=20)) == (text, text != PASS)
    assert costs(vendor) == [6300 + billed * 15]


def test_without_a_mark_nothing_is_cached(vendor, api):
    for _ in range(2):
        api.send(api.body())
    assert costs(vendor) == [PLAIN, PLAIN]


def test_a_marked_prefix_is_written_once_and_then_read(vendor, api):
    for letter in "abc":
        api.send(api.body(letter * 400, is_marked=True))
    assert costs(vendor) == [WRITE, READ, READ] == [7980, 1080, 1080]


def test_openai_includes_cached_tokens_in_its_totals(vendor, chat):
    body = chat.body(is_marked=True)
    usages = [chat.sdk.chat.completions.create(**body).usage for _ in range(2)]
    details = [usage.prompt_tokens_details for usage in usages]
    body = Responses(vendor).body(shared="r" * 8000, is_marked=True)
    usages += [chat.sdk.responses.create(**body).usage for _ in range(2)]
    details += [usage.input_tokens_details for usage in usages[2:]]
    assert [(d.cache_write_tokens, d.cached_tokens) for d in details] == [(2000, 0), (0, 2000)] * 2
    assert {usage.total_tokens for usage in usages} == {2112}
    assert usages[1].prompt_tokens == usages[3].input_tokens == 2100


def test_anthropic_gives_cached_tokens_apart(messages):
    usages = [messages.sdk.messages.create(**messages.body(is_marked=True)).usage for _ in range(2)]
    figures = [
        (usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens)
        for usage in usages
    ]
    assert figures == [(100, 2000, 0), (100, 0, 2000)]


@pytest.mark.parametrize("api", [Chat, Responses], indirect=True)
def test_by_default_openai_charges_to_write_the_whole_prompt(vendor, api):
    for letter in "aba":
        api.send(api.body(letter * 400) | {"prompt_cache_options": openai.omit})
    assert costs(vendor) == [7875 + OUTPUT, 7875 + OUTPUT, 630 + OUTPUT]


def test_a_mark_does_not_turn_off_openais_own(vendor, chat):
    for letter in "ab":
        chat.send(chat.body(letter * 400, is_marked=True) | {"prompt_cache_options": openai.omit})
    assert costs(vendor) == [7875 + OUTPUT, 600 + 375 + OUTPUT]


@pytest.mark.parametrize(("tokens", "read"), [(1018, 0), (1019, 1024)])
def test_the_least_that_is_cached_is_1024_tokens_with_the_schema(vendor, api, tokens, read):
    for _ in range(2):
        api.send(api.body(shared="s" * 4 * tokens, is_marked=True, schema=SCHEMA))
    assert (vendor.sales[0].tokens.written, vendor.sales[1].tokens.read) == (read, read)


def test_another_schema_model_or_text_misses_the_cache(vendor, api):
    body = api.body(is_marked=True, schema=SCHEMA)
    api.send(body)
    api.send(body | {"model": "another"})
    api.send(api.body(is_marked=True, schema={"type": "string"}))
    api.send(api.body(shared=SHARED[1:] + "t", is_marked=True, schema=SCHEMA))
    assert costs(vendor) == [WRITE + 5 * Fraction("3.75")] * 4


def test_the_longest_cached_prefix_is_read_and_the_rest_written(vendor, api):
    for letter in "aba":
        api.send(api.body(shared=[SHARED, letter * 4000], is_marked=True))
    assert costs(vendor) == [WRITE + 3750, READ + 3750, READ + 300]


def test_an_entry_lasts_from_its_last_use(vendor, api):
    lifetime = 300 if api.kind == "anthropic" else 1800
    for pause in (0, lifetime - 100, lifetime - 100, lifetime):
        vendor.age_cache(pause)
        api.send(api.body(is_marked=True))
    assert costs(vendor) == [WRITE, READ, READ, WRITE]


def test_an_hour_at_anthropic_costs_double(vendor, messages):
    body = messages.body(shared=[SHARED, "t" * 4000], is_marked=True)
    body["system"][0]["cache_control"] = {"type": "ephemeral", "ttl": "1h"}
    split = messages.sdk.messages.create(**body).usage.cache_creation
    assert (split.ephemeral_1h_input_tokens, split.ephemeral_5m_input_tokens) == (2000, 1000)
    vendor.age_cache(3000)
    messages.send(body)
    assert costs(vendor) == [12000 + 3750 + 300 + OUTPUT, READ + 3750]


def test_anthropics_cache_can_be_warmed_with_no_output(vendor, messages):
    assert messages.send(messages.body(is_marked=True, limit=0)) == ("", True)
    messages.send(messages.body(is_marked=True))
    assert costs(vendor) == [WRITE - OUTPUT, READ]


def test_calls_that_run_together_all_pay_to_write(vendor, api):
    together = threading.Barrier(3, timeout=DEADLINE_S)
    vendor.hook = lambda _, moment: moment == "before" and together.wait()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(api.send, [api.body(is_marked=True)] * 3))
    assert costs(vendor) == [WRITE] * 3


def test_an_entry_is_of_no_use_while_its_reply_is_held(vendor, api):
    def overtake(_, moment):
        if moment == "after" and len(vendor.sales) == 1:
            api.send(api.body(is_marked=True))

    vendor.hook = overtake
    for _ in range(2):
        api.send(api.body(is_marked=True))
    assert costs(vendor) == [WRITE, WRITE, READ]


def test_a_wrong_key_is_turned_away(vendor, api):
    api.sdk = api.sdk.with_options(api_key="sk-another")
    with refused(401):
        api.send(api.body())
    assert vendor.bill == 0


def test_anthropic_takes_either_header_and_minds_the_version(vendor, messages):
    body = json.dumps(messages.body() | {"temperature": 0})
    versions = [{"anthropic-version": "2023-06-01"}, {"anthropic-version": "2026-10-21"}, {}]
    statuses = [post(vendor, MESSAGES, body, {"x-api-key": KEY} | version) for version in versions]
    assert statuses == [200, 400, 400]


def test_a_body_may_come_in_chunks(vendor, chat):
    body = json.dumps(chat.body()).encode()
    assert post(vendor, CHAT, iter([body[:9], body[9:]]), {"Authorization": f"Bearer {KEY}"}) == 200


@pytest.mark.parametrize(
    ("path", "known"),
    [
        (CHAT, vendor_openai.CHAT_MEMBERS),
        (RESPONSES, vendor_openai.RESPONSES_MEMBERS),
        (MESSAGES, vendor_anthropic.MEMBERS.split()),
    ],
)
def test_the_vendor_knows_the_members_that_the_sdks_do(path, known):
    members, _ = sdk_types.members_of(sdk_types.types_for("POST", path)[0])
    assert set(known) == set(members)


def test_unknown_members_and_a_fifth_mark_are_turned_away(vendor, api):
    with refused(400, "colour"):
        api.send(api.body(), extra_body={"colour": "red"})
    with refused(400, "At most 4"):
        api.send(api.body(shared=[SHARED] * 5, is_marked=True))
    assert vendor.bill == 0
    api.send(api.body(shared=[SHARED] * 4, is_marked=True))


def test_a_reasoning_model_does_not_take_max_tokens(chat):
    with refused(400) as caught:
        chat.send(chat.body(), max_tokens=100)
    assert (caught.value.code, caught.value.param) == ("unsupported_parameter", "max_tokens")


def test_anthropic_does_not_take_an_enum_beside_a_list_of_types(messages):
    verdict = {"enum": ["pass", None]}
    messages.send(messages.body(schema=SCHEMA | {"properties": {"verdict": verdict}}))
    verdict["type"] = ["string", "null"]
    with refused(400, "enum"):
        messages.send(messages.body(schema=SCHEMA | {"properties": {"verdict": verdict}}))


def test_a_rejection_comes_in_each_providers_form(vendor, chat, messages):
    vendor.answer = lambda _: Rejected(429, "insufficient_quota", "No credit is left.")
    with pytest.raises(openai.RateLimitError) as caught:
        chat.send(chat.body())
    assert caught.value.code == "insufficient_quota"
    vendor.answer = lambda _: Rejected(429, "enforced_spend_limit_reached", "The cap is hit.")
    with pytest.raises(anthropic.RateLimitError) as caught:
        messages.send(messages.body())
    assert caught.value.error_code == "enforced_spend_limit_reached"
    assert vendor.bill == 0


def test_files_are_kept_listed_and_deleted(vendor, chat):
    files = chat.sdk.files
    content = json.dumps(chat.line("a", chat.body("灯台")), ensure_ascii=False).encode() + b"\r\n"
    expiry = {"anchor": "created_at", "seconds": 3600}
    made = [
        files.create(file=("a.jsonl", content), purpose=purpose, expires_after=expiry)
        for purpose in ("batch", "user_data", "batch", "batch")
    ]
    assert made[0].expires_at - made[0].created_at == 3600
    assert files.content(made[0].id).content == content
    assert list(files.list(purpose="batch", limit=2)) == [made[3], made[2], made[0]]
    assert all(files.delete(file.id).deleted for file in made)
    assert not vendor.files
    with refused(404):
        files.content(made[0].id)
    sdk_types.check_traffic(vendor)


def test_a_batch_is_at_half_price_and_out_of_order(vendor, api):
    batch_id = api.submit([api.body()] * 10)
    outcomes, ids = api.outcomes(batch_id), [f"n{number}" for number in range(10)]
    assert outcomes == dict.fromkeys(ids, "done")
    assert list(outcomes) != ids
    assert vendor.bill == Fraction("0.0324")
    assert {sale.batch for sale in vendor.sales} == {batch_id}
    sdk_types.check_traffic(vendor)


@pytest.mark.parametrize(("share", "hits"), [(1, 10), (0.3, 3), (0, 0)])
def test_in_a_batch_the_discounts_combine(vendor, api, share, hits):
    vendor.batch_hit_share = share
    api.outcomes(api.submit([api.body(is_marked=True)] * 11))
    assert sorted(costs(vendor)) == [540] * hits + [3990] * (11 - hits)


def test_a_batch_that_is_made_twice_is_billed_twice(vendor, api):
    forgotten, polled = (api.submit([api.body()]) for _ in range(2))
    assert api.has_ended(polled)
    assert [sale.batch for sale in vendor.sales] == [forgotten, polled]


def test_a_bad_request_fails_alone_in_its_batch(vendor, api):
    vendor.answer = lambda prompt: Rejected(400, None, "No.") if "bad" in prompt else PASS
    batch_id = api.submit([api.body(), api.body("bad"), api.body() | {"colour": "red"}])
    assert api.outcomes(batch_id) == {"n0": "done", "n1": "error", "n2": "error"}
    assert costs(vendor) == [3240]


@pytest.mark.parametrize("status", ["expired", "cancelled"])
def test_a_batch_that_ends_early_is_billed_for_what_ran(vendor, api, status):
    vendor.ends_batches = False
    batch_id = api.submit([api.body()] * 3)
    assert not api.has_ended(batch_id)
    vendor.end_batches(2, status)
    assert api.outcomes(batch_id) == {"n0": "done", "n1": "done", "n2": "not run"}
    assert costs(vendor) == [3240, 3240]
    batch = api.batches.retrieve(batch_id)
    if api.kind == "openai":
        assert (batch.status, batch.request_counts.completed) == (status, 2)
    else:
        assert getattr(batch.request_counts, status.replace("ll", "l")) == 1


def test_a_cancel_keeps_what_has_finished(vendor, api):
    vendor.ends_batches, vendor.finished_before_cancel = False, 1
    batch_id = api.submit([api.body()] * 2)
    assert {"cancelling", "canceling"} & set(
        map(str, api.batches.cancel(batch_id).to_dict().values())
    )
    assert api.outcomes(batch_id) == {"n0": "done", "n1": "not run"}
    assert costs(vendor) == [3240]
    with pytest.raises(API_ERRORS):
        api.batches.cancel(batch_id)
    sdk_types.check_traffic(vendor)


def test_batches_are_listed_in_pages_newest_first(vendor, api):
    ids = [api.submit([api.body()]) for _ in range(4)]
    ids.append(vendor.add_foreign_batch(api.kind, 3).id)
    vendor.add_foreign_batch("openai" if api.kind == "anthropic" else "anthropic", 1)
    assert [batch.id for batch in api.batches.list(limit=2)] == ids[::-1]
    assert [request.step for request in vendor.requests].count("list") == 3
    assert sorted(api.outcomes(ids[-1])) == ["foreign-0", "foreign-1", "foreign-2"]
    assert len(vendor.sales) == 4
    sdk_types.check_traffic(vendor)


def test_anthropics_list_can_be_paged_backwards(messages):
    ids = [messages.submit([messages.body()]) for _ in range(4)]
    listed = messages.batches.list(before_id=ids[0], limit=2)
    assert [batch.id for batch in listed] == [ids[2], ids[1], ids[3]]


def test_a_new_batch_may_be_unlisted_at_first(vendor, api):
    vendor.unlisted_looks = 2
    api.submit([api.body()])
    assert [len(api.batches.list().data) for _ in range(3)] == [0, 0, 1]


def test_openai_finds_a_missing_file_only_after_create(vendor, chat):
    file_id = chat.upload(chat.line("a", chat.body()))
    batch_id = chat.create(file_id, metadata={"key": "k1"})
    chat.sdk.files.delete(file_id)
    batch = chat.batches.retrieve(batch_id)
    assert (batch.status, batch.metadata, vendor.bill) == ("failed", {"key": "k1"}, 0)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"custom_id": "a"}, "duplicate_custom_id"),
        ({"custom_id": 2}, "invalid_custom_id"),
        ({"url": RESPONSES}, "mismatched_endpoint"),
        ({"body": {"model": "another"}}, "mismatched_model"),
    ],
)
def test_one_bad_line_fails_a_batch_at_openai(vendor, chat, change, code):
    file_id = chat.upload(chat.line("a", chat.body()), chat.line("b", chat.body()) | change)
    batch = chat.batches.retrieve(chat.create(file_id))
    [error] = batch.errors.data
    assert (batch.status, error.code, error.line, vendor.bill) == ("failed", code, 2, 0)


def test_openais_queue_is_shared_by_the_running_batches(vendor, chat):
    vendor.ends_batches, vendor.queued_token_limit = False, 4200
    batches = [chat.batches.retrieve(chat.submit([chat.body()])) for _ in range(3)]
    assert [batch.status for batch in batches] == ["in_progress", "in_progress", "failed"]
    assert batches[2].errors.data[0].code == "token_limit_exceeded"
    vendor.end_batches()
    assert not chat.has_ended(chat.submit([chat.body()] * 2))


@pytest.mark.parametrize("names", [[""], ["a:b"], ["é"], ["a" * 65], ["a", "a"]])
def test_anthropic_turns_away_a_bad_custom_id(vendor, messages, names):
    requests = [{"custom_id": name, "params": messages.body()} for name in names]
    with refused(400, "custom_id"):
        messages.batches.create(requests=requests)
    assert not vendor.batches


def test_anthropic_deletes_a_batch_only_once_it_has_ended(vendor, messages):
    vendor.ends_batches = False
    batch_id = messages.submit([messages.body()] * 2)
    batch = messages.batches.retrieve(batch_id)
    assert (batch.request_counts.processing, batch.results_url) == (2, None)
    with refused(400):
        messages.batches.delete(batch_id)
    vendor.end_batches()
    assert messages.batches.delete(batch_id).message_batch_id == batch_id
    assert not vendor.batches
    with refused(404):
        messages.batches.retrieve(batch_id)
    sdk_types.check_traffic(vendor)


def test_the_hook_sees_both_sides_of_each_step(vendor, chat):
    seen = []
    vendor.hook = lambda *at: seen.append(at)
    chat.send(chat.body())
    chat.batches.cancel(chat.submit([chat.body()]))
    batch = chat.batches.retrieve(chat.batches.list().data[0].id)
    chat.sdk.files.content(batch.error_file_id)
    chat.sdk.files.delete(chat.sdk.files.list().data[0].id)
    steps = "call upload create cancel list poll results list_files delete"
    assert seen == [(step, moment) for step in steps.split() for moment in ("before", "after")]


@pytest.mark.parametrize(("moment", "made"), [("before", 0), ("after", 1)])
@pytest.mark.parametrize("fault", [HANG_UP, Rejected(500, None, "It broke.")])
def test_the_hook_can_spoil_a_step_before_or_after_its_effect(vendor, api, moment, made, fault):
    vendor.hook = lambda *at: fault if at == ("create", moment) else None
    lost = (openai.APIConnectionError, anthropic.APIConnectionError)
    with pytest.raises(lost if fault is HANG_UP else API_ERRORS):
        api.submit([api.body()])
    assert len(vendor.batches) == made


def test_the_hook_can_give_its_own_reply(vendor, chat):
    vendor.hook = lambda *_: (503, {"error": {"type": "server_error", "message": "Not now."}})
    with refused(503, "Not now"):
        chat.send(chat.body())
    assert vendor.bill == 0


def spoiled(value, is_free=False):
    """Each copy of a JSON value that has one unknown member, outside those that may have any."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], one, *value[index + 1 :]] for one in spoiled(item))
    elif isinstance(value, dict) and not is_free:
        yield value | {"colour": "red"}
        for name, member in value.items():
            yield from (
                value | {name: one} for one in spoiled(member, name in ("schema", "metadata"))
            )


def test_the_checks_find_an_unknown_member_at_any_depth(vendor, api):
    vendor.thinking_tokens = 5
    body = api.body(is_marked=True, schema=SCHEMA)
    api.send(body)
    api.outcomes(api.submit([body]))
    api.batches.list()
    sdk_types.check_traffic(vendor)
    cases = [
        (check_request, request.method, request.path, one)
        for request in vendor.requests
        if request.body and request.step != "upload"
        for one in spoiled(request.json)
    ]
    for method, path, status, content in vendor.replies:
        has_lines = path.endswith(("/results", "/content"))
        value = sdk_types.parsed(content, path, has_lines)
        cases += [(check_reply, method, path, status, one) for one in spoiled(value)]
    assert len(cases) > 30
    for check, *arguments in cases:
        with pytest.raises(Misfit):
            check(*arguments)


@pytest.mark.parametrize("api", [Chat, Responses], indirect=True)
def test_the_checks_read_the_lines_of_an_upload(vendor, api):
    line = api.line("a", api.body(is_marked=True))
    for bad in [*spoiled(line), line | {"url": CHAT if api.path == RESPONSES else RESPONSES}]:
        api.upload(line, bad)
        with pytest.raises(Misfit, match=r"file\[1\]"):
            check_request("POST", "/v1/files", vendor.requests[-1].body)


ASK = {"model": CLAUDE, "messages": [{"role": "user", "content": "Well?"}], "max_tokens": 9}


@pytest.mark.parametrize(
    ("method", "path", "body", "place"),
    [
        ("POST", MESSAGES, ASK | {"max_tokens": "9"}, "body.max_tokens"),
        ("POST", MESSAGES, ASK | {"max_tokens": True}, "body.max_tokens"),
        ("POST", MESSAGES, ASK | {"system": [{"type": "text"}]}, r"body.system\[0\].text"),
        ("POST", MESSAGES, ASK | {"workspace_id": "w"}, "body.workspace_id"),
        ("POST", CHAT, {"model": GPT}, "body.messages"),
        ("POST", CHAT, ASK | {"service_tier": "slow"}, "body.service_tier"),
        ("POST", CHAT, b"{", "not JSON"),
        ("POST", "/v1/files", b"{}", "not multipart"),
        ("GET", "/v1/batches?after_id=b", b"", "query.after_id"),
        ("GET", "/v1/nothing", b"", "no such operation"),
    ],
)
def test_the_check_of_a_request_names_the_fault(method, path, body, place):
    with pytest.raises(Misfit, match=place):
        check_request(method, path, body)


def test_the_check_of_a_reply_names_the_fault():
    with pytest.raises(Misfit, match="reply.deleted"):
        check_reply("DELETE", "/v1/files/f", 200, {"id": "f", "object": "file"})
    with pytest.raises(Misfit, match="reply.error.type"):
        check_reply("POST", CHAT, 400, {"error": {"message": "No."}})
    error = {"type": "api_error", "message": "No.", "details": {"error_code": "made_up"}}
    with pytest.raises(Misfit, match="reply.error.details.error_code"):
        check_reply("POST", MESSAGES, 500, {"type": "error", "error": error})
