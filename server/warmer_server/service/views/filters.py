"""Which items pass a condition on their metadata."""

import threading
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from cachetools import LRUCache

from warmer.v1.items_pb2 import Condition
from warmer_server.engine.arrays import Arrays, Mask
from warmer_server.service import metadata
from warmer_server.service.views.columns import Column
from warmer_server.service.views.sources import Sources
from warmer_server.service.views.table import ItemTable, edited_metadata
from warmer_server.store.v1.records_pb2 import CatalogRecord, Change

_MOST_FIELDS = 128


class SnapshotColumns:
    """A column for each field of a snapshot that has been filtered on, shared through the disk."""

    def __init__(self, sources: Sources, record: CatalogRecord, table: ItemTable) -> None:
        self._sources = sources
        self._record = record
        self._table = table
        self._columns: LRUCache[str, Column] = LRUCache(_MOST_FIELDS)
        self._lock = threading.Lock()

    @property
    def fields(self) -> list[str]:
        with self._lock:
            return list(self._columns)

    def get(self, field: str) -> Column:
        """If the column has yet to be made, the call waits a while for it."""
        with self._lock:
            if column := self._columns.get(field):
                return column
        loader = self._sources.loader
        load = loader.start((self._record.table_blob, field), partial(self._open, field))
        return self._keep(field, loader.wait(load, self._record.name))

    def index(self, field: str) -> None:
        self._keep(field, self._open(field))

    def _open(self, field: str) -> Column:
        cached = partial(self._sources.disk.get, [self._record.table_blob])
        # Or anyone who may search could keep the server indexing made-up fields.
        if _hash(field) not in cached("fields", self._field_hashes)["hashes"]:
            return Column.of([])
        arrays = cached(f"field {field}", lambda: Column.of(self._values(field)).to_arrays())
        return Column.from_arrays(arrays)

    def _keep(self, field: str, column: Column) -> Column:
        with self._lock:
            self._columns[field] = column
        return column

    def _field_hashes(self) -> Arrays:
        texts, runs = self._table.snapshot_metadata, self._table.runs()
        names = (metadata.fields_in(texts.json_array(run)[1]) for run in runs)
        return {
            "hashes": np.unique(np.fromiter((_hash(n) for run in names for n in run), np.uint32))
        }

    def _values(self, field: str) -> Iterator[tuple[list[int], list[Any]]]:
        for run in self._table.runs():
            slots, objects = self._table.snapshot_metadata.json_array(run)
            yield slots.tolist(), metadata.values_in(objects, field)


class Filters:
    """The snapshot's columns, under small ones for the items that have been edited since."""

    def __init__(self, of_snapshot: SnapshotColumns, table: ItemTable) -> None:
        self.of_snapshot = of_snapshot
        self._table = table
        self._of_edits: dict[str, Column] = {}

    def after(self, changes: Sequence[Change], table: ItemTable) -> "Filters":
        filters, texts = Filters(self.of_snapshot, table), edited_metadata(changes)
        for field in self.of_snapshot.fields:
            if column := self._of_edits.get(field):
                filters._of_edits[field] = column.updated(*_run(texts, field)) if texts else column
        return filters

    def passing(self, condition: Condition) -> Mask:
        field, edited = condition.field, self._table.edited
        mask = np.zeros(len(self._table), np.bool_)
        mask[self.of_snapshot.get(field).passing(condition)] = True
        if edited:
            if field not in self._of_edits:
                self._of_edits[field] = Column.of([_run(edited, field)])
            mask[np.fromiter(edited, np.int64, len(edited))] = False
            mask[self._of_edits[field].passing(condition)] = True
        return mask


def _run(texts: dict[int, str], field: str) -> tuple[list[int], list[Any]]:
    objects = f"[{','.join(text or '{}' for text in texts.values())}]"
    return list(texts), metadata.values_in(objects.encode(), field)


def _hash(field: str) -> int:
    return zlib.crc32(field.encode())
