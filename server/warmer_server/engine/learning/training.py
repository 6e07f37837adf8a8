"""Fits positions to picks: position = features × shared weights + the item's own offset.

Offsets are drawn from their posterior at every step rather than taken at their mean. An item of
which little is known therefore cannot be bent to fit its few answers, and the fit learns how far
each position is still in doubt.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.learning import sphere
from warmer_server.engine.learning.choice import Slopes, gaps_between, slopes
from warmer_server.engine.learning.clumps import nearby_centres
from warmer_server.engine.learning.comparisons import Comparisons
from warmer_server.engine.learning.weights import Weights
from warmer_server.engine.policy import Noise

BATCHES = 8
USUAL_NOISE = Noise(6, 0.1)

_WARM_UP = 3 * BATCHES
_SCALE_RATE = 0.02
_NORMALS = 1 << 18


class Recipe(NamedTuple):
    """The settings that a fit cannot learn from the answers that it is fitted to."""

    dimensions: int = 32
    temperature: float = 0.5
    """How much of their posterior variance the offsets are drawn with."""
    thinning: float = 0.8
    """See `Weights.adapt_prior`."""
    clumping: float = 0.2
    """How far an item is expected to lie from its mapped position towards the nearest clump."""
    on_sphere: bool = True
    rate: float = 0.2
    noise: Noise | None = None
    """Fixes the noise, and the pulls with it, for logs that are too thin to teach them."""


@dataclass(frozen=True, eq=False)
class Terrain:
    """The items being placed. Only the first `with_offsets` of them get an offset."""

    features: Floats
    """(items, features): `axes` principal axes, then curves. No columns without vectors."""
    axes: int
    with_offsets: int


class _Batch(NamedTuple):
    items: Slots
    rows: Comparisons
    weights: Floats


class Trainer:
    def __init__(self, terrain: Terrain, recipe: Recipe, rng: np.random.Generator) -> None:
        self.recipe, self._terrain, self._rng = recipe, terrain, rng
        width, features = recipe.dimensions, terrain.features.shape[1]
        self._given = np.eye(features, width, dtype=np.float32)
        """The weights that leave the vectors as they are: what the others depart from."""
        self._given[terrain.axes :] = 0
        self._straight = Weights(terrain.axes, width, 0.1)
        self._curved = Weights(features - terrain.axes, width, 0.1)
        self._offsets = Weights(terrain.with_offsets, width, 0.1 if features else 1.0)
        self._tables = self._straight, self._curved, self._offsets
        self._noise = recipe.noise or USUAL_NOISE
        self._scale_curvature = 0.0
        self._steps = 0
        # Drawing normals afresh would take longer than all the rest of a step.
        self._normals = rng.standard_normal(_NORMALS, np.float32)

    @property
    def shared(self) -> Floats:
        return np.asarray(self._given + np.vstack([self._straight.mean, self._curved.mean]))

    @property
    def offsets(self) -> Floats:
        return self._offsets.mean

    @property
    def doubts(self) -> Floats:
        """The expected squared error of each offset, then that of an item with none."""
        variances = np.append(self._offsets.variance.sum(axis=1), self._offsets.prior.sum())
        return np.asarray(self.recipe.temperature * variances, np.float32)

    def positions(self, count: int | None = None) -> Floats:
        """Of the first so many items, before they are put on any sphere."""
        positions = self._terrain.features[:count] @ self.shared
        positions[: len(self.offsets)] += self.offsets[:count]
        return positions

    def gaps(self, rows: Comparisons) -> Floats:
        """The squared distances to expect."""
        points = self.positions()
        blurs = self.doubts[np.arange(len(points)).clip(max=len(self.offsets))]
        if self.recipe.on_sphere:
            scales = sphere.inverse_lengths(points, blurs)
            points *= scales
            blurs *= scales[:, 0] ** 2
        return gaps_between(points, rows, blurs)

    def train(self, rows: Comparisons, weights: Floats, steps: int) -> None:
        """Carries on from where it stands, and ends at the average of the later steps."""
        batches = []
        for part in np.array_split(self._rng.permutation(len(rows)), BATCHES):
            part.sort()
            items = np.flatnonzero(rows[part].appearances())
            batches.append(_Batch(items, rows[part].renumbered(items), weights[part]))
        settling = min(steps // 3, 15 * BATCHES)
        for step in range(steps - settling):
            self._step(batches[step % BATCHES])
            if self._steps >= _WARM_UP and step % (2 * BATCHES) == 0:
                self._align()
        totals = [np.zeros_like(table.mean) for table in self._tables]
        given = np.zeros_like(self._given)
        for step in range(steps - settling, steps):
            self._step(batches[step % BATCHES])
            given += self._given
            for total, table in zip(totals, self._tables, strict=True):
                total += table.mean
        self._given = given / np.float32(settling)
        for total, table in zip(totals, self._tables, strict=True):
            table.mean = total / np.float32(settling)

    def _step(self, batch: _Batch) -> None:
        self._steps += 1
        features = self._terrain.features.take(batch.items, axis=0)
        own = batch.items[: np.searchsorted(batch.items, len(self.offsets))]
        points = features @ self.shared
        normals = self._normals[self._rng.integers(_NORMALS // 2) :]
        self._offsets.add_draws(points, own, normals, self.recipe.temperature)
        if self.recipe.on_sphere:
            scales = sphere.inverse_lengths(points)
            points *= scales
        slope = slopes(points, batch.rows, batch.weights, self._noise)
        if self.recipe.on_sphere:
            sphere.pull_back(points, scales, slope.points)

        on_shared = features.T @ slope.points
        on_offsets = np.zeros_like(self.offsets)
        on_offsets[own] = slope.points[: len(own)]
        rate = self.recipe.rate * min(1, self._steps / 10)
        gradients = *np.split(on_shared, [self._terrain.axes]), on_offsets
        for table, gradient in zip(self._tables, gradients, strict=True):
            table.step(gradient, BATCHES, rate)
        self._rescale_given(float(np.vdot(on_shared, self._given)))
        if self.recipe.noise is None:
            self._adapt(slope)

    def _adapt(self, slope: Slopes) -> None:
        """Learns the noise and the pulls, once the positions have begun to mean something."""
        if self._steps >= _WARM_UP // 2:
            sharpness = self._noise.sharpness * np.exp(
                np.clip(slope.log_sharpness / 3, -0.03, 0.03)
            )
            self._noise = Noise(min(max(float(sharpness), 1), 40), min(max(slope.lapse, 0.01), 0.9))
        if self._steps >= _WARM_UP and self._steps % BATCHES == 0:
            for table in self._tables:
                table.adapt_prior(self.recipe.thinning)

    def _rescale_given(self, slope: float) -> None:
        """Lets vectors that mislead fade away, which is quicker than cancelling them."""
        self._scale_curvature += max(1 / self._steps, 0.05) * (slope**2 - self._scale_curvature)
        self._given *= np.exp(_SCALE_RATE * slope / (self._scale_curvature**0.5 + 1e-9))

    def _align(self) -> None:
        """Finds the clumps anew, and turns to the principal axes, each with a pull of its own."""
        mapped = self._terrain.features[: len(self.offsets)] @ self.shared
        positions = mapped + self.offsets
        if self.recipe.clumping and self._steps > 2 * _WARM_UP:
            centres = nearby_centres(positions, self._rng)
            self._offsets.centre = np.float32(self.recipe.clumping) * (centres - mapped)
        rotation = np.linalg.eigh(np.cov(positions.T))[1].astype(np.float32)
        self._given = self._given @ rotation
        for table in self._tables:
            table.rotate(rotation)
