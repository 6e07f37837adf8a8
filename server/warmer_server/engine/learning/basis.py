"""The features of a given vector from which the shared map is built."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.learning.model import Map, nearness

_MOST_AXES = 384
_MOST_LANDMARKS = 256
_SAMPLE = 8192
_OUTLYING = 100


@dataclass(frozen=True, eq=False)
class Basis:
    """The vectors' principal axes, then smooth curves that the axes cannot express.

    The features are uncorrelated, so that each weight on them can be fitted on its own. Each of the
    two kinds has a total variance of 1.
    """

    map: Map
    axes: int

    @classmethod
    def of(cls, points: Floats, rows: Slots, most: int, rng: np.random.Generator) -> Self:
        """At most `most` features, suited to these rows of the points."""
        sample = points[rng.permutation(rows)[:_SAMPLE]].clip(-_OUTLYING, _OUTLYING)
        centre = sample.mean(axis=0, dtype=np.float64)
        linear = unit_axes(sample - centre)[:, : min(most, _MOST_AXES)]
        along = (sample - centre) @ linear

        landmarks = sample[: min(most - linear.shape[1], _MOST_LANDMARKS, len(sample) // 4)]
        reach = float(np.square(sample - centre).sum(axis=1).mean()) or 1.0
        # Nyström's features, under which equal pulls on the weights make a Gaussian process.
        strengths, shapes = np.linalg.eigh(nearness(landmarks, landmarks, reach).astype(np.float64))
        bends = shapes / np.sqrt(np.maximum(strengths, 1e-3))
        curves = nearness(sample, landmarks, reach) @ bends
        level = curves.mean(axis=0)
        straight = along.T @ curves / np.square(along).sum(axis=0)[:, None]
        turn = unit_axes(curves - level - along @ straight)

        both = np.hstack([linear, -linear @ straight @ turn])
        no_bends = np.zeros((len(landmarks), linear.shape[1]))
        origin = -centre @ both - np.concatenate([np.zeros(linear.shape[1]), level @ turn])
        parts = both, landmarks, np.hstack([no_bends, bends @ turn]), reach, origin
        return cls(Map(*(np.asarray(part, np.float32) for part in parts)), linear.shape[1])

    def features(self, points: Floats, rows: Slots) -> Floats:
        features = self.map.at(points, rows)
        return np.asarray(features.clip(-_OUTLYING, _OUTLYING, out=features))


def unit_axes(centred: NDArray[Any], least_share: float = 1e-6) -> NDArray[np.float64]:
    """Projects onto the principal axes, widest first, scaled to a total variance of 1."""
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    kept = np.flatnonzero(variances > max(least_share * variances.sum(), 1e-12))[::-1]
    return np.asarray(axes[:, kept] / np.sqrt(variances[kept].sum()))
