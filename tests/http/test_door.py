"""What other sites' pages get. tests/browser tries the same from a real browser."""

import pytest
from click.testing import CliRunner

from warmer_server.cli.main import main

SHOP = "https://shop.example"
START = "warmer.v1.SearchService/StartSearch"


def preflight(http, origin):
    asking = {"Access-Control-Request-Method": "POST", "Origin": origin}
    return http.options(START, headers=asking | {"Access-Control-Request-Headers": "authorization"})


def test_a_listed_origin_may_call_and_read_errors(http, post, cloud):
    allowed = preflight(http, SHOP).raise_for_status().headers
    assert allowed["Access-Control-Allow-Origin"] == SHOP
    assert "authorization" in allowed["Access-Control-Allow-Headers"]
    for catalog, status in [(cloud.name, 200), ("no-such", 404)]:
        reply = post("StartSearch", json={"catalog": catalog}, headers={"Origin": SHOP})
        assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (status, SHOP)
        assert "Warmer-Reason" in reply.headers["Access-Control-Expose-Headers"]


@pytest.mark.parametrize(
    "origin", ["null", "", "http://shop.example", SHOP + ".other.example", "http://127.0.0.1:1"]
)
def test_any_other_origin_changes_nothing(http, post, client, cloud, origin):
    assert "Access-Control-Allow-Origin" not in preflight(http, origin).headers
    reply = post("StartSearch", json={"catalog": cloud.name}, headers={"Origin": origin})
    assert (reply.status_code, reply.headers["Warmer-Reason"]) == (403, "NOT_ALLOWED")
    assert "--cors-origin" in reply.json()["message"]
    assert client.list_searches(cloud.name) == []


def test_what_a_form_or_a_link_can_send_changes_nothing(http, post, client, cloud):
    body = f'{{"catalog": "{cloud.name}"}}'
    for kind in ["", "text/plain", "application/x-www-form-urlencoded", "multipart/form-data"]:
        reply = post("StartSearch", content=body, headers={"Content-Type": kind})
        assert "send one of application/json" in reply.json()["message"]
    query = {"connect": "v1", "encoding": "json", "message": body}
    assert http.get(START, params=query).status_code == 405
    assert client.list_searches(cloud.name) == []


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8080", 200),
        ("[::1]:8080", 200),
        ("Warmer.Internal", 200),
        ("rebound.example:8080", 403),
        ("localhost.rebound.example", 403),
        ("127.0.0.1.rebound.example", 403),
    ],
)
def test_a_name_that_a_site_points_at_the_server_is_refused(post, name, host, status):
    headers = {"Host": host, "Origin": f"http://{host.lower()}", "X-Forwarded-Proto": "https"}
    assert post("ListSearches", json={}, headers=headers).status_code == status


@pytest.mark.parametrize(
    "flag",
    [
        "--cors-origin=*",
        "--cors-origin=null",
        "--cors-origin=shop.example",
        "--cors-origin=https://*.shop.example",
        "--cors-origin=https://shop.example/cart",
        "--http-host=warmer.internal:8080",
    ],
)
def test_a_flag_that_could_not_mean_what_it_says_is_refused(flag, tmp_path):
    refusal = CliRunner().invoke(main, ["serve", "--port=0", f"--data-dir={tmp_path}", flag])
    assert refusal.exit_code == 2
    assert repr(flag.partition("=")[2]) in refusal.stderr
