"""Makes a fork wait for the calls of other threads.

gRPC readies itself for a fork only while no thread is inside it. Otherwise the child may crash.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# An upload may take an hour, and the child may never use gRPC.
_PATIENCE_SECONDS = 5.0

_door = threading.RLock()
_callers: set[int] = set()


@contextmanager
def delaying_forks() -> Iterator[None]:
    with _door:
        _callers.add(threading.get_ident())
    try:
        yield
    finally:
        _callers.discard(threading.get_ident())


def _wait_for_calls() -> None:
    _door.acquire()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _callers - {threading.get_ident()} and time.monotonic() < deadline:
        time.sleep(0.001)


def _start_afresh() -> None:
    _callers.clear()
    _door.release()


if sys.platform != "win32":
    os.register_at_fork(
        before=_wait_for_calls, after_in_parent=_door.release, after_in_child=_start_afresh
    )
