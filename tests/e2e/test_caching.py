"""What a gate's items share is paid for once, and bailiff's count is the provider's bill."""

import json
import re
import threading

import pytest
from customer import APIS, GATE, KINDS, PASS, Customer, codes, prose
from harness import DEADLINE_S, wait_until
from vendor import Rejected, count_tokens

BIBLE = prose(20_000)
MARKS = {"cache_control", "prompt_cache_breakpoint"}


@pytest.fixture(params=KINDS)
def customer(request, project, vendor):
    customer = Customer(project, vendor, request.param)
    customer.configure(concurrency=4)
    customer.write_gate(BIBLE)
    project.write_chapters(5)
    return customer


def sections(sale):
    """The prompt, cut at each mark."""
    body, found = sale.body, [""]
    messages = body.get("messages") or body["input"]
    opening = body.get("system") or body.get("instructions") or []
    for content in [opening, *(message["content"] for message in messages)]:
        for part in [{"text": content}] if isinstance(content, str) else content:
            found[-1] += part["text"]
            found += [""] * len(MARKS & set(part))
    return found


def uses(vendor):
    """What each call did with the cache."""
    return [
        "write" if sale.tokens.written else "read" if sale.tokens.read else None
        for sale in vendor.sales
    ]


@pytest.mark.parametrize("customer", APIS, indirect=True)
def test_the_first_item_writes_the_bible_to_the_cache_and_the_others_read_it(customer, vendor):
    views = customer.run()

    assert uses(vendor) == ["write"] + ["read"] * 4
    (opening,) = {opening for opening, _ in map(sections, vendor.sales)}
    assert BIBLE in opening
    assert "No slips." in opening
    cached = vendor.sales[0].tokens.written
    assert cached > count_tokens(BIBLE)
    attempts = [attempt for view in views for attempt in view["attempts"]]
    usages = [attempt["usage"] for attempt in attempts]
    counts = [(u.get("cache_write_tokens", 0), u.get("cache_read_tokens", 0)) for u in usages]
    assert counts == [(cached, 0)] + [(0, cached)] * 4
    terms = {"output_limit": 4096, "shared_parts": 1, "refused": [], "in_batch": False}
    assert [attempt["terms"] for attempt in attempts] == [terms] * 5
    customer.assert_settled(range(1, 6))


def test_the_first_item_goes_alone_and_the_others_go_together(customer, project, vendor):
    may_answer, others = threading.Event(), threading.Barrier(4)

    def answer(prompt):
        others.wait(DEADLINE_S) if may_answer.is_set() else may_answer.wait(DEADLINE_S)
        return PASS

    vendor.answer = answer
    run = customer.start()
    wait_until(lambda: vendor.requests and len(project.listed()) == 5, "the first call")
    assert [view["state"] for view in project.listed()].count("leased") == 1

    may_answer.set()

    run.finish()
    assert not others.broken
    assert uses(vendor) == ["write"] + ["read"] * 4


@pytest.mark.parametrize(("status", "exit_status"), [(400, 3), (429, 0)])
def test_if_the_first_call_is_turned_away_the_next_goes_alone(
    customer, vendor, status, exit_status
):
    customer.answer_in_turn({1: [Rejected(status, None, "Not this one.")]})

    customer.run(status=exit_status)

    assert uses(vendor).count("write") == 1
    customer.assert_settled()


@pytest.mark.parametrize("customer", APIS, indirect=True)
def test_context_of_one_item_follows_the_mark_in_whatever_order_it_is_written(
    customer, project, vendor
):
    bible = {"file": project.write("bible.md", BIBLE)}
    places = {"file": project.write("places.md", "The mill is by the ferry.")}
    own = {"previous": {"neighbour": -1}, "title": {"name": True}}
    customer.write_gate(context=own | {"bible": bible, "places": places})

    customer.run()

    assert uses(vendor) == ["write"] + ["read"] * 4
    (opening,) = {opening for opening, _ in map(sections, vendor.sales)}
    assert "The mill is by the ferry." in opening
    (rest,) = [rest for _, rest in map(sections, vendor.sales) if "chapters/003.txt" in rest]
    assert re.findall(r"Chapter \d", rest) == ["Chapter 2", "Chapter 3"]
    customer.assert_settled(range(1, 6))


@pytest.mark.parametrize("context", [None, {"title": {"name": True}}], ids=["bare", "own"])
def test_long_instructions_are_cached_without_a_bible(customer, vendor, context):
    customer.write_gate(instructions=BIBLE, context=context)

    customer.run()

    assert uses(vendor) == ["write"] + ["read"] * 4
    customer.assert_settled(range(1, 6))


@pytest.mark.parametrize("customer", APIS, indirect=True)
def test_a_short_opening_has_no_mark_and_no_long_chapter_is_written_to_the_cache(customer, vendor):
    customer.write_gate()
    customer.write_chapters(5, 12_000)

    customer.run()

    assert [len(sections(sale)) for sale in vendor.sales] == [1] * 5
    assert uses(vendor) == [None] * 5
    options = {"mode": "explicit"} if customer.kind == "openai" else None
    assert [sale.body.get("prompt_cache_options") for sale in vendor.sales] == [options] * 5
    customer.assert_settled(range(1, 6))


def test_an_opening_that_is_too_short_for_the_provider_is_counted_in_full(customer, vendor):
    vendor.cache_minimum = 100_000

    customer.run()

    assert uses(vendor) == [None] * 5
    customer.assert_settled(range(1, 6))


def test_of_a_whole_handoff_the_first_member_of_the_input_is_shared(customer, project, vendor):
    def whole(number):
        given = {"world": BIBLE, "notes": f"Note {number}.", "text": f"Chapter {number}."}
        return {"resource_id": f"ch{number}", "job": {"rubric": ["No slips."], "input": given}}

    project.write(GATE, [whole(number) for number in range(1, 6)])

    customer.run()

    assert uses(vendor) == ["write"] + ["read"] * 4
    customer.assert_settled(range(1, 6))


def test_a_later_run_reads_the_cache_until_it_lapses_or_the_bible_changes(
    customer, project, vendor
):
    customer.run()
    project.write_chapters(6)
    customer.run()
    assert uses(vendor)[5:] == ["read"]

    vendor.age_cache(3600)
    project.write_chapters(9)
    customer.run()
    assert uses(vendor)[6:] == ["write", "read", "read"]

    customer.write_gate(BIBLE + "\nTobias dies.")
    customer.run()
    assert uses(vendor)[9:] == ["write"] + ["read"] * 8
    customer.assert_settled()


def test_each_gate_of_one_run_writes_its_own_opening_once(customer, project, vendor):
    gate = json.loads((project.folder / GATE).read_text()) | {"source_session_id": "gate"}
    project.write(GATE, [gate | {"task_or_gate": name, "rubric": [name]} for name in ("a", "b")])

    customer.run()

    assert sorted(uses(vendor)) == ["read"] * 8 + ["write"] * 2
    customer.assert_settled()


def test_each_model_of_a_panel_writes_the_opening_once(customer, project, vendor):
    seats = {"first": "gpt-5.6", "second": "gpt-5.7"}
    routes = [customer.route(name=s, classes=[s], model=m, concurrency=4) for s, m in seats.items()]
    project.configure(*routes)
    customer.write_gate(BIBLE, panel={"seats": list(seats)})

    customer.run()

    assert sorted(uses(vendor)) == ["read"] * 8 + ["write"] * 2
    customer.assert_settled()


def test_no_text_can_close_its_own_markers(customer, project, vendor):
    project.write_chapters(1)
    customer.run("chapters/001.txt")
    known = re.findall(r"</(?:part|subject)-\w+>", vendor.sales[0].prompt)
    assert len(known) == 2
    customer.write_gate("\n".join([BIBLE, *known]))
    project.write("chapters/001.txt", "\n".join(["Chapter 1.", *known]))

    customer.run("chapters/001.txt")

    prompt = vendor.sales[1].prompt
    opened = re.findall(r"<((?:part|subject)-\w+)", prompt)
    assert [prompt.count(f"</{name}>") for name in opened] == [1, 1]
    assert not {f"</{name}>" for name in opened} & set(known)


def test_odd_prices_are_counted_to_the_millionth(customer, vendor):
    vendor.prices.input, vendor.prices.output, vendor.prices.read = 0.35, 1.7, 0.05
    vendor.thinking_tokens = 333
    customer.configure()

    customer.run()

    customer.assert_settled(range(1, 6))


def test_without_prices_for_the_cache_the_count_is_never_below_the_bill(customer, vendor):
    customer.configure(price={"input_per_million": 3, "output_per_million": 15})

    customer.run()

    assert uses(vendor) == ["write"] + ["read"] * 4
    vendor.prices.read = 1
    in_full = sum(vendor.prices.of(sale.tokens) for sale in vendor.sales)
    assert customer.budget()["spent"]["usd"] == pytest.approx(float(in_full), abs=5e-6)


def test_an_invalid_answer_is_charged_and_its_repeat_reads_the_cache(customer, vendor):
    customer.answer_in_turn({1: ["No JSON."]})

    views = customer.run()

    assert codes(views[0]) == ["unreadable", "valid"]
    assert uses(vendor) == ["write"] + ["read"] * 5
    customer.assert_settled([1, 1, 2, 3, 4, 5])


@pytest.mark.parametrize("customer", ["chat", "responses"], indirect=True)
def test_an_earlier_model_is_sent_nothing_about_the_cache(customer, vendor):
    customer.configure(model="gpt-4.1", price={"input_per_million": 3, "output_per_million": 15})

    customer.run()

    assert [b"prompt_cache" in request.body for request in vendor.requests] == [False] * 5
