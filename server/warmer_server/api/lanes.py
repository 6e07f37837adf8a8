"""Threads for one kind of call, with a bounded queue in front of them."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from warmer.errors import Reason
from warmer_server.service.limits import Limit, Limits

Result = TypeVar("Result")

BUSY = "the server is busy, so try again shortly"


class Lane(ThreadPoolExecutor):
    def __init__(self, threads: int, limit: Limit, limits: Limits) -> None:
        super().__init__(threads, limit.name.lower())
        self.limit = limit
        self.in_flight = 0
        self._limits = limits
        self._counting = threading.Lock()

    def check_room(self) -> None:
        self._limits.check(self.limit, self.in_flight + 1, BUSY, Reason.OVERLOADED)

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future = super().submit(work, *args, **kwargs)
        self._count(1)
        future.add_done_callback(lambda _: self._count(-1))
        return future

    def _count(self, change: int) -> None:
        with self._counting:
            self.in_flight += change
