"""Panels, and the workers and models that fill their seats."""

import uuid

from harness import PASS
from provider import says
from server import PASSED, answer, held

PAIR = {"seats": ["first", "second"]}
BOTH = PAIR["seats"]
CHAIRED = PAIR | {"tie_break": "chair"}
TRIO = {"seats": ["first", "second", "third"]}


def on_panel(panel=CHAIRED, **fields):
    """The fields that put a question to a panel."""
    return {"panel": panel, "target_worker_class": None} | fields


def seat_ids(view):
    return {seat["name"]: seat["handoff_id"] for seat in view["panel"]["seats"]}


def seat_states(view):
    """A tie-break that has not opened has None."""
    return [seat.get("state") for seat in view["panel"]["seats"]]


def seat_view(api, panel_id, name):
    return api.view(seat_ids(api.view(panel_id))[name])


def seat_views(project, view):
    return [project.show(each) for each in seat_ids(view).values() if each]


def votes(view):
    return {vote["seat"]: vote["verdict"] for vote in view["result"]["output"]["votes"]}


def as_model(model, text=PASS):
    """A model's reply, with a new id each time."""

    def reply(request):
        usage = (len(request.body) // 4, 20)
        return says(text, model=model, usage=usage, reply_id=uuid.uuid4().hex)(request)

    return reply


def model_route(provider, model, classes, *replies, **settings):
    """A route that is named after its model."""
    settings = {"name": model, "model": model, "classes": classes} | settings
    return provider.route("openai", *replies or [as_model(model)], **settings)


def seat_route(project, seat, *replies, **settings):
    """A command that gives these replies for one class, and is named after it."""
    return project.scripted(*replies, **{"name": seat, "classes": [seat]} | settings)


class Jury:
    """Each worker has a token and a session of its name, which by default is its class."""

    def __init__(self, server):
        self.server = server
        self._workers = {}

    def convene(self, panel=CHAIRED, resource_id="letter", **fields):
        return self.server.admin.ask(resource_id, **on_panel(panel, **fields))

    def worker(self, name):
        if name not in self._workers:
            self._workers[name] = self.server.caller(name, "work")
        # The server may have been restarted.
        self._workers[name].hang_up()
        return self._workers[name]

    def offers(self, seat, by=None, session=None):
        """What a claim gets at once."""
        name = by or seat
        return self.worker(name).leases(worker_class=seat, worker_session_id=session or name)

    def take(self, seat, by=None):
        name = by or seat
        return self.worker(name).lease(worker_class=seat, worker_session_id=name)

    def vote(self, seat, output=PASSED, by=None, **members):
        lease = self.take(seat, by)
        self.worker(by or seat).complete(**answer(lease, output, **members))
        return lease

    def fail(self, seat, by=None, **members):
        lease = self.take(seat, by)
        self.worker(by or seat).fail(reason="The model is down.", **held(lease), **members)
