"""How many replicas a failover could promote, and so must have a write."""

import time
from contextlib import suppress
from typing import Any, NamedTuple, Self

from warmer_server.store.topologies import REDIS_ERRORS, Topology

ROLL_CALL = ("INFO", "replication", "stats")

_RECOUNT_SECONDS = 1.0
# Redis's own default for `min-replicas-max-lag`.
_MOST_LAG_SECONDS = 10


class Roll(NamedTuple):
    """What a primary says of its replicas. None can come, or come and go, without changing it."""

    reign: str
    """Changes when another server becomes the primary."""
    online: int
    copying: int
    departures: int

    @classmethod
    def of(cls, info: dict[str, Any]) -> Self:
        """From INFO, of which a managed service may give only a part."""
        connected = [r for name, r in info.items() if name.removeprefix("slave").isdecimal()]
        online = [replica for replica in connected if replica["state"] == "online"]
        return cls(
            str(info.get("master_replid")),
            sum(replica["lag"] <= _MOST_LAG_SECONDS for replica in online),
            len(connected) - len(online),
            info.get("sync_full", 0) + info.get("sync_partial_ok", 0) - len(connected),
        )


class Census(NamedTuple):
    heirs: int
    roll: Roll
    has_lost_one: bool
    """Whether a replica has left in this reign."""
    time: float


class Heirs:
    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        self._latest: dict[Any, Census] = {}

    def of(self, primary: Any) -> Census:
        if (census := self._latest.get(primary)) is None:
            return self.recount(primary)
        if (now := time.monotonic()) > census.time + _RECOUNT_SECONDS:
            # The last count stands for other threads meanwhile, and for all if none can be had.
            self._latest[primary] = census._replace(time=now)
            with suppress(*REDIS_ERRORS):
                census = self.recount(primary)
        return census

    def recount(self, primary: Any) -> Census:
        last = self._latest.get(primary)
        try:
            following, unheard = self._topology.live_replicas(primary)
        except REDIS_ERRORS:
            if last is None:
                raise
            following, unheard = last.heirs + last.roll.copying, 0
        roll = Roll.of(primary.info())
        has_lost_one = False
        if last and last.roll.reign == roll.reign:
            has_lost_one = last.has_lost_one or roll.departures > last.roll.departures
        # One that has left may have done so to be promoted, before it was even seen to follow.
        known = following + unheard * has_lost_one
        heirs = max(known - roll.copying, roll.online)
        census = self._latest[primary] = Census(heirs, roll, has_lost_one, time.monotonic())
        return census
