"""The connection to Redis, and the one way in which records change."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

import redis

from warmer_server.store import keys, redis_url
from warmer_server.store.heirs import ROLL_CALL, Census, Heirs, Roll
from warmer_server.store.topologies import REDIS_ERRORS, connect

Argument = bytes | str | float
Command = tuple[str, str, *tuple[Argument, ...]]
"""A Redis command: its name, its one key, and its other arguments."""

_SWAP = (files(__package__) / "swap.lua").read_text()
# Only a write shows that the replicas still follow this primary. This one leaves no trace.
_CONFIRM = """#!lua flags=allow-oom
local current = redis.call("GET", KEYS[1])
redis.call("SET", KEYS[2], "")
redis.call("DEL", KEYS[2])
return (current and redis.sha1hex(current) or "") == ARGV[1]
"""
_LEASE_SECONDS = 10.0
_TRIES = 3


class UnusableStoreError(Exception):
    """The store is unfit for what was asked; the message tells the operator why."""


class UnconfirmedError(redis.RedisError):
    """The primary took a write, but a failover or a power cut could still undo it."""


class Database:
    def __init__(self, url: str) -> None:
        self.url = redis_url.parse(url)
        self.topology = connect(self.url)
        self.redis = self.topology.client
        self._heirs = Heirs(self.topology)
        self._calls_roll = self.topology.names_replicas and self.url.wait_replicas is None

    def is_reachable(self) -> bool:
        """Also notices a failover, which a worker that only reads otherwise might not."""
        try:
            self._is_lone(keys.FORMAT)
            self.redis.exists(keys.FORMAT)
        except REDIS_ERRORS:
            return False
        return True

    def write(self, script: str, touched: Sequence[str], arguments: Sequence[Argument]) -> Any:
        """Runs a Lua script, and returns once a failover can no longer undo what it wrote.

        The script must be safe to run twice. It is sent whole, so no Redis can have forgotten it.
        """
        run = ("EVAL", script, len(touched), *touched, *arguments)
        if self._is_lone(touched[0]):
            return self.redis.execute_command(*run)
        with self._primary_of(touched[0]) as primary:
            census = self._heirs.of(primary)
            for _ in range(_TRIES):
                result, roll = self._witnessed(primary, run, self._replicas(census))
                # A replica that has come since the count was not waited for, yet could be promoted.
                if roll in (None, census.roll):
                    return result
                census = self._heirs.recount(primary)
        raise UnconfirmedError("replicas kept coming and going during the write")

    def confirm(self, key: str, stored: bytes | None) -> bool:
        """Whether `key` still holds what was read, as surely as if this call had written it.

        What is read may be a write that the replicas lack, or come from a deposed primary.
        """
        if self._is_lone(key):
            return bool(self.redis.get(key) == stored)
        return bool(self.write(_CONFIRM, [key, f"{key}:probe"], [_digest(stored)]))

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
        arguments: list[Argument] = [_digest(old), new or b"", len(requires)]
        for name, command_key, *rest in also:
            touched.append(command_key)
            arguments += [name, len(rest), *rest]
        return bool(self.write(_SWAP, touched, arguments))

    def run_all(self, commands: Iterable[Command]) -> list[Any]:
        """Runs commands on any keys in one round trip, but not as one step."""
        return _pipelined(self.redis, commands)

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
                with suppress(*REDIS_ERRORS):
                    lock.reacquire()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield True
        finally:
            finished.set()
            with suppress(*REDIS_ERRORS):
                lock.release()

    def _is_lone(self, key: str) -> bool:
        """Whether a write to this key has nothing to wait for."""
        with self._primary_of(key) as primary:
            census = self._heirs.of(primary)
        return not (self._replicas(census) or self.url.wait_aof or self._calls_roll)

    def _replicas(self, census: Census) -> int:
        return census.heirs if self.url.wait_replicas is None else self.url.wait_replicas

    @contextmanager
    def _primary_of(self, key: str) -> Iterator[Any]:
        primary = self.topology.primary_of(key)
        try:
            yield primary
        except redis.RedisError:
            if primary is not self.redis:
                # A cluster's client learns that a slot has moved only from a command of its own.
                self.redis.exists(key)
            raise

    def _witnessed(
        self, primary: Any, command: Sequence[Argument], replicas: int
    ) -> tuple[Any, Roll | None]:
        """WAIT speaks only for its own connection's writes, so the commands go out together."""
        patience = int(self.url.timeout * 1000 / 2)
        wait = ("WAITAOF", 1) if self.url.wait_aof else ("WAIT",)
        roll_call = [ROLL_CALL] if self._calls_roll else []
        result, counts, *info = _pipelined(
            primary, [command, (*wait, replicas, patience), *roll_call]
        )
        is_synced, copies = counts if self.url.wait_aof else (True, counts)
        if not is_synced:
            raise UnconfirmedError("the primary did not sync the write to its disk in time")
        if copies < replicas:
            raise UnconfirmedError(f"only {copies} of {replicas} replicas confirmed the write")
        return result, Roll.of(*info) if info else None


def _digest(stored: bytes | None) -> str:
    return hashlib.sha1(stored, usedforsecurity=False).hexdigest() if stored else ""


def _pipelined(client: Any, commands: Iterable[Sequence[Argument]]) -> list[Any]:
    pipeline = client.pipeline(transaction=False)
    for command in commands:
        pipeline.execute_command(*command)
    # The client's own error would quote the command, and so put a search's id in the log.
    replies = list(pipeline.execute(raise_on_error=False))
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply
    return replies
