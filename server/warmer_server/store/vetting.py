"""What a store must be before a server starts on it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import redis

from warmer_server.store import keys
from warmer_server.store.database import Database, UnusableStoreError
from warmer_server.store.topologies import REDIS_ERRORS

FORMAT_VERSION = 1
HALF_RESTORED = b"restoring"
"""Stands in place of the format until a restore has ended."""

_log = logging.getLogger(__name__)

_SCHEME_FOR = {"standalone": "redis", "sentinel": "redis+sentinel", "cluster": "redis+cluster"}


def vet(url: str, *, accept_data_loss: bool = False) -> None:
    """Refuses a Redis that is unfit or has another format, and marks an empty one with ours."""
    with opened(url) as database:
        check_servers(database, accept_data_loss=accept_data_loss)
        if not database.redis.exists(keys.FORMAT):
            database.redis.set(keys.FORMAT, FORMAT_VERSION, nx=True)
        check_format(database.redis.get(keys.FORMAT))


@contextmanager
def opened(url: str) -> Iterator[Database]:
    """A connection for a command, whose failures are for the operator to read."""
    try:
        database = Database(url)
    except (ValueError, *REDIS_ERRORS) as error:
        raise UnusableStoreError(f"cannot use Redis: {error}") from None
    try:
        yield database
    except REDIS_ERRORS as error:
        raise UnusableStoreError(f"cannot use Redis: {error}") from None
    finally:
        database.redis.close()


def check_format(found: bytes | None) -> None:
    if not found:
        raise UnusableStoreError("it holds no data of Warmer's")
    if found == HALF_RESTORED:
        raise UnusableStoreError("a restore into this store broke off; run `warmer restore` again")
    if found != b"%d" % FORMAT_VERSION:
        raise UnusableStoreError(
            f"the stored data has format {found.decode()}, and this build reads format "
            f"{FORMAT_VERSION}; upgrade Warmer"
        )


def check_servers(database: Database, *, accept_data_loss: bool) -> None:
    """By INFO, since managed services often block CONFIG."""
    for primary in database.topology.primaries():
        info = primary.info()
        _check_kind(info, database)
        if risks := " and ".join(_risks(info)):
            if not accept_data_loss:
                raise UnusableStoreError(
                    f"this Redis can lose answers, because {risks}; "
                    "change that, or pass --accept-data-loss"
                )
            _log.warning("this Redis can lose answers, because %s", risks)
        elif not database.url.wait_aof and (syncing := _appendfsync(primary)) != "always":
            _log.warning(
                "Redis has `appendfsync %s`, so a power cut can lose the latest answers; "
                "set `appendfsync always`",
                syncing,
            )


def _check_kind(info: dict[str, Any], database: Database) -> None:
    mode = info.get("redis_mode") or info.get("server_mode", "standalone")
    if mode != database.topology.mode:
        raise UnusableStoreError(
            f"this Redis runs in {mode} mode, so its URL must begin with {_SCHEME_FOR[mode]}://"
        )
    if info["role"] != "master":
        raise UnusableStoreError("this Redis is a read-only replica; give its primary's address")
    version = tuple(int(part) for part in str(info["redis_version"]).split(".")[:2])
    needer, least = ("wait_aof", (7, 2)) if database.url.wait_aof else ("Warmer", (7, 0))
    if version < least:
        raise UnusableStoreError(
            f"this is Redis {info['redis_version']}, and {needer} needs "
            f"{least[0]}.{least[1]} or later"
        )
    if database.url.wait_aof and not info.get("aof_enabled"):
        raise UnusableStoreError("wait_aof needs a Redis with `appendonly yes`")


def _risks(info: dict[str, Any]) -> Iterator[str]:
    # With no `maxmemory` yet, such a policy is one setting away from dropping keys.
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        yield f"it evicts keys (`maxmemory-policy {policy}`, where it should be `noeviction`)"
    if not info.get("aof_enabled"):
        yield "it keeps no append-only file (`appendonly no`, where it should be `yes`)"


def _appendfsync(primary: Any) -> str:
    """INFO does not give this one, so it is taken on trust where CONFIG is blocked."""
    with suppress(redis.ResponseError):
        return str(primary.config_get("appendfsync").get("appendfsync", "always"))
    return "always"
