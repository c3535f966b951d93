"""An answer that has arrived is stored, whatever happens to the process or its database next."""

import os
import signal
import time
from pathlib import Path

from harness import GATE, REJECT, statuses, wait_until
from keeping import SHORT_TENURE
from provider import says


def suspend(command):
    command.process.send_signal(signal.SIGSTOP)
    _, status = os.waitpid(command.process.pid, os.WUNTRACED)
    assert os.WIFSTOPPED(status)


def replies_waiting_from(provider):
    """How many connections hold a whole reply that the caller has yet to read."""
    port = f":{int(provider.url.rpartition(':')[2]):04X}"
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    closed_by_the_server = "08"
    return sum(each[2].endswith(port) and each[3] == closed_by_the_server for each in sockets)


def test_a_reject_that_came_in_time_stands_after_a_suspension_longer_than_the_timeout(
    project, provider
):
    timeout_s = 2
    reject = provider.held(says(REJECT))
    project.configure(provider.route("openai", reject, says(), timeout_ms=timeout_s * 1000))
    project.write_chapters(1)
    run = project.start("run", *GATE, "--json")
    (request,) = provider.await_requests(1)
    suspend(run)
    provider.let_go()
    wait_until(lambda: replies_waiting_from(provider), "the reply")
    wait_until(lambda: time.monotonic() > request.at + timeout_s + 1, "the timeout to pass")

    run.process.send_signal(signal.SIGCONT)

    assert statuses(run.finish(1).value) == ["valid"]


def test_ctrl_c_stores_every_answer_that_had_arrived(project, provider):
    count = 32
    project.configure(provider.route("openai", provider.held(says(REJECT)), concurrency=count))
    project.write_chapters(count)
    run = project.start("run", *GATE)
    provider.await_requests(count)
    suspend(run)
    provider.let_go()
    wait_until(lambda: replies_waiting_from(provider) == count, "the replies")

    run.process.send_signal(signal.SIGINT)
    run.process.send_signal(signal.SIGCONT)
    run.finish(130)

    assert [statuses(view) for view in project.listed()] == [["valid"]] * count


def test_a_reject_that_arrives_as_the_database_goes_away_is_stored_once_it_is_back(
    server, provider, postgres
):
    server.project.configure(provider.route("openai", provider.held(says(REJECT)), says()))
    api = server.start("--store", postgres.new_database().url, *SHORT_TENURE)
    handoff_id = api.ask()
    provider.await_requests(1)
    suspend(server.command)
    postgres.crash()
    provider.let_go()
    wait_until(lambda: replies_waiting_from(provider), "the reply")
    server.command.process.send_signal(signal.SIGCONT)
    wait_until(lambda: api.request("GET", "/readyz").body.get("standby"), "its tenure to end")

    postgres.start()

    def result():
        return api.call("get_handoff", handoff_id=handoff_id).body.get("result")

    assert wait_until(result, "a result")["verdict"] == "reject"
    assert len(provider.requests()) == 1
