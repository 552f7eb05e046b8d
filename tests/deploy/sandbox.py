"""Hosts and containers without a container engine: network namespaces, and bubblewrap. Needs root.

The hosts of a Network reach each other and nothing else.
"""

import os
from pathlib import Path

import pytest

from harness import build, run, wait_for

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="namespaces and other users need root")

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Host:
    """A network namespace with a host name."""

    def __init__(self, lab, name, address):
        self.name, self.address = name, address
        holder = lab.process("unshare", "--net", "--uts", "sleep", "infinity")
        self.pid = holder.pid
        wait_for(lambda: Path(f"/proc/{self.pid}/comm").read_text() == "sleep\n", "a namespace")
        self.enter = ["nsenter", "--target", self.pid, "--net", "--uts"]
        self.run("hostname", name)
        self.ip("link set lo up")

    def run(self, *command, **options):
        return run(*self.enter, *command, **options)

    def ip(self, *commands):
        self.run("ip", "-batch", "-", input="\n".join(commands) + "\n")


class Network:
    """`hub` is the host that joins the others. `hosts_file` stands in for DNS."""

    def __init__(self, lab):
        self._lab = lab
        self._size = 1
        self.hosts_file = lab.path("hosts")
        self.hosts_file.write_text("127.0.0.1 localhost\n")
        self.hub = Host(lab, "hub", "10.0.0.1")
        self.hub.ip("link add br0 up type bridge", "address add 10.0.0.1/24 dev br0")

    def host(self, name):
        self._size += 1
        host = Host(self._lab, name, f"10.0.0.{self._size}")
        self.hub.ip(
            f"link add veth{self._size} up master br0 type veth peer name eth0 netns {host.pid}"
        )
        host.ip(f"address add {host.address}/24 dev eth0", "link set eth0 up")
        self.publish(name, host)
        return host

    def publish(self, name, host):
        with self.hosts_file.open("a") as hosts:
            hosts.write(f"{host.address} {name}\n")


def sandbox(mounts, user, variables, read_only=False):
    """The words that put a command in its own root, as `user`, which is "UID:GID"."""
    uid, gid = user.split(":")
    return [
        *("bwrap", "--die-with-parent", "--unshare-pid", "--clearenv", *mounts, "--proc", "/proc"),
        *("--dev", "/dev", "--chmod", "1777", "/dev/shm", *("--remount-ro", "/") * read_only),
        *(word for item in ({"PATH": PATH} | variables).items() for word in ("--setenv", *item)),
        *("/usr/bin/setpriv", "--reuid", uid, "--regid", gid, "--clear-groups"),
        *("--pdeathsig", "KILL"),
    ]


def bind(source, target, writable=False):
    """Arguments for bubblewrap, which by itself would make the parents readable by root only."""
    parents = [word for parent in Path(target).parents[::-1] for word in ("--dir", parent)]
    return [*parents[2:], "--bind" if writable else "--ro-bind", source, target]


def this_system(network):
    """Mounts that stand in for an image: this system's programs, with the ones under test."""
    mounts = bind(network.hosts_file, "/etc/hosts")
    for path in ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/nsswitch.conf"):
        mounts += bind(path, path) if Path(path).exists() else []
    libraries = build.directory() / "lib"
    return mounts + bind(build.directory() / "bin", "/usr/local/bin") + bind(libraries, libraries)


class Container:
    """One process on a Host, in a root that is read-only but for its volumes."""

    def __init__(self, lab, host, mounts, user, variables, command):
        assert not user.startswith("0:"), "a container must not run as root"
        self.host = host
        self._prefix = [*host.enter, *sandbox(mounts, user, variables, read_only=True)]
        self.process = lab.process(*self._prefix, *command)

    def exec(self, *command, **options):
        return run(*self._prefix, *command, **options)
