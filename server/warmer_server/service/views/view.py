"""One revision of a catalog, as a worker holds it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1.items_pb2 import Condition
from warmer.v1.search_pb2 import StartSearchRequest
from warmer_server.engine.arrays import Arrays, Mask
from warmer_server.engine.learning.model import Model
from warmer_server.engine.policy import Pool
from warmer_server.service import metadata
from warmer_server.service.views.filters import Filters, SnapshotColumns
from warmer_server.service.views.pools import Pools
from warmer_server.service.views.positions import Positions
from warmer_server.service.views.sources import Sources
from warmer_server.service.views.table import ItemTable
from warmer_server.store.catalogs import edited
from warmer_server.store.v1.records_pb2 import CatalogRecord, Change


@dataclass(frozen=True, eq=False)
class CatalogView:
    record: CatalogRecord
    model: Model
    table: ItemTable
    filters: Filters
    positions: Positions
    pools: Pools

    @classmethod
    def of_snapshot(cls, sources: Sources, head: CatalogRecord) -> Self:
        """The catalog as of its snapshot, before the changes since. Slow unless it is cached."""

        def arrays_of(blob: str) -> Arrays:
            return sources.disk.get([blob], "whole", lambda: sources.blobs.read(head, blob))

        record = edited(head, latest=head.snapshot)
        table = ItemTable(arrays_of(head.table_blob))
        model = Model.from_arrays(arrays_of(head.model_blob)) if head.model_blob else Model()
        positions = Positions(sources, record, len(table), model)
        filters = Filters(SnapshotColumns(sources, record, table), table)
        return cls(record, model, table, filters, positions, Pools(len(table)))

    def after(self, changes: Sequence[Change], head: CatalogRecord) -> Self:
        """Catches up with the head, but on this view's own snapshot and model."""
        record = edited(head, **basis_of(self.record))
        if record == self.record:
            return self
        table = self.table.after(changes)
        view = replace(
            self,
            record=record,
            table=table,
            filters=self.filters.after(changes, table),
            positions=self.positions.after(changes, len(table)),
        )
        is_same_pool = table.live is self.table.live and table.demand is self.table.demand
        if is_same_pool and "everything" in vars(self):
            vars(view)["everything"] = self.everything
        return view

    @cached_property
    def everything(self) -> Pool:
        """Every item that has not been deleted. It may be empty."""
        demand = self.table.demand
        weights = np.divide(demand, demand.max() or 1, out=np.empty(len(demand), np.float32))
        return Pool(self.table.live, self.model.demand(weights))

    def slots_of(self, ids: Iterable[str]) -> list[int]:
        """Where the items are, or were until they were deleted."""
        wanted = list(ids)
        slots = self.table.find(wanted) if wanted else []
        if -1 in slots:
            raise self.no_item(wanted[slots.index(-1)])
        return slots

    def no_item(self, item_id: str) -> WarmerError:
        message = f"catalog {quoted(self.record.name)} has no item {quoted(item_id)}"
        return WarmerError(Reason.ITEM_NOT_FOUND, message)

    def public_metadata(self, slot: int) -> str:
        """An item's metadata without the private fields. A deleted item has none."""
        text = self.table.metadata_of(slot) if self.table.live[slot] else ""
        return metadata.without(text, self._private_fields)

    def pool(self, where: Sequence[Condition], exclude: Sequence[str]) -> Pool | None:
        """The items that pass, or None if none does."""
        if not where and not exclude:
            return self.everything if self.record.item_count else None

        def passing() -> Mask:
            allowed = self.table.live.copy()
            for condition in where:
                allowed &= self.filters.passing(condition)
            allowed[self.slots_of(exclude)] = False
            return allowed

        filters = StartSearchRequest(where=where, exclude=exclude).SerializeToString()
        digest = hashlib.sha256(filters).digest()
        return self.pools.get(digest, self._token, self.everything, passing)

    @cached_property
    def _private_fields(self) -> frozenset[str]:
        return frozenset(self.record.settings.private_fields.names)

    @cached_property
    def _token(self) -> object:
        """Stands for this very view, without keeping its arrays alive."""
        return object()


def basis_of(record: CatalogRecord) -> dict[str, Any]:
    """The fields that a view cannot follow: when one changes, the catalog is loaded anew."""
    names = ("upload", "table_blob", "geometry_blob", "snapshot", "model_blob", "model_version")
    return {name: getattr(record, name) for name in names}
