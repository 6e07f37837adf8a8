"""Where a catalog's items lie: its geometry, put through its frame and its model."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from warmer.v1 import catalog_pb2 as pb
from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.frame import Frame
from warmer_server.engine.learning.model import Model
from warmer_server.engine.policy import Policy
from warmer_server.engine.spaces import BlankSpace, MatrixSpace, RankSpace, Space, VectorSpace
from warmer_server.service.views.sources import Sources
from warmer_server.store.chunked import Bundle, Chunked, row_runs
from warmer_server.store.v1.records_pb2 import CatalogRecord, Change


class Positions:
    """A snapshot's space, and the changes since. It stays usable once a later one is made.

    Attributes:
        origin: What the catalog's stored vectors are relative to.
    """

    def __init__(self, sources: Sources, record: CatalogRecord, size: int, model: Model) -> None:
        self._sources = sources
        self._record = record
        self._model = model
        self._size = size
        self._blobs = [record.geometry_blob or record.table_blob]
        self._blobs += [record.model_blob] if model.moves_items else []
        self._prepared: dict[str, Arrays] = {}
        self._has_vectors = record.geometry == pb.GEOMETRY_VECTORS
        if self._has_vectors:
            frame = sources.disk.get([record.geometry_blob], "frame", self._stored_frame)
            self.origin: NDArray[np.float64] = frame["origin"]
            is_cosine = record.metric == pb.METRIC_COSINE
            self._frame = Frame(is_cosine, frame["center"], float(frame["radius"]))
        self._snapshot = self._open_space()
        self.space = self._snapshot
        if isinstance(self._snapshot, VectorSpace):
            # A second mapping takes the changes, so that `prepare` always sees the snapshot.
            self._points = self._open_points()

    def after(self, changes: Sequence[Change], size: int) -> Self:
        moved = [c for c in changes if c.vectors or c.new_ids]
        if not moved:
            return self
        positions = copy.copy(self)
        if not isinstance(self.space, VectorSpace):
            positions.space = BlankSpace(size)
            return positions
        if size > len(self._points):
            positions._points = np.pad(self._points, ((0, size), (0, 0)))
        changed = [self.space.changed]
        for change in moved:
            slots, rows = np.array(change.slots, np.int64), None
            if change.vectors:
                rows = np.frombuffer(change.vectors, "<f4").reshape(len(slots), -1) + self.origin
            else:
                slots = slots[slots >= len(self.space)]
            positions._points[slots] = self.place(rows, slots)
            changed.append(slots)
        blur = self.space.blur
        if blur is not None:
            blur = np.concatenate([blur, self._model.blur(np.arange(len(blur), size))])
        slots = np.unique(np.concatenate(changed))
        positions.space = VectorSpace(positions._points[:size], slots, blur)
        return positions

    def place(self, vectors: NDArray[Any] | None, slots: Slots) -> Floats:
        """The points of vectors as users give them. A vector that is no item has slot −1."""
        framed = None if vectors is None else self._frame.place(vectors)
        return (
            self._model.place(framed, slots)
            if framed is None or self._model.moves_items
            else framed
        )

    def prepared(self, policy: Policy) -> Arrays:
        """What the policy has prepared. If it has yet to, the call waits a while for it."""
        if (arrays := self._prepared.get(policy.preparation)) is not None:
            return arrays
        loader = self._sources.loader
        key = (*self._blobs, self._size, policy.preparation)
        arrays = loader.wait(loader.start(key, partial(self.prepare, policy)), self._record.name)
        self._prepared[policy.preparation] = arrays
        return arrays

    def prepare(self, policy: Policy) -> Arrays:
        what = f"{self._size} prepared for {policy.preparation}"
        arrays = self._sources.disk.get(self._blobs, what, partial(policy.prepare, self._snapshot))
        self._prepared[policy.preparation] = arrays
        return arrays

    def _open_space(self) -> Space:
        if self._has_vectors or self._model.moves_items:
            blur = self._model.blur(np.arange(self._size))
            return VectorSpace(self._open_points()[: self._size], blur=blur)
        if self._record.geometry == pb.GEOMETRY_NONE:
            return BlankSpace(self._size)
        matrix = self._sources.disk.get(self._blobs, "matrix", self._stored_geometry)["rows"]
        is_ranks = self._record.geometry == pb.GEOMETRY_RANKINGS
        return RankSpace(matrix) if is_ranks else MatrixSpace(matrix)

    def _open_points(self) -> Floats:
        """The snapshot's points, and spare rows for new items, which cost nothing until used."""
        width = self._model.dimensions or self._record.dimensions
        points = Chunked(np.float32, (2 * self._size, width), self._placed_chunks())
        arrays = self._sources.disk.get(
            self._blobs, f"{self._size} points", lambda: {"all": points}
        )
        return arrays["all"]

    def _placed_chunks(self) -> Iterator[Floats]:
        if self._has_vectors:
            for run, rows in self._stored_geometry()["rows"].numbered():
                yield self.place(rows + self.origin, np.arange(run.start, run.stop))
        else:
            for run in row_runs(0, self._size, 4 * self._model.dimensions):
                yield self.place(None, np.arange(run.start, run.stop))

    def _stored_geometry(self) -> dict[str, Chunked]:
        return self._sources.blobs.read(self._record, self._record.geometry_blob)

    def _stored_frame(self) -> Bundle:
        return {name: array for name, array in self._stored_geometry().items() if name != "rows"}
