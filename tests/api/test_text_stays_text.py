"""Names and ids mean nothing to Redis, to the file system or to a terminal."""

import pytest

from tests.api.servers import run
from tests.support.catalogs import make_cloud, shown
from warmer.testing import throwaway_server
from warmer_server.jobs.cleaning import empty_trash

NAMES = ["*", "[a-z]*", "a", "a}:b", "a%7D%3Ab", "{a}", "../../escaped", "A", "a b", "é", "e\u0301"]
ODD = "../../escaped\0\r\n*{}\x1b[2J"


def test_odd_names_are_apart_in_redis_and_stay_out_of_the_cache(redis_url, backend, tmp_path):
    cache = tmp_path / "one" / "two" / "cache"
    with (
        throwaway_server(f"--redis-url={redis_url}", f"--cache-dir={cache}") as server,
        server.client() as client,
    ):
        searches = {}
        for name in NAMES:
            ids, metadata = [name + ODD, ODD], [{ODD: ODD}, {}]
            client.create_catalog(name, ids=ids, vectors=[[0], [1]], metadata=metadata)
            searches[name] = client.start_search(name, where={ODD: ODD}, respondent=ODD).id
        assert not list(tmp_path.rglob("*escaped*"))
        for name in NAMES:
            assert shown(client.get_search(searches[name])) == [name + ODD]
            assert client.export_catalog(name).ids == [name + ODD, ODD]
            client.delete_catalog(name)
            empty_trash(backend)


@pytest.mark.parametrize("command", ["catalog show", "catalog remove", "inspect", "search"])
def test_the_terminal_is_sent_no_control_character(server, client, name, command):
    cloud = make_cloud(name, size=8)
    cloud.ids = [f"{ODD}{row}" for row in range(8)]
    cloud.metadata = [{"label": ODD, ODD: ODD}] * 8
    cloud.upload(client, private_fields=[ODD])
    for asked in (name, ODD):
        ended = run(*command.split(), asked, "--address", server.address)
        assert ended.output
        assert ended.output.replace("\n", "").isprintable()
