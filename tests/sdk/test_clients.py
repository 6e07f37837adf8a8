"""Each test that takes `client` or `connect` runs against both clients."""

import inspect
import pickle
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.catalogs import shown
from tests.support.errors import refused
from warmer import AsyncClient, AsyncSearch, BadItemError, Client, Search, WarmerError


def public(kind):
    return {name: member for name, member in vars(kind).items() if not name.startswith("_")}


@pytest.mark.parametrize(("blocking", "awaited"), [(Client, AsyncClient), (Search, AsyncSearch)])
def test_the_awaited_form_has_the_same_methods(blocking, awaited):
    assert public(blocking).keys() == public(awaited).keys()
    for name, method in public(awaited).items():
        assert inspect.iscoroutinefunction(method)
        assert inspect.signature(method) == inspect.signature(getattr(blocking, name))


def test_both_clients_take_the_same_options():
    assert inspect.signature(Client) == inspect.signature(AsyncClient)


def test_every_move_of_a_search(client, cloud):
    search = client.start_search(cloud.name, choices=4, labels={"arm": "b"})
    first = shown(search)
    assert shown(search.pick(first[0], first[1]).undo()) == first
    assert search.skip().screens == 2
    assert len(shown(search.update(choices=3, where={"colour": "red"}))) == 3
    client.submit_answer(search.id, search.query.id, closest=shown(search)[0])
    assert search.refresh().screens == 3
    assert search.found("item-3").result.metadata == {"price": 3, "colour": "red"}
    assert search.undo().end("item-6").state == "given_up"
    assert client.get_search(search.id).history[0].answers[0].skip
    assert search.id in [listed.id for listed in client.list_searches(labels={"arm": "b"})]
    client.delete_search(search.id)
    with refused("SEARCH_NOT_FOUND"):
        search.refresh()


def test_a_catalog_of_several_messages_goes_up_and_comes_back(client):
    name, sent = uuid.uuid4().hex, []
    vectors = np.random.default_rng(0).normal(size=(600, 2048)).astype(np.float32)
    client.create_catalog(name, ids=range(600), vectors=vectors, progress=sent.append)
    assert len(sent) > 1
    assert sent[-1] == 600
    np.testing.assert_array_equal(client.export_catalog(name).vectors, vectors)
    client.delete_catalog(name)
    assert name not in [catalog.name for catalog in client.list_catalogs()]


def test_a_streamed_reply_reports_its_progress(client, cloud):
    told = []
    client.inspect_catalog(cloud.name, progress=lambda *step: told.append(step))
    assert told


def test_an_error_of_the_callers_during_an_upload_is_raised_and_leaves_nothing(client):
    with pytest.raises(ZeroDivisionError):
        client.create_catalog("broken-off", ids=["a"], progress=lambda sent: sent / 0)
    with refused("CATALOG_NOT_FOUND"):
        client.get_catalog("broken-off")


def test_a_bad_item_is_named_and_the_error_can_cross_processes(client):
    with pytest.raises(BadItemError) as caught:
        client.create_catalog("bad", ids=["a", "b", "a"], vectors=np.eye(3))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.row, error.item_id, str(error)) == (2, "a", str(caught.value))


def test_ids_may_come_straight_from_a_protobuf_message(client, cloud):
    search = client.get_search(client.start_search(cloud.name).id)
    assert search.pick(search.message.history[0].shown).screens == 2


def test_a_bad_argument_is_a_warmer_error(client, cloud):
    with refused("BAD_REQUEST", "bad argument"):
        client.start_search(cloud.name, choices="many")


def test_a_server_that_never_answers_meets_the_deadline(connect):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        with connect(address, timeout=0.2) as client, pytest.raises(WarmerError) as caught:
            client.list_catalogs()
    assert caught.value.reason == "DEADLINE_EXCEEDED"
    assert f"ListCatalogs at {address}" in str(caught.value)


def test_threads_share_a_client(client, cloud):
    def find(target):
        return cloud.person().play(client.start_search(cloud.name, choices=8), target).result.id

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(find, cloud.ids[:16])) == cloud.ids[:16]


def test_a_closed_client_connects_again(client, cloud):
    search = client.start_search(cloud.name)
    client.close()
    assert search.skip().screens == 2
