"""The items that pass a search's filters, kept from one call to the next at a bit each."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from warmer_server.engine.arrays import Mask
from warmer_server.engine.policy import Pool

_MOST_BYTES = 32 << 20
_MOST_POOLS = 1024


class _Kept(NamedTuple):
    view: object
    """The view that the bits are known to be right for."""
    everything: object
    bits: bytes
    token: object


@dataclass(frozen=True, eq=False)
class _KnownPool(Pool):
    known_as: object

    @cached_property
    def token(self) -> object:
        return self.known_as


class Pools:
    """Shared by the successive views of one snapshot.

    A pool that a change leaves as it was keeps its token, and so the engine keeps its work on it.
    """

    def __init__(self, slots: int) -> None:
        self._kept: LRUCache[bytes, _Kept] = LRUCache(
            min(1 + 8 * _MOST_BYTES // slots, _MOST_POOLS)
        )
        self._lock = threading.Lock()

    def get(
        self, filters: bytes, view: object, everything: Pool, passing: Callable[[], Mask]
    ) -> Pool | None:
        """None if no item passes. `filters` is a digest, and `view` the asking view's token."""
        with self._lock:
            kept = self._kept.get(filters)
        if kept and kept.view is view:
            bits = np.frombuffer(kept.bits, np.uint8)
            allowed = np.unpackbits(bits, count=len(everything.allowed)).view(np.bool_)
        else:
            allowed = passing()
            content = everything.token, np.packbits(allowed).tobytes()
            is_same = kept and (kept.everything, kept.bits) == content
            kept = _Kept(view, *content, kept.token if kept and is_same else object())
            with self._lock:
                self._kept[filters] = kept
        return _KnownPool(allowed, everything.demand, kept.token) if allowed.any() else None
