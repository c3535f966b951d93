"""What bailiff and the vendor say to each other fits the types of the official SDKs."""

import contextlib

import pytest
from customer import APIS, KINDS, Customer, prose
from sdk_types import check_traffic
from vendor import HANG_UP, Rejected, Vendor

BIBLES = pytest.mark.parametrize("bible", [None, prose(20_000)], ids=["plain", "cached"])


@pytest.fixture(params=APIS)
def customer(request, project):
    """The traffic is checked at the end."""
    with contextlib.closing(Vendor()) as vendor:
        project.write_chapters(3, slips=[2])
        yield Customer(project, vendor, request.param)
    assert vendor.requests
    check_traffic(vendor)


@BIBLES
@pytest.mark.parametrize("batch", [False, True], ids=["calls", "batch"])
def test_a_run(customer, batch, bible):
    customer.configure(batch=batch)
    customer.write_gate(bible)

    customer.run("--wait", status=1)

    sales = customer.vendor.sales
    assert [sale.batch is not None for sale in sales] == [batch] * 3
    assert [sale.tokens.read > 0 for sale in sales] == [False, bool(bible), bool(bible)]
    customer.assert_settled([1, 2, 3])


@pytest.mark.parametrize("structured_output", ["reduced", "full", "off"])
def test_replies_that_are_cut_off_or_refused(customer, structured_output):
    customer.configure(max_output_tokens=1000, structured_output=structured_output)
    customer.vendor.thinking_tokens = 1500
    customer.answer_in_turn({3: [Rejected(400, None, "Not this one.")]})

    views = customer.run(status=None)

    assert [view["state"] == "failed" for view in views] == [False, False, True]


def test_the_trial_call_of_doctor(customer):
    customer.said("doctor", "--call")

    assert customer.steps()[-1] == "call"


@pytest.mark.parametrize("customer", KINDS, indirect=True)
def test_the_search_for_a_batch_through_several_pages(customer):
    customer.configure(batch=True)

    def lose_the_reply(step, moment):
        if (step, moment) != ("create", "after"):
            return None
        for _ in range(101):
            customer.vendor.add_foreign_batch(customer.kind, 1)
        return HANG_UP

    customer.vendor.hook = lose_the_reply

    customer.run("--wait", status=1)

    assert any("after" in request.path for request in customer.vendor.requests)
    customer.assert_settled([1, 2, 3])


@pytest.mark.parametrize("customer", ["chat"], indirect=True)
def test_the_search_for_an_upload(customer):
    customer.configure(batch=True)
    customer.reply_once("upload", "after", HANG_UP)

    customer.run("--wait", status=1)

    assert "list_files" in customer.steps()
    customer.assert_settled([1, 2, 3])


@pytest.mark.parametrize("customer", KINDS, indirect=True)
def test_a_batch_that_is_cancelled(customer):
    customer.configure(batch=True)
    customer.vendor.ends_batches = False
    customer.vendor.finished_before_cancel = 1
    for view in customer.run(status=3):
        customer.said("cancel", view["handoff_id"])

    customer.run(status=3)

    assert "cancel" in customer.steps()
