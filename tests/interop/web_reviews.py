"""A server with a human route, and a tab that shows one of its reviews."""

import pytest
from playwright.sync_api import expect
from web_page import PEOPLE, await_review

FINDINGS = {
    "type": "object",
    "additionalProperties": False,
    "required": ["reason", "evidence", "verdict"],
    "properties": {
        "reason": {"type": "string", "minLength": 1},
        "evidence": {"type": "array", "items": {"$ref": "#/$defs/finding"}},
        "verdict": {"enum": ["pass", "reject"], "default": "pass"},
    },
    "if": {"properties": {"verdict": {"const": "reject"}}},
    "then": {"properties": {"evidence": {"minItems": 1}}},
    "$defs": {
        "finding": {
            "type": "object",
            "required": ["line", "quote"],
            "properties": {"line": {"type": "integer", "minimum": 1}, "quote": {"type": "string"}},
        }
    },
}


def with_verdict(**members):
    """A contract that requires these members and a verdict."""
    properties = members | {"verdict": {"enum": ["pass", "reject"]}}
    return {"type": "object", "required": list(properties), "properties": properties}


@pytest.fixture
def admin(project, server):
    project.configure(PEOPLE)
    return server.start()


@pytest.fixture
def token(admin):
    return admin.create_token(name="reader", scopes=["work"])["token"]


@pytest.fixture
def review(admin, token, open_tab):
    """Asks a question, and returns its handoff's id and a tab that shows its review."""

    def review(device=None, **fields):
        handoff_id = admin.ask(**fields)
        tab = open_tab(**device or {}).sign_in(token, await_review(admin, handoff_id))
        expect(tab.button("Send answer…")).to_be_visible()
        return handoff_id, tab

    return review


def output_of(admin, handoff_id):
    return admin.await_state(handoff_id, "validated")["result"]["output"]


def reload_once_saved(tab):
    expect(tab.page.get_by_text("Draft saved")).to_have_attribute("aria-busy", "false")
    tab.page.reload()
