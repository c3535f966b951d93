"""What the walks share."""

from manual import Page

WALKS = {}


def walk(page):
    """The function gets a reader in an empty folder, and then any fixtures that it names."""
    return lambda function: WALKS.setdefault(page, function)


def tone_gate():
    return Page("docs/reference/gate-files.md").listing("yaml", "task_or_gate: tone")
