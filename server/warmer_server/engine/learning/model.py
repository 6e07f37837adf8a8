"""What a catalog has learned, in a form that stays small however many items it has."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.learning.sphere import inverse_lengths
from warmer_server.engine.policy import Noise
from warmer_server.engine.spaces import Space, VectorSpace

_CHUNK = 16_384


class Map(NamedTuple):
    """A smooth function of the given vector, which carries what was learned to every item."""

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

    @classmethod
    def constant(cls, dimensions: int) -> Self:
        rows, origin = np.empty((0, dimensions), np.float32), np.zeros(dimensions, np.float32)
        return cls(rows, np.empty((0, 0), np.float32), rows, np.ones((), np.float32), origin)

    def at(self, points: Floats, rows: Slots) -> Floats:
        placed = np.tile(self.origin, (len(rows), 1))
        for start in range(0, len(rows) if len(self.linear) else 0, _CHUNK):
            chunk, out = points[rows[start : start + _CHUNK]], placed[start : start + _CHUNK]
            out += chunk @ self.linear
            out += nearness(chunk, self.landmarks, float(self.reach)) @ self.bends
        return placed

    def then(self, matrix: Floats) -> Self:
        """This map, followed by a linear one."""
        return self._replace(
            linear=self.linear @ matrix, bends=self.bends @ matrix, origin=self.origin @ matrix
        )


def nearness(points: Floats, landmarks: Floats, reach: float) -> Floats:
    """The Gaussian kernel: (points, landmarks)."""
    squared = points @ (-2 * landmarks.T)
    squared += np.einsum("ij,ij->i", points, points)[:, None]
    squared += np.einsum("ij,ij->i", landmarks, landmarks)
    squared /= -reach
    return np.asarray(np.exp(squared.clip(-30, 0, out=squared), out=squared), np.float32)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where people see the items: the map of each one's vector, plus an offset of its own."""

    map: Map
    slots: Slots
    """The items that have an offset, in ascending order."""
    offsets: Floats
    """(slots + 1, dimensions). The last row, of zeros, stands for every other item."""
    blurs: Floats
    """(slots + 1,): the expected squared error of each position."""
    on_sphere: bool = False

    def place(self, points: Floats | None, slots: Slots) -> Floats:
        mapped = self.map.origin if points is None else self.map.at(points, np.arange(len(slots)))
        rows = self._rows(slots)
        placed = mapped + self.offsets[rows]
        if self.on_sphere:
            placed *= inverse_lengths(placed) * np.sqrt(1 - self.blurs[rows, None].clip(max=1))
        return np.asarray(placed)

    def blur(self, slots: Slots) -> Floats:
        return self.blurs[self._rows(slots)]

    def _rows(self, slots: Slots) -> Slots:
        rows = np.searchsorted(self.slots, slots).clip(max=len(self.slots) - 1)
        return np.where(self.slots[rows] == slots, rows, -1)


class Popularity(NamedTuple):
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
        return len(self.layout.map.origin) if self.layout else 0

    def place(self, points: Floats | None, slots: Slots) -> Floats:
        """The learned positions of some items, ready for a `VectorSpace`.

        Args:
            points: Their framed vectors, or None in a catalog that has none.
            slots: Any slots, even those added since the fit, or −1 for a point that is no item.
        """
        if self.layout is None:
            raise ValueError("this model leaves the items where they are")
        return self.layout.place(points, slots)

    def blur(self, slots: Slots) -> Floats | None:
        """How unsure those positions are, for `VectorSpace.blur`."""
        return self.layout.blur(slots) if self.layout else None

    def space(self, given: Space, slots: Slots) -> Space:
        """These items as the model sees them. A space with no points stays whole."""
        points = given.points[slots] if isinstance(given, VectorSpace) else None
        if self.moves_items:
            return VectorSpace(self.place(points, slots), blur=self.blur(slots))
        return given if points is None else VectorSpace(points)

    def demand(self, given: Floats) -> Floats:
        """The demand per slot, from the catalog's own weights as they stand now."""
        return self.popularity.blend(given) if self.popularity else given

    def to_arrays(self) -> Arrays:
        arrays = {"noise": np.array(self.noise)} if self.noise else {}
        if self.popularity:
            arrays |= {"sought": self.popularity.slots, "shares": self.popularity.shares}
        if layout := self.layout:
            arrays |= layout.map._asdict()
            arrays |= {"slots": layout.slots, "offsets": layout.offsets, "blurs": layout.blurs}
            arrays |= {"on_sphere": np.array([layout.on_sphere], np.uint8)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        layout = None
        if "offsets" in arrays:
            map_ = Map(*(arrays[name] for name in Map._fields))
            tables = arrays["slots"], arrays["offsets"], arrays["blurs"]
            layout = Layout(map_, *tables, bool(arrays["on_sphere"][0]))
        return cls(
            layout,
            Noise(*arrays["noise"].tolist()) if "noise" in arrays else None,
            Popularity(arrays["sought"], arrays["shares"]) if "shares" in arrays else None,
        )
