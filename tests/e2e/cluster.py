"""Servers and worker nodes, each in a folder of its own as if on a machine of its own."""

import contextlib
import json
import signal
from pathlib import Path

from harness import DEADLINE_S, Project, wait_until
from server import Server, reserve_port

SERVERS = ("server-1", "server-2")
NODES = ("node-1", "node-2")


def fates(view):
    """How each attempt ended, as (node, status, code)."""
    return [(a["provenance"].get("node"), a["status"], a["code"]) for a in view["attempts"]]


class Member:
    """What a server and a node have in common. Without a machine it is on loopback."""

    def __init__(self, cluster, name, machine):
        self.cluster = cluster
        self.name = name
        self.machine = machine
        self.certificate = cluster.certificates / f"{name}.pem"
        root = cluster.project.root / name
        root.mkdir()
        self.project = Project(root)
        self.commands = []

    def entered(self):
        return self.machine.entered() if self.machine else contextlib.nullcontext()

    def logged(self, message):
        """The entries with this message, since its last start."""
        lines = self.command.stderr.so_far().split("\n")[:-1]
        entries = [json.loads(line) for line in lines if line.startswith("{") and message in line]
        return [entry for entry in entries if entry["message"] == message]

    def await_logged(self, message, count=1):
        def found():
            running = self.command.running
            entries = self.logged(message)[count - 1 :]
            assert entries or running, self.command.stderr.whole()
            return entries

        return wait_until(found, f"{self.name} to log '{message}'")[0]

    def output(self):
        """All that it has printed and logged, in every start."""
        return "".join(each.stderr.so_far() + each.stdout.so_far() for each in self.commands)

    def _status(self):
        """The fields of /proc/PID/stat, from the third on."""
        return Path(f"/proc/{self.command.process.pid}/stat").read_text().rsplit(")")[-1].split()

    def cpu_ticks(self):
        return sum(map(int, self._status()[11:13]))

    def freeze(self):
        self.command.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: self._status()[0] == "T", f"{self.name} to stand still")

    def thaw(self):
        self.command.process.send_signal(signal.SIGCONT)


class ClusterServer(Member, Server):
    """It has no routes of its own until the test gives it some."""

    def __init__(self, cluster, name, machine):
        Member.__init__(self, cluster, name, machine)
        Server.__init__(self, self.project)
        self.project.configure()
        if machine:
            self.host = machine.host
        self._reserved_for_members = reserve_port()
        self.cluster_port = self._reserved_for_members.getsockname()[1]
        self.address = f"{self.host}:{self.cluster_port}"

    def start(self, *arguments):
        """Returns the admin's client, once the server is active or stands by."""
        if self.certificate:
            arguments += ("--cluster-cert", self.certificate, "--cluster-listen", self.address)
        if self.cluster.database:
            arguments += ("--store", self.cluster.database.url)
        if self.machine:
            arguments += ("--allow-plain-http",)
        with self.entered():
            self.announced = self.launch(*arguments)
        self.commands.append(self.command)
        # Only the first server is told the token, and a standby may have nobody to ask.
        if first := self.cluster.first:
            self.document = first.document
            self.admin = self.client(first.admin.token)
        else:
            token_file = self.project.folder / self.announced["admin_token_file"]
            self.meet(token_file.read_text().strip())
            self.cluster.first = self
        return self.admin

    def is_ready(self):
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200

    def await_ready(self):
        wait_until(self.is_ready, f"{self.name} to be ready")

    def await_cluster(self, holds, what):
        """The first reply to get_cluster for which `holds`."""

        def seen():
            response = self.admin.call("get_cluster")
            assert response.status in (200, 503), response.body
            return response.status == 200 and holds(response.body) and response.body

        return wait_until(seen, what)

    def await_member(self, member, state):
        """How this server lists the member, once that is in this state."""

        def listed(cluster):
            members = cluster["servers"] + cluster["nodes"]
            return [m for m in members if (m["name"], m["state"]) == (member.name, state)]

        return listed(self.await_cluster(listed, f"{member.name} to be {state}"))[0]

    def close(self):
        Server.close(self)
        self._reserved_for_members.close()


class Node(Member):
    """It judges the class `reviewer` at once, and the class `slow` when the test lets it."""

    def __init__(self, cluster, name, machine):
        super().__init__(cluster, name, machine)
        project = self.project
        project.configure(project.route("judge"), project.route("held", classes=["slow"]))

    def launch(self, *arguments, join=None):
        join = join or ",".join(server.address for server in self.cluster.servers)
        identity = ("--cluster-cert", self.certificate)
        with self.entered():
            self.command = self.project.start(
                "node", "--join", join, *identity, "--json", *arguments
            )
        self.commands.append(self.command)
        return self.command

    def start(self, *arguments, join=None):
        """Returns once it has joined."""
        self.launch(*arguments, join=join)
        self.await_logged("joined")
        return self

    def kill(self):
        self.command.kill()


class Cluster:
    """Its store is the first server's SQLite, unless `database` is set."""

    def __init__(self, project):
        self.project = project
        self.database = None
        self.first = None
        self.servers = []
        self.nodes = []
        names = ("--servers", ",".join(SERVERS), "--nodes", ",".join(NODES))
        project.bailiff("cluster", "init", *names)
        self.certificates = project.folder / "cluster"

    def add_server(self, machine=None):
        self.servers.append(ClusterServer(self, SERVERS[len(self.servers)], machine))
        return self.servers[-1]

    def add_node(self, machine=None):
        self.nodes.append(Node(self, NODES[len(self.nodes)], machine))
        return self.nodes[-1]

    def remotely(self, *arguments, servers=None, status=0, deadline_s=DEADLINE_S):
        """Runs a command as an admin who knows only the servers' URLs."""
        urls = ",".join(server.url for server in servers or self.servers)
        environment = self.project.environment | {"BAILIFF_TOKEN": self.first.admin.token}
        command = self.project.start(*arguments, "--server", urls, env=environment)
        wait_until(lambda: not command.running, f"the end of {arguments}", deadline_s)
        return command.finish(status)

    def close(self):
        with contextlib.ExitStack() as each_in_turn:
            for member in self.servers + self.nodes:
                each_in_turn.callback(member.project.close)
                # pytest keeps the folders of its last few runs.
                (member.project.root / "output.log").write_text(member.output())
            for server in self.servers:
                each_in_turn.callback(server.close)
