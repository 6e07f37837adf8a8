"""Copies a store to a file and back, while servers go on using it.

The file is SQLite, with a row for each string or member. Unlike Redis's own dumps, it can move
between the embedded store, any version of Redis, and a cluster.
"""

import os
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from warmer_server.store import keys
from warmer_server.store.database import Command, Database, UnusableStoreError
from warmer_server.store.vetting import HALF_RESTORED, check_format

Kinds = dict[str, str]
"""Keys, each with its Redis type."""
Row = tuple[str, str, bytes | None, bytes | float | None]
"""A key, its type, a member or field, and the value or score."""

_SCHEMA = """
CREATE TABLE entries (key TEXT NOT NULL, kind TEXT NOT NULL, member BLOB, value);
CREATE INDEX entries_by_key ON entries (key);
"""
_SEARCH_RECORDS = "warmer:{searches:*}:search:*"
_PARTITIONS = "warmer:{searches:*"
_CATALOGS = "warmer:{catalog:*"
_UNTAGGED = "warmer:[^{]*"
_BATCH = 500
_BATCH_BYTES = 4 << 20
_MOST_PASSES = 10


def back_up(database: Database, path: Path) -> None:
    """Saves all that was acknowledged before it began. The file appears whole, or not at all."""
    check_format(database.redis.get(keys.FORMAT))
    handle, draft = tempfile.mkstemp(prefix=f".{path.name}-", dir=path.parent)
    os.close(handle)
    try:
        with _opened(Path(draft), "rw") as file:
            file.executescript(_SCHEMA)
            _Backup(database, file).copy_all()
            file.commit()
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


class _Backup:
    def __init__(self, database: Database, file: sqlite3.Connection) -> None:
        self._database = database
        self._file = file

    def copy_all(self) -> None:
        """Whatever a record points to is copied after it, and so is at least as new."""
        servers = self._run_ids()
        records = self._scan(_SEARCH_RECORDS)
        self._copy_strings(records)
        lists = (key for key in self._scan(_PARTITIONS) if ":search:" not in key)
        for key, kind in self._lasting(lists).items():
            self._copy_at_once({key: kind})
        self._copy_catalogs()
        for key, kind in self._lasting(self._scan(_UNTAGGED) - {keys.NUDGES}).items():
            self._copy_at_once({key: kind})
        # A search that was deleted meanwhile may already have left its index.
        gone = records - self._scan(_SEARCH_RECORDS)
        self._file.executemany("DELETE FROM entries WHERE key = ?", zip(gone))
        # A scan that goes on in another process can miss keys, and does not say so.
        if self._run_ids() != servers:
            raise UnusableStoreError("Redis restarted or failed over during the backup; try again")

    def _copy_catalogs(self) -> None:
        """A catalog that gains or loses a part while it is copied is copied again."""
        copied: dict[str, Kinds] = {}
        for _ in range(_MOST_PASSES):
            names = (key for key in self._scan(_CATALOGS) if not _is_from_log(key))
            catalogs = _by_tag(self._lasting(names))
            if catalogs == copied:
                return
            for tag in catalogs.keys() | copied.keys():
                if catalogs.get(tag) != copied.get(tag):
                    self._file.execute("DELETE FROM entries WHERE key GLOB ?", [f"{tag}}}*"])
                    self._copy_catalog(catalogs.get(tag, {}))
            copied = catalogs
        raise UnusableStoreError("catalogs kept being rewritten during the backup; try again")

    def _copy_catalog(self, kinds: Kinds) -> None:
        """Blobs and lessons are too large to read in one step, and need not be."""
        blobs = [key for key in kinds if ":blob:" in key]
        self._copy_at_once({key: kind for key, kind in kinds.items() if key not in blobs})
        for index in (key for key in kinds if key.endswith(":lessons")):
            names = self._file.execute("SELECT member FROM entries WHERE key = ?", [index])
            self._copy_strings({key for [name] in names for key in _keys_of_entry(index, name)})
        for key in blobs:
            fields = self._database.redis.hkeys(key)
            self._add((key, "hash", f, self._database.redis.hget(key, f)) for f in fields)

    def _copy_strings(self, names: Iterable[str]) -> None:
        for batch in _in_batches(names):
            found = zip(batch, self._database.run_all(("GET", key) for key in batch), strict=True)
            self._add((key, "string", None, value) for key, value in found if value is not None)

    def _copy_at_once(self, kinds: Kinds) -> None:
        """Copies keys of one tag as they are at one instant."""
        if not kinds:
            return
        reads = self._database.topology.primary_of(next(iter(kinds))).pipeline(transaction=True)
        for key, kind in kinds.items():
            match kind:
                case "string":
                    reads.get(key)
                case "hash":
                    reads.hgetall(key)
                case "zset":
                    reads.zrange(key, 0, -1, withscores=True)
                case _:
                    raise UnusableStoreError(f"{key} is a {kind}, which Warmer does not write")
        for (key, kind), content in zip(kinds.items(), reads.execute(), strict=True):
            if kind == "string":
                content = {None: content} if content is not None else {}
            self._add((key, kind, member, value) for member, value in dict(content).items())

    def _add(self, rows: Iterable[Row]) -> None:
        self._file.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)

    def _run_ids(self) -> set[str]:
        primaries = self._database.topology.primaries()
        return {primary.info("server").get("run_id") for primary in primaries}

    def _scan(self, pattern: str) -> set[str]:
        return _scan(self._database, pattern)

    def _lasting(self, names: Iterable[str]) -> Kinds:
        """The keys with no expiry. The others are leases, and blobs that no catalog names yet."""
        kinds = {}
        for batch in _in_batches(names):
            facts = self._database.run_all((ask, key) for key in batch for ask in ("TYPE", "PTTL"))
            for key, kind, lifetime in zip(batch, facts[::2], facts[1::2], strict=True):
                if lifetime == -1 and kind != b"none":
                    kinds[key] = kind.decode()
        return kinds


def restore(database: Database, path: Path) -> None:
    """Fills an empty store. No server starts on it until the last key is in."""
    with _opened(path, "ro") as file:
        if (verdict := file.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        [version] = file.execute("SELECT max(value) FROM entries WHERE key = ?", [keys.FORMAT])
        check_format(version[0])
        _make_room(database)
        rows = file.execute("SELECT * FROM entries WHERE key != ?", [keys.FORMAT])
        for commands in _batched(rows):
            database.run_all(commands)
        database.swap(keys.FORMAT, HALF_RESTORED, version[0])


def _make_room(database: Database) -> None:
    found = _scan(database, "warmer:*") - {keys.FORMAT}
    if found and database.redis.get(keys.FORMAT) != HALF_RESTORED:
        raise UnusableStoreError("the store already holds Warmer's data; restore into an empty one")
    database.run_all(("UNLINK", key) for key in found)
    database.redis.set(keys.FORMAT, HALF_RESTORED)


def _batched(rows: Iterable[Row]) -> Iterator[list[Command]]:
    batch: list[Command] = []
    size = 0
    for key, kind, member, value in rows:
        name = {"string": "SET", "hash": "HSET", "zset": "ZADD"}[kind]
        parts = (value, member) if kind == "zset" else (member, value)
        batch.append((name, key, *(part for part in parts if part is not None)))
        size += len(value) if isinstance(value, bytes) else 0
        if len(batch) == _BATCH or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


@contextmanager
def _opened(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True)) as file:
            yield file
    except sqlite3.Error as error:
        trouble = f"{path} is not a whole backup" if mode == "ro" else "cannot write the backup"
        raise UnusableStoreError(f"{trouble}: {error}") from None


def _scan(database: Database, pattern: str) -> set[str]:
    return {key.decode() for key in database.redis.scan_iter(pattern, count=5000)}


def _in_batches(names: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(names)
    while batch := list(islice(rest, _BATCH)):
        yield batch


def _is_from_log(key: str) -> bool:
    return ":lesson:" in key or ":receipt:" in key


def _keys_of_entry(index: str, name: bytes) -> list[str]:
    """The lesson that an entry of a catalog's log names, and its batch's receipt."""
    catalog, (batch, _, lesson) = index.removesuffix(":lessons"), name.decode().rpartition(":")
    return [f"{catalog}:lesson:{lesson}", f"{catalog}:receipt:{batch}"]


def _by_tag(kinds: Kinds) -> dict[str, Kinds]:
    groups: dict[str, Kinds] = defaultdict(dict)
    for key, kind in kinds.items():
        groups[key.partition("}")[0]][key] = kind
    return groups
