"""The connection to Redis, and the one way in which records change."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from warmer_server.store import keys

FORMAT_VERSION = 1

Command = tuple[str, str, *tuple[bytes | str | float, ...]]
"""A Redis command: its name, its one key, and its other arguments."""

_TIMEOUT = 5.0
_LEASE_SECONDS = 10.0


class UnusableStoreError(Exception):
    """The server must not start on this store; the message says why."""


class Database:
    def __init__(self, url: str) -> None:
        # One retry mends a connection that broke while idle. Every write is safe to repeat: a
        # swap that had in fact succeeded reads as a conflict, and its caller looks again.
        self.redis: Any = redis.Redis.from_url(
            url,
            socket_timeout=_TIMEOUT,
            socket_connect_timeout=_TIMEOUT,
            retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
        )
        self._swap = self.redis.register_script((files(__package__) / "swap.lua").read_text())

    def check_format(self) -> None:
        """Marks an empty store with this build's format, and refuses one with any other."""
        if not self.redis.exists(keys.FORMAT):
            self.redis.set(keys.FORMAT, FORMAT_VERSION, nx=True)
        found = self.redis.get(keys.FORMAT).decode()
        if found != str(FORMAT_VERSION):
            raise UnusableStoreError(
                f"the stored data has format {found}, and this build reads format "
                f"{FORMAT_VERSION}; upgrade Warmer"
            )

    def is_reachable(self) -> bool:
        try:
            return bool(self.redis.ping())
        except redis.RedisError:
            return False

    def swap(
        self,
        key: str,
        old: bytes | None,
        new: bytes | None,
        also: Iterable[Command] = (),
        requires: Sequence[str] = (),
    ) -> bool:
        """Sets `key` to `new` and runs `also`, if it still holds `old` and all `requires` exist.

        None stands for no value. Every key must have the same tag.
        """
        touched = [key, *requires]
        arguments: list[bytes | str | float] = [
            hashlib.sha1(old, usedforsecurity=False).hexdigest() if old else "",
            new or b"",
            len(requires),
        ]
        for name, command_key, *rest in also:
            touched.append(command_key)
            arguments += [name, len(rest), *rest]
        return bool(self._swap(touched, arguments))

    def run_all(self, commands: Iterable[Command]) -> list[Any]:
        """Runs commands on any keys in one round trip, but not as one step."""
        pipeline = self.redis.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(pipeline.execute())

    @contextmanager
    def lease(self, name: str) -> Iterator[bool]:
        """Whether this process is the one to do a job. A holder that dies lets go within seconds.

        A lease saves work, and nothing more: a stalled holder can lose it without knowing.
        """
        lock = self.redis.lock(keys.lease(name), timeout=_LEASE_SECONDS, thread_local=False)
        if not lock.acquire(blocking=False):
            yield False
            return
        finished = threading.Event()

        def renew() -> None:
            while not finished.wait(_LEASE_SECONDS / 3):
                with suppress(redis.RedisError):
                    lock.reacquire()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield True
        finally:
            finished.set()
            with suppress(redis.RedisError):
                lock.release()
