"""Takes calls from the event loop to the gate's threads, and brings back their replies."""

import asyncio
import threading
from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from warmer_server.api.gate import Call, Gate
from warmer_server.api.intake import Intake


class Bridge:
    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._held_bytes = 0
        self._intake = Intake(self._wait_for_loop)

    async def reply(
        self, method: MethodDescriptor, key: str | None, requests: Iterator[Message], size: int = 0
    ) -> Any:
        """Serves a call whose request takes `size` bytes, or raises WarmerError."""
        self._loop = asyncio.get_running_loop()
        call = self.gate.admit(method, key, self._held_bytes + size)
        self._held_bytes += size
        try:
            return await asyncio.wrap_future(call.lane.submit(self._serve, call, requests))
        finally:
            self._held_bytes -= size

    def _serve(self, call: Call, requests: Iterator[Message]) -> Any:
        self._intake.let_catch_up(call.lane)
        return call.reply(requests)

    def _wait_for_loop(self, seconds: float) -> None:
        """Each round of the event loop reads every connection that has something to say."""
        done = threading.Event()
        self._loop.call_soon_threadsafe(done.set)
        done.wait(seconds)
