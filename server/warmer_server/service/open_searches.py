"""Holds each catalog to its limit of open searches."""

import itertools
import threading
from collections.abc import Iterator

from cachetools import TTLCache

from warmer.errors import Reason, quoted
from warmer_server.service.limits import Limit, Limits
from warmer_server.store.searches import SearchStore
from warmer_server.store.v1.records_pb2 import CatalogRecord

_RECOUNT_SECONDS = 5


class OpenSearches:
    """Counting asks every partition, so between counts a worker only adds its own starts."""

    def __init__(self, searches: SearchStore, limits: Limits) -> None:
        self._searches = searches
        self._limits = limits
        self._tallies: TTLCache[str, Iterator[int]] = TTLCache(1024, _RECOUNT_SECONDS)
        self._lock = threading.Lock()

    def make_room(self, catalog: CatalogRecord, now: int) -> None:
        """Counts one more, or raises. A refusal always rests on a fresh count."""
        with self._lock:
            tally = self._tallies.get(catalog.incarnation)
            if tally and next(tally) <= self._limits[Limit.OPEN_SEARCHES]:
                return
        count = self._searches.count_open(catalog.incarnation, now) + 1
        with self._lock:
            self._tallies[catalog.incarnation] = itertools.count(count + 1)
        self._limits.check(Limit.OPEN_SEARCHES, count, quoted(catalog.name), Reason.TOO_MANY)
