"""One Redis, a primary under Sentinel, or a cluster: who takes a write, and who could take over."""

from itertools import starmap
from typing import Any, NamedTuple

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


class Replicas(NamedTuple):
    """Those that are not down."""

    following: int = 0
    unheard: int = 0
    """Not yet heard to follow, as a replaced primary is until it has rejoined."""


class Topology:
    """One address, which may be a managed service's endpoint."""

    mode = "standalone"
    """What INFO calls a server of this kind."""
    names_replicas = False
    """Whether `live_replicas` has anyone to ask."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def primaries(self) -> list[Any]:
        return [self.client]

    def primary_of(self, key: str) -> Any:
        """A client of the one server that takes writes to this key."""
        return self.client

    def live_replicas(self, primary: Any) -> Replicas:
        """By the word of whoever decides a failover: a primary that is cut off sees none."""
        return Replicas()


class SentinelTopology(Topology):
    names_replicas = True

    def __init__(self, url: RedisUrl) -> None:
        sentinel: Any = redis.Sentinel
        self._watch = sentinel(url.addresses, sentinel_kwargs=url.sentinel_connection)
        self._sentinels = list(self._watch.sentinels)
        self._service = url.service
        super().__init__(self._watch.master_for(url.service, retry=_RETRY, **url.connection))

    def live_replicas(self, primary: Any) -> Replicas:
        # It takes a majority, since a minority may be cut off together with the primary.
        live, following, sentinels = [], [], self._sentinels
        for sentinel in sentinels:
            try:
                replicas = [r for r in sentinel.sentinel_slaves(self._service) if not r["is_sdown"]]
            except redis.RedisError:
                # It is asked last from now on, or each count would wait for it to time out.
                self._sentinels = sorted(self._sentinels, key=lambda each: each is sentinel)
                continue
            live.append(len(replicas))
            following.append(sum(replica["master-host"] != "?" for replica in replicas))
            if 2 * len(live) > len(sentinels):
                # This closes the connections to a primary that has been replaced.
                primary.connection_pool.get_master_address()
                return Replicas(max(following), max(live) - max(following))
        raise redis.ConnectionError("fewer than a majority of the sentinels answer")


class ClusterTopology(Topology):
    mode = "cluster"
    names_replicas = True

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

    def live_replicas(self, primary: Any) -> Replicas:
        # "fail" takes a majority, so a primary that is cut off cannot write its replicas off.
        nodes = primary.execute_command("CLUSTER NODES").values()
        [myself] = (node for node in nodes if "myself" in node["flags"])
        replicas = (node for node in nodes if node["master_id"] == myself["node_id"])
        return Replicas(sum("fail" not in replica["flags"].split(",") for replica in replicas))


def connect(url: RedisUrl) -> Topology:
    if url.topology == "sentinel":
        return SentinelTopology(url)
    if url.topology == "cluster":
        return ClusterTopology(url)
    host, port = url.addresses[0] if url.addresses else ("", 0)
    return Topology(redis.Redis(host, port, retry=_RETRY, **url.connection))
