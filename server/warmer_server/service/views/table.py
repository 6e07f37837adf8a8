"""A catalog's ids, metadata and demand, by slot."""

import copy
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Arrays, Mask
from warmer_server.store.v1.records_pb2 import Change


def pack_table(
    ids: Sequence[str],
    metadata: Sequence[str],
    demand: NDArray[np.float64],
    live: Mask,
    placed: Mask,
) -> Arrays:
    """The arrays of a table's snapshot. They are part of the stored format."""
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, ids)), np.uint32, len(ids))
    by_hash = np.argsort(hashes, kind="stable")
    return {
        **_pack_texts("id", ids),
        **_pack_texts("metadata", metadata),
        "hashes": hashes[by_hash],
        "hash_slots": by_hash.astype(np.uint32),
        "demand": demand,
        "live": live,
        "placed": placed,
    }


def _pack_texts(name: str, texts: Sequence[str]) -> Arrays:
    sizes = np.fromiter(chain([0], map(len, map(str.encode, texts))), np.int64, len(texts) + 1)
    joined = np.frombuffer("".join(texts).encode(), np.uint8)
    return {f"{name}_text": joined, f"{name}_bounds": np.cumsum(sizes)}


class Texts:
    """Strings packed end to end, which costs no Python object until one is read."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._text = arrays[f"{name}_text"].data
        self._bounds = arrays[f"{name}_bounds"].astype("=i8", copy=False).data

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: int) -> str:
        return str(self._text[self._bounds[index] : self._bounds[index + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        return (str(self._text[start:stop], "utf-8") for start, stop in pairwise(self._bounds))


class ItemTable:
    """A snapshot, which workers share, under this worker's copy of the changes since. Immutable.

    Attributes:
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
        self._hashes, self._hash_slots = snapshot["hashes"], snapshot["hash_slots"]
        self._new_ids: list[str] = []
        self._new_slots: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.live)

    def id_of(self, slot: int) -> str:
        beyond = slot - len(self._ids)
        return self._ids[slot] if beyond < 0 else self._new_ids[beyond]

    def ids(self) -> Iterator[str]:
        return chain(self._ids, self._new_ids)

    def slot_of(self, item_id: str) -> int | None:
        """Where the item is, or was until it was deleted."""
        wanted = np.uint32(zlib.crc32(item_id.encode()))
        at = int(self._hashes.searchsorted(wanted))
        while at < len(self._hashes) and self._hashes[at] == wanted:
            if self._ids[slot := int(self._hash_slots[at])] == item_id:
                return slot
            at += 1
        return self._new_slots.get(item_id)

    def metadata_of(self, slot: int) -> str:
        if slot in self.edited:
            return self.edited[slot]
        return self.snapshot_metadata[slot] if slot < len(self._ids) else ""

    def after(self, changes: Sequence[Change]) -> Self:
        table = copy.copy(self)
        new_ids = [item_id for change in changes for item_id in change.new_ids]
        table._new_ids = self._new_ids + new_ids
        table._new_slots = self._new_slots | {i: s for s, i in enumerate(new_ids, len(self))}
        table.edited = self.edited.copy()
        # An array stays the same object unless it changes, so that what was made from it is kept.
        if new_ids or any(change.demand for change in changes):
            table.demand = np.pad(self.demand, (0, len(new_ids)))
        if new_ids or any(c.deleted or not self.live[list(c.slots)].all() for c in changes):
            table.live = np.pad(self.live, (0, len(new_ids)))
            table.placed = np.pad(self.placed, (0, len(new_ids)))
        for change in changes:
            slots = list(change.slots)
            table.edited.update(zip(slots, change.metadata_json, strict=False))
            if change.demand:
                table.demand[slots] = change.demand
            if table.live is not self.live:
                table.live[slots] = not change.deleted
                table.placed[slots] |= not change.deleted
        return table

    def packed(self) -> Arrays:
        """A new snapshot. Of a deleted item it keeps only the id, which answers refer to."""
        metadata = [self.metadata_of(slot) if live else "" for slot, live in enumerate(self.live)]
        return pack_table(list(self.ids()), metadata, self.demand, self.live, self.placed)
