"""A write is acknowledged only once no failover can undo it."""

import grpc
import pytest
import redis

from tests.faults import states
from tests.faults.proxy import Proxy
from tests.support.catalogs import make_cloud, shown
from tests.support.errors import refused, refused_on_the_wire
from tests.support.stores import RedisServer, Sentinel
from tests.support.waiting import eventually
from warmer.testing import throwaway_server
from warmer.v1.search_pb2 import SubmitAnswerRequest
from warmer.v1.search_pb2_grpc import SearchServiceStub
from warmer_server.store import embedded
from warmer_server.store.database import Database, UnconfirmedError


@pytest.fixture
def pair(tmp_path):
    """A primary, its replica, and the proxy through which the replica follows."""
    with (
        RedisServer(tmp_path) as primary,
        Proxy(primary.port) as link,
        RedisServer(tmp_path, replicaof=f"127.0.0.1 {link.port}") as replica,
    ):
        eventually(lambda: "'online'" in str(primary.client.info("replication")))
        yield primary, replica, link


def test_by_default_a_write_waits_for_each_replica(pair):
    primary, replica, _ = pair
    database = Database(f"{primary.url}?timeout=2")
    assert eventually(lambda: database.swap("{a}", None, b"1"), ignoring=UnconfirmedError)
    assert replica.client.get("{a}") == b"1"
    with states.hung(replica.process.pid), pytest.raises(UnconfirmedError, match="only 0 of 1"):
        database.swap("{a}", b"1", b"2")


def test_a_replica_that_has_gone_is_not_waited_for_unless_the_url_insists(pair):
    primary, replica, _ = pair
    usual = Database(f"{primary.url}?timeout=1")
    strict = Database(f"{primary.url}?timeout=1&wait_replicas=1")
    assert usual.is_reachable()
    replica.kill()
    eventually(lambda: usual.confirm("{a}", None), ignoring=UnconfirmedError)
    with pytest.raises(UnconfirmedError):
        strict.swap("{a}", None, b"1")


def test_nothing_is_acknowledged_or_refused_on_the_word_of_a_deposed_primary(pair):
    primary, replica, link = pair
    cloud = make_cloud("deposed")
    with (
        throwaway_server(f"--redis-url={primary.url}?timeout=1&wait_replicas=1") as server,
        server.client() as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        cloud.upload(client, learn=False)
        search = client.start_search(cloud.name)
        first, second = shown(search)
        link.cut()
        replica.client.replicaof("NO", "ONE")

        answer = {"search_id": search.id, "query_id": search.query.id, "closest": [first]}
        # The answer, its repeat, a rival that would conflict, and one for a search not seen here.
        for change in ({}, {}, {"closest": [second]}, {"search_id": "0" * 32}):
            with refused_on_the_wire("STORE_UNAVAILABLE"):
                SearchServiceStub(channel).SubmitAnswer(SubmitAnswerRequest(**answer | change))
        unconfirmed = client.next_query(search.id)
        assert unconfirmed.screens == 2

    with throwaway_server(f"--redis-url={replica.url}") as server, server.client() as client:
        assert client.submit_answer(search.id, search.query.id, closest=second).screens == 2
        with refused("QUERY_NOT_FOUND"):
            client.submit_answer(search.id, unconfirmed.query.id, skip=True)


@pytest.fixture
def returning(tmp_path, monkeypatch):
    """Under Sentinel, a replica that has come back since it was last counted."""
    with Sentinel(tmp_path) as group:
        _, replica = group.nodes
        with states.dead(replica):
            for sentinel in group.sentinels:
                eventually(lambda s=sentinel: s.client.sentinel_slaves("main")[0]["is_sdown"])
            monkeypatch.setattr("warmer_server.store.heirs._RECOUNT_SECONDS", 3600)
            database = Database(f"{group.url}?timeout=1")
            assert database.swap("{a}", None, b"1")
        eventually(lambda: replica.client.get("{a}"), ignoring=redis.RedisError)
        for sentinel in group.sentinels:
            eventually(lambda s=sentinel: not s.client.sentinel_slaves("main")[0]["is_sdown"])
        yield database, replica


def test_a_replica_that_returns_is_waited_for_at_once(returning):
    database, replica = returning
    with states.hung(replica.process.pid), pytest.raises(UnconfirmedError, match="only 0 of 1"):
        database.swap("{a}", b"1", b"2")


def test_a_replica_that_returns_only_to_be_promoted_is_not_overlooked(returning):
    database, replica = returning
    replica.client.replicaof("NO", "ONE")
    with pytest.raises(UnconfirmedError, match="only 0 of 1"):
        database.swap("{a}", b"1", b"2")
    with pytest.raises(UnconfirmedError):
        database.confirm("{a}", b"2")


def test_wait_aof_waits_for_the_disk(tmp_path):
    with embedded.running(tmp_path) as store:
        database = Database(f"{store.url}?wait_aof=yes&timeout=1")
        assert eventually(lambda: database.confirm("{a}", None), ignoring=redis.RedisError)
        database.redis.config_set("appendfsync", "no")
        with pytest.raises(UnconfirmedError, match="did not sync"):
            database.swap("{a}", None, b"1")
