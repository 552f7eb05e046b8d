"""The daemons that tests of the retry tools share, if they disturb neither them nor Redis."""

import pytest

from harness.retries import CONFIG


@pytest.fixture(scope="session")
def tools(shared_lab):
    """Two daemons with the buckets and machines of harness/retries.py, on one durable Redis."""
    return shared_lab.daemons(2, shared_lab.redis(durable=True), config=CONFIG)


@pytest.fixture
def client(tools):
    return tools[0].nng


@pytest.fixture
def redis(tools):
    return tools[0].redis.client
