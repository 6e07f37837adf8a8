"""How far apart items are. A space need not have coordinates."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numba
import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Floats, Slots

# Keeps the square of any distance finite in float32.
_FARTHEST = 1e15
# How many items stay in the processor's cache while every target is measured against them.
_TILE = 64


class Space(ABC):
    """The items of one catalog, deleted ones included, by slot."""

    is_metric: ClassVar[bool] = False
    """Whether the triangle inequality is known to hold."""

    @cached_property
    def token(self) -> object:
        """Stands for this very space in a `Memo` key, without keeping its arrays alive."""
        return object()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        """How far each item looks from each target: (targets, items). None means every slot."""

    def _slots(self, slots: Slots | None) -> Slots:
        return np.arange(len(self)) if slots is None else np.asarray(slots, np.int64)


@dataclass(frozen=True, eq=False)
class VectorSpace(Space):
    """Points under the Euclidean distance, centred and scaled by a `Frame`."""

    is_metric: ClassVar[bool] = True

    points: Floats
    changed: Slots = field(default_factory=lambda: np.empty(0, np.int64))
    """The items added or moved since a policy's `prepare` saw this space, in ascending order."""
    blur: Floats | None = None
    """Per item, the expected squared error of a learned position. `distances` leaves it out."""

    def __len__(self) -> int:
        return len(self.points)

    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        return _euclidean(self.points, self._slots(targets), self._slots(items))


@dataclass(frozen=True, eq=False)
class MatrixSpace(Space):
    """Given distances, which need be neither symmetric nor obey the triangle inequality."""

    matrix: Floats
    """Row t holds the distances as seen from target t, at any scale."""

    def __len__(self) -> int:
        return len(self.matrix)

    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        scaled = _block(self.matrix, targets, items) / self._typical
        return np.asarray(np.minimum(scaled, _FARTHEST, out=scaled), np.float32)

    @cached_property
    def _typical(self) -> NDArray[np.float64]:
        """The unit of length, as in a `Frame`. An array, so that dividing by it widens."""
        rows = self.matrix[:: 1 + len(self) // 16].astype(np.float64)
        return np.array([np.median(rows[rows > 0]) if rows.any() else 1.0])


@dataclass(frozen=True, eq=False)
class RankSpace(Space):
    """For each item, only the order of the others."""

    ranks: Floats
    """`ranks[t, i]` is the place of item i in target t's ordering, and 0 for t itself."""

    def __len__(self) -> int:
        return len(self.ranks)

    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        # In m dimensions the r-th neighbour lies about r^(1/m) away. Another m would only rescale
        # the answer model's sharpness, which is inferred, so one middling value serves: 4.
        share = _block(self.ranks, targets, items) / np.float32(len(self))
        return np.asarray(np.sqrt(np.sqrt(share)), np.float32)


@dataclass(frozen=True, eq=False)
class BlankSpace(Space):
    """Items of which nothing is known yet: each is as far from one as from any other."""

    size: int

    def __len__(self) -> int:
        return self.size

    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        return np.asarray(self._slots(targets)[:, None] != self._slots(items), np.float32)


def _block(matrix: Floats, rows: Slots | None, columns: Slots | None) -> Floats:
    if rows is None:
        return np.asarray(matrix if columns is None else matrix[:, columns])
    return np.asarray(matrix[rows] if columns is None else matrix[np.ix_(rows, columns)])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _euclidean(points: Floats, rows: Slots, columns: Slots) -> Floats:
    """By differences, not dot products: equal points are exactly 0 apart, and nothing is copied."""
    distances = np.empty((len(rows), len(columns)), np.float32)
    for tile in range(0, len(columns), _TILE):
        for i in range(len(rows)):
            row = points[rows[i]]
            for j in range(tile, min(tile + _TILE, len(columns))):
                column = points[columns[j]]
                squared = np.float32(0)
                for axis in range(len(row)):
                    squared += (row[axis] - column[axis]) ** 2
                distances[i, j] = np.sqrt(squared)
    return distances
