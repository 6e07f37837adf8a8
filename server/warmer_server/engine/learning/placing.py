"""Readies the items of a log for training, and turns trained positions into a layout."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.learning.basis import Basis, unit_axes
from warmer_server.engine.learning.comparisons import Comparisons
from warmer_server.engine.learning.model import Layout, Map
from warmer_server.engine.learning.sphere import inverse_lengths
from warmer_server.engine.learning.training import Terrain, Trainer
from warmer_server.engine.spaces import BlankSpace, Space, VectorSpace

_MOST_DIMENSIONS = 48
_MOST_OFFSETS = 65_536
_MOST_FEATURE_CELLS = 40_000_000
_FEWEST_FEATURES = 48
_MATRIX_LANDMARKS = 256


@dataclass(frozen=True, eq=False)
class Site:
    """The items that some comparisons touch, ready to be placed, the most often seen first."""

    items: Slots
    terrain: Terrain
    basis: Map
    stand_ins: Floats | None = None
    """Made-up vectors, where the catalog has only distances, to which no map could be applied."""

    @classmethod
    def of(cls, space: Space, rows: Comparisons, rng: np.random.Generator) -> Self:
        seen = rows.appearances()
        items = np.argsort(-seen, kind="stable")[: np.count_nonzero(seen)]
        with_offsets = min(len(items), _MOST_OFFSETS)
        if isinstance(space, BlankSpace):
            terrain = Terrain(np.empty((len(items), 0), np.float32), 0, with_offsets)
            return cls(items, terrain, Map.constant(0))
        points = space.points if isinstance(space, VectorSpace) else _coordinates(space, rng)
        most = max(_MOST_FEATURE_CELLS // len(items), _FEWEST_FEATURES)
        basis = Basis.of(points, items, most, rng)
        terrain = Terrain(basis.features(points, items), basis.axes, with_offsets)
        return cls(items, terrain, basis.map, None if isinstance(space, VectorSpace) else points)

    def layout(self, members: list[Trainer]) -> Layout:
        """Sets fits side by side, which averages their squared distances, and drops idle axes."""
        recipe, slots = members[0].recipe, self.items[: self.terrain.with_offsets]
        clouds = [member.positions(len(slots)) for member in members]
        sizes = np.array([np.square(cloud).sum(axis=1).mean() + 1e-20 for cloud in clouds])
        weights = np.repeat(sizes**-0.5, recipe.dimensions).astype(np.float32)
        cloud = np.hstack(clouds) * weights
        axes = unit_axes(cloud, 1e-4)[:, :_MOST_DIMENSIONS]
        turn = np.asarray(weights[:, None] * axes, np.float32)

        map_ = self.basis.then(np.hstack([member.shared for member in members]) @ turn)
        offsets = np.hstack([member.offsets for member in members]) @ turn
        blurs = np.mean([m.doubts / size for m, size in zip(members, sizes, strict=True)], axis=0)
        if recipe.on_sphere:
            blurs[:-1] *= inverse_lengths(cloud @ axes, blurs[:-1])[:, 0] ** 2
            blurs[-1] /= 1 + blurs[-1]
        order = np.append(slots.argsort(), -1)
        tables = np.sort(slots), _padded(offsets)[order], blurs[order].astype(np.float32)
        layout = Layout(map_, *tables, recipe.on_sphere)
        return layout if self.stand_ins is None else _spelled_out(layout, self.stand_ins)


def _coordinates(space: Space, rng: np.random.Generator) -> Floats:
    """Vectors whose distances are close to the space's own: landmark multidimensional scaling."""
    landmarks = rng.permutation(len(space))[:_MATRIX_LANDMARKS]
    squared = np.square(space.distances(None, landmarks).clip(max=100), dtype=np.float64)
    products = squared[landmarks].mean(axis=0) - squared
    products -= products.mean(axis=1, keepdims=True)
    strengths, axes = np.linalg.eigh(products[landmarks] + products[landmarks].T)
    kept = strengths > max(1e-3 * strengths[-1], 1e-9)
    return np.asarray(products @ (axes[:, kept] / np.sqrt(strengths[kept])), np.float32)


def _spelled_out(layout: Layout, points: Floats) -> Layout:
    slots = np.arange(len(points))
    offsets = _padded(layout.place(points, slots))
    return Layout(Map.constant(offsets.shape[1]), slots, offsets, layout.blur(np.append(slots, -1)))


def _padded(offsets: Floats) -> Floats:
    return np.pad(offsets, ((0, 1), (0, 0)))
