"""Who gets in, and what each key may call."""

import random
import uuid

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from tests.api.bad_requests import METHODS, path_of
from tests.api.servers import (
    ADMIN_KEY,
    NEXT_ADMIN_KEY,
    SEARCH_KEY,
    SHOP_ADMIN_KEY,
    SHOP_KEY,
    bearing,
    key_table,
    run,
)
from tests.api.sound_requests import World
from tests.support.catalogs import make_cloud
from tests.support.errors import reason_of, refused
from tests.support.waiting import eventually
from warmer import Client
from warmer.v1.learning_pb2 import AddComparisonsRequest

ON_ONE_SEARCH = {
    "NextQuery",
    "SubmitAnswer",
    "UndoAnswer",
    "UpdateSearch",
    "EndSearch",
    "GetSearch",
}
EVERY_CALL = {method.name for method in METHODS}


@pytest.fixture(scope="module")
def shop(admin):
    cloud = make_cloud("shop")
    cloud.upload(admin)
    return cloud


@pytest.fixture(scope="module")
def call_all(guarded, admin):
    """Makes a sound call of every RPC, none about "shop". Gives the calls by their outcome."""
    world = World(admin, random.Random(0))

    def call_all(metadata):
        outcomes = {}
        with grpc.insecure_channel(guarded.address) as channel:
            for method in METHODS:
                kind = GetMessageClass(method.input_type)
                sent = (kind(**f).SerializeToString() for f in world.request_for(method.name))
                try:
                    list(channel.stream_stream(path_of(method))(sent, metadata=metadata))
                    outcome = "OK"
                except grpc.RpcError as error:
                    outcome = reason_of(error)
                outcomes.setdefault(outcome, set()).add(method.name)
        return outcomes

    return call_all


@pytest.mark.parametrize(
    "metadata",
    [[], bearing(""), bearing(ADMIN_KEY[:-1]), [("authorization", ADMIN_KEY)]],
    ids=["none", "empty", "cut short", "no scheme"],
)
def test_every_call_needs_a_key(call_all, metadata):
    assert call_all(metadata) == {"BAD_KEY": EVERY_CALL}


def test_a_search_key_can_only_start_a_search_and_act_on_one(call_all):
    assert call_all(bearing(SEARCH_KEY))["NOT_ALLOWED"] == (
        EVERY_CALL - ON_ONE_SEARCH - {"StartSearch"}
    )


def test_a_limited_key_reaches_nothing_of_other_catalogs(call_all):
    by_id = ON_ONE_SEARCH | {"DeleteSearch"}
    assert call_all(bearing(SHOP_ADMIN_KEY)) == {
        "OK": {"ListCatalogs"},
        "SEARCH_NOT_FOUND": by_id,
        "NOT_ALLOWED": EVERY_CALL - by_id - {"ListCatalogs"},
    }


def test_a_limited_key_uses_and_lists_its_own_catalog(guarded, admin, shop, cloud):
    admin.start_search(cloud.name)
    with guarded.client(api_key=SHOP_KEY) as shopper:
        search = shop.person().play(shopper.start_search("shop"), "item-7")
    assert search.result.id == "item-7"
    with guarded.client(api_key=SHOP_ADMIN_KEY) as keeper:
        assert [catalog.name for catalog in keeper.list_catalogs()] == ["shop"]
        assert {search.catalog for search in keeper.list_searches()} == {"shop"}


def test_a_stream_cannot_turn_to_another_catalog(guarded, shop, cloud):
    [method] = [method for method in METHODS if method.name == "AddComparisons"]
    sent = [AddComparisonsRequest(catalog=c).SerializeToString() for c in ("shop", cloud.name)]
    with grpc.insecure_channel(guarded.address) as channel, pytest.raises(grpc.RpcError) as caught:
        channel.stream_unary(path_of(method))(iter(sent), metadata=bearing(SHOP_ADMIN_KEY))
    assert reason_of(caught.value) == "NOT_ALLOWED"


def test_a_request_id_leads_to_no_search_of_another_key(admin, searcher, cloud):
    request_id = uuid.uuid4()
    first, again, other = (
        client.start_search(cloud.name, request_id=request_id).id
        for client in (admin, admin, searcher)
    )
    assert first == again != other


def test_a_request_id_that_was_never_filled_in_is_refused(searcher, cloud):
    with refused("BAD_REQUEST", "random UUID"):
        searcher.start_search(cloud.name, request_id=uuid.UUID(int=0))


def test_several_keys_of_one_role_work_at_once(guarded, admin, cloud):
    search = admin.start_search(cloud.name)
    with guarded.client(api_key=f"{NEXT_ADMIN_KEY}\n") as successor:
        assert successor.get_search(search.id).query == search.query


def test_the_keys_file_is_followed_unless_it_is_broken(guarded, keys_file, cloud):
    before, secret = keys_file.read_text(), "a-passing-key-0123456789"

    def change(text, message):
        """Waits for the supervisor and both workers to say that they have seen it."""
        seen = len(guarded.events())
        keys_file.with_suffix(".new").write_text(text)
        keys_file.with_suffix(".new").replace(keys_file)
        eventually(lambda: sum(message in e["message"] for e in guarded.events()[seen:]) == 3)

    with guarded.client(api_key=secret) as visitor:
        change(before + key_table("visitor", secret, "search"), "keys have changed")
        visitor.start_search(cloud.name)
        change(f"{secret}\n", "keeping the API keys")
        visitor.start_search(cloud.name)
        change(before, "keys have changed")
        with refused("BAD_KEY"):
            visitor.start_search(cloud.name)
    assert secret not in guarded.log.read_text()


def test_the_command_line_sends_its_key(guarded, cloud):
    show = "catalog", "show", cloud.name, "--address", guarded.address
    assert "300" in run(*show, WARMER_API_KEY=ADMIN_KEY).stdout
    assert "WARMER_API_KEY" in run(*show).stderr
    assert "needs an admin key" in run(*show, "--api-key", SEARCH_KEY).stderr


@pytest.mark.parametrize("key", ["hush\nhush-0123456789", "hush-é-0123456789", b"hush-0123456789"])
def test_the_sdk_does_not_quote_a_key_that_it_cannot_send(key):
    with refused("BAD_KEY") as caught:
        Client(api_key=key)
    assert "hush" not in str(caught.value)
