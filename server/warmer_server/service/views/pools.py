"""The items that pass a search's filters, kept from one call to the next."""

import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from warmer_server.engine.arrays import Floats, Mask
from warmer_server.engine.policy import Pool

_MOST_BYTES = 16 << 20
_MOST_POOLS = 256


class _Kept(NamedTuple):
    view: object
    pool: Pool | None


class Pools:
    """Shared by the successive views of one snapshot.

    A pool that a change leaves as it was stays the same object, so the engine keeps its work on it.
    """

    def __init__(self, slots: int) -> None:
        self._kept: LRUCache[Hashable, _Kept] = LRUCache(min(1 + _MOST_BYTES // slots, _MOST_POOLS))
        self._lock = threading.Lock()

    def get(
        self, filters: Hashable, view: object, demand: Floats, passing: Callable[[], Mask]
    ) -> Pool | None:
        """None if no item passes. `view` is any token that stands for the asking view."""
        with self._lock:
            made_for, pool = self._kept.get(filters, (None, None))
        if made_for is view:
            return pool
        allowed = passing()
        if not (pool and pool.demand is demand and np.array_equal(pool.allowed, allowed)):
            pool = Pool(allowed, demand) if allowed.any() else None
        with self._lock:
            self._kept[filters] = _Kept(view, pool)
        return pool
