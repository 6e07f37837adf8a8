"""Lets a test that is written for `Client` run against `AsyncClient`."""

import asyncio
import inspect
import threading
from contextlib import contextmanager

from warmer import AsyncClient, AsyncSearch


class Awaited:
    """Stands for an `AsyncClient` or an `AsyncSearch`, and waits for each of its calls."""

    def __init__(self, wrapped, loop):
        self._wrapped = wrapped
        self._loop = loop

    def __getattr__(self, name):
        member = getattr(self._wrapped, name)
        if not inspect.iscoroutinefunction(member):
            return member

        def wait(*args, **kwargs):
            result = asyncio.run_coroutine_threadsafe(member(*args, **kwargs), self._loop).result()
            if result is self._wrapped:
                return self
            return Awaited(result, self._loop) if isinstance(result, AsyncSearch) else result

        return wait


@contextmanager
def awaited_client(address, **options):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    client = Awaited(AsyncClient(address, **options), loop)
    try:
        yield client
    finally:
        client.close()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
