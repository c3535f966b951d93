"""A dry run's likely cost is near the bill, and a cap of twice the bill is enough."""

import json
import math
import random
import re
import shutil

import pytest
from customer import APIS, GATE, KINDS, MICRO, Cases, Customer, causes, chapter_in, dollars, prose

LANGUAGES = ("english", "chinese")
BIBLES = {"bible": 50_000, "no_bible": 0}
CHAPTER_BYTES = 12_000
batched = Cases()


@pytest.fixture(params=KINDS)
def customer(request, project, vendor):
    return Customer(project, vendor, request.param)


def answer(prompt):
    """Of 60 to 240 tokens."""
    number = chapter_in(prompt)
    reason = prose(random.Random(-number - 1000).randrange(200, 900), number)
    return json.dumps({"reason": reason, "evidence": [], "verdict": "pass"})


def write_book(customer, chapters, language="english", bible="bible"):
    customer.vendor.answer = answer
    customer.write_gate(prose(BIBLES[bible], 0, language))
    customer.write_chapters(chapters, CHAPTER_BYTES, language)


def assert_foreseen(customer, language="english"):
    """Asks the ten chapters that are there, and then twenty more."""
    customer.run("--wait")
    before = customer.vendor.bill
    customer.write_chapters(30, CHAPTER_BYTES, language)
    customer.vendor.age_cache(24 * 3600)

    estimate = customer.estimate()
    customer.run("--wait")

    real = customer.vendor.bill - before
    assert (estimate["new"], estimate["past_calls"]) == (20, 10)
    assert 0.75 <= float(dollars(estimate["likely"]) / real) <= 1.25
    assert real <= dollars(estimate["next_calls"]) <= dollars(estimate["most"])
    customer.assert_settled(range(1, 31))


def assert_twice_is_enough(customer):
    vendor = customer.vendor
    customer.run("--wait")
    bought, cap = customer.bought(), math.ceil(2 * vendor.bill / MICRO) * MICRO
    shutil.rmtree(customer.project.database.parent)
    vendor.sales.clear()
    vendor.age_cache(24 * 3600)

    # Unlike --wait, this ends at the cap.
    while views := customer.run("--budget", f"{float(cap):.6f}", status=None):
        if "in_batch" not in causes(views):
            break

    assert {view["waiting"]["reason"] for view in views if view["waiting"]} == set()
    assert vendor.bill <= cap
    customer.assert_settled(bought)


@pytest.mark.parametrize("bible", BIBLES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_after_ten_calls_the_likely_cost_is_within_a_quarter_of_the_bill(customer, language, bible):
    write_book(customer, 10, language, bible)
    assert_foreseen(customer, language)


@batched.each(language=LANGUAGES, bible=BIBLES)
def the_likely_cost_is_within_a_quarter_of_the_bill(customer, language, bible):
    customer.configure(batch=True)
    write_book(customer, 10, language, bible)
    assert_foreseen(customer, language)


@batched.each(share=(0, 0.5))
def the_likely_cost_allows_for_misses_in_the_cache(customer, share):
    customer.configure(batch=True)
    customer.vendor.batch_hit_share = share
    write_book(customer, 10)
    assert_foreseen(customer)


@pytest.mark.parametrize("customer", APIS, indirect=True)
def test_the_likely_cost_allows_for_thinking(customer, vendor):
    vendor.thinking_tokens = 3000
    write_book(customer, 10)
    assert_foreseen(customer)


def test_the_likely_cost_allows_for_a_bible_in_another_language(customer):
    write_book(customer, 10, "chinese")
    customer.write_gate(prose(50_000))
    assert_foreseen(customer, "chinese")


def test_the_likely_cost_allows_for_an_opening_that_the_provider_does_not_cache(customer, vendor):
    vendor.cache_minimum = 100_000
    write_book(customer, 10)
    assert_foreseen(customer)


def test_the_likely_cost_allows_for_answers_that_must_be_asked_for_again(customer, vendor):
    write_book(customer, 10, bible="no_bible")
    customer.answer_in_turn({number: ["No JSON."] for number in range(2, 31, 2)})
    customer.run()
    before = vendor.bill
    customer.write_chapters(30, CHAPTER_BYTES)

    estimate = customer.estimate()
    customer.run()

    assert estimate["past_calls"] == 15
    assert 0.75 <= float(dollars(estimate["likely"]) / (vendor.bill - before)) <= 1.25


def test_a_dry_run_says_when_it_guesses_and_asks_nobody(customer, vendor):
    write_book(customer, 3)
    said = customer.said("run", GATE, "--dry-run")
    assert "will likely cost about $" in said
    assert "a guess" in said
    assert customer.estimate()["past_calls"] == 0
    assert vendor.requests == []

    customer.run()
    assert customer.estimate()["likely"] == {"usd": 0, "tokens": 0}

    customer.write_chapters(4, CHAPTER_BYTES)
    assert "a guess" not in customer.said("run", GATE, "--dry-run")


def test_the_likely_cost_follows_the_prices_and_forgets_another_model(customer, vendor):
    write_book(customer, 3)
    customer.run()
    customer.write_chapters(6, CHAPTER_BYTES)
    before = customer.estimate()["likely"]["usd"]

    vendor.prices.input, vendor.prices.output = 6, 30
    customer.configure()
    assert customer.estimate()["likely"]["usd"] == pytest.approx(2 * before, rel=0.001)

    customer.configure(model="another")
    assert customer.estimate()["past_calls"] == 0


@pytest.mark.parametrize("chapters", [10, 20])
@pytest.mark.parametrize("bible", BIBLES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_cap_of_twice_the_bill_lets_a_run_finish(customer, language, bible, chapters):
    write_book(customer, chapters, language, bible)
    assert_twice_is_enough(customer)


@pytest.mark.parametrize("language", LANGUAGES)
def test_twice_the_bill_is_enough_for_three_chapters_with_no_bible(customer, language):
    write_book(customer, 3, language, "no_bible")
    assert_twice_is_enough(customer)


def test_a_dry_run_names_the_lowest_cap_that_lets_a_call_start(customer):
    write_book(customer, 3, "english")
    told = customer.said("run", GATE, "--dry-run", "--budget", "0.18")
    least = float(re.search(r"no call start, as the first must reserve \$([\d.]+\d)", told)[1])

    customer.run("--budget", f"{least - 0.000001:.6f}", status=3)
    assert customer.bought() == []

    customer.run("--budget", f"{least:.6f}", status=None)
    assert customer.bought()


def test_a_run_that_stops_at_the_cap_says_so_of_each_item_that_waits(customer):
    write_book(customer, 3, "chinese")

    views = customer.run("--budget", "0.233749", status=None)

    assert set(causes(views)) <= {None, "budget_reached"}


@batched.each(language=LANGUAGES, bible=BIBLES)
def a_cap_of_twice_the_bill_lets_a_run_finish(customer, language, bible):
    customer.configure(batch=True)
    write_book(customer, 8, language, bible)
    assert_twice_is_enough(customer)


def test_estimates_and_caps_hold_for_batches(tmp_path):
    batched.run(tmp_path)
