"""Where a view gets its arrays, and how calls wait for those that are slow to make."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from warmer.errors import Reason, WarmerError, quoted
from warmer_server.store.blobs import BlobStore
from warmer_server.store.disk_cache import DiskCache

Made = TypeVar("Made")

_PATIENCE_SECONDS = 10.0
# Fewer than a worker has threads, so that calls on one slow catalog leave room for the others.
_MOST_WAITING = 16


@dataclass(frozen=True)
class Load(Generic[Made]):
    future: Future[Made] = field(default_factory=Future)
    started: float = field(default_factory=time.monotonic)


class Loader:
    """Runs slow work in the background, once however many calls need it."""

    def __init__(self) -> None:
        self._running: dict[Hashable, Load[Any]] = {}
        self._lock = threading.Lock()
        self._seats = threading.BoundedSemaphore(_MOST_WAITING)

    def start(self, key: Hashable, work: Callable[[], Made]) -> Load[Made]:
        with self._lock:
            if key not in self._running:
                self._running[key] = Load()
                threading.Thread(target=self._run, args=(key, work), daemon=True).start()
            return self._running[key]

    def wait(self, load: Load[Made], catalog: str, seconds: float = _PATIENCE_SECONDS) -> Made:
        """The work's result, or CATALOG_LOADING if it takes longer. The work goes on."""
        if load.future.done():
            return load.future.result()
        if self._seats.acquire(blocking=False):
            try:
                return load.future.result(seconds)
            except TimeoutError:
                pass
            finally:
                self._seats.release()
        message = f"catalog {quoted(catalog)} is being loaded or indexed; try again shortly"
        raise WarmerError(Reason.CATALOG_LOADING, message)

    def _run(self, key: Hashable, work: Callable[[], Any]) -> None:
        try:
            made = work()
        except Exception as error:
            self._finish(key).set_exception(error)
        else:
            self._finish(key).set_result(made)

    def _finish(self, key: Hashable) -> Future[Any]:
        with self._lock:
            return self._running.pop(key).future


@dataclass(frozen=True)
class Sources:
    blobs: BlobStore
    disk: DiskCache
    loader: Loader = field(default_factory=Loader)
