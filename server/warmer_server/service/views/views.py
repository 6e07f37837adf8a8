"""Keeps a worker's views up with Redis."""

import logging
import threading
import time
from collections.abc import Iterable
from functools import partial

from cachetools import TTLCache

from warmer.errors import WarmerError
from warmer_server.engine.policies.auto import Auto
from warmer_server.service.contention import Attempts
from warmer_server.service.views.sources import Sources
from warmer_server.service.views.view import CatalogView, basis_of
from warmer_server.store.catalogs import CatalogStore
from warmer_server.store.v1.records_pb2 import CatalogRecord

_log = logging.getLogger(__name__)

_IDLE_SECONDS = 600
# Counting each view as at least this large bounds how many a worker holds.
_LEAST_VIEW_BYTES = 16 << 20
# A catalog under this size loads in a moment, so calls wait for it rather than use the old view.
_SMALL_BYTES = 16 << 20
# Time enough to map a large catalog that another process of this server has already loaded.
_MAPPING_SECONDS = 0.25


class Views:
    def __init__(self, store: CatalogStore, sources: Sources) -> None:
        self._store = store
        self._sources = sources
        room = sources.disk.max_bytes
        self._views: TTLCache[str, CatalogView] = TTLCache(
            room,
            _IDLE_SECONDS,
            getsizeof=lambda view: min(room // 2, max(_LEAST_VIEW_BYTES, _size(view.record))),
        )
        self._lock = threading.Lock()
        self._following = [threading.Lock() for _ in range(64)]

    def current(self, name: str) -> CatalogView:
        """The catalog exactly as its head now has it."""
        return self._get(name, None)

    def recent(self, name: str, revision: int = 0) -> CatalogView:
        """The current view; or, while a large one loads, the last, if it has reached `revision`."""
        return self._get(name, revision)

    def with_head(self, name: str) -> tuple[CatalogRecord, CatalogView]:
        """The head, and a view of its very items, though perhaps on an older snapshot or model."""
        attempts = Attempts("catalog", name)
        while True:
            attempts.begin()
            head = self._store.head(name)
            view = self.recent(name, head.revision)
            if (view.record.upload, view.record.revision) == (head.upload, head.revision):
                return head, view

    def build(self, head: CatalogRecord) -> CatalogView:
        """Makes a view, ready to search, however long that takes.

        Building a head before saving it spares this server's workers the wait.
        """
        view = CatalogView.of_snapshot(self._sources, head)
        view.positions.prepare(Auto())
        if earlier := self._cached(head):
            for field in earlier.filters.of_snapshot.fields:
                view.filters.of_snapshot.index(field)
        return view.after(self._store.changes_since_snapshot(head), head)

    def preload(self, names: Iterable[str]) -> None:
        for name in names:
            try:
                self._load(name)
            except WarmerError as error:
                # The server must start even so, or a missing catalog could never be uploaded.
                _log.warning("could not preload: %s", error.message)

    def _get(self, name: str, will_do: int | None) -> CatalogView:
        attempts = Attempts("catalog", name)
        while True:
            attempts.begin()
            head = self._store.head(name)
            view = self._cached(head)
            if view and view.record != head:
                head, view = self._follow(name)
            if view and view.record == head:
                return view
            loader = self._sources.loader
            load = loader.start(head.incarnation, partial(self._load, name))
            if view is None or will_do is None or view.record.revision < will_do:
                loader.wait(load, name)
                continue
            try:
                if _size(head) < _SMALL_BYTES:
                    loader.wait(load, name)
                else:
                    loader.wait(load, name, load.started + _MAPPING_SECONDS - time.monotonic())
            except WarmerError:
                return view

    def _follow(self, name: str) -> tuple[CatalogRecord, CatalogView | None]:
        # One at a time, since successive views write into the same points.
        with self._following_lock(name):
            head = self._store.head(name)
            view = self._cached(head)
            if view and view.record.upload == head.upload:
                changes = self._store.changes(head, view.record.latest)
                view = None if changes is None else view.after(changes, head)
                self._keep(head, view)
            return head, view

    def _load(self, name: str) -> None:
        head = self._store.head(name)
        view = self._cached(head)
        if view is None or basis_of(view.record) != basis_of(head):
            view = self.build(head)
            with self._following_lock(name):
                self._keep(head, view)

    def _following_lock(self, name: str) -> threading.Lock:
        return self._following[hash(name) % len(self._following)]

    def _cached(self, head: CatalogRecord) -> CatalogView | None:
        with self._lock:
            if view := self._views.get(head.incarnation):
                self._views[head.incarnation] = view  # It is in use, so its idle time starts over.
            return view

    def _keep(self, head: CatalogRecord, view: CatalogView | None) -> None:
        with self._lock:
            if view:
                self._views[head.incarnation] = view
            else:
                self._views.pop(head.incarnation, None)


def _size(record: CatalogRecord) -> int:
    """Roughly the bytes that a view maps."""
    is_matrix = record.geometry_blob and not record.dimensions
    return record.item_count * (64 + 4 * (record.item_count if is_matrix else record.dimensions))
