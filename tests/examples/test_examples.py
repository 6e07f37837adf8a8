"""The examples run as their own first lines say."""

import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.programs import require, require_program
from tests.support.stores import free_port
from tests.support.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def shop(server, cloud):
    port = free_port()
    flags = [cloud.name, "--most-price=99", f"--address={server.address}", f"--port={port}"]
    with subprocess.Popen([sys.executable, EXAMPLES / "web_backend.py", *flags]) as process:
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as shop:
                eventually(lambda: shop.get("/"), ignoring=httpx.ConnectError)
                yield shop
        finally:
            process.terminate()


def test_the_web_backend_runs_a_search(shop):
    def answer(screen, **verdict):
        return shop.post(f"/searches/{screen['search']}/queries/{screen['query']}", json=verdict)

    first = shop.post("/searches").json()
    one, other, *_ = [item["id"] for item in first["items"]]
    second = answer(first, closest=one).json()
    assert answer(first, closest=one).json() == second != first
    assert shop.get(f"/searches/{first['search']}").json() == second
    assert all(item["metadata"]["price"] <= 99 for item in first["items"] + second["items"])

    conflict = answer(first, closest=other)
    assert (conflict.status_code, conflict.json()) == (409, {"error": "ANSWER_CONFLICT"})
    assert answer(second, closest=5).status_code == 400
    assert shop.get("/searches/" + first["search"][::-1]).status_code == 404

    third = answer(second, skip=True).json()
    assert answer(third, found=one).json()["result"] == one


def test_the_node_client_runs_a_search(server, client, cloud):
    node = require_program("node")
    require((EXAMPLES / "node/node_modules").exists(), "`npm ci` in examples/node")
    command = [node, EXAMPLES / "node/search.js", cloud.name, server.address]
    printed = subprocess.check_output(command, input="2\nwhat?\nf 3\n", text=True)

    [search] = client.list_searches(cloud.name)
    first, second = search.history
    assert first.answers[0].closest == [first.shown[1]]
    assert printed.splitlines()[-1] == f"SEARCH_STATE_FOUND {second.shown[2]}"
    assert f"3 {json.dumps(second.shown[2])} " in printed


def test_the_node_lock_file_names_no_registry():
    assert '"resolved"' not in (EXAMPLES / "node/package-lock.json").read_text()
