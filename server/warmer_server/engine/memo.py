"""A bounded scratch pad, so that a step need not redo the work of the step before it."""

import threading
from collections.abc import Hashable

from cachetools import TTLCache

from warmer_server.engine.arrays import Arrays

_ENTRY_OVERHEAD = 1024
# Room for over a thousand searches of 10,000 items.
_MOST_BYTES, _IDLE_SECONDS = 384 << 20, 30


class Memo:
    """Arrays by key, shared by a process's searches. Any entry may vanish at any time.

    A result must be the same, bit for bit, whether it was remembered or worked out afresh.
    Entries are shared between threads: copy one before changing it.
    """

    def __init__(self, max_bytes: int = _MOST_BYTES) -> None:
        self._entries: TTLCache[Hashable, Arrays] = TTLCache(
            max_bytes, _IDLE_SECONDS, getsizeof=_size
        )
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Arrays | None:
        with self._lock:
            if (arrays := self._entries.get(key)) is not None:
                self._entries[key] = arrays  # It is in use, so its idle time starts over.
            return arrays

    def take(self, key: Hashable) -> Arrays | None:
        """Gets an entry and frees its room, for a caller that is about to supersede it."""
        with self._lock:
            return self._entries.pop(key, None)

    def put(self, key: Hashable, arrays: Arrays) -> None:
        if _size(arrays) <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = arrays

    def drop_idle(self) -> None:
        """Frees what has not been used for a while, as `put` also does."""
        with self._lock:
            self._entries.expire()


def _size(arrays: Arrays) -> int:
    return _ENTRY_OVERHEAD + sum(array.nbytes for array in arrays.values())
