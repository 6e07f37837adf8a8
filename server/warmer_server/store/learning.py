"""A catalog's learning in Redis: its log of lessons, its counters, and the record of its fits."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Literal, NamedTuple

from warmer_server.store import keys
from warmer_server.store.database import Command, Database
from warmer_server.store.topologies import REDIS_ERRORS
from warmer_server.store.v1.learning_pb2 import Lesson, StudyRecord, Tally
from warmer_server.store.v1.records_pb2 import CatalogRecord

Counter = Literal["groups", "learn_calls", "erase_calls", "attempts"]

_PAGE = 200
_STAGING_SECONDS = 3600
_ERASURE = "erasure:"
# Shorter than a read from Redis may take.
_NUDGE_SECONDS = 0.5

_HSET = "redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])"


class Entry(NamedTuple):
    name: str
    """A search's id; or a batch's id, a colon, and a random name for the part."""
    group: int
    lesson: Lesson

    @property
    def batch(self) -> str:
        """Empty for a search."""
        return self.name.rpartition(":")[0]


class Part(NamedTuple):
    """A lesson that is staged, and not yet in the log."""

    name: str
    size: int
    first_row: int


def size_of(lesson: Lesson | None) -> int:
    """What a lesson counts for in the tally. Even an empty one takes room."""
    return 0 if lesson is None else max(1, lesson.picks + lesson.HasField("target"))


class LearningStore:
    """Each lesson is a key of its own, and an index holds their names in order of arrival.

    Batches only ever add lessons, each under its own receipt, so they never contend. Whatever
    changes or removes one goes through `rewrite`.
    """

    def __init__(self, database: Database, catalog: CatalogRecord) -> None:
        self._database = database
        self._redis = database.redis
        self._head = keys.catalog_head(catalog.name)
        self._key = partial(keys.of_catalog, catalog.name, catalog.incarnation)

    def tally(self) -> Tally:
        tally = Tally()
        for field, value in self._redis.hgetall(self._key("tally")).items():
            if (name := field.decode()).startswith(_ERASURE):
                tally.erasures[name] = value.decode()
            else:
                setattr(tally, name, int(value))
        return tally

    def count(self, counter: Counter, amount: int = 1) -> int:
        return int(self._redis.hincrby(self._key("tally"), counter, amount))

    def study(self) -> StudyRecord:
        return StudyRecord.FromString(self._redis.get(self._key("study")) or b"")

    def saving(self, study: StudyRecord) -> Command:
        """To go with a save of the catalog's head."""
        return ("SET", self._key("study"), study.SerializeToString())

    def entries(self) -> Iterator[Entry]:
        """The whole log, oldest first."""
        index, after = self._key("lessons"), -1
        while page := self._redis.zrangebyscore(index, f"({after}", "+inf", 0, _PAGE, True, int):
            names = [name.decode() for name, _ in page]
            for name, (_, group), lesson in zip(names, page, self.lessons(names), strict=True):
                if lesson is not None:
                    yield Entry(name, group, lesson)
            after = page[-1][1]

    def lessons(self, names: Iterable[str]) -> list[Lesson | None]:
        stored = self._redis.mget([self._lesson_key(name) for name in names])
        return [None if each is None else Lesson.FromString(each) for each in stored]

    def parts_added_before(self, time: int) -> list[str]:
        """The names of the oldest few."""
        names = self._redis.zrangebyscore(self._key("parts"), "-inf", time, 0, _PAGE)
        return [name.decode() for name in names]

    def rewrite(self, decide: Callable[[], Mapping[str, Lesson | None]]) -> bool:
        """Sets some lessons, or with None removes them, unless another rewrite gets in first.

        So what `decide` reads can never overwrite what was read later, however long it stalls.
        """
        stamp = self._redis.get(self._key("stamp"))
        lessons = decide()
        olds = self.lessons(lessons) if lessons else []
        changes = [
            (name, old, new)
            for (name, new), old in zip(lessons.items(), olds, strict=True)
            if new is None or new != old
        ]
        newcomers = [name for name, old, new in changes if old is None and new is not None]
        first = self.count("groups", len(newcomers)) - len(newcomers) if newcomers else 0
        commands: list[Command] = [
            ("ZADD", self._key("lessons"), group, name)
            for group, name in enumerate(newcomers, first)
        ]
        for name, _, new in changes:
            commands += self._setting(name, new)
        added = sum(size_of(new) for _, _, new in changes)
        commands += self._counting(added, sum(size_of(old) for _, old, _ in changes))
        return self._database.swap(
            self._key("stamp"), stamp, secrets.token_bytes(8), commands, [self._head]
        )

    @contextmanager
    def staging(self) -> Iterator[Callable[[Lesson, int], Part]]:
        """Gives a function that writes one part of a batch, given its first row.

        A part lasts only if, inside the block, `add_batch` is given it.
        """
        staged: list[str] = []

        def stage(lesson: Lesson, first_row: int) -> Part:
            staged.append(name := secrets.token_hex(8))
            self._redis.set(self._lesson_key(name), lesson.SerializeToString(), _STAGING_SECONDS)
            return Part(name, size_of(lesson), first_row)

        try:
            yield stage
        finally:
            with suppress(*REDIS_ERRORS):
                # XX spares a part that has no expiry, which is one that is in the log.
                self._database.run_all(("PEXPIRE", self._lesson_key(n), 0, "XX") for n in staged)

    def has_receipt(self, batch: str) -> bool:
        return bool(self._redis.exists(self._receipt_key(batch)))

    def has_batch(self, batch: str, digest: bytes) -> bool:
        """By a write, which waits for the replicas: the call that added it may not have."""
        return self._database.swap(self._receipt_key(batch), digest, digest)

    def add_batch(self, batch: str, digest: bytes, parts: list[Part], rows: int, now: int) -> bool:
        """Puts all of the parts in the log, unless the batch has a receipt or a part is gone."""
        first = self.count("groups", rows) - rows
        commands = self._counting(sum(part.size for part in parts), 0)
        for part in parts:
            name = f"{batch}:{part.name}"
            commands.append(("PERSIST", self._lesson_key(name)))
            commands.append(("ZADD", self._key("lessons"), first + part.first_row, name))
            commands.append(("ZADD", self._key("parts"), now, name))
        needed = [self._head, *(self._lesson_key(part.name) for part in parts)]
        return self._database.swap(self._receipt_key(batch), None, digest, commands, needed)

    def queue_erasure(self, respondent: str) -> None:
        name = _ERASURE + secrets.token_hex(8)
        self._database.write(_HSET, [self._key("tally")], [name, respondent])

    def finish_erasures(self, names: Iterable[str]) -> None:
        """From here on, no model that may have seen what was taken out can be restored."""
        if removed := self.tally().removed:
            self._redis.hset(self._key("tally"), "removed_at_erasure", removed)
        self._redis.hdel(self._key("tally"), *names)

    def _setting(self, name: str, lesson: Lesson | None) -> list[Command]:
        if lesson is not None:
            return [("SET", self._lesson_key(name), lesson.SerializeToString())]
        commands: list[Command] = [("UNLINK", self._lesson_key(name))]
        commands.append(("ZREM", self._key("lessons"), name))
        if batch := name.rpartition(":")[0]:
            commands += [("ZREM", self._key("parts"), name), ("UNLINK", self._receipt_key(batch))]
        return commands

    def _counting(self, added: int, removed: int) -> list[Command]:
        amounts = {"size": added - removed, "added": added, "removed": removed}
        return [("HINCRBY", self._key("tally"), *pair) for pair in amounts.items()]

    def _lesson_key(self, name: str) -> str:
        # A part is written before its batch's id is known.
        return self._key(f"lesson:{name.rpartition(':')[2]}")

    def _receipt_key(self, batch: str) -> str:
        return self._key(f"receipt:{batch}")


def nudge(database: Database, catalog: str) -> None:
    """Tells some replica that a caller waits for a fit. One that is lost costs only seconds."""
    database.run_all([("LPUSH", keys.NUDGES, catalog), ("EXPIRE", keys.NUDGES, 10, "NX")])


def nudges(database: Database) -> Iterator[str]:
    """The catalogs that callers wait for, as they come, for ever."""
    while True:
        if popped := database.redis.brpop([keys.NUDGES], _NUDGE_SECONDS):
            yield popped[1].decode()
