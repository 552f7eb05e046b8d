"""The HTTP API as its callers see it."""

import base64
import json
import re
import signal

import pytest
import yaml

import openapi
from harness import assert_increasing, build, run, wait_for

CONFIG = """
buckets.api = { capacity = 1; refill = 1; period = "1h"; };
machines.order = { initial = "created"; transitions = ["created -> paid"]; };
log = { level = "debug"; };
"""
MANUAL = (build.ROOT / "docs" / "http.md").read_text()


@pytest.fixture(scope="module")
def daemon(shared_lab):
    return shared_lab.daemon(shared_lab.redis(durable=True), config=CONFIG)


@pytest.fixture
def http(daemon):
    return daemon.http


def assert_error(response, code, status, mention):
    assert (response.status, response.headers["Content-Type"]) == (code, "application/json")
    assert response.json().keys() == {"error"}
    assert response.json()["error"]["status"] == status
    assert mention in response.json()["error"]["message"]


def outcome(response):
    return response.status, response.json()["outcome"]


def test_ids_are_strings_that_no_cache_may_keep(http):
    responses = [
        http.get("/v1/ids/snowflake?count=3"),
        http.post("/v1/ids/Snowflake?count=3"),
        http.post("/v1/ids/snowflake", json={"count": 3, "user": "ignored"}),
        http.get("/v1/ids/snowflake?count=3&user=ignored"),
    ]
    assert {(r.status, r.headers["Cache-Control"]) for r in responses} == {(200, "no-store")}
    ids = [id for response in responses for id in response.json()["ids"]]
    assert len(ids) == 12 and all(isinstance(id, str) for id in ids)
    assert_increasing([int(id) for id in ids])


@pytest.mark.parametrize("path", ["/v1/ids/snowflake", "/v1/ids/time"])
@pytest.mark.parametrize("count", [1, 100_000])
def test_text_is_one_id_a_line(http, path, count):
    text = http.get(f"{path}?count={count}", headers={"Accept": "text/plain"}).text
    assert text.endswith("\n") and len({int(line) for line in text.splitlines()}) == count


@pytest.mark.parametrize(
    "accept, expected",
    [
        ("*/*", "application/json"),
        ("application/json, text/plain, */*", "application/json"),
        ("text/plain;q=0", "application/json"),
        ("application/json;q=0.5, Text/Plain", "text/plain; charset=utf-8"),
    ],
)
def test_json_is_the_answer_unless_text_ranks_higher(http, accept, expected):
    assert http.get("/v1/ids/uuid7", headers={"Accept": accept}).headers["Content-Type"] == expected


@pytest.mark.parametrize("user", ["张伟-01", 'a"b\\c', "x/y?z#%+&"])
def test_a_user_value_survives_json_and_the_path(http, user):
    (id,) = http.ids("business", user=user)
    assert f"-{user}-" in id
    assert http.decode(id).user == user


def test_every_failure_has_one_shape(http):
    assert_error(http.get("/v1/ids/nosuchkind"), 404, "NOT_FOUND", "nosuchkind")
    assert_error(http.get("/v2/ids"), 404, "NOT_FOUND", "/v2/ids")
    assert_error(http.get("/v1/ids/time?cuont=2"), 400, "INVALID_ARGUMENT", "cuont")
    assert_error(http.get("/v1/ids/time?count=100001"), 400, "INVALID_ARGUMENT", "100")
    assert_error(http.get("/v1/ids/time?%FF%0A=1"), 400, "INVALID_ARGUMENT", '"??"')
    assert_error(http.post("/v1/ids/time", body="{"), 400, "INVALID_ARGUMENT", "not JSON")
    assert_error(http.post("/v1/ids/time", body="[" * 9000), 400, "INVALID_ARGUMENT", "depth")
    assert_error(http.post("/v1/ids/time", body=b'{"user":"\xff"}'), 400, "INVALID_ARGUMENT", "UTF")
    assert_error(http.post("/v1/ids/time", json={"count": []}), 400, "INVALID_ARGUMENT", "count")
    assert_error(http.request("PUT", "/v1/ids/time"), 405, "UNIMPLEMENTED", "GET, POST")


@pytest.mark.parametrize("path", ["/v1/ids/", "/v1/ids/%20", "/v1/ids/?kind=", "/v1/runs/text/"])
def test_a_path_that_lacks_its_kind_is_refused(http, path):
    assert_error(http.get(path), 400, "INVALID_ARGUMENT", "the path ends without its kind")


def test_the_field_of_a_path_may_come_in_the_query_instead(http):
    assert http.get(f"/v1/decode/?id={http.ids('time')[0]}").json()["kind"] == "time"


def test_a_guarded_request_has_a_code_for_each_outcome(http, key):
    request = {"scope": "http", "request_id": key}
    begin = request | {"fingerprint": "f"}
    acquired = http.post("/v1/requests/begin", json=begin)
    assert outcome(acquired) == (201, "acquired")
    waiting = http.post("/v1/requests/begin", json=begin)
    assert outcome(waiting) == (202, "in_progress") and waiting.headers["Retry-After"] == "1"
    other = http.post("/v1/requests/begin", json=begin | {"fingerprint": "g"})
    assert outcome(other) == (409, "conflict")

    done = request | {"response": base64.b64encode(bytes(range(256)) * 1024).decode()}
    assert_error(http.post("/v1/requests/complete", json=done | {"owner": "x"}), 409, "ABORTED", "")
    owner = acquired.json()["owner"]
    assert http.post("/v1/requests/complete", json=done | {"owner": owner}).status == 200
    replay = http.post("/v1/requests/begin", json=begin)
    assert outcome(replay) == (200, "replay") and replay.json()["response"] == done["response"]


def test_an_abandoned_request_is_a_conflict(http, key):
    begin = {"scope": "http", "request_id": key, "fingerprint": "f", "claim_ms": 1}
    wait_for(lambda: outcome(http.post("/v1/requests/begin", json=begin)) == (409, "abandoned"))


def test_the_request_id_comes_from_the_body_then_either_header(http, key):
    def begin(headers, **fields):
        fields |= {"scope": "http", "fingerprint": "f"}
        return http.post("/v1/requests/begin", json=fields, headers=headers).status

    assert begin({"X-Request-ID": key}) == 201
    assert begin({"idempotency-key": key, "X-Request-ID": f"other-{key}"}) == 202
    assert begin({"Idempotency-Key": f"other-{key}"}, request_id=key) == 202


def test_a_full_batch_fits_the_limits(http, key):
    begin = {"scope": "http", "fingerprint": "f", "claim_ms": 9000, "takeover": True, "owner": key}
    operations = [{"begin": begin | {"request_id": f"{key}-{i}"}} for i in range(1000)]
    results = http.post("/v1/requests/batch", json={"operations": operations}).json()["results"]
    assert [result["begin"]["outcome"] for result in results] == ["acquired"] * 1000


def test_a_denial_says_when_to_come_back(http, key):
    take = {"policy": "api", "key": key}
    assert outcome(http.post("/v1/buckets/take", json=take)) == (200, "allowed")
    denied = http.post("/v1/buckets/take", json=take)
    assert outcome(denied) == (429, "denied")
    assert int(denied.headers["Retry-After"]) == -(-int(denied.json()["retry_after_ms"]) // 1000)


def test_a_state_change_has_a_code_for_each_outcome(http, key):
    entity = {"machine": "order", "id": key}
    pay = entity | {"from": "created", "to": "paid"}
    assert outcome(http.post("/v1/states/create", json=entity)) == (201, "created")
    assert outcome(http.post("/v1/states/create", json=entity)) == (409, "exists")
    assert outcome(http.post("/v1/states/transition", json=pay)) == (200, "applied")
    assert outcome(http.post("/v1/states/transition", json=pay)) == (409, "conflict")
    assert http.get(f"/v1/states/get?machine=order&id={key}").json()["state"] == "paid"


def test_a_trace_reaches_the_log(daemon, key):
    daemon.http.get("/v1/ids/time", headers={"traceparent": f"00-{key}-00f067aa0ba902b7-01"})
    daemon.wait_for_log(key)
    daemon.http.get("/v1/ids/time", headers={"X-Request-ID": f"other-{key}"})
    daemon.wait_for_log(f"other-{key}")


def test_a_caller_sets_its_deadline(lab):
    redis = lab.redis(durable=True)
    http = lab.daemon(redis, {"redis.timeout": "20s"}).http
    assert http.get("/v1/counters/list").status == 200
    redis.pause()
    late = http.get("/v1/counters/list", headers={"Firn-Timeout-Ms": "50"})
    assert_error(late, 504, "UNKNOWN", "")
    bad = http.get("/v1/counters/list", headers={"Firn-Timeout-Ms": "5s"})
    assert_error(bad, 400, "INVALID_ARGUMENT", "Firn-Timeout-Ms")
    redis.resume()


def test_a_daemon_with_no_lease_is_alive_but_not_ready(lab):
    redis = lab.redis()
    redis.kill()
    http = lab.daemon(redis, wait=False).http
    assert wait_for(lambda: http.get("/healthz"), ignoring=OSError).status == 200
    for path in ("/readyz", "/v1/ids/snowflake"):
        assert_error(http.get(path), 503, "UNAVAILABLE", "")
        assert http.get(path).headers["Retry-After"] == "1"


def test_a_draining_daemon_answers_and_sends_keep_alive_clients_away(lab):
    daemon = lab.daemon(lab.redis(), {"drain": "3s"})
    assert daemon.http.get("/v1/ids/snowflake").headers["Connection"] is None
    daemon.signal(signal.SIGTERM)
    wait_for(lambda: daemon.http.get("/readyz").status == 503)
    response = daemon.http.get("/v1/ids/snowflake")
    assert (response.status, response.headers["Connection"]) == (200, "close")
    assert daemon.wait() == 0


def test_the_manuals_examples_work(daemon):
    script = "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.S))
    lines = run("sh", "-ec", script.replace("127.0.0.1:7471", daemon.http_address)).stdout
    one, *orders, decoded, _, drawn, begun, _, replayed = lines.splitlines()
    assert '"error"' not in lines
    assert len(json.loads(one)["ids"]) == 1
    assert len(orders) == 3 and all("-USER123-" in order for order in orders)
    assert json.loads(decoded)["kind"] == "time"
    assert json.loads(drawn)["ids"] == ["1000"]
    assert json.loads(begun)["outcome"] == "acquired"
    assert base64.b64decode(json.loads(replayed)["response"]) == b"paid"


def test_the_openapi_file_is_up_to_date():
    written = yaml.safe_load(openapi.PATH.read_text())
    assert written == openapi.document(), f"run {openapi.__file__}"
    assert {name for _, name, _ in openapi.routes()} == set(openapi.Api().rpcs)


def test_the_manual_lists_every_route_with_its_fields():
    api = openapi.Api()
    for path, name, flags in openapi.routes():
        request = api.schemas[api.rpcs[name][0].input_type.rpartition(".")[2]]
        fields = ", ".join(f"`{f}`" for f in request["properties"] if f"{{{f}}}" not in path)
        row = f"| `{path}` | {'yes' if 'ROUTE_GET' in flags else ''} | `{name}` | {fields} |"
        assert row.replace("  ", " ") in MANUAL


def test_the_daemon_takes_the_methods_that_the_openapi_file_lists(http):
    for path, item in yaml.safe_load(openapi.PATH.read_text())["paths"].items():
        path = path.format(kind="time", id="1")
        listed = {method.upper() for method in item if method != "parameters"}
        for method in ("GET", "POST", "DELETE"):
            response = http.request(method, path)
            assert (response.status == 405) == (method not in listed), (method, path)
            assert "there is no path" not in response.text
        assert set(response.headers["Allow"].split(", ")) - {"HEAD"} == listed


@pytest.mark.all
def test_node_rounds_nothing_up_to_the_last_id_of_js53(lab):
    script = """
        const get = async (path) => (await fetch(process.argv[1] + path)).json();
        const { ids } = await get("/v1/ids/snowflake?count=100");
        const end = Date.parse((await get("/v1/status")).time_field_ends);
        const { highest } = await get(`/v1/span?from_unix_ms=${end}&to_unix_ms=${end}`);
        const { snowflake } = await get(`/v1/decode/${highest}`);
        console.log(JSON.stringify({ ids, highest, snowflake, doubled: String(Number(highest)) }));
    """

    def read_in_node(layout):
        daemon = lab.daemon(redis, {"layout": layout, "namespace": layout, "instance": layout})
        return json.loads(run("node", "--input-type=module", "-e", script, daemon.http_url).stdout)

    redis = lab.redis()
    default, js53 = read_in_node("default"), read_in_node("js53")
    assert len(set(default["ids"])) == len(set(js53["ids"])) == 100
    assert default["highest"] == default["snowflake"] == str(2**63 - 1) != default["doubled"]
    assert js53["highest"] == js53["snowflake"] == js53["doubled"] == str(2**53 - 1)
