"""Only members get through the cluster port, and whoever is refused is told why."""

import codecs
import contextlib
import os
import socket
import ssl
import stat
import subprocess
import time

import pytest
from harness import DEADLINE_S, wait_until
from server import reserve_port

from cluster import fates

REFUSED = "a cluster connection was refused"
GREETING_BYTES = 64


@pytest.fixture
def server(cluster):
    return cluster.add_server()


@pytest.fixture
def node(cluster, server):
    return cluster.add_node()


@pytest.fixture
def foreign(project):
    """The folder of another cluster, whose members have the same names."""
    project.bailiff("cluster", "init", "foreign")
    return project.folder / "foreign"


def blocks(file):
    """A member's key, its certificate, and the authority's."""
    return ["-----BEGIN" + block for block in file.read_text().split("-----BEGIN")[1:]]


def tls(side, certificate=None):
    """For a stand-in member, which takes any peer."""
    context = ssl.SSLContext(side)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate)
    return context


def connect(server):
    return socket.create_connection((server.host, server.cluster_port), DEADLINE_S)


def connect_as(server, certificate):
    return tls(ssl.PROTOCOL_TLS_CLIENT, certificate).wrap_socket(connect(server))


def greeting(protocol):
    return f"bailiff-cluster {protocol} 0123456789abcdef".ljust(GREETING_BYTES).encode()


def read_to_end(connection):
    received = b""
    with contextlib.suppress(ssl.SSLError, ConnectionError):
        while chunk := connection.recv(4096):
            received += chunk
    return received


@contextlib.contextmanager
def listening():
    """A socket for a stand-in server, and its address."""
    with reserve_port() as listener:
        listener.listen()
        listener.settimeout(DEADLINE_S)
        yield listener, f"127.0.0.1:{listener.getsockname()[1]}"


def assert_works(node, api):
    node.start()
    assert fates(api.await_state(api.ask(), "validated")) == [(node.name, "valid", None)]


# Making them.


def test_init_makes_an_authority_and_members_that_only_their_owner_can_read(project):
    written = project.bailiff("cluster", "init", "--json").values

    assert [(each["file"], each["kind"]) for each in written] == [
        ("cluster/authority.pem", "authority"),
        ("cluster/server-1.pem", "server"),
        ("cluster/server-2.pem", "server"),
        ("cluster/node-1.pem", "node"),
        ("cluster/node-2.pem", "node"),
    ]
    files = authority, *members = [project.folder / each["file"] for each in written]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert (authority.parent / ".gitignore").read_text() == "*\n"
    assert len({blocks(file)[0] for file in files}) == len(files)
    assert all(blocks(authority)[0] not in member.read_text() for member in members)

    def may_be(purpose, member):
        verify = ["openssl", "verify", "-x509_strict", "-CAfile", authority, "-purpose", purpose]
        return subprocess.run([*verify, member], capture_output=True).returncode == 0

    assert [may_be("sslclient", member) for member in members] == [True] * 4
    assert [may_be("sslserver", member) for member in members] == [True, True, False, False]


def test_a_member_that_is_made_later_joins_a_running_server(project, cluster, api, node):
    before = {file: file.read_bytes() for file in cluster.certificates.iterdir()}

    made = project.bailiff("cluster", "init", "--nodes", "gpu.example", "--json").value

    assert {file: file.read_bytes() for file in before} == before
    node.name, node.certificate = made["name"], project.folder / made["file"]
    assert_works(node, api)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((), "is there already"),
        (("--nodes", "new,node-1"), "is there already"),
        (("--nodes", "new,../outside"), "cannot be a member's name"),
        (("--nodes", "new,Authority"), "is taken"),
        (("--servers", "new", "--nodes", "NEW"), "is taken"),
    ],
)
def test_init_writes_nothing_if_any_name_will_not_do(project, cluster, arguments, complaint):
    before = {file: file.read_bytes() for file in project.folder.rglob("*.pem")}

    assert complaint in project.bailiff("cluster", "init", *arguments, status=2).stderr

    assert {file: file.read_bytes() for file in project.folder.rglob("*.pem")} == before


def test_init_makes_no_second_authority_for_members_whose_first_is_kept_elsewhere(project, cluster):
    (cluster.certificates / "authority.pem").unlink()

    done = project.bailiff("cluster", "init", "--nodes", "new", status=2)

    assert "authority.pem is not beside it" in done.stderr
    assert not (cluster.certificates / "authority.pem").exists()


# A member's own file.


@pytest.mark.parametrize("kind", ["server", "node"])
def test_a_member_does_not_start_with_a_file_that_will_not_do(
    project, cluster, server, foreign, kind
):
    command = ("node", "--join", server.address)
    if kind == "server":
        command = ("serve", "--listen", "127.0.0.1:0", "--cluster-listen", server.address)
    other_kind = {"server": "node", "node": "server"}[kind]
    key, own, authority = blocks(cluster.certificates / f"{kind}-1.pem")
    foreign_key, _, foreign_authority = blocks(foreign / f"{kind}-1.pem")
    not_whole = "does not hold a key and that key's certificate"
    cases = {
        "empty": ("", not_whole),
        "cut-short": (key + own[:200], not_whole),
        "no-key": (own + authority, not_whole),
        "another-key": (foreign_key + own + authority, not_whole),
        "no-authority": (key + own, "not a member's file"),
        "another-authority": (key + own + foreign_authority, "its certificate cannot be used"),
        "authority": ((cluster.certificates / "authority.pem").read_text(), "not a member's file"),
        "other-kind": (
            (cluster.certificates / f"{other_kind}-1.pem").read_text(),
            f"it is a {other_kind}'s certificate, and this needs a {kind}'s",
        ),
    }

    for name, (content, complaint) in cases.items():
        file = project.write(f"{name}.pem", content)
        said = project.bailiff(*command, "--cluster-cert", file, status=2).stderr
        assert f"{file}: " in said
        assert complaint in said
        assert "bailiff cluster init" in said
        assert key.splitlines()[1] not in said

    assert (
        "absent.pem" in project.bailiff(*command, "--cluster-cert", "absent.pem", status=2).stderr
    )
    assert "--cluster-cert" in project.bailiff(*command, status=2).stderr
    assert not project.database.exists()


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(lambda text: codecs.BOM_UTF8 + text.encode(), id="bom"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
    ],
)
def test_a_file_works_after_an_editor_has_saved_it(server, node, saved):
    for member in (server, node):
        member.certificate.write_bytes(saved(member.certificate.read_text()))

    assert_works(node, server.start())


# The peer's.


def test_a_node_of_another_cluster_is_refused_and_ends(server, api, node, foreign):
    node.certificate = foreign / "node-1.pem"

    said = node.launch().finish(2).stderr

    assert f"Cannot join {server.address}. Its certificate is not trusted" in said
    assert "one `bailiff cluster init` folder" in said
    assert "certificate" in server.await_logged(REFUSED)["cause"]
    assert api.get_cluster()["nodes"] == []


@pytest.mark.parametrize(
    ("shown", "cause"),
    [(None, "It showed no certificate"), ("node-1.pem", "Its certificate is not trusted")],
)
def test_the_server_says_nothing_to_a_peer_without_its_clusters_certificate(
    server, api, node, foreign, shown, cause
):
    with connect_as(server, shown and foreign / shown) as connection:
        assert read_to_end(connection) == b""

    assert cause in server.await_logged(REFUSED)["cause"]
    assert_works(node, api)


def test_a_node_does_not_take_another_node_for_a_server(cluster, node):
    context = tls(ssl.PROTOCOL_TLS_SERVER, cluster.certificates / "node-2.pem")
    with listening() as (listener, address):
        node.launch(join=address)
        with pytest.raises(ssl.SSLError):
            context.wrap_socket(listener.accept()[0], server_side=True)

        assert "Its certificate is not trusted" in node.command.finish(2).stderr


def test_a_server_refuses_a_member_of_another_protocol_version(server, api, node):
    with connect_as(server, node.certificate) as connection:
        connection.sendall(greeting(999))
        # From this the other side can tell its own operator.
        heard = read_to_end(connection)

    assert (heard.split()[0], len(heard)) == (b"bailiff-cluster", GREETING_BYTES)
    cause = server.await_logged(REFUSED)["cause"]
    assert "version 999 of the cluster protocol" in cause
    assert f"this bailiff version {int(heard.split()[1])}. Run the same release" in cause
    assert api.get_cluster()["nodes"] == []


def test_a_node_refuses_a_server_of_another_protocol_version(server, node):
    context = tls(ssl.PROTOCOL_TLS_SERVER, server.certificate)
    with listening() as (listener, address):
        node.launch(join=address)
        with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
            connection.sendall(greeting(999))
            said = node.command.finish(2).stderr

    assert f"Cannot join {address}. It speaks version 999 of the cluster protocol" in said
    assert "Run the same release" in said


def test_a_node_that_is_given_the_http_port_is_told_so(server, api, node):
    node.launch(join=f"{server.host}:{server.port}")

    assert "A cluster port is not an HTTP port" in node.await_logged("cannot join")["cause"]
    node.command.finish(2)


def test_a_cluster_port_that_is_taken_is_named(server):
    with listening() as (_, address):
        member = ("--cluster-cert", server.certificate, "--cluster-listen", address)
        done = server.project.bailiff("serve", "--listen", "127.0.0.1:0", *member, status=2)

    assert f"Cannot listen on {address}" in done.stderr
    assert "--cluster-listen" in done.stderr


def test_idle_and_half_open_connections_cost_no_cpu_and_are_closed(cluster, server, api, node):
    member = cluster.certificates / "node-2.pem"
    with connect_as(server, member) as connection:
        protocol = int(connection.recv(GREETING_BYTES).split()[1])
    with contextlib.ExitStack() as stack:
        silent, half_hello, half_closed = (stack.enter_context(connect(server)) for _ in range(3))
        half_hello.sendall(b"\x16\x03\x01\x02\x00\x01")
        half_closed.shutdown(socket.SHUT_WR)
        ungreeted, greeted = (stack.enter_context(connect_as(server, member)) for _ in range(2))
        greeted.sendall(greeting(protocol))
        assert_works(node, api)
        ticks, began = server.cpu_ticks(), time.monotonic()

        for connection in (silent, half_hello, half_closed, ungreeted, greeted):
            read_to_end(connection)

        wait_until(lambda: time.monotonic() > began + 2, "enough time to measure")
        used_s = (server.cpu_ticks() - ticks) / os.sysconf("SC_CLK_TCK")
    # A thread that spins gets far more than this, even on a busy machine.
    assert used_s < (time.monotonic() - began) / 10
    assert server.logged("node disconnected") == []
