"""Catalogs in Redis: a head that names a snapshot, and a log of the changes made since."""

import secrets
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from warmer.errors import Reason, WarmerError, quoted
from warmer_server.store import keys
from warmer_server.store.blobs import blob_key, rewritten
from warmer_server.store.database import Command, Database
from warmer_server.store.v1.records_pb2 import CatalogRecord, Change, ChangeMark

_BATCH = 500

# Even a full Redis takes this, since deleting a catalog is the way to make room.
_ZADD = "#!lua flags=allow-oom\nredis.call('ZADD', KEYS[1], ARGV[1], ARGV[2])"


class CatalogStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._redis = database.redis

    def find(self, name: str) -> CatalogRecord | None:
        stored = self._redis.get(keys.catalog_head(name))
        return CatalogRecord.FromString(stored) if stored else None

    def head(self, name: str) -> CatalogRecord:
        if (record := self.find(name)) is None:
            raise WarmerError(Reason.CATALOG_NOT_FOUND, f"there is no catalog {quoted(name)}")
        return record

    def latest(self, catalog: CatalogRecord) -> CatalogRecord | None:
        """The catalog's head now; or None if it has been deleted, even if a namesake exists."""
        head = self.find(catalog.name)
        return head if head and head.incarnation == catalog.incarnation else None

    def heads(self, start: str = "") -> Iterator[CatalogRecord]:
        """Every catalog whose name is `start` or sorts after it, in order."""
        bound = b"[" + start.encode()
        while names := self._redis.zrangebylex(keys.CATALOG_NAMES, bound, "+", 0, _BATCH):
            found = self._database.run_all(("GET", keys.catalog_head(n.decode())) for n in names)
            yield from (CatalogRecord.FromString(stored) for stored in found if stored)
            bound = b"(" + names[-1]

    def save(
        self, old: CatalogRecord | None, new: CatalogRecord, also: Iterable[Command] = ()
    ) -> bool:
        """Makes `new` the head, one revision on, unless the head is no longer `old`.

        Blobs that it names become permanent. Those that it supersedes are dropped, but for a
        model, which may yet be restored.
        """
        before = old or CatalogRecord()
        new.revision = before.revision + 1
        kept = [blob_key(new, blob) for blob in blobs_of(new) - blobs_of(before)]
        dropped = blobs_of(before) - blobs_of(new) - {before.model_blob}
        commands: list[Command] = [*also]
        commands += [("PERSIST", key) for key in kept]
        commands += [("UNLINK", blob_key(before, blob)) for blob in dropped]
        if old and old.upload != new.upload:
            commands.append(("UNLINK", _log_key(old)))
        elif old and old.snapshot != new.snapshot:
            # Only up to the outgoing snapshot, since the replicas that use it need the rest.
            commands += self._trimming(old)
        if old is None:
            self._list(new.name)
        stored = old.SerializeToString() if old else None
        head = keys.catalog_head(new.name)
        saved = self._database.swap(head, stored, new.SerializeToString(), commands, kept)
        if old is None:
            # Again, in case the cleaning of a deleted namesake has just unlisted it.
            self._list(new.name)
        return saved

    def confirm(self, head: CatalogRecord) -> bool:
        """Whether the head is as it was read. Ask before replying to a call with no write."""
        return self._database.confirm(keys.catalog_head(head.name), head.SerializeToString())

    def append(self, old: CatalogRecord, new: CatalogRecord, change: Change) -> bool:
        """Saves the head together with the change that led to it."""
        change.previous.CopyFrom(old.latest)
        new.latest.number += 1
        new.latest.stamp = secrets.randbits(64)
        new.latest.items_touched += len(change.slots)
        entry: Command = ("HSET", _log_key(new), new.latest.number, change.SerializeToString())
        return self.save(old, new, [entry])

    def changes(self, head: CatalogRecord, since: ChangeMark) -> list[Change] | None:
        """The changes that lead from a mark to the head, or None if the log no longer does."""
        numbers = range(since.number + 1, head.latest.number + 1)
        if not numbers:
            return [] if since == head.latest else None
        entries = self._redis.hmget(_log_key(head), list(numbers))
        if not all(entries):
            return None
        changes = [Change.FromString(entry) for entry in entries]
        return changes if changes[0].previous == since else None

    def trim_log(self, head: CatalogRecord) -> None:
        """Drops the changes that the snapshot holds. A replica that lacks them must load anew."""
        self._database.run_all(self._trimming(head))

    def changes_since_snapshot(self, head: CatalogRecord) -> list[Change]:
        if (changes := self.changes(head, head.snapshot)) is None:
            raise rewritten(head)
        return changes

    def delete(self, head: CatalogRecord, now: int) -> bool:
        """Drops the head and its snapshot now, and leaves the rest in the trash."""
        self._database.write(_ZADD, [keys.TRASH], [now, f"{head.incarnation}:{head.name}"])
        owned = [_log_key(head), *(blob_key(head, blob) for blob in blobs_of(head))]
        unlinks: list[Command] = [("UNLINK", key) for key in owned]
        stored = head.SerializeToString()
        return self._database.swap(keys.catalog_head(head.name), stored, None, unlinks)

    def trash(self) -> Iterator[tuple[CatalogRecord, int]]:
        """Catalogs whose deletion was begun, by name and incarnation, each with the time."""
        for entry, time in self._redis.zrange(keys.TRASH, 0, -1, withscores=True):
            incarnation, name = entry.decode().split(":", 1)
            yield CatalogRecord(incarnation=incarnation, name=name), int(time)

    def purge(self, deleted: CatalogRecord) -> None:
        pattern = keys.of_catalog(deleted.name, deleted.incarnation, "*")
        owned = self._redis.scan_iter(pattern, count=10_000)
        while batch := list(islice(owned, _BATCH)):
            self._redis.unlink(*batch)
        if self.find(deleted.name) is None:
            self._redis.zrem(keys.CATALOG_NAMES, deleted.name)
            if self.find(deleted.name):
                self._list(deleted.name)

    def forget(self, deleted: CatalogRecord) -> None:
        self._redis.zrem(keys.TRASH, f"{deleted.incarnation}:{deleted.name}")

    def _list(self, name: str) -> None:
        self._database.write(_ZADD, [keys.CATALOG_NAMES], [0, name])

    def _trimming(self, head: CatalogRecord) -> Iterator[Command]:
        numbers = (n for n in self._redis.hkeys(_log_key(head)) if int(n) <= head.snapshot.number)
        while batch := list(islice(numbers, _BATCH)):
            yield ("HDEL", _log_key(head), *batch)


def edited(head: CatalogRecord, **fields: Any) -> CatalogRecord:
    """A copy of the head, with the fields given set anew."""
    record = CatalogRecord()
    record.CopyFrom(head)
    for name in fields:
        record.ClearField(name)  # type: ignore[arg-type]
    record.MergeFrom(CatalogRecord(**fields))
    return record


def blobs_of(head: CatalogRecord) -> set[str]:
    return {head.table_blob, head.geometry_blob, head.model_blob, head.roster_blob} - {""}


def _log_key(head: CatalogRecord) -> str:
    return keys.of_catalog(head.name, head.incarnation, f"changes:{head.upload}")
