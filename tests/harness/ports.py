"""Loopback ports that no other test will be given."""

import random
import socket

# Below the kernel's ephemeral range, so that no outgoing connection takes a port while its server
# restarts.
PORTS = range(10000, 32000)

_random = random.SystemRandom()
_reservations = []


def free_port():
    """An abstract socket named after the port reserves it for as long as this process lives."""
    while True:
        port = _random.choice(PORTS)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0firn-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        return port
