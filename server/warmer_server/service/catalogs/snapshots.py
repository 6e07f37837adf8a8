"""Lays an upload out by slot, so that an item keeps its slot when its catalog is replaced."""

from collections.abc import Iterator

import numpy as np

from warmer.v1 import catalog_pb2 as pb
from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.frame import Frame
from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.geometry import stored_geometry
from warmer_server.service.catalogs.spool import Spool
from warmer_server.service.limits import Limit
from warmer_server.service.views.table import ItemTable, TableDraft
from warmer_server.service.views.view import CatalogView
from warmer_server.store.chunked import Bundle, Chunked, row_runs

_FRAME_SAMPLE = 2048


class Snapshot:
    """The arrays to store for an upload, on top of the catalog that it replaces, if any."""

    def __init__(self, backend: Backend, spool: Spool, old: CatalogView | None) -> None:
        self._backend = backend
        self._spool = spool
        self._old = old
        # For each slot, its row of the upload, or −1 if the upload drops it.
        self._rows = (
            _rows_by_slot(ItemTable(spool.table), old.table) if old else np.arange(len(spool))
        )
        self._live = self._rows >= 0
        self._check_size()
        # A dropped item keeps its vector if that still fits, so that picks of it still count.
        fits = old and spool.kind == "vectors" and old.record.dimensions == spool.width
        self._donor = old if fits and not self._live.all() else None

    def table(self) -> Arrays:
        if not self._old:
            return self._spool.table
        given, old, draft = ItemTable(self._spool.table), self._old.table, TableDraft()
        for run in row_runs(0, len(self._rows), given.item_bytes):
            rows = self._rows[run].tolist()
            draft.add(
                [given.id_of(r) if r >= 0 else old.id_of(s) for s, r in enumerate(rows, run.start)],
                [given.metadata_of(row) if row >= 0 else "" for row in rows],
                given.demand[rows] * self._live[run],
            )
        placed = self._live | (self._spool.kind is None)
        if self._donor:
            placed[: len(old)] |= old.placed
        return draft.packed(self._live, placed)

    def geometry(self, metric: pb.Metric.ValueType) -> Bundle:
        spool, size = self._spool, len(self._rows)
        if spool.kind != "vectors":
            return {"rows": Chunked(np.float32, (size, size), self._matrix_chunks())}
        sample = spool.rows(slice(None, None, 1 + len(spool) // _FRAME_SAMPLE)) + spool.origin
        frame = Frame.around(sample, cosine=metric == pb.METRIC_COSINE)
        return {
            "rows": Chunked(np.float32, (size, spool.width), self._vector_chunks()),
            "origin": spool.origin,
            "center": frame.center,
            "radius": np.array(frame.radius),
        }

    def _check_size(self) -> None:
        limits, about = self._backend.limits, "with the items that earlier uploads had"
        limits.check(Limit.ITEMS, len(self._rows), about)
        if self._spool.kind in ("distances", "rankings"):
            limits.check(Limit.MATRIX_ITEMS, int((~self._live).sum()), f"dropped items, {about}")

    def _vector_chunks(self) -> Iterator[Floats]:
        """A slot without a vector copies some item's, which keeps it from being an outlier."""
        done = 0
        if donor := self._donor:
            shift = donor.positions.origin - self._spool.origin
            for run, old_rows in stored_geometry(self._backend, donor)["rows"].numbered():
                kept = (old_rows + shift).clip(-(big := np.finfo(np.float32).max), big)
                yield np.where(self._live[run, None], self._spool.rows(self._rows[run]), kept)
                done = run.stop
        for run in row_runs(done, len(self._rows), 4 * self._spool.width):
            rows = np.where(self._live[run], self._rows[run], np.arange(run.start, run.stop))
            yield self._spool.rows(rows % len(self._spool))

    def _matrix_chunks(self) -> Iterator[Floats]:
        """A dropped slot is as far from each item as anything is."""
        for run in row_runs(0, len(self._rows), 4 * len(self._rows)):
            rows = self._spool.rows(self._rows[run])
            chunk = np.where(self._live, rows[:, self._rows], rows.max(axis=1, keepdims=True))
            chunk[np.arange(len(chunk)), np.arange(run.start, run.stop)] = 0
            yield chunk


def _rows_by_slot(given: ItemTable, old: ItemTable) -> Slots:
    """The old slots come first, and then one for each new id."""
    slots = np.concatenate([old.find(given.ids_in(run)) for run in given.runs()])
    rows = np.full(len(old), -1)
    rows[slots[slots >= 0]] = np.flatnonzero(slots >= 0)
    return np.concatenate([rows, np.flatnonzero(slots < 0)])
