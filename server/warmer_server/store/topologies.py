"""One Redis, a primary under Sentinel, or a cluster: who takes a write, and who could take over."""

import time
from contextlib import suppress
from itertools import starmap
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.exceptions import RedisClusterException
from redis.retry import Retry

from warmer_server.store.redis_url import RedisUrl

REDIS_ERRORS = (redis.RedisError, RedisClusterException)

# One retry mends a connection that broke while idle. Every write is safe to repeat: a swap that
# had in fact succeeded reads as a conflict, and its caller looks again.
_RETRY = Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,))

_RECOUNT_SECONDS = 1.0
# Redis's own default for `min-replicas-max-lag`.
_MOST_LAG_SECONDS = 10


class Topology:
    """One address, which may be a managed service's endpoint."""

    mode = "standalone"
    """What INFO calls a server of this kind."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._counts: dict[Any, tuple[int, float]] = {}

    def primaries(self) -> list[Any]:
        return [self.client]

    def primary_of(self, key: str) -> Any:
        """A client of the one server that takes writes to this key."""
        return self.client

    def heirs(self, primary: Any) -> int:
        """How many replicas a failover could promote, and so must have a write."""
        now = time.monotonic()
        if primary not in self._counts:
            self._counts[primary] = self._count_heirs(primary), now
        count, counted = self._counts[primary]
        if now > counted + _RECOUNT_SECONDS:
            # The last count stands for other threads meanwhile, and for all if none can be had.
            self._counts[primary] = count, now
            with suppress(*REDIS_ERRORS):
                count = self._count_heirs(primary)
                self._counts[primary] = count, now
        return count

    def _count_heirs(self, primary: Any) -> int:
        known = self._live_replicas(primary)
        replication = primary.info("replication").items()
        connected = [r for name, r in replication if name.removeprefix("slave").isdecimal()]
        online = [replica for replica in connected if replica["state"] == "online"]
        still_copying = len(connected) - len(online)
        return max(known - still_copying, sum(r["lag"] <= _MOST_LAG_SECONDS for r in online))

    def _live_replicas(self, primary: Any) -> int:
        """By the word of whoever decides a failover: a primary that is cut off sees none."""
        return 0


class SentinelTopology(Topology):
    def __init__(self, url: RedisUrl) -> None:
        sentinel: Any = redis.Sentinel
        self._watch = sentinel(url.addresses, sentinel_kwargs=url.sentinel_connection)
        self._service = url.service
        super().__init__(self._watch.master_for(url.service, retry=_RETRY, **url.connection))

    def _live_replicas(self, primary: Any) -> int:
        # It takes a majority, since a minority may be cut off together with the primary.
        counts, sentinels = [], list(self._watch.sentinels)
        for sentinel in sentinels:
            with suppress(redis.RedisError):
                replicas = sentinel.sentinel_slaves(self._service)
                # A replaced primary is listed too, and follows "?" until it has rejoined.
                counts.append(sum(not r["is_sdown"] and r["master-host"] != "?" for r in replicas))
            if 2 * len(counts) > len(sentinels):
                # This closes the connections to a primary that has been replaced.
                primary.connection_pool.get_master_address()
                return max(counts)
        raise redis.ConnectionError("fewer than a majority of the sentinels answer")


class ClusterTopology(Topology):
    mode = "cluster"

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(
            redis.RedisCluster(
                startup_nodes=list(starmap(ClusterNode, url.addresses)),
                # The given names must stay, since every node's address may change.
                dynamic_startup_nodes=False,
                require_full_coverage=False,
                retry=_RETRY,
                **url.connection,
            )
        )

    def primaries(self) -> list[Any]:
        return [self.client.get_redis_connection(node) for node in self.client.get_primaries()]

    def primary_of(self, key: str) -> Any:
        return self.client.get_redis_connection(self.client.get_node_from_key(key))

    def _live_replicas(self, primary: Any) -> int:
        # "fail" takes a majority, so a primary that is cut off cannot write its replicas off.
        nodes = primary.execute_command("CLUSTER NODES").values()
        [myself] = (node for node in nodes if "myself" in node["flags"])
        replicas = (node for node in nodes if node["master_id"] == myself["node_id"])
        return sum("fail" not in replica["flags"].split(",") for replica in replicas)


def connect(url: RedisUrl) -> Topology:
    if url.topology == "sentinel":
        return SentinelTopology(url)
    if url.topology == "cluster":
        return ClusterTopology(url)
    host, port = url.addresses[0] if url.addresses else ("", 0)
    return Topology(redis.Redis(host, port, retry=_RETRY, **url.connection))
