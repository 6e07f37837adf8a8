"""Keeps calls from piling up inside a transport, where no limit sees them.

A transport takes calls on one thread, which competes for the GIL with the many that serve them.
Left alone, it takes calls only as fast as they are served. The rest, health checks too, wait
unseen for seconds, until gRPC cancels them or their callers give up.
"""

import threading
import time
from collections.abc import Callable

from warmer_server.api.lanes import Lane

# So few leave the transport enough of the GIL.
_FEW_CALLS = 2
_EVERY_SECONDS = 0.02
# Some calls are served even when more arrive than can be refused.
_LONGEST_SECONDS = 0.5


class Intake:
    """`wait` returns once the transport has taken what has reached it, or after so many seconds."""

    def __init__(self, wait: Callable[[float], object]) -> None:
        self._wait = wait
        self._turn = threading.Lock()
        self._due = 0.0

    def let_catch_up(self, lane: Lane) -> None:
        """Comes before serving a call. Now and then, it holds them all for the transport's sake."""
        if lane.in_flight <= _FEW_CALLS:
            return
        with self._turn:
            if time.monotonic() >= self._due:
                self._wait(_LONGEST_SECONDS)
                self._due = time.monotonic() + _EVERY_SECONDS
