"""The services of compose.yaml, as Compose itself reads them."""

import json
import os

import pytest
from dockerfile import Image
from sandbox import Container, Network, bind, needs_root, this_system

from harness import assert_unique, build, run, wait_for

pytestmark = pytest.mark.all

CONFIG = ("docker-compose", "-f", build.ROOT / "deploy/compose.yaml", "config", "--format", "json")


def test_compose_has_no_default_token():
    assert "FIRN_TOKEN" in run(*CONFIG, status=1).stderr


def start(lab, network, name, service):
    user, variables, command = service.get("user"), service.get("environment", {}), []
    if "build" in service:
        image = Image()
        user, variables, command = image.user, image.variables | variables, image.entrypoint
    mounts = this_system(network)
    for volume in service.get("volumes", []):
        directory = lab.path("volume")
        directory.mkdir()
        os.chown(directory, *map(int, user.split(":")))
        mounts += bind(directory, volume["target"], writable=True)
    return Container(lab, network.host(name), mounts, user, variables, command + service["command"])


@needs_root
def test_the_services_become_healthy_and_serve(lab):
    services = json.loads(run(*CONFIG, env={"FIRN_TOKEN": "token-for-compose"}).stdout)["services"]
    network = Network(lab)
    containers = {name: start(lab, network, name, service) for name, service in services.items()}
    for name, container in containers.items():
        check = services[name]["healthcheck"]["test"][1:]
        wait_for(lambda: container.exec(*check, status=None).returncode == 0, name, interval=0.5)

    def firn(server, *words):
        return containers["firn-1"].exec("firn", "--server", f"tcp://{server}:7470", *words).stdout

    firn("firn-1", "counter", "create", "orders")
    numbers = [firn(server, "next", "orders") for server in ("firn-1", "firn-2")]
    assert_unique([int(number) for number in numbers])
