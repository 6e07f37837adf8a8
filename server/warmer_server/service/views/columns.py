"""The values of one metadata field, sorted, so that a condition costs only what it matches."""

import hashlib
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from warmer.v1.items_pb2 import Condition, Range
from warmer_server.engine.arrays import Arrays, Slots

Scalar = str | float | bool

# From here on, a float64 no longer tells neighbouring integers apart.
_EXACT = 2**53
_LARGEST = sys.float_info.max


class Sorted(NamedTuple):
    """Keys in ascending order, and the slot that each belongs to."""

    keys: NDArray[Any]
    slots: NDArray[np.uint32]

    @classmethod
    def joined(cls, parts: Sequence["Sorted"]) -> Self:
        keys, slots = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], slots[order])

    def without(self, slots: Slots) -> Self:
        kept = ~np.isin(self.slots, slots)
        return type(self)(self.keys[kept], self.slots[kept])

    def equal_to(self, wanted: NDArray[Any]) -> list[NDArray[np.uint32]]:
        firsts, ends = (self.keys.searchsorted(wanted, s).tolist() for s in ("left", "right"))
        return [self.slots[first:end] for first, end in zip(firsts, ends, strict=True)]

    def within(self, bounds: Range) -> NDArray[np.uint32]:
        first, end = 0, len(self.keys)
        for bound, limit in bounds.ListFields():
            at = self.keys.searchsorted(limit, "left" if bound.name in ("gte", "lt") else "right")
            if bound.name in ("gt", "gte"):
                first = max(first, int(at))
            else:
                end = min(end, int(at))
        return self.slots[first:end]


class Column(NamedTuple):
    """An item has one entry, none, or one for each in its list."""

    numbers: Sorted
    hashes: Sorted
    """Of texts and flags, and of the integers that are too long for `numbers` to hold exactly."""

    @classmethod
    def of(cls, runs: Iterable[tuple[Sequence[int], Sequence[Any]]]) -> Self:
        """From runs of slots, each with the values that those items have."""
        return cls._joined([_unsorted((), ()), *starmap(_unsorted, runs)])

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(*(Sorted(arrays[name], arrays[f"{name}_slots"]) for name in cls._fields))

    def to_arrays(self) -> Arrays:
        parts = self._asdict().items()
        return {n: part.keys for n, part in parts} | {f"{n}_slots": part.slots for n, part in parts}

    def updated(self, slots: Sequence[int], values: Sequence[Any]) -> Self:
        kept = Column(*(part.without(np.array(slots, np.int64)) for part in self))
        return self._joined([kept, _unsorted(slots, values)])

    def passing(self, condition: Condition) -> NDArray[np.uint32]:
        if condition.HasField("range"):
            return self.numbers.within(condition.range)
        given = [condition.equals] if condition.HasField("equals") else condition.one_of.values
        values = {(type(value), value) for one in given for _, value in one.ListFields()}
        numbers = np.array([v for _, v in values if _is_exact(v)], np.float64)
        hashes = np.array([_hash(v) for _, v in values if not _is_exact(v)], np.int64)
        found = [*self.numbers.equal_to(numbers), *self.hashes.equal_to(hashes)]
        return np.concatenate([np.empty(0, np.uint32), *found])

    @classmethod
    def _joined(cls, columns: Sequence["Column"]) -> Self:
        return cls(*map(Sorted.joined, zip(*columns, strict=True)))


def _unsorted(slots: Sequence[int], values: Sequence[Any]) -> Column:
    numbers, number_slots, hashes, hash_slots = [], [], [], []
    for slot, held in zip(slots, values, strict=True):
        for value in held if type(held) is list else (held,):
            if is_number := type(value) in (int, float):
                numbers.append(
                    value if abs(value) < _EXACT else max(-_LARGEST, min(value, _LARGEST))
                )
                number_slots.append(slot)
            if abs(value) >= _EXACT if is_number else type(value) in (str, bool):
                hashes.append(_hash(value))
                hash_slots.append(slot)
    return Column(
        Sorted(np.array(numbers, np.float64), np.array(number_slots, np.uint32)),
        Sorted(np.array(hashes, np.int64), np.array(hash_slots, np.uint32)),
    )


def _is_exact(value: Scalar) -> bool:
    return not isinstance(value, str | bool) and abs(value) < _EXACT


@lru_cache(maxsize=1024, typed=True)
def _hash(value: Scalar) -> int:
    is_whole = isinstance(value, float) and value.is_integer()
    spelling = repr(int(value) if is_whole else value).encode()
    return int.from_bytes(hashlib.blake2b(spelling, digest_size=8).digest(), signed=True)
