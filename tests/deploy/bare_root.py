"""Builds and installs Firn in Debian roots that hold nothing else. It is slow, so it runs only when
named, as root and with micromamba:

    python3 -m pytest tests/deploy/bare_root.py

It tests the latest commit, and keeps its roots in build/roots until the next run.
"""

import os
import re
import shutil
import subprocess

import dockerfile
import pytest
from sandbox import Container, Network, bind, sandbox

from harness import build, free_port, run, wait_for

pytestmark = pytest.mark.timeout(7200)

ROOTS = build.ROOT / "build" / "roots"
UNIT = "usr/lib/systemd/system/firnd.service"
INSTALL = "apt-get update && apt-get install -y --no-install-recommends"


def bootstrap(suite):
    """What debootstrap makes, with apt's sources where Debian's images keep them."""
    if not (ROOTS / suite).exists():
        mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").stdout
        assert mirrors, "apt knows no Debian mirror; run apt-get update"
        partial, mirror = ROOTS / "partial", mirrors.split()[0]
        shutil.rmtree(partial, ignore_errors=True)
        run("debootstrap", "--variant=minbase", suite, partial, mirror, timeout=None)
        (partial / "etc/apt/sources.list").unlink()
        (partial / "etc/apt/sources.list.d/debian.sources").write_text(
            f"Types: deb\nURIs: {mirror}\nSuites: {suite} {suite}-updates\nComponents: main\n"
        )
        partial.rename(ROOTS / suite)
    return ROOTS / suite


def add_gcc(root, version):
    """conda-forge's build stands in for the gcc image's, and is pointed at the root's libraries."""
    source = ["--override-channels", "-c", "conda-forge", f"gxx_impl_linux-64={version}"]
    place = ["--prefix", root / "opt/gcc", "--relocate-prefix", "/opt/gcc", "--always-copy"]
    run("micromamba", "create", "--yes", *place, *source, timeout=None)
    flags = "--sysroot=/ -idirafter /usr/include/x86_64-linux-gnu -B/usr/lib/x86_64-linux-gnu"
    for name in ("cc", "c++"):
        wrapper = root / "usr/local/bin" / name
        compiler = f"/opt/gcc/bin/x86_64-conda-linux-gnu-{name}"
        wrapper.write_text(f'#!/bin/sh\nexec {compiler} {flags} "$@"\n')
        wrapper.chmod(0o755)


def fresh_root(name, image):
    """A stand-in for an image such as debian:trixie-slim or gcc:16-trixie."""
    gcc, suite = re.match(r"(?:debian:|gcc:(\d+)-)([a-z]+)", image).groups()
    shutil.rmtree(ROOTS / name, ignore_errors=True)
    run("cp", "--archive", bootstrap(suite), ROOTS / name, timeout=None)
    if gcc:
        add_gcc(ROOTS / name, gcc)
    return ROOTS / name


def root_with_compiler(name):
    """The Dockerfile up to its first RUN, which leaves GCC and CMake and no library."""
    (_, image), (_, add_cmake), *_ = dockerfile.stages()[0]
    root = fresh_root(name, image)
    shell(root, add_cmake)
    return root


def inside(root, script, **variables):
    """The words that run a shell script as root in `root`, on this host's network."""
    mounts = ["--bind", root, "/", "--chdir", "/"]
    for path in ("/etc/hosts", "/etc/resolv.conf"):
        mounts += bind(path, path)
    variables |= {name: value for name, value in os.environ.items() if name.endswith("_proxy")}
    variables |= {"HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"}
    return [*map(str, sandbox(mounts, "0:0", variables)), "sh", "-ec", script]


def shell(root, script):
    subprocess.run(inside(root, script), stdin=subprocess.DEVNULL, check=True)


def clone_into(directory):
    run("git", "clone", "--quiet", build.ROOT.as_uri(), directory)


def copy(argument, root, stages):
    *options, source, target = argument.split()
    if not options:
        assert source == "."
        clone_into(root / target.lstrip("/"))
        for ignored in dockerfile.PATH.with_suffix(".dockerignore").read_text().split():
            shutil.rmtree(root / target.lstrip("/") / ignored, ignore_errors=True)
    else:
        (file,) = stages[options[0].removeprefix("--from=")].glob(source.lstrip("/"))
        shutil.copy(file, root / target.lstrip("/"))


@pytest.fixture(scope="module")
def stages():
    """The root that each stage of the Dockerfile leaves: "build" and "image"."""
    roots = {}
    for (_, base), *steps in dockerfile.stages():
        name = base.partition(" AS ")[2] or "image"
        root = roots[name] = fresh_root(name, base)
        for instruction, argument in steps:
            if instruction == "RUN":
                shell(root, argument)
            elif instruction == "COPY":
                copy(argument, root, roots)
            else:
                assert instruction in ("ENV", "USER", "EXPOSE", "ENTRYPOINT")
    return roots


def start_redis(lab, network):
    host = network.host("redis")
    lab.process(*host.enter, build.redis_server(), "--protected-mode", "no", cwd=lab.directory)
    return "redis://redis:6379"


def mounts_of(root, network):
    return ["--bind", root, "/", "--chdir", "/", *bind(network.hosts_file, "/etc/hosts")]


def test_the_image_serves_ids(lab, stages):
    network, image = Network(lab), dockerfile.Image()
    token = "token-for-the-image"
    variables = image.variables | {
        "FIRN_REDIS_URL": start_redis(lab, network),
        "FIRN_AUTH_TOKENS": token,
        "FIRN_TIMEZONE": "Asia/Shanghai",
    }
    mounts = mounts_of(stages["image"], network)
    firnd = Container(lab, network.host("firn"), mounts, image.user, variables, image.entrypoint)
    firn = ("env", f"FIRN_TOKEN={token}", "firn", "--server", "tcp://firn:7470", "--timeout", "30s")
    assert re.fullmatch(r"(\d{19}\n){3}", firnd.exec(*firn, "next", "-n", 3).stdout)
    refusal = firnd.exec("env", "-u", "FIRN_AUTH_TOKENS", *image.entrypoint, status=1).stderr
    assert "auth.anonymous" in refusal


def test_the_package_serves_ids_to_outside_programs(lab, stages):
    root = root_with_compiler("package")
    copy("--from=build /build/*.deb /tmp/", root, stages)
    shell(root, f"{INSTALL} /tmp/*.deb")
    shell(root, f"{INSTALL} libc6-dev pkg-config make")
    shutil.copytree(build.ROOT / "tests" / "deploy" / "outside", root / "outside")
    shutil.copy(build.ROOT / "client" / "examples" / "c" / "ids.c", root / "outside")
    shell(root, "cd /outside; cc ids.c $(pkg-config --cflags --libs firn) -o with-pkg-config")
    shell(root, "cd /outside; cmake . && make")

    network = Network(lab)
    with (root / "etc/firn/firnd.conf").open("a") as config:
        config.write(f'redis.url = "{start_redis(lab, network)}";\n')
    unit = dict(re.findall(r"^(\w+)=(.*)", (root / UNIT).read_text(), re.M))
    user = re.search(rf"^{unit['User']}:x:(\d+:\d+)", (root / "etc/passwd").read_text(), re.M)[1]
    mounts = mounts_of(root, network)
    firnd = Container(lab, network.host("firn"), mounts, user, {}, unit["ExecStart"].split())
    firnd.exec("firn", "--timeout", "30s", "next")
    for program in ("with-pkg-config", "with-cmake"):
        assert re.match(r"snowflake \d{19}\n", firnd.exec(f"/outside/{program}").stdout)

    firnd.process.kill()
    shell(root, "dpkg --remove firn; test -f /etc/firn/firnd.conf")
    shell(root, "dpkg --purge firn; test ! -e /etc/firn")


@pytest.fixture(scope="module")
def readme_root():
    """A root with git, and a clone in /firn."""
    root = root_with_compiler("readme")
    clone_into(root / "origin")
    shell(root, f"{INSTALL} git; git clone file:///origin /firn")
    return root


def test_dev_run_shows_ids(lab, readme_root):
    ports = {name: f"127.0.0.1:{free_port()}" for name in ("FIRN_HTTP", "FIRN_GRPC")}
    ports["FIRN_LISTEN"] = f"tcp://127.0.0.1:{free_port()}"
    dev_run = lab.process(*inside(readme_root, "cd /firn; ./dev run", **ports))

    def has_shown_ids():
        dev_run.check()
        return re.search(r"^ +snowflake +\d{19}$.*Ctrl-C", dev_run.log, re.M | re.S)

    wait_for(has_shown_ids, "./dev run to show IDs", 3600, interval=1)


def test_dev_test_passes(readme_root):
    shell(readme_root, "cd /firn; ./dev test")
