"""An upload as it arrives. Nothing reaches Redis until all of it has been checked."""

from typing import IO

import numpy as np

from warmer.errors import BadItemError, Reason, WarmerError
from warmer.v1.items_pb2 import Items
from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.service.catalogs.batch import Batch
from warmer_server.service.limits import Limit, Limits
from warmer_server.service.views.table import ItemTable, TableDraft


class Spool:
    """Holds the ids, metadata and demand packed in memory, and the rows of numbers in a file."""

    def __init__(self, file: IO[bytes], limits: Limits, *, cosine: bool) -> None:
        self.table: Arrays = {}
        """Set once the upload is complete. Its slots are the upload's rows."""
        self.kind: str | None = None
        self.width = 0
        self.origin = np.zeros(1)
        self._draft = TableDraft()
        self._file = file
        self._limits = limits
        self._cosine = cosine
        self._bytes = 0
        self._has_demand = False

    def __len__(self) -> int:
        return len(self._draft)

    def add(self, items: Items) -> None:
        self._bytes += items.ByteSize()
        self._limits.check(Limit.CATALOG_BYTES, self._bytes)
        self._limits.check(Limit.ITEMS, len(self) + len(items.ids))
        batch = Batch(items, len(self), self._limits)
        if not batch.ids:
            if items.ByteSize():
                raise WarmerError(Reason.BAD_ITEMS, f"the batch at row {len(self)} has no ids")
            return
        if not len(self):
            self.kind, self._has_demand = batch.kind, bool(items.demand)
            self.origin = batch.origin() if batch.kind == "vectors" else self.origin
        if (batch.kind, bool(items.demand)) != (self.kind, self._has_demand):
            problem = "every batch must give the same kind of geometry, and all or none a demand"
            raise batch.fault(0, problem)
        if self.kind:
            rows = self._geometry_of(batch)
            self.width = rows.shape[1]
            self._file.write(rows.tobytes())
        count = len(batch.ids)
        demand = batch.demand if self._has_demand else np.ones(count)
        self._draft.add(batch.ids, batch.metadata or [""] * count, demand)

    def complete(self) -> None:
        if not len(self):
            raise WarmerError(Reason.BAD_ITEMS, "a catalog needs at least one item")
        everything = np.ones(len(self), np.bool_)
        self.table = self._draft.packed(live=everything, placed=everything)
        table = ItemTable(self.table)
        if repeat := table.first_repeat():
            row, first = repeat
            raise BadItemError(row, table.id_of(row), f"row {first} has the same id")
        if self.kind in ("distances", "rankings") and self.width != len(self):
            sizes = f"each row covers {self.width:,} items, and there are {len(self):,} rows"
            problem = f"the matrix of {self.kind} is not square: {sizes}"
            raise BadItemError(0, table.id_of(0), problem)

    def rows(self, chosen: Slots | slice) -> Floats:
        """A copy of some rows. Mapping the file only for this keeps it out of the worker's size."""
        self._file.flush()
        return np.array(np.memmap(self._file, "<f4", "r", shape=(len(self), self.width))[chosen])

    def _geometry_of(self, batch: Batch) -> Floats:
        if self.kind == "vectors":
            return batch.vectors(self.width, self.origin, cosine=self._cosine)
        return batch.distances(self.width) if self.kind == "distances" else batch.ranks(self.width)
