"""A call's limit rises for a model that thinks, and falls to what a cap leaves."""

import json
from fractions import Fraction

import pytest
from customer import APIS, EVIDENCE, GATE, KINDS, PASS, Customer, causes, chapter_in, codes, prose
from vendor import Rejected

LONG_REJECT = json.dumps({"reason": prose(2400), "evidence": EVIDENCE, "verdict": "reject"})
LIMIT_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@pytest.fixture(params=KINDS)
def customer(request, project, vendor):
    """Only output has a price: a dollar for a thousand tokens."""
    vendor.prices.input, vendor.prices.output = 0, 1000
    customer = Customer(project, vendor, request.param)
    customer.configure(max_output_tokens=1000, concurrency=1)
    project.write_chapters(1)
    return customer


def limits(vendor):
    return [sale.body[name] for sale in vendor.sales for name in LIMIT_NAMES if name in sale.body]


@pytest.mark.parametrize(
    ("thinking", "tried"), [(990, [1000, 4000]), (1500, [1000, 4000]), (5000, [1000, 4000, 8000])]
)
@pytest.mark.parametrize("customer", APIS, indirect=True)
def test_a_reply_that_is_cut_off_is_asked_for_with_a_higher_limit(
    customer, vendor, thinking, tried
):
    vendor.thinking_tokens = thinking

    (view,) = customer.run()

    assert limits(vendor) == tried
    assert codes(view) == ["truncated"] * (len(tried) - 1) + ["valid"]
    assert [attempt["terms"]["output_limit"] for attempt in view["attempts"]] == tried
    assert len({sale.prompt for sale in vendor.sales}) == 1
    customer.assert_settled()


def test_the_route_keeps_the_limit_that_was_needed(customer, project, server, vendor):
    vendor.thinking_tokens = 1500
    customer.configure(max_output_tokens=1000)
    server.start()
    customer.run()
    project.write_chapters(5)

    customer.run()

    assert limits(vendor) == [1000] + [4000] * 5
    customer.assert_settled()


@pytest.mark.parametrize("customer", ["chat"], indirect=True)
def test_a_refusal_of_the_limits_name_is_known_by_its_code_and_param(customer, vendor):
    customer.configure(max_tokens_field=None)

    (view,) = customer.run()

    assert codes(view) == ["max_tokens_refused", "valid"]
    customer.assert_settled([1])


def test_what_is_cut_off_at_the_highest_limit_is_not_sent_there_again(customer, project, vendor):
    vendor.thinking_tokens = 9000

    (view,) = customer.run(status=3)
    customer.run(status=3)

    assert (view["state"], codes(view)) == ("failed", ["truncated"] * 3)
    assert limits(vendor) == [1000, 4000, 8000]
    assert "max_output_tokens" in customer.said("status", GATE, status=3)

    customer.configure(max_output_tokens=10_000)
    customer.run("--retry-failed")
    assert limits(vendor)[3:] == [10_000]
    customer.assert_settled()


def test_another_route_gets_what_is_cut_off_with_its_own_limit(customer, project, vendor):
    vendor.thinking_tokens = 9000
    roomy = customer.route(name="roomy", max_output_tokens=10_000)
    project.configure(customer.route(max_output_tokens=1000), roomy)

    (view,) = customer.run()

    assert view["attempts"][-1]["provenance"]["route"] == "roomy"
    assert limits(vendor)[-1] == 10_000
    assert len(set(limits(vendor))) == len(limits(vendor))
    customer.assert_settled()


def test_one_item_that_never_ends_does_not_raise_the_limit_of_the_others(customer, project, vendor):
    vendor.answer = lambda prompt: "and on " * 9000 if chapter_in(prompt) == 1 else PASS
    project.write_chapters(3)

    views = customer.run(status=3)

    assert [view["attempts"][0]["terms"]["output_limit"] for view in views] == [1000] * 3
    customer.assert_settled([1, 1, 1, 2, 3])


@pytest.mark.parametrize(("cap", "limit"), [("1", 1000), ("0.999", 999), ("0.20", 200)])
def test_the_limit_is_lowered_to_what_the_cap_leaves(customer, vendor, cap, limit):
    (view,) = customer.run("--budget", cap)

    assert limits(vendor) == [view["attempts"][0]["terms"]["output_limit"]] == [limit]
    customer.assert_settled()


def test_no_call_is_made_with_room_for_less_than_200_tokens(customer, vendor):
    assert causes(customer.run("--budget", "0.199", status=3)) == ["budget_reached"]
    assert vendor.requests == []


@pytest.mark.parametrize("thinking", [0, 150, 700, 3000])
def test_a_cap_is_nearly_used_up_and_never_passed(customer, project, vendor, thinking):
    vendor.thinking_tokens = thinking
    vendor.answer = lambda prompt: PASS + " " * 400
    customer.configure(max_output_tokens=1000, concurrency=8)
    project.write_chapters(30)

    views = customer.run("--budget", "2.50", status=3)

    assert set(causes(views)) <= {None, "budget_reached"}
    assert Fraction("2.30") < vendor.bill <= Fraction("2.50")
    customer.assert_settled()


def test_a_cap_in_tokens_lowers_the_limit_too(customer, vendor):
    worst = customer.estimate()["next_calls"]["tokens"]

    customer.run("--budget", f"{worst - 400}tokens")

    assert limits(vendor) == [600]


@pytest.mark.parametrize("customer", APIS, indirect=True)
def test_a_reject_that_the_cap_cut_off_waits_for_twice_the_room(customer, project, vendor):
    customer.write_gate(policy={"max_attempts": 1})
    project.write_chapters(1, slips=[1])
    vendor.answer = lambda prompt: LONG_REJECT

    (view,) = customer.run("--budget", "0.40", status=3)

    assert [(a["status"], a["code"]) for a in view["attempts"]] == [("released", "cut_at_cap")]
    assert causes([view]) == ["budget_reached"]
    # The second try of a model may be a short pass, which would fit.
    for cap in ("0.70", "0.80", "1.199"):
        assert causes(customer.run("--budget", cap, status=3)) == ["budget_reached"]
    assert limits(vendor) == [400]

    (view,) = customer.run("--budget", "1.20", status=1)

    assert limits(vendor) == [400, 800]
    assert view["result"]["verdict"] == "reject"
    customer.assert_settled()


def test_a_raised_limit_stays_within_the_cap(customer, vendor):
    vendor.thinking_tokens = 2200

    assert causes(customer.run("--budget", "2.90", status=3)) == ["budget_reached"]
    assert limits(vendor) == [1000]

    customer.run("--budget", "3.50")

    assert limits(vendor) == [1000, 2500]
    customer.assert_settled()


def test_a_reply_that_the_cap_cut_off_is_not_sent_to_another_route_with_less_room(
    customer, project, vendor
):
    project.write_chapters(1, slips=[1])
    project.configure(*(customer.route(name=n, max_output_tokens=1000) for n in ("one", "two")))
    customer.answer_in_turn({1: [LONG_REJECT, PASS]})
    customer.run("--budget", "0.40", status=3)

    project.configure(customer.route(name="two", max_output_tokens=1000))

    assert causes(customer.run("--budget", "0.70", status=3)) == ["budget_reached"]
    assert limits(vendor) == [400]


def refuse_limits_above(vendor, most, words):
    def hook(step, moment):
        body = vendor.requests[-1].json if (step, moment) == ("call", "before") else {}
        if any(body.get(name, 0) > most for name in LIMIT_NAMES):
            return Rejected(400, None, words)
        return None

    vendor.hook = hook


def test_a_raised_limit_that_the_model_does_not_give_is_halved(customer, vendor):
    vendor.thinking_tokens = 1500
    refuse_limits_above(vendor, 2000, "It is the maximum allowed number of output tokens")

    (view,) = customer.run()

    assert (codes(view), limits(vendor)) == (["truncated", "limit_too_high", "valid"], [1000, 2000])


def test_a_limit_that_another_item_needed_does_not_fail_this_one(customer, project, server, vendor):
    vendor.thinking_tokens = 1500
    customer.configure(max_output_tokens=1000)
    server.start()
    customer.run()
    vendor.thinking_tokens = 0
    refuse_limits_above(vendor, 1000, "This model's maximum context length is too short.")
    project.write_chapters(2)

    assert codes(customer.run()[1]) == ["limit_too_high", "valid"]
