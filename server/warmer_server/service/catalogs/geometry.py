"""Reads back the numbers that a catalog was given."""

from collections.abc import Iterator

import numpy as np

from warmer_server.engine.arrays import Floats
from warmer_server.service.backend import Backend
from warmer_server.service.views.view import CatalogView
from warmer_server.store.chunked import Chunked, row_runs


def stored_geometry(backend: Backend, view: CatalogView) -> dict[str, Chunked]:
    """The arrays of the geometry blob, with `rows` brought up to the view's revision."""
    head = view.record
    arrays = backend.blobs.read(head, head.geometry_blob)
    changes = backend.catalogs.changes_since_snapshot(head)
    snapshot = arrays["rows"]
    size, width = len(view.table), snapshot.shape[1]
    moved = {
        slot: row
        for change in changes
        if change.vectors
        for slot, row in zip(
            change.slots, np.frombuffer(change.vectors, "<f4").reshape(-1, width), strict=True
        )
    }
    moved_slots = np.array(sorted(moved), np.int64)

    def chunks() -> Iterator[Floats]:
        for run, chunk in snapshot.numbered():
            rows = chunk.copy()
            for slot in moved_slots[slice(*moved_slots.searchsorted([run.start, run.stop]))]:
                rows[slot - run.start] = moved[slot]
            yield rows
        for run in row_runs(snapshot.shape[0], size, 4 * width):
            yield np.stack([moved[slot] for slot in range(run.start, run.stop)])

    return arrays | {"rows": Chunked(np.float32, (size, width), chunks())}
