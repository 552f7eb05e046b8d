"""The API through Python's own HTTP client."""

import http.client
import json as json_module
from collections import namedtuple
from urllib.parse import quote, urlencode

from google.protobuf import json_format

from .connections import Connections
from .messages import Client, RpcError

ROUTES = {
    "Ids.NextSnowflakes": "POST /v1/ids/snowflake",
    "Ids.NextSnowflakeRuns": "POST /v1/runs/snowflakes",
    "Ids.NextTextRuns": "POST /v1/runs/text/{kind}",
    "Ids.NextIds": "POST /v1/ids/{kind}",
    "Ids.Decode": "GET /v1/decode/{id}",
    "Ids.GetSpan": "GET /v1/span",
    "Daemon.GetStatus": "GET /v1/status",
    "Daemon.ListSlots": "GET /v1/slots",
    "Requests.IssueIds": "POST /v1/requests/ids",
}


class Response(namedtuple("Response", "status headers body")):
    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json_module.loads(self.body)


class HttpClient(Client):
    """`tls` is an SSLContext. A connection that fails raises OSError."""

    def __init__(self, address, tls=None, **options):
        super().__init__(**options)
        self._address = address
        self._tls = tls
        self._connections = Connections(self._connect, lambda connection: connection.sock)

    def request(self, method, path, body=None, headers=None, json=None):
        """Returns a Response, whatever its status."""
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if json is not None:
            body = json_module.dumps(json)
            sent["Content-Type"] = "application/json"
        with self._connections.borrow() as connection:
            connection.request(method, path, body, sent | (headers or {}))
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def exchange(self, method, request, response_class):
        verb, path = _route(method).split()
        fields = json_format.MessageToDict(request, preserving_proto_field_name=True)
        for name, default in (("kind", "snowflake"), ("id", "")):
            if f"{{{name}}}" in path:
                path = path.format(**{name: quote(fields.pop(name, default), safe="")})
        if verb == "GET":
            query = {k: str(v).lower() if isinstance(v, bool) else v for k, v in fields.items()}
            answer = self.get(f"{path}?{urlencode(query)}" if query else path).json()
        else:
            answer = self.post(path, json=fields).json()
        if "error" in answer:
            raise RpcError(answer["error"]["status"], answer["error"]["message"])
        return json_format.ParseDict(answer, response_class())

    def close(self):
        self._connections.close()

    def _connect(self):
        if self._tls:
            return http.client.HTTPSConnection(
                self._address, timeout=self.timeout, context=self._tls
            )
        return http.client.HTTPConnection(self._address, timeout=self.timeout)


def _route(method):
    """An RPC that ROUTES leaves out is a POST to a path made from its name."""
    return ROUTES.get(method) or f"POST /v1/{method.lower().replace('.', '/')}"
