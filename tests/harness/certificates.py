"""A throwaway certificate authority."""

import ssl
from collections import namedtuple
from pathlib import Path

from .process import run

Identity = namedtuple("Identity", "cert key")


class Certificates:
    """`ca` is the authority's file; `server` and `client` each have a `cert` and a `key` file."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self._authority = self._create("authority", "-addext", "keyUsage=keyCertSign")
        self.ca = self._authority.cert
        self.server = self.issue("server")
        self.client = self.issue("client")

    def issue(self, name, hosts="DNS:localhost,IP:127.0.0.1"):
        return self._create(
            name,
            *("-CA", self._authority.cert, "-CAkey", self._authority.key),
            *("-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE"),
        )

    def context(self, identity=None):
        """For a Python client that trusts this authority, and shows `identity` if given."""
        context = ssl.create_default_context(cafile=self.ca)
        if identity:
            context.load_cert_chain(*identity)
        return context

    def _create(self, name, *options):
        identity = Identity(self.directory / f"{name}.crt", self.directory / f"{name}.key")
        run(
            *("openssl", "req", "-x509", "-nodes", "-days", 30, "-subj", f"/CN={name}"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
            *("-out", identity.cert, "-keyout", identity.key, *options),
        )
        return identity
