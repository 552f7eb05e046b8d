"""Derives docs/openapi.yaml from the route table and the .proto files. Run it to rewrite that."""

import re
import subprocess
import textwrap
from pathlib import Path

import yaml
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).resolve().parents[2]
PATH = ROOT / "docs" / "openapi.yaml"
HEADING = "# Written by tests/integration/openapi.py from the route table and the .proto files.\n"

STRING = {"type": "string"}
INT64 = STRING | {"format": "int64"}
UINT32 = {"type": "integer", "format": "int64", "minimum": 0, "maximum": 2**32 - 1}
SCALARS = {
    Field.TYPE_STRING: STRING,
    Field.TYPE_BYTES: STRING | {"format": "byte"},
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_DOUBLE: {"type": "number", "format": "double"},
    Field.TYPE_UINT32: UINT32,
    Field.TYPE_FIXED32: UINT32,
    Field.TYPE_INT64: INT64,
    Field.TYPE_SFIXED64: INT64,
    Field.TYPE_UINT64: STRING | {"format": "uint64"},
}
OUTCOMES = {
    "Requests.Begin": {
        "200": "replay",
        "201": "acquired",
        "202": "in_progress",
        "409": "conflict or abandoned",
    },
    "Buckets.Take": {"200": "allowed", "429": "denied"},
    "States.Create": {"201": "created", "409": "exists"},
    "States.Transition": {"200": "applied", "409": "conflict"},
}
PAGES = {
    "/healthz": ("Whether the process answers.", "text/plain"),
    "/readyz": ("Whether it can issue IDs; if not, 503 and the reason.", "text/plain"),
    "/metrics": ("Prometheus metrics.", "text/plain"),
    "/": ("The status page.", "text/html"),
}
HEADERS = {
    "Idempotency-Key": "Stands in for an empty request_id.",
    "Firn-Timeout-Ms": "How long the caller will wait: 5,000 unless given, and at most 30,000.",
}


def routes():
    """(path, "Service.Method", flags) for each row of the table."""
    table = (ROOT / "server/transport/http/routes.c").read_text()
    rows = re.findall(r'\{"(/\S+)",\s+"(\w+)",\s+"(\w+)",\s+([^}]+)\}', table)
    return [(path, f"{service}.{method}", flags) for path, service, method, flags in rows]


def reference(section, name):
    return {"$ref": f"#/components/{section}/{name.rpartition('.')[2]}"}


def as_json(schema):
    return {"application/json": {"schema": schema}}


class Api:
    """The services and messages, with their comments."""

    def __init__(self):
        protos = sorted(str(p.relative_to(ROOT)) for p in ROOT.glob("proto/firn/v1/*.proto"))
        command = ["protoc", "-Iproto", "--include_source_info", "-o/dev/stdout", *protos]
        self.rpcs, self.schemas, self.tags = {}, {}, []
        for file in FileDescriptorSet.FromString(subprocess.check_output(command, cwd=ROOT)).file:
            self._comments = {
                tuple(place.path): textwrap.dedent(place.leading_comments).strip()
                for place in file.source_code_info.location
            }
            for i, service in enumerate(file.service):
                self._add_service(service, (file.SERVICE_FIELD_NUMBER, i))
            for i, message in enumerate(file.message_type if file.service else []):
                self._add_message(message, (file.MESSAGE_TYPE_FIELD_NUMBER, i))

    def _comment(self, *place):
        text = self._comments.get(place)
        return {"description": text} if text else {}

    def _add_service(self, service, place):
        self.tags.append({"name": service.name} | self._comment(*place))
        for i, rpc in enumerate(service.method):
            comment = self._comment(*place, service.METHOD_FIELD_NUMBER, i)
            self.rpcs[f"{service.name}.{rpc.name}"] = (rpc, comment)

    def _add_message(self, message, place):
        properties = {}
        for i, field in enumerate(message.field):
            schema = SCALARS.get(field.type) or reference("schemas", field.type_name)
            if field.label == Field.LABEL_REPEATED:
                schema = {"type": "array", "items": schema}
            comment = self._comment(*place, message.FIELD_FIELD_NUMBER, i)
            if not comment and field.HasField("oneof_index"):
                comment = self._comment(*place, message.ONEOF_DECL_FIELD_NUMBER, field.oneof_index)
            properties[field.name] = schema if "$ref" in schema else schema | comment
        schema = {"type": "object"} | self._comment(*place) | {"properties": properties}
        self.schemas[message.name] = schema


def responses(name, rpc, flags):
    body = reference("schemas", rpc.output_type)
    found = {}
    for code, outcome in OUTCOMES.get(name, {"200": None}).items():
        schema = body if code < "400" else {"anyOf": [body, reference("schemas", "Error")]}
        description = f"The outcome is {outcome}." if outcome else "Success."
        found[code] = {"description": description, "content": as_json(schema)}
        if code in ("202", "429"):
            found[code]["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    if "ROUTE_LINES" in flags:
        found["200"]["content"]["text/plain"] = {"schema": STRING}
    return found | {"default": reference("responses", "Error")}


def path_item(api, path, name, flags):
    rpc, comment = api.rpcs[name]
    fields = api.schemas[rpc.input_type.rpartition(".")[2]]["properties"]
    in_path = [field for field in fields if f"{{{field}}}" in path]
    shared = [{"name": f, "in": "path", "required": True, "schema": fields[f]} for f in in_path]
    shared.append(reference("parameters", "Firn-Timeout-Ms"))
    if "request_id" in fields:
        shared.append(reference("parameters", "Idempotency-Key"))

    about = {"tags": [name.split(".")[0]]} | comment
    answers = {"responses": responses(name, rpc, flags)}
    body = {"requestBody": {"content": as_json(reference("schemas", rpc.input_type))}}
    item = {"parameters": shared, "post": {"operationId": name} | about | body | answers}
    if "ROUTE_GET" in flags:
        query = [
            {"name": f, "in": "query", "schema": fields[f]} for f in fields if f not in in_path
        ]
        item["get"] = {"operationId": f"{name}ByQuery"} | about | {"parameters": query} | answers
    return item


def page_item(path, description, media_type):
    success = {"description": "Success.", "content": {media_type: {"schema": STRING}}}
    answers = {"200": success, "default": reference("responses", "Error")}
    security = {"security": []} if path.endswith("z") else {}
    return {"get": {"description": description} | security | {"responses": answers}}


def document():
    api = Api()
    error = {"type": "object", "properties": {"status": STRING, "message": STRING}}
    failure = {
        "description": "A failure. `status` is the name of a gRPC status code.",
        "content": as_json(reference("schemas", "Error")),
    }
    return {
        "openapi": "3.0.3",
        "info": {"title": "Firn", "version": "v1"},
        "servers": [{"url": "http://127.0.0.1:7471"}],
        "security": [{"token": []}, {}],
        "tags": api.tags,
        "paths": {path: path_item(api, path, name, flags) for path, name, flags in routes()}
        | {path: page_item(path, *page) for path, page in PAGES.items()},
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "parameters": {
                name: {"name": name, "in": "header", "description": text, "schema": STRING}
                for name, text in HEADERS.items()
            },
            "responses": {"Error": failure},
            "schemas": {"Error": {"type": "object", "properties": {"error": error}}} | api.schemas,
        },
    }


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True

    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


if __name__ == "__main__":
    options = {"sort_keys": False, "default_flow_style": None, "width": 100}
    PATH.write_text(HEADING + yaml.dump(document(), Dumper=Dumper, **options))
