"""How far apart items are. A space need not have coordinates."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from warmer_server.engine.arrays import Floats, Slots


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


@dataclass(frozen=True, eq=False)
class VectorSpace(Space):
    """Points under the Euclidean distance, centred and scaled by a `Frame`."""

    is_metric: ClassVar[bool] = True

    points: Floats
    changed: Slots = field(default_factory=lambda: np.empty(0, np.int64))
    """The items added or moved since a policy's `prepare` saw this space, in ascending order."""

    def __len__(self) -> int:
        return len(self.points)

    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        rows = (self.points if targets is None else self.points[targets]).astype(np.float64)
        columns = (self.points if items is None else self.points[items]).astype(np.float64)
        squared = (rows**2).sum(1)[:, None] + (columns**2).sum(1) - 2 * rows @ columns.T
        return np.asarray(np.sqrt(np.maximum(squared, 0)), np.float32)


@dataclass(frozen=True, eq=False)
class BlankSpace(Space):
    """Items of which nothing is known yet: each is as far from one as from any other."""

    size: int

    def __len__(self) -> int:
        return self.size

    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        rows = np.arange(self.size) if targets is None else targets
        columns = np.arange(self.size) if items is None else items
        return np.asarray(rows[:, None] != columns, np.float32)
