"""What the tests of `prune` and `forget` share."""

PRUNED = (410, "pruned")
MARK = "QUOKKA"
NOTHING = {"handoffs": 0, "events": 0, "cancelled": 0, "open_effects": 0, "kept": 0}


def erase(project, *arguments, status=0):
    """The counts that are not 0."""
    report = project.bailiff(*arguments, "--json", status=status).value
    return {name: report[name] for name in NOTHING if report[name]}


def prune(project, *arguments):
    return erase(project, "prune", "--older-than", "0s", *arguments)


def consumed(api, resource_id="letter", **fields):
    handoff_id = api.decided(resource_id, **fields)
    api.consume(handoff_id=handoff_id, consumer="editor")
    return handoff_id


def event(key, resource_id="letter", payload="Mira wrote back."):
    named = {"idempotency_key": key, "resource_id": resource_id}
    return {"type": "resume_request", "payload": payload, **named}


def erased(api):
    """The resources of the handoffs and of the events from outside that have no text."""
    events = [each for each in api.whole("list_events", "events") if each["external"]]
    everything = api.whole("list_handoffs", "handoffs") + events
    return {each["resource_id"] for each in everything if each["pruned_at"]}
