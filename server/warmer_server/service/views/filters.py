"""Which items pass a condition on their metadata."""

import hashlib
import math
import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from warmer.v1.items_pb2 import Condition
from warmer_server.engine.arrays import Mask, Slots
from warmer_server.service import metadata
from warmer_server.service.views.sources import Sources
from warmer_server.service.views.table import ItemTable
from warmer_server.store.v1.records_pb2 import CatalogRecord, Change

Scalar = str | float | bool

_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_ENTRY = np.dtype([("slots", np.int64), ("keys", np.int64), ("numbers", np.float64)])
_MOST_FIELDS = 256


class Column(NamedTuple):
    """The values of one field. An item has one entry, none, or one for each in its list."""

    slots: Slots
    keys: NDArray[np.int64]
    """A hash of the value, for equality."""
    numbers: NDArray[np.float64]
    """The value, or NaN if it is no number."""

    @classmethod
    def read(cls, field: str, texts: Iterable[tuple[int, str]]) -> Self:
        entries = (
            (slot, *_key_and_number(value))
            for slot, text in texts
            for value in _scalars(metadata.value_of(text, field))
        )
        table = np.fromiter(entries, _ENTRY)
        return cls(*(table[name].copy() for name in cls._fields))

    def updated(self, field: str, texts: dict[int, str]) -> Self:
        kept = ~np.isin(self.slots, list(texts))
        pairs = zip(self, self.read(field, texts.items()), strict=True)
        parts: list[Any] = [np.concatenate([old[kept], new]) for old, new in pairs]
        return type(self)(*parts)

    def passing(self, condition: Condition) -> Slots:
        if condition.HasField("range"):
            bounds = condition.range.ListFields()
            tests = [_BOUNDS[bound.name](self.numbers, limit) for bound, limit in bounds]
            return np.asarray(self.slots[np.logical_and.reduce(tests)])
        values = [condition.equals] if condition.HasField("equals") else condition.one_of.values
        keys = [_key_and_number(value.ListFields()[0][1])[0] for value in values]
        return self.slots[np.isin(self.keys, np.array(keys, np.int64))]


def _scalars(value: Any) -> list[Scalar]:
    return [
        v for v in (value if isinstance(value, list) else [value]) if isinstance(v, Scalar | int)
    ]


@lru_cache(maxsize=4096, typed=True)
def _key_and_number(value: Scalar) -> tuple[int, float]:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    digest = hashlib.blake2b(repr(value).encode(), digest_size=8).digest()
    is_number = not isinstance(value, str | bool) and abs(value) < 2**1023
    return int.from_bytes(digest, signed=True), float(value) if is_number else math.nan


class Filters:
    """The columns of the fields that searches have filtered on, each made at its first use."""

    def __init__(self, sources: Sources, record: CatalogRecord, table: ItemTable) -> None:
        self._sources = sources
        self._record = record
        self._table = table
        self._of_snapshot: dict[str, Column] = {}
        self._of_edits: dict[str, Column] = {}

    @property
    def fields(self) -> list[str]:
        return list(self._of_snapshot)

    def after(self, changes: Sequence[Change], table: ItemTable) -> "Filters":
        texts = {s: t for c in changes for s, t in zip(c.slots, c.metadata_json, strict=False)}
        filters = Filters(self._sources, self._record, table)
        filters._of_snapshot = self._of_snapshot
        for field, column in list(self._of_edits.items()):
            filters._of_edits[field] = column.updated(field, texts)
        return filters

    def passing(self, condition: Condition) -> Mask:
        field, edited = condition.field, self._table.edited
        if (of_snapshot := self._of_snapshot.get(field)) is None:
            loader = self._sources.loader
            load = loader.start((self._record.table_blob, field), partial(self.index, field))
            of_snapshot = loader.wait(load, self._record.name)
        if (of_edits := self._of_edits.get(field)) is None:
            of_edits = _remember(self._of_edits, field, Column.read(field, edited.items()))
        mask = np.zeros(len(self._table), np.bool_)
        mask[of_snapshot.passing(condition)] = True
        mask[np.fromiter(edited, np.int64)] = False
        mask[of_edits.passing(condition)] = True
        return mask

    def index(self, field: str) -> Column:
        """Reads the field out of every item of the snapshot, which is slow for a large one."""
        texts = enumerate(self._table.snapshot_metadata)
        arrays = self._sources.disk.get(
            [self._record.table_blob],
            f"field {field}",
            lambda: Column.read(field, texts)._asdict(),
        )
        return _remember(self._of_snapshot, field, Column(**arrays))


def _remember(columns: dict[str, Column], field: str, column: Column) -> Column:
    if len(columns) >= _MOST_FIELDS:
        columns.clear()
    columns[field] = column
    return column
