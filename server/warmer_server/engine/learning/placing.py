"""Chooses how to fit the positions, by trial on held-out picks, within a budget of work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.learning.basis import Basis, unit_axes
from warmer_server.engine.learning.choice import calibrate, gaps_between
from warmer_server.engine.learning.comparisons import Comparisons
from warmer_server.engine.learning.model import Layout, Map
from warmer_server.engine.learning.training import BATCHES, Recipe, Terrain, Trainer
from warmer_server.engine.spaces import BlankSpace, Space, VectorSpace

_WITH_VECTORS = Recipe(32, 0.5, 0.8, 0.2), Recipe(32, 0.45, 0.8, 0.6)
# From a blank start there are many local optima, so several small fits can beat one large one.
_FROM_NOTHING = Recipe(32, 0.5, 0.8, 0.5), Recipe(8, 0.1, 0.0, 0.0), Recipe(8, 0.8, 1.0, 0.0)
_MOST_MEMBERS = 8
_MOST_DIMENSIONS = 48

_MOST_OFFSETS = 65_536
_MOST_FEATURE_CELLS = 40_000_000
_FEWEST_FEATURES = 48
_MATRIX_LANDMARKS = 256

_TRIAL_STEPS = 160
_BLANK_TRIAL_STEPS = 400
_FINAL_STEPS = 128


@dataclass(frozen=True, eq=False)
class Site:
    """The items that some comparisons touch, ready to be placed, the most often seen first."""

    items: Slots
    terrain: Terrain
    basis: Map
    points: Floats | None
    """Set where the catalog has distances but no vectors, so that a map could not be applied."""
    steps: int
    """How many steps of training the time allows."""

    @classmethod
    def of(cls, space: Space, rows: Comparisons, rng: np.random.Generator) -> Self:
        seen = rows.appearances()
        items = np.argsort(-seen, kind="stable")[: np.count_nonzero(seen)]
        with_offsets = min(len(items), _MOST_OFFSETS)
        if isinstance(space, BlankSpace):
            terrain = Terrain(np.empty((len(items), 0), np.float32), 0, with_offsets)
            return cls(items, terrain, Map.constant(0), None, _affordable(terrain, rows, seen))
        points = space.points if isinstance(space, VectorSpace) else _coordinates(space, rng)
        most = max(_MOST_FEATURE_CELLS // len(items), _FEWEST_FEATURES)
        basis = Basis.of(points, items, most, rng)
        terrain = Terrain(basis.features(points, items), basis.axes, with_offsets)
        stand_ins = None if isinstance(space, VectorSpace) else points
        return cls(items, terrain, basis.map, stand_ins, _affordable(terrain, rows, seen))

    @property
    def recipes(self) -> tuple[Recipe, ...]:
        """Those that there is time to try."""
        recipes = _WITH_VECTORS if self.terrain.axes else _FROM_NOTHING
        return recipes[: max(1, (self.steps - _FINAL_STEPS) // self._trial_steps)]

    @property
    def _trial_steps(self) -> int:
        return _TRIAL_STEPS if self.terrain.axes else _BLANK_TRIAL_STEPS

    def attempt(
        self, recipe: Recipe, rows: Comparisons, weights: Floats, rng: np.random.Generator
    ) -> Trainer:
        trainer = Trainer(self.terrain, recipe, rng)
        trainer.train(rows, weights, min(self._trial_steps, self.steps * 2 // 3))
        return trainer

    def finish(
        self, best: Trainer, rows: Comparisons, weights: Floats, rng: np.random.Generator
    ) -> Layout:
        """Trains the best trial on, now with the picks that judged it."""
        best.train(rows, weights, min(_FINAL_STEPS, self.steps // 3))
        members, length = [best], self._trial_steps + _FINAL_STEPS
        spare = 0 if self.terrain.axes else self.steps - len(self.recipes) * length
        for _ in range(min(spare // length, _MOST_MEMBERS - 1)):
            members.append(Trainer(self.terrain, best.recipe, rng))
            members[-1].train(rows, weights, length)
        return self._layout(members)

    def _layout(self, members: list[Trainer]) -> Layout:
        """Sets fits side by side, which averages their squared distances, and drops idle axes."""
        sample = slice(None, None, 1 + len(self.items) // 16_384)
        clouds = [member.positions()[sample] for member in members]
        sizes = [float(cloud.var(axis=0).sum() + 1e-12) ** 0.5 for cloud in clouds]
        cloud = np.hstack(clouds)
        shrink = np.repeat(np.reciprocal(sizes), members[0].recipe.dimensions)
        axes = unit_axes((cloud - cloud.mean(axis=0)) * shrink, 1e-4)[:, :_MOST_DIMENSIONS]
        turn = np.asarray(shrink[:, None] * axes, np.float32)

        map_ = self.basis.then(np.hstack([member.shared for member in members]) @ turn)
        map_ = map_._replace(origin=map_.origin - cloud.mean(axis=0) @ turn)
        slots = self.items[: self.terrain.with_offsets]
        order = np.append(slots.argsort(), -1)
        offsets = np.hstack([member.offsets for member in members]) @ turn
        blurs = np.mean([m.blurs() / size**2 for m, size in zip(members, sizes, strict=True)], 0)
        layout = Layout(map_, np.sort(slots), _padded(offsets)[order], blurs[order])
        return layout if self.points is None else _spelled_out(layout, self.points)


def score(points: Floats, rows: Comparisons, weights: Floats) -> float:
    return calibrate(gaps_between(points, rows), rows.sizes, weights)[1]


def _affordable(terrain: Terrain, rows: Comparisons, seen: Slots) -> int:
    """Counts work rather than time, so that the same answers always give the same model."""
    in_a_batch = (1 - (1 - 1 / BATCHES) ** seen).sum()
    nanoseconds = (
        30 * rows.shown.size / BATCHES
        + in_a_batch * (100 + 2.5 * terrain.features.shape[1])
        + 60 * terrain.with_offsets
    )
    return max(int(10e9 * max(1, len(rows) / 100_000) / nanoseconds), 15 * BATCHES)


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
