"""libfirn as a system library: its exports, dlopen, the installed packages and the examples."""

import re
import sys

import pytest

from harness import build, run

LIBRARY = "lib/libfirn.so"
EXAMPLES = build.ROOT / "client" / "examples"

THROUGH_CTYPES = """
import _ctypes, ctypes, os, signal, sys, threading
firn = ctypes.CDLL(sys.argv[1])
client, id, text = ctypes.c_void_p(), ctypes.c_int64(), ctypes.create_string_buffer(256)
assert firn.firn_open(ctypes.byref(client), sys.argv[2].encode(), None) == 0
for _ in range(5000):
    assert firn.firn_next(client, ctypes.byref(id)) == 0

# No thread of the library or of nng may take a signal that the program means to wait for.
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.kill(os.getpid(), signal.SIGTERM)
assert signal.SIGTERM in signal.sigpending()

used, unloaded = threading.Event(), threading.Event()
def outlive_the_library():
    firn.firn_next_text(client, b"uuid7", None, text, ctypes.c_size_t(256))
    used.set()
    unloaded.wait()
thread = threading.Thread(target=outlive_the_library)
thread.start()
used.wait()
firn.firn_close(client)
_ctypes.dlclose(firn._handle)
unloaded.set()
thread.join()
assert "libfirn" in open("/proc/self/maps").read()
print(id.value, text.value.decode())
"""


@pytest.fixture
def uninstrumented():
    if build.sanitizer():
        pytest.skip("a program that was built without the sanitizer cannot load this library")


def test_it_exports_what_its_header_declares_and_no_more():
    header = (build.ROOT / "client" / "include" / "firn.h").read_text()
    declared = set(re.findall(r"^(?!typedef)\w[\w *]*?(firn_\w+)\(", header, re.MULTILINE))
    symbols = run("nm", "-D", "--defined-only", build.directory() / LIBRARY).stdout
    assert set(re.findall(r" [^A] (\w+)", symbols)) == declared | {"firn_range"}


def test_it_needs_only_nng_and_protobuf_c(uninstrumented):
    dynamic = run("readelf", "--dynamic", build.directory() / LIBRARY).stdout
    assert "soname: [libfirn.so.0]" in dynamic
    needed = set(re.findall(r"Shared library: \[lib([\w-]+)\.so", dynamic))
    assert needed - {"c", "pthread"} == {"nng", "protobuf-c"}


def test_it_loads_through_dlopen_and_survives_dlclose(shared, uninstrumented):
    done = run(sys.executable, "-c", THROUGH_CTYPES, build.directory() / LIBRARY, shared.url)
    assert [shared.nng.decode(id).kind for id in done.stdout.split()] == ["snowflake", "uuid7"]


def test_the_examples_print_ids(shared):
    lines = run(build.program("example_ids_c"), shared.url).stdout.splitlines()
    assert len(lines) == 5
    for kind, id in map(str.split, lines[:4]):
        assert shared.nng.decode(id).kind == kind

    lines = run(build.program("example_ids_cpp"), shared.url).stdout.splitlines()
    assert [shared.nng.decode(line.split()[1]).user for line in lines] == ["ada", "bo", "cy", "di"]


def test_outside_programs_build_through_pkg_config_and_cmake(shared, lab, uninstrumented):
    prefix, outside = lab.path("prefix"), lab.path("build")
    run("cmake", "--install", build.directory() / "client", "--prefix", prefix)
    (pc,) = prefix.glob("**/firn.pc")
    env = {
        "PKG_CONFIG_PATH": pc.parent,
        "LD_LIBRARY_PATH": pc.parents[1],
        "FIRN_SERVER": shared.url,
    }

    flags = run("pkg-config", "--cflags", "--libs", "firn", env=env).stdout.split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run("cc", *strict, EXAMPLES / "c" / "ids.c", *flags, "-o", prefix / "ids")
    assert "USER123" in run(prefix / "ids", env=env).stdout

    run("cmake", "-GNinja", "-S", EXAMPLES / "cpp", "-B", outside, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", outside)
    assert "-ada-" in run(outside / "example_ids_cpp", env=env).stdout
    assert int(run(prefix / "bin" / "firn", "next", env=env).stdout) > 0
