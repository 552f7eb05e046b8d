"""Options and fixtures for every test that drives real processes."""

import os
import random
import resource

import pytest

from harness import TRANSPORTS, Certificates, Lab, build, fresh


def pytest_addoption(parser):
    parser.addoption("--build", help="the CMake build directory (default: build/release)")
    parser.addoption("--all", action="store_true", help="also run the tests marked `all`")


def pytest_configure(config):
    if config.getoption("--build"):
        os.environ["FIRN_TEST_BUILD"] = os.path.abspath(config.getoption("--build"))
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def pytest_report_header():
    return f"build: {build.directory()}"


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("all")])
        items[:] = [i for i in items if not i.get_closest_marker("all")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """A failure shows the end of every log."""
    report = (yield).get_result()
    if report.failed:
        for name in ("lab", "shared_lab"):
            if name in (item.funcargs or {}):
                report.sections.extend(item.funcargs[name].log_tails())


@pytest.fixture
def lab():
    """Starts servers for one test, and stops them after it."""
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="session")
def shared_lab():
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="session")
def running_daemon(shared_lab):
    return shared_lab.daemon(shared_lab.redis(durable=True))


@pytest.fixture
def shared(running_daemon, shared_lab):
    """A ready daemon with default settings on a durable Redis, for tests that disturb neither."""
    yield running_daemon
    running_daemon.check()


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["nng", "forked"])
def forked(request):
    """For each of libfirn's two ways to a daemon."""
    return request.param


@pytest.fixture(scope="session")
def certificates(shared_lab):
    return Certificates(shared_lab.path("certificates"))


@pytest.fixture
def key():
    """A name that no other test uses."""
    return fresh()


@pytest.fixture
def dice():
    """Randomness for a property test. A failure shows the seed."""
    seed = int(os.environ.get("FIRN_TEST_SEED", 1))
    print(f"FIRN_TEST_SEED={seed}")
    return random.Random(seed)
