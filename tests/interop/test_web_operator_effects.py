"""Effects and timelines say what happened to what, by whom, and in which order."""

import re

from consumer import CommandConsumer
from harness import wait_until
from playwright.sync_api import expect
from server import REJECTED, answer, held, job
from web_page import MARKUP

pytest_plugins = ["web_page"]


def await_doubt(admin, call):
    def calls():
        return [effect["call"] for effect in admin.list_effects(effect="in_doubt")["effects"]]

    wait_until(lambda: calls() == [call], f"call {call} to be in doubt")


def steps(tab):
    return tab.region("Timeline").get_by_role("listitem")


def test_an_effect_names_its_chapter_and_why_its_call_failed(project, server, open_tab):
    complain = ["sh", "-c", 'cat > /dev/null; echo "$0" >&2; exit 3', MARKUP]
    consumers = [
        {"name": "ticket", "polarity": ["negative"], "command": complain},
        {"name": "mirror", "polarity": ["negative"], "command": complain, "idempotent": True},
        {"name": "wake", "events": ["resume_request"], "command": complain},
    ]
    project.write("bailiff.yaml", {"consumers": consumers})
    admin = server.start()
    admin.decided("chapters/098.txt", REJECTED)
    event = admin.post_event(type="resume_request", idempotency_key="1", payload={})
    wait_until(
        lambda: [bool(each["detail"]) for each in admin.list_effects()["effects"]] == [True] * 3,
        "the calls to fail",
    )

    tab = open_tab().sign_in(admin.token, "effects")
    expect(tab.rows.filter(has_text="wake")).to_contain_text(event["event_id"])
    for kind, consumer in [("in doubt", "ticket"), ("pending", "mirror")]:
        tab.link(kind).click()
        row = tab.rows.filter(has_text=consumer)
        for words in ("chapters/098.txt", "continuity", "exited with status 3", MARKUP):
            expect(row).to_contain_text(words)
        tab.assert_no_markup()
    tab.assert_accessible()


def test_a_repeated_call_changes_its_row_and_each_settling_is_in_the_timeline(
    project, server, open_tab
):
    repair = CommandConsumer(project, "repair")
    repair.switch("fail")
    project.write("bailiff.yaml", {"consumers": [repair.entry(polarity=["negative"])]})
    admin = server.start()
    admin.decided(output=REJECTED)
    await_doubt(admin, 1)
    tab = open_tab().sign_in(server.caller("operator", "manage").token, "overview")
    tab.link("1 effect is in doubt").click()
    call, changed = tab.rows.locator('[data-title="Call"]'), tab.rows.locator("time")
    expect(call).to_have_text("1")
    before = changed.get_attribute("datetime")

    (effect,) = admin.list_effects()["effects"]
    admin.settle_effect(receipt_id=effect["receipt_id"], applied=False)
    await_doubt(admin, 2)
    tab.skip_to_next_poll()
    expect(call).to_have_text("2")
    expect(changed).not_to_have_attribute("datetime", before)
    tab.press("Settle…")
    expect(tab.page.get_by_role("dialog").locator("dd")).to_contain_text(
        ["letter", "2", "status 1"]
    )
    tab.press("No, call it again")
    await_doubt(admin, 3)
    tab.skip_to_next_poll()
    expect(call).to_have_text("3")

    tab.link("letter").click()
    expect(steps(tab).last).to_contain_text("exited with status 1")
    tab.press("Settle…")
    tab.press("Yes, mark it done")
    expect(steps(tab)).to_contain_text(
        [
            "Receipt for repair",
            "Call 1 to repair was not confirmed",
            re.compile("Call 1 to repair settled as not done.*by admin"),
            "Call 2 to repair began",
            re.compile("Call 2 to repair settled as not done.*by operator"),
            re.compile("Call 3 to repair settled as done.*by operator"),
        ]
    )
    assert len(repair.noted("calls")) == 3


def test_exactly_a_page_of_effects_has_no_next_and_one_more_has_a_way_back(server, open_tab):
    admin = server.start()

    def hold_events(keys):
        posts = [{"type": "resume_request", "idempotency_key": str(n), "payload": {}} for n in keys]
        posted = admin.batch(operations=[{"op": "post_event", "body": each} for each in posts])
        ids = [result["body"]["event_id"] for result in posted["results"]]
        holds = [{"event_id": each, "consumer": "editor", "hold": True} for each in ids]
        admin.batch(operations=[{"op": "consume_event", "body": each} for each in holds])

    hold_events(range(100))
    tab = open_tab().sign_in(admin.token, "effects?effect=pending")
    expect(tab.rows).to_have_count(100)
    expect(tab.link("Next page")).to_have_count(0)
    hold_events([100])
    tab.skip_to_next_poll()
    tab.link("Next page").click()
    expect(tab.rows).to_have_count(1)
    tab.link("Previous page").click()
    expect(tab.rows).to_have_count(100)


def test_a_timeline_has_every_step_in_order_with_who_and_when(server, open_tab):
    admin = server.start()
    first, second = server.caller("first", "manage"), server.caller("second", "manage")
    handoff_id = first.ask(policy={"max_attempts": 1})
    admin.lease()
    second.submit(**job(source_session_id="other", policy={"max_attempts": 1}))
    second.cancel(handoff_id=handoff_id)
    first.retry(handoff_id=handoff_id)
    admin.fail(**held(admin.lease()), reason="The lamp went out.")
    second.retry(handoff_id=handoff_id)
    admin.complete(**answer(admin.lease(), REJECTED))
    first.appeal(handoff_id=handoff_id, reason="It was meant.")
    second.consume(handoff_id=handoff_id, consumer="editor")

    tab = open_tab().sign_in(admin.token, f"handoffs/{handoff_id}")
    story = [
        "Submitted.*by first in session draft",
        "Attempt 1 began",
        "Asked again.*by second in session other",
        "Attempt 1 cancelled",
        "Cancelled.*by second",
        "Retried.*by first",
        "Attempt 2 failed.*The lamp went out",
        "Retried.*by second",
        "Attempt 3 valid",
        "Appealed.*by first",
        "Receipt for editor done.*by second",
    ]
    expect(steps(tab)).to_have_text([re.compile(step) for step in story])
    stamps = steps(tab).locator("header time")
    times = stamps.evaluate_all("(all) => all.map((time) => time.dateTime)")
    assert len(times) == len(story)
    assert times == sorted(times)
    tab.assert_accessible()
