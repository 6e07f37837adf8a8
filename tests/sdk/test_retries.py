"""Replies are lost on the way back from a real server, and the clients try again."""

import socket
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.catalogs import shown
from warmer import Client, WarmerError


class Relay(grpc.GenericRpcHandler):
    """Passes calls on to the server, and turns the next replies into `failures`."""

    def __init__(self, channel):
        self.channel = channel
        self.failures = []

    def service(self, call):
        def relay(requests, context):
            try:
                replies = list(self.channel.stream_stream(call.method)(requests))
            except grpc.RpcError as error:
                context.set_trailing_metadata(error.trailing_metadata())
                context.abort(error.code(), error.details())
            if self.failures:
                context.abort(self.failures.pop(), "the reply was lost")
            yield from replies

        return grpc.stream_stream_rpc_method_handler(relay)


@pytest.fixture
def relay(server):
    with grpc.insecure_channel(server.address) as channel:
        relay = Relay(channel)
        listener = grpc.server(ThreadPoolExecutor(2), [relay])
        relay.address = f"127.0.0.1:{listener.add_insecure_port('127.0.0.1:0')}"
        listener.start()
        yield relay
        listener.stop(None).wait()


@pytest.fixture
def client(connect, relay):
    with connect(relay.address) as client:
        yield client


@pytest.mark.parametrize("code", ["UNAVAILABLE", "ABORTED", "CANCELLED"])
def test_work_whose_reply_was_lost_is_done_once(client, relay, code):
    def unluckily(call, *args, **kwargs):
        relay.failures = [grpc.StatusCode[code]]
        result = call(*args, **kwargs)
        assert not relay.failures
        return result

    name = uuid.uuid4().hex
    vectors = [[row] for row in range(20)]
    assert unluckily(client.create_catalog, name, ids=range(20), vectors=vectors).item_count == 20
    assert len(unluckily(client.export_catalog, name).ids) == 20
    search = unluckily(client.start_search, name)
    assert len(client.list_searches(name)) == 1
    assert unluckily(search.skip).screens == 2
    assert unluckily(search.pick, shown(search)[0]).screens == 3
    assert unluckily(search.undo).screens == 2
    unluckily(client.delete_search, search.id)
    unluckily(client.delete_catalog, name)


def test_other_failures_are_not_tried_again(client, relay):
    relay.failures = [grpc.StatusCode.INTERNAL] * 2
    with pytest.raises(WarmerError, match="the reply was lost"):
        client.list_catalogs()
    assert len(relay.failures) == 1


def test_tries_end_with_the_timeout(connect, relay):
    relay.failures = [grpc.StatusCode.UNAVAILABLE] * 7
    with connect(relay.address, timeout=0.3) as client, pytest.raises(WarmerError) as caught:
        client.list_catalogs()
    assert caught.value.reason in ("UNAVAILABLE", "DEADLINE_EXCEEDED")
    assert relay.failures


def test_closing_the_client_ends_a_call_for_good():
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(1) as pool:
        client = Client(f"127.0.0.1:{silent.getsockname()[1]}")
        call = pool.submit(client.list_catalogs)
        with silent.accept()[0]:
            client.close()
            assert call.exception(timeout=10).reason in ("CANCELLED", "UNAVAILABLE")
