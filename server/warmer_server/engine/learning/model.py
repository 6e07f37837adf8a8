"""What a catalog has learned, in a form that stays small however many items it has."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.policy import Noise


@dataclass(frozen=True, eq=False)
class Layout:
    """Where people see the items: a smooth map of the given vector, plus an offset per item."""

    linear: Floats
    """(given dimensions, dimensions). It has no rows in a catalog without vectors."""
    landmarks: Floats
    """(landmarks, given dimensions): the points around which the map bends."""
    bends: Floats
    """(landmarks, dimensions)"""
    reach: Floats
    """A scalar: the squared distance over which a landmark's pull falls by a factor of e."""
    origin: Floats
    """(dimensions,)"""
    slots: Slots
    """The items that have an offset, in ascending order."""
    offsets: Floats
    """(slots, dimensions)"""

    def place(self, points: Floats | None, slots: Slots) -> Floats:
        placed = np.tile(self.origin, (len(slots), 1))
        if points is not None:
            placed += points @ self.linear
            placed += nearness(points, self.landmarks, float(self.reach)) @ self.bends
        rows = np.searchsorted(self.slots, slots).clip(max=len(self.slots) - 1)
        known = self.slots[rows] == slots
        placed[known] += self.offsets[rows[known]]
        return placed


def nearness(points: Floats, landmarks: Floats, reach: float) -> Floats:
    """The Gaussian kernel: (points, landmarks)."""
    squared = points @ (-2 * landmarks.T)
    squared += np.einsum("ij,ij->i", points, points)[:, None]
    squared += np.einsum("ij,ij->i", landmarks, landmarks)
    squared /= -reach
    return np.asarray(np.exp(squared.clip(-30, 0, out=squared), out=squared), np.float32)


@dataclass(frozen=True, eq=False)
class Popularity:
    """The share of demand that has moved from the given weights to the items people sought."""

    slots: Slots
    shares: Floats
    """They sum to less than 1, and the given demand keeps the rest."""

    def blend(self, given: Floats) -> Floats:
        total = given.sum(dtype=np.float64)
        blended = given / total if total > 0 else np.full(len(given), 1 / len(given))
        blended *= 1 - self.shares.sum(dtype=np.float64)
        blended[self.slots] += self.shares
        return np.asarray(blended, np.float32)


@dataclass(frozen=True, eq=False)
class Model:
    """Each part is None until it has been learned, so `Model()` is the catalog as given."""

    layout: Layout | None = None
    noise: Noise | None = None
    popularity: Popularity | None = None

    @property
    def moves_items(self) -> bool:
        """Whether `place` replaces the given space."""
        return self.layout is not None

    @property
    def dimensions(self) -> int:
        """The width of what `place` returns."""
        return len(self.layout.origin) if self.layout else 0

    def place(self, points: Floats | None, slots: Slots) -> Floats:
        """The learned positions of some items, ready for a `VectorSpace`.

        Args:
            points: Their framed vectors, or None in a catalog that has none.
            slots: Any slots, even those added since the fit, or −1 for a point that is no item.
        """
        if self.layout is None:
            raise ValueError("this model leaves the items where they are")
        return self.layout.place(points, slots)

    def demand(self, given: Floats) -> Floats:
        """The demand per slot, from the catalog's own weights as they stand now."""
        return self.popularity.blend(given) if self.popularity else given

    def to_arrays(self) -> Arrays:
        arrays = {"noise": np.array(self.noise)} if self.noise else {}
        for name, part in ("layout", self.layout), ("popularity", self.popularity):
            if part:
                arrays |= {f"{name}.{f.name}": getattr(part, f.name) for f in fields(part)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def part(name: str) -> Arrays:
            return {key.removeprefix(name): arrays[key] for key in arrays if key.startswith(name)}

        layout, popularity = part("layout."), part("popularity.")
        return cls(
            Layout(**layout) if layout else None,
            Noise(*arrays["noise"].tolist()) if "noise" in arrays else None,
            Popularity(**popularity) if popularity else None,
        )
