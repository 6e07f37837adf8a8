"""Checks one batch of items. Every error names the row and the id."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.errors import BadItemError, Reason, WarmerError
from warmer.v1 import catalog_pb2 as pb
from warmer.v1.items_pb2 import Items
from warmer_server.engine.arrays import Floats, Mask
from warmer_server.service import metadata
from warmer_server.service.checks import unpack
from warmer_server.service.limits import Limit, Limits

GEOMETRIES = {
    "vectors": pb.GEOMETRY_VECTORS,
    "distances": pb.GEOMETRY_DISTANCES,
    "rankings": pb.GEOMETRY_RANKINGS,
    None: pb.GEOMETRY_NONE,
}


class Batch:
    """Items whose ids, metadata and demand are sound. The geometry is checked as it is read."""

    def __init__(self, items: Items, first_row: int, limits: Limits) -> None:
        self.ids = list(items.ids)
        self.metadata = list(items.metadata_json)
        self.demand = np.array(items.demand, np.float64)
        self.kind = items.WhichOneof("geometry")
        self._items = items
        self._first_row = first_row
        self._limits = limits
        self._check_ids()
        if self.metadata:
            self._check_metadata()
        if len(self.demand):
            self._check_length("demands", len(self.demand))
            is_sound = np.isfinite(self.demand) & (self.demand >= 0)
            self._refuse(
                ~is_sound, "the demand is {}; it must be finite and 0 or more", self.demand
            )

    def fault(self, row: int, problem: str, reason: Reason = Reason.BAD_ITEMS) -> BadItemError:
        return BadItemError(self._first_row + row, self.ids[row], problem, reason)

    def check_size(self, row: int, limit: Limit, text: str) -> None:
        if (size := len(text.encode())) > self._limits[limit]:
            raise self.fault(row, self._limits.excess(limit, size), Reason.OVER_LIMIT)

    def origin(self) -> NDArray[np.float64]:
        return unpack(self._items.vectors, "vectors")[1]

    def vectors(self, width: int, origin: NDArray[np.float64], *, cosine: bool) -> Floats:
        """The vectors, relative to the catalog's origin. A `width` of 0 accepts any."""
        rows, own_origin = unpack(self._items.vectors, "vectors")
        self._limits.check(Limit.DIMENSIONS, rows.shape[1])
        self._check_numbers("vector", rows, width)
        if cosine:
            is_zero = ~(rows + own_origin if own_origin.any() else rows).any(axis=1)
            self._refuse(is_zero, "the vector is all zeros, so it has no direction for cosine")
        if not (own_origin - origin).any():
            return rows
        with np.errstate(over="ignore"):
            shifted = (rows + (own_origin - origin)).astype(np.float32)
        self._refuse(~np.isfinite(shifted).all(axis=1), "the vector is beyond float32's range")
        return np.asarray(shifted)

    def distances(self, width: int) -> Floats:
        rows, origin = unpack(self._items.distances, "distances")
        if origin.any():
            raise WarmerError(Reason.BAD_ITEMS, "distances take no origin")
        self._limits.check(Limit.MATRIX_ITEMS, rows.shape[1])
        self._check_numbers("matrix row", rows, width)
        self._refuse((rows < 0).any(axis=1), "a distance is negative")
        own = self._own_columns(rows.shape[1], "the matrix is not square: it has {} columns")
        to_self = rows[np.arange(len(rows)), own]
        # Rounding leaves a computed diagonal a little off 0. A large one means similarities.
        problem = "its distance to itself is {:g}, not 0; if these are similarities, convert them"
        self._refuse(to_self > 0.01 * rows.max(axis=1), problem, to_self)
        return rows

    def ranks(self, width: int) -> Floats:
        """For each item, the place of every item in its ranking, with itself in place 0."""
        others, rest = divmod(len(self._items.rankings), 4 * len(self.ids))
        if rest or width not in (0, others + 1):
            raise self.fault(0, "the rankings of this batch are not all as long as the first one")
        self._limits.check(Limit.MATRIX_ITEMS, others + 1)
        rankings = np.frombuffer(self._items.rankings, "<u4").reshape(len(self.ids), others)
        own = self._own_columns(others + 1, "the rankings cover only {} items")
        self._refuse((rankings > others).any(axis=1), "the ranking holds a row that is no item")
        ranks = np.full((len(self.ids), others + 1), -1, np.float32)
        np.put_along_axis(ranks, rankings, np.arange(1, others + 1, dtype=np.float32), axis=1)
        ranks[np.arange(len(ranks)), own] = 0
        problem = "the ranking repeats an item; list each of the others once"
        self._refuse((ranks < 0).any(axis=1), problem)
        return ranks

    def _own_columns(self, width: int, problem: str) -> NDArray[np.int64]:
        own = self._first_row + np.arange(len(self.ids))
        self._refuse(own >= width, problem.format(f"{width:,}") + ", and there are more rows")
        return own

    def _check_ids(self) -> None:
        rows_by_id: dict[str, int] = {}
        longest_safe = self._limits[Limit.ID_BYTES] // 4
        for row, item_id in enumerate(self.ids):
            if not item_id:
                raise self.fault(row, "the id is empty")
            if len(item_id) > longest_safe:
                self.check_size(row, Limit.ID_BYTES, item_id)
            if (first := rows_by_id.setdefault(item_id, row)) != row:
                raise self.fault(row, f"row {self._first_row + first} has the same id")

    def _check_metadata(self) -> None:
        self._check_length("metadata objects", len(self.metadata))
        longest_safe = self._limits[Limit.METADATA_BYTES] // 4
        for row, text in enumerate(self.metadata):
            if len(text) > longest_safe:
                self.check_size(row, Limit.METADATA_BYTES, text)
            if problem := metadata.fault_in(text):
                raise self.fault(row, problem)

    def _check_numbers(self, noun: str, rows: Floats, width: int) -> None:
        self._check_length(f"{noun}s", len(rows))
        if width and rows.shape[1] != width:
            sizes = f"{rows.shape[1]:,} values, the catalog's others have {width:,}"
            raise self.fault(0, f"the {noun} has {sizes}")
        self._refuse(~np.isfinite(rows).all(axis=1), f"the {noun} holds NaN or an infinite value")

    def _check_length(self, nouns: str, count: int) -> None:
        if count != len(self.ids):
            counts = f"{len(self.ids):,} ids but {count:,} {nouns}"
            raise WarmerError(Reason.BAD_ITEMS, f"the batch at row {self._first_row} has {counts}")

    def _refuse(
        self, faulty: Mask | np.bool_, problem: str, values: NDArray[Any] | None = None
    ) -> None:
        if faulty.any():
            row = int(faulty.argmax())
            raise self.fault(row, problem if values is None else problem.format(values[row]))
