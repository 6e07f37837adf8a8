"""All that a use case works with. Each process has one."""

import time
from collections.abc import Callable

from warmer_server.engine.memo import Memo
from warmer_server.service.open_searches import OpenSearches
from warmer_server.service.settings import BackendSettings
from warmer_server.service.views.sources import Sources
from warmer_server.service.views.views import Views
from warmer_server.store.blobs import BlobStore
from warmer_server.store.catalogs import CatalogStore
from warmer_server.store.database import Database
from warmer_server.store.disk_cache import DiskCache
from warmer_server.store.learning import LearningStore
from warmer_server.store.searches import SearchStore
from warmer_server.store.v1.records_pb2 import CatalogRecord


class Backend:
    def __init__(self, settings: BackendSettings, clock: Callable[[], float] = time.time) -> None:
        self.limits = settings.limits
        self.database = Database(settings.redis_url)
        self.blobs = BlobStore(self.database)
        self.catalogs = CatalogStore(self.database)
        self.searches = SearchStore(self.database)
        self.open_searches = OpenSearches(self.searches, self.limits)
        self.disk = DiskCache(settings.cache_folder, settings.cache_bytes)
        self.views = Views(self.catalogs, Sources(self.blobs, self.disk))
        self.memo = Memo()
        self._clock = clock

    def learning(self, catalog: CatalogRecord) -> LearningStore:
        return LearningStore(self.database, catalog)

    def now(self) -> int:
        """Milliseconds since 1970."""
        return int(self._clock() * 1000)
