"""Searches in Redis: one record each, an index by catalog, and an outbox for the learner."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from warmer.v1.search_pb2 import SEARCH_STATE_OPEN
from warmer_server.store import keys
from warmer_server.store.database import Command, Database
from warmer_server.store.v1.records_pb2 import OutboxEntry, SearchRecord

_ID = re.compile("[0-9a-f]{32}")
_TIME_DIGITS = 15
_SCAN_STEP = 16

_ACKNOWLEDGE = """
for at = 1, #ARGV, 2 do
  if redis.call('HGET', KEYS[1], ARGV[at]) == ARGV[at + 1] then
    redis.call('HDEL', KEYS[1], ARGV[at])
  end
end
"""


class Loaded(NamedTuple):
    """A record to change, and what it was read from."""

    record: SearchRecord
    stored: bytes | None = None
    had_target: bool = False


def position(create_time: int, search_id: str = "") -> str:
    """Where a search sorts in its catalog's index."""
    return f"{max(create_time, 0):0{_TIME_DIGITS}}{search_id}"


def expiry_of(search: SearchRecord) -> int:
    return search.update_time + search.settings.ttl.ToMilliseconds()


class SearchStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._redis = database.redis

    def find(self, search_id: str) -> Loaded | None:
        stored = self._redis.get(keys.search(search_id)) if _ID.fullmatch(search_id) else None
        return _loaded(stored) if stored else None

    def save(self, search: Loaded) -> bool:
        """Writes the record, one revision on, unless it has changed since it was read."""
        record = search.record
        # Never below the time, so that a deleted id that starts again still counts upward.
        record.revision = max(record.revision + 1, record.update_time)
        commands = [_opening(record, record.state == SEARCH_STATE_OPEN), *_news(search)]
        if search.stored is None:
            commands.append(("ZADD", _index_key(record), 0, _position_of(record)))
        key = keys.search(record.id)
        return self._database.swap(key, search.stored, record.SerializeToString(), commands)

    def confirm(self, search_id: str, stored: bytes | None) -> bool:
        """Whether the search is as it was read. Ask before replying to a call with no write."""
        return not _ID.fullmatch(search_id) or self._database.confirm(
            keys.search(search_id), stored
        )

    def delete(self, search: Loaded) -> bool:
        """Deletes the record, unless it has changed since it was read."""
        record = search.record
        record.revision += 1
        commands: list[Command] = [("ZREM", _index_key(record), _position_of(record))]
        commands.append(_opening(record, is_open=False))
        key = keys.search(record.id)
        return self._database.swap(key, search.stored, None, commands + _news(search))

    def count_open(self, incarnation: str, now: int) -> int:
        sets = (keys.open_searches(part, incarnation) for part in range(keys.PARTITIONS))
        return sum(self._database.run_all(("ZCOUNT", key, f"({now}", "+inf") for key in sets))

    def scan(
        self, incarnation: str, after: str = "", before: str | None = None
    ) -> Iterator[Loaded]:
        """A catalog's searches between two positions, oldest first."""
        end = "+" if before is None else f"({before}"
        indexes = [keys.search_index(part, incarnation) for part in range(keys.PARTITIONS)]
        while True:
            ranges = self._database.run_all(
                ("ZRANGEBYLEX", index, f"({after}", end, "LIMIT", 0, _SCAN_STEP)
                for index in indexes
            )
            # Past the end of a partition's full range, that partition may hold earlier ones.
            horizon = min((r[-1] for r in ranges if len(r) == _SCAN_STEP), default=b"\xff")
            positions = sorted(p.decode() for p in chain(*ranges) if p <= horizon)
            if not positions:
                return
            yield from self.find_all(p[_TIME_DIGITS:] for p in positions)
            after = positions[-1]

    def find_all(self, search_ids: Iterable[str]) -> Iterator[Loaded]:
        """Those of the searches that still exist."""
        found = self._database.run_all(("GET", keys.search(search_id)) for search_id in search_ids)
        return (_loaded(stored) for stored in found if stored)

    def outbox(self) -> Iterator[OutboxEntry]:
        """The searches whose lesson has changed since it was last acknowledged, each once."""
        boxes = [keys.outbox(partition) for partition in range(keys.PARTITIONS)]
        sizes = self._database.run_all(("HLEN", box) for box in boxes)
        for box in (box for box, size in zip(boxes, sizes, strict=True) if size):
            for _, entry in self._redis.hscan_iter(box, count=200):
                yield OutboxEntry.FromString(entry)

    def acknowledge(self, entries: Iterable[OutboxEntry]) -> None:
        """Takes entries out of the outbox, but for those whose search has changed again."""
        for box, some in groupby(entries, _outbox_key):
            pairs = chain.from_iterable(map(_outbox_pair, some))
            self._redis.eval(_ACKNOWLEDGE, 1, box, *pairs)


def _loaded(stored: bytes) -> Loaded:
    record = SearchRecord.FromString(stored)
    return Loaded(record, stored, record.HasField("target"))


def _news(search: Loaded) -> list[Command]:
    """Only a search whose target is known teaches anything."""
    record = search.record
    if not (record.settings.learn and (search.had_target or record.HasField("target"))):
        return []
    entry = OutboxEntry(
        search_id=record.id,
        revision=record.revision,
        catalog=record.settings.catalog,
        incarnation=record.incarnation,
    )
    return [("HSET", _outbox_key(entry), *_outbox_pair(entry))]


def _outbox_key(entry: OutboxEntry) -> str:
    return keys.outbox(keys.partition_of(entry.search_id))


def _outbox_pair(entry: OutboxEntry) -> tuple[str, bytes]:
    """A deleted search's id can start again in another catalog, and both logs must hear."""
    return entry.search_id + entry.incarnation, entry.SerializeToString()


def _opening(record: SearchRecord, is_open: bool) -> Command:
    """Open searches are also kept by their expiry, so that they can be counted."""
    key = keys.open_searches(keys.partition_of(record.id), record.incarnation)
    return ("ZADD", key, expiry_of(record), record.id) if is_open else ("ZREM", key, record.id)


def _index_key(record: SearchRecord) -> str:
    return keys.search_index(keys.partition_of(record.id), record.incarnation)


def _position_of(record: SearchRecord) -> str:
    return position(record.create_time, record.id)
