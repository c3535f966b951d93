"""The overview of a server that has a worker node, in a real browser."""

import contextlib
import re

import pytest
from harness import wait_until
from playwright.sync_api import expect

from cluster import Cluster

pytest_plugins = ["web_page"]


@pytest.fixture
def cluster(project):
    with contextlib.closing(Cluster(project)) as cluster:
        yield cluster


@pytest.fixture
def server(cluster):
    return cluster.add_server()


def test_the_overview_follows_a_node_as_it_joins_works_and_dies(cluster, server, open_tab):
    admin = server.start()
    tab = open_tab().sign_in(admin.token, "overview")
    expect(tab.region("Servers").locator("td")).to_contain_text(["server-1", "active"])
    expect(tab.region("Nodes")).to_contain_text("No node has joined.")

    node = cluster.add_node().start()
    admin.ask(target_worker_class="slow")
    wait_until(node.project.asked, "the node to start the call")
    tab.skip_to_next_poll()
    cells = tab.region("Nodes").locator("td")
    expect(cells).to_contain_text(["node-1", "working", "judge, held", "1 of"])
    expect(tab.region("Routes")).to_contain_text("held on node-1")
    tab.assert_accessible()

    node.kill()
    expect(cells.nth(1)).to_contain_text(re.compile("away|lost"))
