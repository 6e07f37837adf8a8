"""A catalog's ids, metadata and demand, by slot."""

import copy
import sys
import zlib
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer_server.engine.arrays import Arrays, Mask, Slots
from warmer_server.service.views.texts import Texts, TextsDraft
from warmer_server.store.chunked import row_runs
from warmer_server.store.v1.records_pb2 import Change


class TableDraft:
    """Takes items a run at a time, so that no step holds the interpreter or its memory for long."""

    def __init__(self) -> None:
        self._ids, self._metadata = TextsDraft(), TextsDraft()
        self._hashes = array("I")
        self._demand = array("d")

    def __len__(self) -> int:
        return len(self._demand)

    def add(self, ids: Sequence[str], metadata: Sequence[str], demand: ArrayLike) -> None:
        self._ids.extend(ids)
        self._metadata.extend(metadata)
        self._hashes.extend(_hashes_of(ids))
        self._demand.frombytes(np.asarray(demand, np.float64).tobytes())

    def packed(self, live: Mask, placed: Mask) -> Arrays:
        """The arrays of a table's snapshot. They are part of the stored format."""
        hashes = np.frombuffer(self._hashes, np.uint32)
        by_hash = np.argsort(hashes, kind="stable")
        return {
            **self._ids.packed("id"),
            **self._metadata.packed("metadata"),
            "hashes": hashes[by_hash],
            "hash_slots": by_hash.astype(np.uint32),
            "demand": np.frombuffer(self._demand, np.float64),
            "live": live,
            "placed": placed,
        }


class ItemTable:
    """A snapshot, which workers share, under this worker's copy of the changes since. Immutable.

    Attributes:
        demand: Zero for a deleted item.
        live: Which items have not been deleted.
        placed: Which items have a position. One that a replacement dropped may have none.
        all_placed: Whether all had one in the snapshot. Changes only ever add positions.
        edited: The metadata that has changed since the snapshot, by slot.
    """

    def __init__(self, snapshot: Arrays) -> None:
        self.demand: NDArray[np.float64] = snapshot["demand"]
        self.live: Mask = snapshot["live"]
        self.placed: Mask = snapshot["placed"]
        self.all_placed = bool(self.placed.all())
        self.snapshot_metadata = Texts(snapshot, "metadata")
        self.edited: dict[int, str] = {}
        self._ids = Texts(snapshot, "id")
        self._hashes = snapshot["hashes"]
        self._hash_slots = snapshot["hash_slots"]
        self._new_ids: list[str] = []
        self._new_slots: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.live)

    def id_of(self, slot: int) -> str:
        beyond = slot - len(self._ids)
        return self._ids[slot] if beyond < 0 else self._new_ids[beyond]

    def ids(self) -> Iterator[str]:
        return chain(self._ids, self._new_ids)

    def metadata_of(self, slot: int) -> str:
        if slot in self.edited:
            return self.edited[slot]
        return self.snapshot_metadata[slot] if slot < len(self._ids) else ""

    def find(self, ids: Sequence[str]) -> list[int]:
        """Where the items are, or were until they were deleted; −1 for an unknown id."""
        hashes = np.fromiter(_hashes_of(ids), np.uint32, len(ids))
        firsts, ends = (self._hashes.searchsorted(hashes, s).tolist() for s in ("left", "right"))
        return list(map(self._find, ids, firsts, ends))

    def slot_of(self, item_id: str) -> int | None:
        [slot] = self.find([item_id])
        return slot if slot >= 0 else None

    def first_repeat(self) -> tuple[int, int] | None:
        """The first slot of the snapshot whose id an earlier one has, and that earlier one."""
        suspects = np.sort(self._hash_slots[1:][self._hashes[1:] == self._hashes[:-1]])
        for slot in map(int, suspects):
            if (first := self.find([self._ids[slot]])[0]) != slot:
                return slot, first
        return None

    def mean_demand(self) -> float:
        """Over the live items, or 1 if there are none."""
        count = np.count_nonzero(self.live)
        with np.errstate(over="ignore"):
            return min(float(self.demand.sum()), sys.float_info.max) / count if count else 1.0

    def runs(self, start: int = 0) -> Iterator[slice]:
        """The slots from `start` on, in runs that are quick to handle as Python objects."""
        return row_runs(start, len(self), self.item_bytes)

    @property
    def item_bytes(self) -> int:
        """About what an item weighs as Python objects."""
        return 256 + self.snapshot_metadata.mean_bytes

    def after(self, changes: Sequence[Change]) -> Self:
        table = copy.copy(self)
        if new_ids := [item_id for change in changes for item_id in change.new_ids]:
            table._new_ids = self._new_ids + new_ids
            table._new_slots = self._new_slots | {i: s for s, i in enumerate(new_ids, len(self))}
        if any(change.metadata_json for change in changes):
            table.edited = self.edited | edited_metadata(changes)
        # An array stays the same object unless it changes, so that what was made from it is kept.
        if new_ids or any(change.demand or change.deleted for change in changes):
            table.demand = _grown(self.demand, len(new_ids))
        if new_ids or any(c.deleted or not self.live[_slots(c)].all() for c in changes):
            table.live = _grown(self.live, len(new_ids))
            table.placed = _grown(self.placed, len(new_ids))
        for change in changes:
            slots = _slots(change)
            if change.demand or change.deleted:
                table.demand[slots] = list(change.demand) or 0
            if table.live is not self.live:
                table.live[slots] = not change.deleted
                table.placed[slots] |= not change.deleted
        return table

    def packed(self) -> Arrays:
        """A new snapshot. Of a deleted item it keeps only the id, which answers refer to."""
        draft = TableDraft()
        for run in self.runs():
            slots = enumerate(self.live[run].tolist(), run.start)
            metadata = [self.metadata_of(slot) if is_live else "" for slot, is_live in slots]
            draft.add(self.ids_in(run), metadata, self.demand[run])
        return draft.packed(self.live, self.placed)

    def ids_in(self, run: slice) -> list[str]:
        return list(map(self.id_of, range(run.start, run.stop)))

    def _find(self, item_id: str, first: int, end: int) -> int:
        for place in range(first, end):
            if self._ids[slot := int(self._hash_slots[place])] == item_id:
                return slot
        return self._new_slots.get(item_id, -1)


def edited_metadata(changes: Sequence[Change]) -> dict[int, str]:
    """The last text that the changes give each slot."""
    return {s: text for c in changes for s, text in zip(c.slots, c.metadata_json, strict=False)}


def _hashes_of(ids: Sequence[str]) -> Iterator[int]:
    return map(zlib.crc32, map(str.encode, ids))


def _slots(change: Change) -> Slots:
    return np.array(change.slots, np.int64)


def _grown(column: NDArray[Any], by: int) -> NDArray[Any]:
    return np.concatenate([column, np.zeros(by, column.dtype)])
