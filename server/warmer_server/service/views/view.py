"""One revision of a catalog, as a worker holds it."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from cachetools import LRUCache

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1.items_pb2 import Condition
from warmer_server.engine.arrays import Arrays
from warmer_server.engine.learning.model import Model
from warmer_server.engine.policy import Pool
from warmer_server.service import metadata
from warmer_server.service.views.filters import Filters
from warmer_server.service.views.positions import Positions
from warmer_server.service.views.sources import Sources
from warmer_server.service.views.table import ItemTable
from warmer_server.store.catalogs import edited
from warmer_server.store.v1.records_pb2 import CatalogRecord, Change

_FILTERED_POOL_BYTES = 16 << 20
_MOST_FILTERED_POOLS = 256


@dataclass(frozen=True, eq=False)
class CatalogView:
    record: CatalogRecord
    model: Model
    table: ItemTable
    filters: Filters
    positions: Positions
    everything: Pool
    """Every item that has not been deleted. It may be empty."""

    @classmethod
    def of_snapshot(cls, sources: Sources, head: CatalogRecord) -> Self:
        """The catalog as of its snapshot, before the changes since. Slow unless it is cached."""

        def arrays_of(blob: str) -> Arrays:
            return sources.disk.get([blob], "whole", lambda: sources.blobs.read(head, blob))

        record = edited(head, latest=head.snapshot)
        table = ItemTable(arrays_of(head.table_blob))
        model = Model.from_arrays(arrays_of(head.model_blob)) if head.model_blob else Model()
        positions = Positions(sources, record, len(table), model)
        filters = Filters(sources, record, table)
        return cls(record, model, table, filters, positions, _whole_pool(table, model))

    def after(self, changes: Sequence[Change], head: CatalogRecord) -> Self:
        """Catches up with the head, but on this view's own snapshot and model."""
        record = edited(head, **basis_of(self.record))
        if not changes:
            return self if record == self.record else replace(self, record=record)
        table = self.table.after(changes)
        is_same_pool = table.live is self.table.live and table.demand is self.table.demand
        return replace(
            self,
            record=record,
            table=table,
            filters=self.filters.after(changes, table),
            positions=self.positions.after(changes, len(table)),
            everything=self.everything if is_same_pool else _whole_pool(table, self.model),
        )

    def slots_of(self, ids: Iterable[str]) -> list[int]:
        """Where the items are, or were until they were deleted."""
        slots = []
        for item_id in ids:
            if (slot := self.table.slot_of(item_id)) is None:
                message = f"catalog {quoted(self.record.name)} has no item {quoted(item_id)}"
                raise WarmerError(Reason.ITEM_NOT_FOUND, message)
            slots.append(slot)
        return slots

    def public_metadata(self, slot: int) -> str:
        """An item's metadata without the private fields. A deleted item has none."""
        text = self.table.metadata_of(slot) if self.table.live[slot] else ""
        return metadata.without(text, self._private_fields)

    def pool(self, where: Sequence[Condition], exclude: Sequence[str]) -> Pool | None:
        """The items that pass, or None if none does."""
        if not where and not exclude:
            return self.everything if self.record.item_count else None
        key = (tuple(condition.SerializeToString() for condition in where), tuple(exclude))
        lock, pools = self._filtered_pools
        with lock:
            if key in pools:
                return pools[key]
        allowed = self.table.live.copy()
        for condition in where:
            allowed &= self.filters.passing(condition)
        allowed[self.slots_of(exclude)] = False
        pool = Pool(allowed, self.everything.demand) if allowed.any() else None
        with lock:
            pools[key] = pool
        return pool

    @cached_property
    def _private_fields(self) -> frozenset[str]:
        return frozenset(self.record.settings.private_fields.names)

    @cached_property
    def _filtered_pools(self) -> tuple[threading.Lock, LRUCache[object, Pool | None]]:
        fitting = 1 + _FILTERED_POOL_BYTES // len(self.table)
        return threading.Lock(), LRUCache(min(fitting, _MOST_FILTERED_POOLS))


def basis_of(record: CatalogRecord) -> dict[str, Any]:
    """The fields that a view cannot follow: when one changes, the catalog is loaded anew."""
    names = ("upload", "table_blob", "geometry_blob", "snapshot", "model_blob", "model_version")
    return {name: getattr(record, name) for name in names}


def _whole_pool(table: ItemTable, model: Model) -> Pool:
    weights = table.demand * table.live
    weights /= weights.max() or 1
    return Pool(table.live, model.demand(weights.astype(np.float32)))
