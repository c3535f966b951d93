"""A batch costs half, outlives the command that sent it, and keeps each item's own attempt."""

import contextlib
from fractions import Fraction

from customer import (
    APIS,
    GATE,
    NOTHING,
    PASS,
    REJECT,
    Cases,
    await_slowly,
    causes,
    chapter_in,
    codes,
    dollars,
    prose,
)
from harness import endings
from vendor import HANG_UP, KEY, Rejected, Vendor

ALL = [1, 2, 3]
OPENAI = ("chat",)
cases = Cases()


def test_batches(tmp_path):
    cases.run(tmp_path)


def prepare(customer, count=3, slips=(), **settings):
    customer.configure(batch=True, **settings)
    return customer.project.write_chapters(count, slips)


def send(customer, *arguments):
    """Leaves a batch out, which ends only when the case says so."""
    customer.vendor.ends_batches = False
    views = customer.run(*arguments, status=3)
    assert set(causes(views)) == {"in_batch"}
    return views


def let_end(customer, *how):
    customer.vendor.end_batches(*how)
    customer.vendor.ends_batches = True


def batches_sold(customer):
    """The chapters of each batch that ran."""
    sold = {}
    for sale in customer.vendor.sales:
        sold.setdefault(sale.batch, []).append(chapter_in(sale.prompt))
    return [sorted(chapters) for batch, chapters in sold.items() if batch]


# The usual course.


@cases.each(APIS)
def a_later_run_collects_the_batch_at_half_the_price(customer):
    vendor = customer.vendor
    prepare(customer, slips=[2])
    worst = customer.estimate()["next_calls"]

    views = send(customer)

    assert [view["attempts"][0]["terms"]["in_batch"] for view in views] == [True] * 3
    assert (customer.budget()["reserved"], customer.budget()["spent"]) == (worst, NOTHING)
    assert "in a batch" in customer.said("status", GATE, status=3)
    assert "in a batch" in customer.said("run", GATE, status=3)
    customer.project.assert_sound()

    let_end(customer)
    views = customer.run(status=1)

    assert [view["result"]["verdict"] for view in views] == ["pass", "reject", "pass"]
    assert [codes(view) for view in views] == [["valid"]] * 3
    assert vendor.bill == sum(vendor.prices.of(sale.tokens) for sale in vendor.sales) / 2
    assert batches_sold(customer) == [ALL]
    customer.assert_settled(ALL)
    steps = customer.steps()
    customer.run(status=1)
    assert customer.steps() == steps


@cases.each()
def the_run_that_collects_says_what_the_batch_cost(customer):
    prepare(customer)
    send(customer)
    let_end(customer)

    said = customer.said("run", GATE)

    spent = customer.budget()["spent"]
    assert f"Cost: ${spent['usd']} and {spent['tokens']} tokens." in said, said


@cases.each()
def a_run_that_waits_polls_until_the_batch_ends(customer):
    prepare(customer)
    customer.vendor.ends_batches = False
    run = customer.start("--wait")
    await_slowly(lambda: customer.steps().count("poll") >= 2, "two polls")

    let_end(customer)

    assert "3 passed" in customer.finish(run).stdout
    customer.assert_settled(ALL)


@cases.each(APIS, share=(0, 0.5, 1))
def hits_and_misses_in_the_cache_are_counted_as_billed(customer, share):
    prepare(customer, 5)
    customer.write_gate(prose(20_000))
    customer.vendor.batch_hit_share = share

    customer.run("--wait")

    assert batches_sold(customer) == [[1, 2, 3, 4, 5]]
    assert sum(sale.tokens.read > 0 for sale in customer.vendor.sales) == 4 * share
    customer.assert_settled()


@cases.each()
def any_text_comes_through_whole(customer):
    prepare(customer, 1)
    text = 'Chapter 1.\n"孙悟空" \\n 📖 \u2028 \x1b\n--boundary--\n{"custom_id": "x"}'
    customer.project.write("chapters/001.txt", text)

    customer.run("--wait")

    assert text in customer.vendor.sales[0].prompt
    customer.assert_settled([1])


@cases.each()
def chapters_that_are_added_or_edited_meanwhile_go_in_a_second_batch(customer):
    prepare(customer)
    send(customer)
    customer.project.write_chapters(4, slips=[1])
    send(customer)
    let_end(customer)

    views = customer.run("--wait", status=1)

    assert [view["result"]["verdict"] for view in views] == ["reject", "pass", "pass", "pass"]
    assert batches_sold(customer) == [ALL, [1, 4]]
    customer.assert_settled()


@cases.each()
def equal_texts_are_bought_once(customer):
    prepare(customer)
    customer.project.write("chapters/copy.txt", "Chapter 2.\n")
    send(customer)
    customer.project.write("chapters/late-copy.txt", "Chapter 3.\n")
    customer.run(status=3)
    let_end(customer)

    assert [view["standing"] for view in customer.run()] == ["pass"] * 5
    customer.assert_settled(ALL)


@cases.each()
def a_panel_has_a_batch_for_each_seat_and_a_later_one_for_its_tie_break(customer):
    project = customer.project
    project.write_chapters(3, slips=[2])
    seats = ("first", "second", "chair")
    project.configure(*(customer.route(name=s, classes=[s], model=s, batch=True) for s in seats))
    customer.write_gate(panel={"seats": seats[:2], "tie_break": "chair"})
    customer.answer_in_turn({2: [PASS]})
    customer.vendor.ends_batches = False
    assert "in a batch" in customer.said("run", GATE, status=3)
    assert customer.steps().count("create") == 2
    let_end(customer)

    views = customer.run("--wait", status=1)

    assert [view["result"]["verdict"] for view in views] == ["pass", "reject", "pass"]
    assert batches_sold(customer) == [ALL, ALL, [2]]
    customer.assert_settled()


# Each item on its own.


@cases.each(APIS)
def only_the_items_that_fail_fall_back(customer):
    prepare(customer, 4)
    routes = [customer.route(name="slow", batch=True), customer.route(name="quick")]
    customer.project.configure(*routes)
    bad = {1: ["No JSON."], 2: ['{"verdict": "pass"}'], 3: [Rejected(400, None, "Too long.")]}
    customer.answer_in_turn(bad)

    views = customer.run("--wait")

    again = ("quick", "valid", None)
    assert [endings(view) for view in views] == [
        [("slow", "invalid", "unreadable"), again],
        [("slow", "invalid", "contract_violated"), again],
        [("slow", "failed", "request_rejected"), again],
        [("slow", "valid", None)],
    ]
    customer.assert_settled([1, 1, 2, 2, 3, 4])


@cases.each()
def with_no_other_route_an_item_that_fails_goes_in_the_next_batch(customer):
    prepare(customer)
    customer.answer_in_turn({2: ["No JSON."]})

    customer.run("--wait")

    assert batches_sold(customer) == [ALL, [2]]
    customer.assert_settled()


@cases.each(status=(429, 500))
def a_request_that_the_provider_could_not_run_is_free_and_is_sent_again(customer, status):
    prepare(customer)
    customer.answer_in_turn({2: [Rejected(status, None, "Try again.")]})

    customer.run("--wait")

    assert batches_sold(customer) == [[1, 3], [2]]
    customer.assert_settled()


@cases.each(APIS)
def replies_that_are_cut_off_go_in_a_batch_with_a_higher_limit(customer):
    prepare(customer, max_output_tokens=1000)
    customer.vendor.thinking_tokens = 1500

    views = customer.run("--wait")

    assert [[a["terms"]["output_limit"] for a in v["attempts"]] for v in views] == [
        [1000, 4000]
    ] * 3
    assert batches_sold(customer) == [ALL, ALL]
    customer.assert_settled()


@cases.each(status=("expired", "cancelled"), finished=(0, 2))
def a_batch_that_ends_early_keeps_its_answers_and_costs_no_attempt(customer, status, finished):
    prepare(customer)
    customer.write_gate(policy={"max_attempts": 1})
    send(customer)
    let_end(customer, finished, status)

    views = customer.run("--wait")

    unrun = [(customer.kind, "released", "batch_ended"), (customer.kind, "valid", None)]
    assert [endings(view) for view in views] == [unrun[1:]] * finished + [unrun] * (3 - finished)
    customer.assert_settled(ALL)


@cases.each()
def each_item_reserves_its_own_worst_case_and_the_rest_wait_for_room(customer):
    vendor = customer.vendor
    vendor.prices.input, vendor.prices.output, vendor.ends_batches = 0, 1000, False
    prepare(customer, 4, max_output_tokens=1000)

    views = customer.run("--budget", "1.20", status=3)

    assert causes(views) == ["in_batch"] * 2 + ["behind_batch"] * 2
    assert dollars(customer.budget()["reserved"]) == 1
    let_end(customer)
    customer.run("--wait")
    assert batches_sold(customer) == [[1, 2], [3, 4]]
    assert vendor.bill <= Fraction("1.20")
    customer.assert_settled()


@cases.each()
def concurrency_counts_the_items_that_are_out(customer):
    prepare(customer, concurrency=2)
    customer.vendor.ends_batches = False

    assert sorted(causes(customer.run(status=3))) == ["behind_batch", "in_batch", "in_batch"]

    let_end(customer)
    customer.run("--wait")
    assert batches_sold(customer) == [[1, 2], [3]]


# The provider's queue.


@cases.each(OPENAI)
def a_batch_that_is_too_large_for_the_queue_is_halved(customer):
    prepare(customer, 4)
    customer.write_gate(prose(40_000), policy={"max_attempts": 1})
    customer.vendor.queued_token_limit = 25_000

    views = customer.run("--wait")

    assert [codes(view) for view in views] == [["batch_too_large", "valid"]] * 4
    assert list(map(len, batches_sold(customer))) == [2, 2]
    customer.assert_settled([1, 2, 3, 4])


@cases.each(OPENAI)
def later_runs_send_the_halves_one_at_a_time(customer):
    prepare(customer, 4)
    customer.write_gate(prose(40_000))
    customer.vendor.queued_token_limit = 25_000
    send(customer)
    assert customer.steps().count("create") == 2

    customer.vendor.end_batches()
    customer.run(status=3)
    let_end(customer)
    customer.run()

    assert customer.steps().count("create") == 3
    customer.assert_settled([1, 2, 3, 4])


@cases.each(OPENAI)
def one_item_that_no_queue_can_hold_waits_alone(customer):
    prepare(customer, 2)
    customer.project.write("chapters/001.txt", "Chapter 1.\n" + prose(40_000))
    customer.vendor.queued_token_limit = 5000

    views = customer.run(status=3)

    assert [codes(view)[-1] for view in views] == ["batch_too_large", "valid"]
    assert "no room even for one question" in views[0]["waiting"]["reason"]
    customer.assert_settled([2])


@cases.each(OPENAI)
def a_queue_that_another_program_has_filled_fails_no_item(customer):
    vendor = customer.vendor
    prepare(customer, 2)
    vendor.queued_token_limit, vendor.ends_batches = 3000, False
    vendor.add_foreign_batch("openai", 500)

    views = customer.run(status=3)

    assert "failed" not in [view["state"] for view in views]
    let_end(customer)
    customer.run("--wait")
    customer.assert_settled([1, 2])


# Trouble on the way.


@cases.each(page=(b"", b"<html>Sign in to the proxy</html>"))
def results_that_come_incomplete_are_fetched_again_and_not_deleted(customer, page):
    prepare(customer)
    customer.answer_in_turn({2: [REJECT]})
    customer.reply_once("results", "before", (200, page))

    views = customer.run("--wait", status=1)

    assert [view["result"]["verdict"] for view in views] == ["pass", "reject", "pass"]
    customer.assert_settled(ALL)


@cases.each(change=({"batch": True, "name": "night"}, {}))
def a_run_does_not_wait_for_the_reservation_of_a_batch_whose_route_has_changed(customer, change):
    vendor = customer.vendor
    vendor.prices.input, vendor.prices.output, vendor.ends_batches = 0, 1000, False
    prepare(customer, 3, max_output_tokens=1000)
    customer.run("--budget", "1.20", status=3)

    customer.configure(max_output_tokens=1000, **change)

    assert causes(customer.run(status=3)) == ["in_batch", "in_batch", "behind_batch"]


@cases.each(status=(429, 413))
def an_order_that_is_turned_away_costs_no_attempt(customer, status):
    prepare(customer, 2)
    customer.write_gate(policy={"max_attempts": 1})
    customer.reply_once("create", "before", Rejected(status, None, "Not now."))

    customer.run("--wait")

    customer.assert_settled([1, 2])


@cases.each()
def a_server_without_batches_says_so_and_fails_no_item(customer):
    prepare(customer)
    customer.vendor.hook = lambda step, _: step == "create" and Rejected(400, None, "No batches.")

    assert "remove the judge's batch" in customer.said("run", GATE, status=3)

    customer.configure()
    customer.run()
    customer.assert_settled(ALL)


@cases.each(step=("poll", "results", "delete"), fault=("hang_up", 500))
def a_step_that_fails_is_taken_again(customer, step, fault):
    prepare(customer)
    reply = HANG_UP if fault == "hang_up" else Rejected(fault, None, "It broke.")
    customer.reply_once(step, "before", reply)

    customer.run("--wait")
    customer.run()

    assert customer.steps().count("create") == 1
    customer.assert_settled(ALL)


@cases.each()
def results_that_break_off_are_fetched_again(customer):
    prepare(customer)
    customer.reply_once("results", "after", (200, b'{"custom_id": "a', {"Content-Length": 9000}))

    assert [codes(view) for view in customer.run("--wait")] == [["valid"]] * 3
    customer.assert_settled(ALL)


@cases.each(change=("wrong_key", "no_key", "other_account", "base_url", "name", "no_route"))
def a_change_of_the_route_does_not_buy_the_batch_again(customer, change):
    project, vendor = customer.project, customer.vendor
    prepare(customer)
    send(customer)
    let_end(customer)
    with contextlib.closing(Vendor()) as other:
        if change in ("wrong_key", "no_key"):
            project.environment["MODEL_KEY"] = "sk-another-made-up-key" * (change == "wrong_key")
        elif change == "other_account":
            vendor.hook = lambda step, _: step == "poll" and Rejected(404, None, "No such batch.")
        elif change == "base_url":
            customer.configure(batch=True, base_url=other.route(customer.kind)["base_url"])
        elif change == "name":
            customer.configure(batch=True, name="renamed")
        else:
            project.configure(project.route("judge"))

        said = customer.said("run", GATE, status=3)

        assert (other.requests, project.calls()) == ([], [])
    assert "A later run collects it" not in said, said
    project.environment["MODEL_KEY"] = KEY
    vendor.hook = lambda *_: None
    customer.configure(batch=True)
    assert [codes(view) for view in customer.run()] == [["valid"]] * 3
    customer.assert_settled(ALL)


@cases.each(change=("no_batch", "price"))
def a_batch_is_collected_on_the_terms_that_it_was_sent_on(customer, change):
    prepare(customer)
    send(customer)
    let_end(customer)
    dearer = {"input_per_million": 30, "output_per_million": 150}
    customer.configure(**{"batch": True, "price": dearer} if change == "price" else {})

    customer.run("--wait")

    customer.assert_settled(ALL)


@cases.each()
def after_a_change_of_model_a_run_collects_the_batch_and_asks_the_new_judge(customer):
    prepare(customer)
    send(customer)
    let_end(customer)
    customer.configure(batch=True, model="next")

    customer.run("--wait")

    assert batches_sold(customer) == [ALL, ALL]
    customer.assert_settled()


@cases.each(("chat", "responses"))
def a_batch_is_read_in_the_api_that_it_was_sent_in(customer):
    prepare(customer)
    send(customer)
    let_end(customer)
    customer.api = "responses" if customer.api == "chat" else "chat"
    customer.configure(batch=True)

    customer.run("--wait")

    customer.assert_settled(ALL)


# Stopping.


@cases.each()
def ctrl_c_leaves_the_batch_running(customer):
    prepare(customer)
    customer.vendor.ends_batches = False
    run = customer.start("--wait")
    await_slowly(lambda: "poll" in customer.steps(), "a poll")

    run.interrupt()

    let_end(customer)
    assert [codes(view) for view in customer.run()] == [["valid"]] * 3
    customer.assert_settled(ALL)


@cases.each()
def ctrl_c_while_it_gathers_costs_nothing(customer):
    prepare(customer)
    customer.vendor.ends_batches = False
    run = customer.start("--wait")
    await_slowly(customer.project.database.exists, "the store")
    await_slowly(lambda: "in_batch" in causes(customer.project.listed()), "a claim")

    run.interrupt()

    let_end(customer)
    customer.run("--wait")
    customer.assert_settled(ALL)


@cases.each(finished=(0, 1))
def once_all_its_items_are_cancelled_so_is_the_batch(customer, finished):
    chapters = prepare(customer)
    customer.vendor.finished_before_cancel = finished
    send(customer)
    for chapter in chapters:
        customer.said("cancel", chapter)

    def is_cleared():
        assert [view["state"] for view in customer.run(status=3)] == ["cancelled"] * 3
        return not customer.left_at_the_vendor()

    await_slowly(is_cleared, "the batch to be deleted", 20)
    assert customer.steps().count("cancel") == 1
    assert customer.bought() == ALL[:finished]
    assert dollars(customer.budget()["spent"]) >= customer.vendor.bill
    customer.project.assert_sound()


@cases.each()
def to_cancel_one_item_leaves_the_others_and_does_not_lose_its_reject(customer):
    chapters = prepare(customer, slips=[2])
    send(customer)
    customer.said("cancel", chapters[1])
    customer.run(status=3)
    assert "cancel" not in customer.steps()
    let_end(customer)

    views = customer.run(status=3)

    assert [view["standing"] == "pass" for view in views] == [True, False, True]
    assert dollars(customer.budget()["spent"]) >= customer.vendor.bill
    customer.answer_in_turn({2: [PASS]})
    customer.said("retry", chapters[1])
    assert customer.run("--wait", status=1)[1]["flags"] == ["discarded_negative"]
    assert customer.left_at_the_vendor() == []
    customer.project.assert_sound()
