"""Machines on a private network, as network namespaces. The host's own network is not touched."""

import contextlib
import ctypes
import os
import secrets
import shutil
import subprocess

import pytest

CLONE_NEWNET = 0x40000000
NOBODY = "02:00:00:00:00:00"
IP = shutil.which("ip", path=os.environ["PATH"] + ":/usr/sbin:/sbin")
LIBC = ctypes.CDLL(None, use_errno=True)


def ip(*arguments, commands=None):
    done = subprocess.run([IP, *arguments], input=commands, capture_output=True, text=True)
    if done.returncode != 0:
        raise OSError(f"ip {' '.join(arguments)}: {done.stderr.strip()}")


def configure(namespace, *commands):
    ip("-netns", namespace, "-batch", "-", commands="\n".join(commands) + "\n")


def enter(namespace_file):
    if LIBC.setns(namespace_file.fileno(), CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), f"cannot enter {namespace_file.name}")


class Machine:
    def __init__(self, switch, namespace, number):
        self._switch = switch
        self.namespace = namespace
        self.socket = f"port{number}"
        # A range that is set aside for examples.
        self.host = f"192.0.2.{number}"
        self.mac = f"02:00:00:00:00:{number:02x}"

    @contextlib.contextmanager
    def entered(self):
        """The sockets, threads and processes that this thread makes meanwhile are on it."""
        with (
            open("/proc/thread-self/ns/net") as before,
            open(f"/run/netns/{self.namespace}") as inside,
        ):
            enter(inside)
            try:
                yield
            finally:
                enter(before)

    @contextlib.contextmanager
    def cut_off(self):
        """Its link stays up, so packets vanish both ways and nobody is told."""
        configure(self._switch, f"link set dev {self.socket} nomaster")
        yield
        configure(self._switch, f"link set dev {self.socket} master switch")

    @contextlib.contextmanager
    def cut_off_from(self, other):
        """Likewise, but both can still reach the rest."""
        self.pair_with(other, at=NOBODY)
        yield
        self.pair_with(other)

    def pair_with(self, other, at=None):
        """Without this, a failed ARP request would tell a sender that its peer is cut off."""
        for one, peer in ((self, other), (other, self)):
            entry = f"{peer.host} lladdr {at or peer.mac} dev eth0 nud permanent"
            configure(one.namespace, f"neighbour replace {entry}")


class Network:
    """A bridge in a namespace of its own. Where none can be made, the test is skipped."""

    def __init__(self):
        if not IP:
            pytest.skip("network namespaces need `ip`, from iproute2")
        self._prefix = f"bailiff-{secrets.token_hex(4)}"
        self._namespaces = []
        self._machines = []
        try:
            self._switch = self._new_namespace("switch")
        except OSError as error:
            pytest.skip(f"network namespaces cannot be made here; they need root ({error})")

    def _new_namespace(self, name):
        namespace = f"{self._prefix}-{name}"
        ip("netns", "add", namespace)
        self._namespaces.append(namespace)
        return namespace

    def add(self, name):
        if not self._machines:
            configure(self._switch, "link add name switch up type bridge")
        new = Machine(self._switch, self._new_namespace(name), len(self._machines) + 1)
        configure(
            self._switch,
            f"link add name {new.socket} up master switch type veth"
            f" peer name eth0 address {new.mac} netns {new.namespace}",
        )
        configure(
            new.namespace,
            "link set dev lo up",
            "link set dev eth0 up",
            f"address add {new.host}/24 dev eth0",
        )
        for old in self._machines:
            new.pair_with(old)
        self._machines.append(new)
        return new

    def close(self):
        with contextlib.ExitStack() as each_in_turn:
            for namespace in self._namespaces:
                each_in_turn.callback(ip, "netns", "delete", namespace)
