"""A daemon without tokens refuses what a web page makes a browser send to it."""

import pytest


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://shop.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1", "Host": "localhost:17"},
        {"Referer": "https://shop.example/localhost", "Host": "localhost"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "shop.example:7471", "Origin": "http://shop.example:7471"},
        {"Host": "127.0.0.1.shop.example"},
        {"Host": "localhost.shop.example"},
        {"Host": "notlocalhost"},
        {"Host": "0.0.0.0:7471"},
        {"Host": "[::]:7471"},
        {"Host": "[::ffff:7f00:1]:7471"},
    ],
    ids=str,
)
def test_a_page_on_another_origin_or_a_rebound_name_is_refused(shared, headers):
    for method, path in [("GET", "/v1/ids/time"), ("POST", "/v1/ids/time"), ("GET", "/metrics")]:
        response = shared.http.request(method, path, headers=headers)
        assert (response.status, response.json()["error"]["status"]) == (403, "PERMISSION_DENIED")
    assert shared.http.get("/readyz", headers=headers).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "LocalHost:7471", "Origin": "http://localhost:7471"},
        {"Host": "firn.localhost.", "Referer": "http://firn.localhost./"},
        {"Host": "[::1]:7471", "Sec-Fetch-Site": "none"},
        {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"},
    ],
    ids=str,
)
def test_the_daemons_own_pages_and_names_are_served(shared, headers):
    assert shared.http.get("/v1/ids/time", headers=headers).status == 200
