"""Several people, and what their browsers keep."""

from playwright.sync_api import expect

STORED = "(name) => JSON.stringify(Object.entries(window[name]))"


def token_for(admin, name, *more_scopes):
    return admin.create_token(name=name, scopes=["work", *more_scopes])["token"]


def title(tab):
    return tab.page.get_by_role("heading", level=1)


def stored(tab, storage="localStorage"):
    """Its keys and values, as one text."""
    return tab.page.evaluate(STORED, storage)


def drafts_in(tab, storage="localStorage"):
    return stored(tab, storage).count(".draft.")


def write_draft(tab, reason):
    """The first in this tab: a later one does not change what the page says."""
    tab.field("Reason").fill(reason)
    tab.shows("Draft saved")


def answer_with(tab, verdict, reason="It was read."):
    tab.field("Reason").fill(reason)
    tab.field(verdict).check()
    tab.send()
    expect(title(tab)).to_have_text("Answer recorded")


def begin_as(tab, name):
    tab.field("Your name").fill(name)
    tab.press("Begin the review")
    expect(tab.button("Send answer…")).to_be_visible()


def answer_by_call(client, place, output, **members):
    attempt_id = place.removeprefix("reviews/")
    fingerprint = client.get_review(attempt_id=attempt_id)["fingerprint"]
    client.answer_review(attempt_id=attempt_id, fingerprint=fingerprint, output=output, **members)


def overlook(tab, event):
    """From its next load on, the tab misses these events, as one that is frozen does."""
    script = f"addEventListener('{event}', (event) => event.stopImmediatePropagation())"
    tab.page.add_init_script(script)
