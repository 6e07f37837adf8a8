"""What a caller is told while Redis is in each bad state, and that all is well afterwards."""

import grpc
import numpy as np
import pytest

from tests.faults import states
from tests.faults.proxy import Proxy
from tests.faults.rigs import Replica
from tests.support.catalogs import make_cloud, shown
from tests.support.errors import refused, refused_on_the_wire
from tests.support.stores import RedisServer
from tests.support.waiting import eventually
from warmer.v1.catalog_pb2 import UploadCatalogRequest
from warmer.v1.catalog_pb2_grpc import CatalogServiceStub
from warmer.v1.search_pb2 import SubmitAnswerRequest
from warmer.v1.search_pb2_grpc import SearchServiceStub


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("store")) as store:
        yield store


@pytest.fixture(scope="module")
def link(store):
    with Proxy(store.port) as link:
        yield link


@pytest.fixture(scope="module")
def server(link, tmp_path_factory):
    url = f"--redis-url=redis://{link.address}?timeout=1"
    with Replica(tmp_path_factory.mktemp("server"), url) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    with server.client() as client:
        yield client


@pytest.fixture
def search(client, cloud):
    return client.start_search(cloud.name)


@pytest.fixture
def answer_once(server, search):
    """With none of the SDK's retries."""
    pick = SubmitAnswerRequest(
        search_id=search.id, query_id=search.query.id, closest=shown(search)[:1]
    )
    with grpc.insecure_channel(server.address) as channel:
        yield lambda: SearchServiceStub(channel).SubmitAnswer(pick)


def answers_in(client, search):
    return [len(screen.answers) for screen in client.get_search(search.id).history]


STATES = {
    "dead": lambda store, link: states.dead(store),
    "hung": lambda store, link: states.hung(store.process.pid),
    "out of reach": lambda store, link: states.out_of_reach(link),
    "read-only": lambda store, link: states.read_only(store),
    "short of replicas": lambda store, link: states.set_to(store, "min-replicas-to-write", 1),
    "full": lambda store, link: states.full(store),
}


@pytest.mark.parametrize("state", STATES)
def test_an_answer_is_refused_meanwhile_and_counts_once_after(
    client, store, link, search, answer_once, state
):
    reason = "STORE_FULL" if state == "full" else "STORE_UNAVAILABLE"
    with STATES[state](store, link), refused_on_the_wire(reason, "Redis"):
        answer_once()
    assert search.pick(shown(search)[0]).screens == 2
    assert answers_in(client, search) == [1, 0]


def test_an_answer_whose_write_was_not_heard_of_succeeds(client, link, search, answer_once):
    lost = link.lose_reply(to=search.id.encode(), containing=b":1\r\n")
    assert answer_once().screens == 2
    assert lost.is_set()
    assert answers_in(client, search) == [1, 0]


def test_a_redis_that_forgot_its_scripts_takes_answers_and_uploads(client, store, cloud, search):
    store.client.script_flush()
    assert search.skip().screens == 2
    assert cloud.upload(client, replace=True).item_count == len(cloud.ids)


def test_a_full_redis_can_be_read_and_emptied(client, store, cloud, search):
    spare = client.start_search(cloud.name)
    with states.full(store):
        assert client.get_search(search.id).query == search.query
        client.delete_search(spare.id)
        client.delete_catalog(cloud.name)
        eventually(lambda: not store.client.keys(f"*{search.id}*"))
    assert not store.client.keys(f"*{cloud.name}*")


def test_a_replacement_that_fills_redis_leaves_the_old_catalog_whole(client, store, cloud, search):
    before = set(store.client.keys(f"*{cloud.name}*"))
    room = store.client.info("memory")["used_memory"] + (6 << 20)
    with states.set_to(store, "maxmemory", room), refused("STORE_FULL"):
        make_cloud(cloud.name, size=4000, dimensions=1024).upload(client, replace=True)
    assert set(store.client.keys(f"*{cloud.name}*")) == before
    np.testing.assert_allclose(client.export_catalog(cloud.name).vectors, cloud.vectors, atol=1e-6)
    assert cloud.person().play(search, "item-7").result.id == "item-7"


@pytest.mark.parametrize("replacing", [False, True])
def test_an_upload_whose_worker_is_killed_leaves_no_litter(
    client, server, store, link, name, replacing
):
    old = make_cloud(name)
    if replacing:
        old.upload(client, learn=False)
    before = set(store.client.keys(f"*{name}*"))
    [worker] = server.workers()
    link.lose_reply(to=b"layout", then=worker.kill)  # Once the first blob is written.
    header, items = {"name": name, "replace": True}, {"ids": ["a", "b"]}
    parts = [{"header": header}, {"items": items}, {"commit": True}]
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as caught:
        CatalogServiceStub(channel).UploadCatalog(UploadCatalogRequest(**part) for part in parts)
    assert caught.value.code() == grpc.StatusCode.UNAVAILABLE

    staged = set(store.client.keys(f"*{name}*")) - before
    assert staged
    assert all(store.client.ttl(key) > 0 for key in staged)
    server.workers()
    if replacing:
        np.testing.assert_allclose(client.export_catalog(name).vectors, old.vectors, atol=1e-6)
    else:
        assert name not in [catalog.name for catalog in client.list_catalogs()]
