"""Past each limit comes a refusal that names it, from a worker with little memory to spare."""

import queue
import resource
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import grpc
import httpx
import numpy as np
import pytest

from tests.api.servers import run, watched_server, workers_of
from tests.support.catalogs import make_cloud, shown
from tests.support.errors import refused, refused_on_the_wire
from tests.support.waiting import eventually
from warmer.v1.catalog_pb2 import ExportCatalogRequest, GetCatalogRequest, UploadCatalogRequest
from warmer.v1.catalog_pb2_grpc import CatalogServiceStub
from warmer.v1.learning_pb2 import AddComparisonsRequest
from warmer.v1.learning_pb2_grpc import LearningServiceStub
from warmer.v1.search_pb2 import StartSearchRequest, UpdateSearchRequest
from warmer.v1.search_pb2_grpc import SearchServiceStub
from warmer_server.service.limits import Limit

pytestmark = [
    pytest.mark.timeout(120),
    pytest.mark.skipif(sys.platform != "linux", reason="caps the memory of another process"),
]

SPARE_BYTES = 700 << 20  # The stacks of the worker's threads take half of this.
TESTED = set()


def covers(*limits):
    TESTED.update(limits)
    return lambda test: test


@contextmanager
def capped_server(folder, redis_url, **limits):
    flags = [f"--limit={name}={amount}" for name, amount in limits.items()]
    with watched_server(folder, f"--redis-url={redis_url}", "--http-port=0", *flags) as server:
        [worker] = workers_of(server.server)
        cap = worker.memory_info().data + SPARE_BYTES
        worker.rlimit(resource.RLIMIT_DATA, (cap, cap))
        with server.client() as server.sdk, grpc.insecure_channel(server.address) as server.channel:
            yield server
        assert worker.is_running()
        assert not server.events(logger="warmer_server.api.failures")


@pytest.fixture(scope="module")
def usual(redis_url, tmp_path_factory):
    """Its limits on requests are the defaults."""
    limits = {"calls": 40, "long_calls": 10, "queue_ms": 500, "request_seconds": 600}
    limits |= {"body_bytes": 1000}
    with capped_server(tmp_path_factory.mktemp("usual"), redis_url, **limits) as server:
        yield server


@pytest.fixture(scope="module")
def strict(redis_url, tmp_path_factory):
    """With lower limits, where the defaults would take too long to reach."""
    limits = {"items": 1000, "catalog_bytes": 200_000, "open_searches": 3, "search_bytes": 1000}
    limits |= {"connections": 5, "request_seconds": 2, "stream_seconds": 2}
    with capped_server(tmp_path_factory.mktemp("strict"), redis_url, **limits) as server:
        yield server


def naming(limit):
    return rf"\({limit.name.lower()}\)"


def names(count):
    return [str(number) for number in range(count)]


def padded(size):
    """Metadata whose JSON has this many bytes."""
    return {"a": "x" * (size - len('{"a":""}'))}


SEARCHES = [
    (Limit.ID_BYTES, lambda n: {"respondent": "x" * n}),
    (Limit.ID_BYTES, lambda n: {"labels": {"a": "x" * n}}),
    (Limit.ID_BYTES, lambda n: {"where": {"colour": "x" * n}}),
    (Limit.METADATA_BYTES, lambda n: {"metadata": padded(n)}),
    (Limit.FIELDS, lambda n: {"where": dict.fromkeys(names(n), 1)}),
    (Limit.FIELDS, lambda n: {"labels": dict.fromkeys(names(n), "")}),
    (Limit.FILTER_VALUES, lambda n: {"where": {"price": range(n)}}),
    (Limit.FILTER_VALUES, lambda n: {"exclude": ["item-0"] * n}),
    (Limit.HINTS, lambda n: {"hint": ["item-0"] * n}),
    (Limit.HINTS, lambda n: {"hint": np.ones((n, 4))}),
    (Limit.SCREENS, lambda n: {"max_screens": n}),
    (Limit.VOTES, lambda n: {"votes": n}),
    (Limit.TTL_DAYS, lambda n: {"ttl": n * 86_400}),
]
CATALOGS = [
    (Limit.DIMENSIONS, lambda n: {"ids": names(2), "vectors": np.eye(2, n)}),
    (Limit.ID_BYTES, lambda n: {"ids": ["x" * n]}),
    (Limit.METADATA_BYTES, lambda n: {"ids": ["a"], "metadata": [padded(n)]}),
    (Limit.FIELDS, lambda n: {"ids": ["a"], "private_fields": names(n)}),
]


@covers(*dict(SEARCHES))
@pytest.mark.parametrize(("limit", "settings"), SEARCHES)
def test_a_search_may_reach_a_limit_but_not_pass_it(usual, cloud, limit, settings):
    usual.sdk.start_search(cloud.name, **settings(limit.default))
    with refused("OVER_LIMIT", naming(limit)):
        usual.sdk.start_search(cloud.name, **settings(limit.default + 1))


@covers(*dict(CATALOGS))
@pytest.mark.parametrize(("limit", "items"), CATALOGS)
def test_a_catalog_may_reach_a_limit_but_not_pass_it(usual, name, limit, items):
    with refused("OVER_LIMIT", naming(limit)):
        usual.sdk.create_catalog(name, **items(limit.default + 1))
    usual.sdk.create_catalog(name, **items(limit.default))


def test_a_small_message_of_very_many_parts_is_refused(usual, cloud):
    searches, search = SearchServiceStub(usual.channel), usual.sdk.start_search(cloud.name)
    conditions = UpdateSearchRequest.Conditions.FromString(b"\n\0" * 2_000_000)
    with refused_on_the_wire("OVER_LIMIT", "(fields)"):
        searches.UpdateSearch(UpdateSearchRequest(search_id=search.id, where=conditions))
    with refused_on_the_wire("OVER_LIMIT", "(hints)"):
        searches.StartSearch(StartSearchRequest(catalog=cloud.name, hint={"ids": [""] * 10**6}))


@covers(Limit.MESSAGE_BYTES)
def test_a_large_message_is_refused_even_if_it_is_compressed(usual):
    get = CatalogServiceStub(usual.channel).GetCatalog
    with refused_on_the_wire("OVER_LIMIT", "(message_bytes)"):
        get(GetCatalogRequest(name="x" * Limit.MESSAGE_BYTES.default))
    with pytest.raises(grpc.RpcError, match="larger than max"):
        get(GetCatalogRequest(name="x" * (64 << 20)), compression=grpc.Compression.Gzip)


@covers(Limit.MATRIX_ITEMS)
def test_a_large_matrix_is_refused_at_its_first_row(usual, name):
    width = Limit.MATRIX_ITEMS.default + 1
    row = {"ids": ["a"], "distances": {"dimensions": width, "values": bytes(4 * width)}}
    parts = [UploadCatalogRequest(header={"name": name}), UploadCatalogRequest(items=row)]
    with refused_on_the_wire("OVER_LIMIT", "(matrix_items)"):
        CatalogServiceStub(usual.channel).UploadCatalog(iter(parts))


@covers(Limit.LOG_PICKS)
def test_a_large_batch_of_comparisons_is_refused_at_its_first_message(usual, cloud):
    first = AddComparisonsRequest(catalog=cloud.name, total=Limit.LOG_PICKS.default + 1)
    with refused_on_the_wire("OVER_LIMIT", "(log_picks)"):
        LearningServiceStub(usual.channel).AddComparisons(iter([first]))


@covers(Limit.ITEMS, Limit.CATALOG_BYTES)
@pytest.mark.parametrize(("limit", "padding"), [("items", 0), ("catalog_bytes", 1000)])
def test_an_endless_upload_is_stopped(strict, name, limit, padding):
    def parts():
        yield UploadCatalogRequest(header={"name": name})
        for start in range(0, sys.maxsize, 100):
            ids = [f"{row:0{padding}}" for row in range(start, start + 100)]
            yield UploadCatalogRequest(items={"ids": ids})

    with refused_on_the_wire("OVER_LIMIT", f"({limit})"):
        CatalogServiceStub(strict.channel).UploadCatalog(parts())


def test_upserts_cannot_pass_the_limit_on_items(strict, name):
    strict.sdk.create_catalog(name, ids=names(1000))
    with refused("OVER_LIMIT", naming(Limit.ITEMS)):
        strict.sdk.upsert_items(name, ids=["one more"])


@covers(Limit.OPEN_SEARCHES)
def test_a_search_gives_up_its_room_when_it_ends_expires_or_goes(strict, cloud):
    def start(**settings):
        return strict.sdk.start_search(cloud.name, **settings)

    brief = start(ttl=0.001)
    eventually(lambda: strict.sdk.get_search(brief.id).done)
    ended, deleted, _ = start(), start(), start()
    for make_room in (ended.end, lambda: strict.sdk.delete_search(deleted.id)):
        with refused("TOO_MANY", naming(Limit.OPEN_SEARCHES)):
            start()
        make_room()
        start()


@covers(Limit.SEARCH_BYTES)
def test_a_full_search_takes_no_more_answers_but_can_end(strict, cloud):
    search = strict.sdk.start_search(cloud.name)
    search.pick(shown(search)[0], respondent="x" * 1000)
    with refused("OVER_LIMIT", naming(Limit.SEARCH_BYTES)):
        search.skip()
    search.end(target="item-0")
    assert search.done


@contextmanager
def stalled_calls(server, method, count, *first):
    """Calls that send their first messages, if any, and then nothing."""
    call = server.channel.stream_unary(f"/warmer.v1.CatalogService/{method}")
    ends = queue.SimpleQueue()

    def requests():
        yield from (message.SerializeToString() for message in first)
        ends.get()

    calls = [call.future(requests()) for _ in range(count)]
    try:
        yield calls
    finally:
        for _ in range(count):
            ends.put(None)


def wait_for_calls(server, limit, count):
    eventually(lambda: server.metric("warmer_calls_in_flight", limit=limit) == count)


@covers(Limit.CALLS, Limit.QUEUE_MS)
def test_a_full_worker_sheds_calls_stays_healthy_and_recovers(usual, cloud):
    get, request = CatalogServiceStub(usual.channel).GetCatalog, GetCatalogRequest(name=cloud.name)
    with stalled_calls(usual, "GetCatalog", 39):
        wait_for_calls(usual, "calls", 39)
        queued = get.future(request)
        wait_for_calls(usual, "calls", 40)
        with refused_on_the_wire("OVERLOADED", "(calls)"):
            get(request)
        assert run("health", "--address", usual.address).exit_code == 0
        assert usual.sdk.export_catalog(cloud.name).ids == cloud.ids
        time.sleep(0.5)
    with refused_on_the_wire("OVERLOADED", "(queue_ms)"):
        queued.result()
    assert get(request).name == cloud.name


@covers(Limit.BODY_BYTES)
def test_http_requests_that_wait_share_a_budget_of_bytes(usual, cloud):
    def start():
        url = f"{usual.server.url}warmer.v1.SearchService/StartSearch"
        return httpx.post(url, json={"catalog": cloud.name, "respondent": "x" * 600}, timeout=60)

    with ThreadPoolExecutor() as threads, stalled_calls(usual, "GetCatalog", 32):
        wait_for_calls(usual, "calls", 32)
        threads.submit(start)
        wait_for_calls(usual, "calls", 33)
        second = start()
    assert (second.status_code, second.headers["Warmer-Reason"]) == (429, "OVERLOADED")
    assert "(body_bytes)" in second.text
    assert start().status_code == 200


def test_large_requests_take_little_memory_while_they_wait(redis_url, tmp_path):
    request = GetCatalogRequest(name="x" * (1 << 20)).SerializeToString()
    with capped_server(tmp_path, redis_url, queue_ms=60_000, request_seconds=600) as server:
        get = server.channel.unary_unary("/warmer.v1.CatalogService/GetCatalog")
        [worker] = workers_of(server.server)
        with stalled_calls(server, "GetCatalog", 32):
            wait_for_calls(server, "calls", 32)
            before = worker.memory_info().rss
            waiting = [get.future(request) for _ in range(100)]
            wait_for_calls(server, "calls", 132)
            assert worker.memory_info().rss - before < 40 << 20
        assert {call.code() for call in waiting} == {grpc.StatusCode.NOT_FOUND}


def test_the_sdk_waits_out_a_short_overload(usual, cloud):
    def shed():
        return usual.metric("warmer_calls_total", method="StartSearch", reason="OVERLOADED")

    with ThreadPoolExecutor() as threads:
        with stalled_calls(usual, "GetCatalog", 40):
            wait_for_calls(usual, "calls", 40)
            before, starting = shed(), threads.submit(usual.sdk.start_search, cloud.name)
            eventually(lambda: shed() > before)
        assert not starting.result().done


@covers(Limit.LONG_CALLS)
def test_too_many_uploads_are_shed_and_delay_no_search(usual, cloud):
    with stalled_calls(usual, "UploadCatalog", 10):
        wait_for_calls(usual, "long_calls", 10)
        with refused_on_the_wire("OVERLOADED", "(long_calls)"):
            next(CatalogServiceStub(usual.channel).ExportCatalog(ExportCatalogRequest()))
        assert not usual.sdk.start_search(cloud.name).done


@covers(Limit.REQUEST_SECONDS, Limit.STREAM_SECONDS)
def test_a_caller_who_stops_sending_is_cut_off(strict, name):
    header = UploadCatalogRequest(header={"name": name})
    with (
        stalled_calls(strict, "GetCatalog", 1) as [silent],
        stalled_calls(strict, "UploadCatalog", 1, header) as [halted],
    ):
        assert silent.code() == halted.code() == grpc.StatusCode.CANCELLED
    assert strict.events(limit="request_seconds")
    assert strict.events(limit="stream_seconds")


def test_a_caller_who_stops_reading_is_cut_off(strict, client, name):
    make_cloud(name, size=1000, dimensions=4000).upload(client, learn=False)
    before = len(strict.events(limit="stream_seconds"))
    with grpc.insecure_channel(strict.address, [("grpc.http2.bdp_probe", 0)]) as channel:
        unread = CatalogServiceStub(channel).ExportCatalog(ExportCatalogRequest(name=name))
        eventually(lambda: len(strict.events(limit="stream_seconds")) > before)
        wait_for_calls(strict, "long_calls", 0)
        unread.cancel()
    client.delete_catalog(name)


@covers(Limit.CONNECTIONS)
def test_connections_past_the_limit_are_closed(strict):
    def is_accepted(connections):
        """Sends the greeting of HTTP/2, and sees whether it is answered."""
        host, port = strict.address.split(":")
        connection = connections.enter_context(socket.create_connection((host, int(port))))
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0")
        with suppress(ConnectionError):
            return bool(connection.recv(1))
        return False

    with ExitStack() as connections:
        assert 1 <= sum(is_accepted(connections) for _ in range(10)) <= 5
    eventually(lambda: run("health", "--address", strict.address).exit_code == 0)


def test_every_limit_is_tested():
    assert set(Limit) == TESTED
