"""Coordinates for a point that is no item, made from distances alone.

Such a point is an affine mix of some landmarks around it. Its squared distance from any item is the
same mix of theirs, less a term that all items share.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Doubles, Floats, Slots
from warmer_server.engine.kernels import squared_distances
from warmer_server.engine.spaces import Space

# The point may stray this many times as far as the landmarks do. Less makes it overconfident.
_REACH = 1.3
# Distances that no vectors could have may put the point at under zero from an item.
_LEAST_GAP = 0.02


class Chart(NamedTuple):
    """An item's squared distance from the point is `usual + swings @ mix`, less the shared term.

    The mix is a standard normal until more is known, and the unit is the landmarks' mean gap. The
    first rows are the landmarks' own.
    """

    usual: Floats
    swings: Floats

    @classmethod
    def of(cls, space: Space, items: Slots, landmarks: int) -> Self:
        gaps = squared_distances(space, items, items[:landmarks])
        gaps /= gaps[:landmarks].mean()
        usual = gaps.mean(axis=1)
        return cls(usual, (gaps - usual[:, None]) * np.float32(_REACH / math.sqrt(landmarks)))

    def expected_gaps(self, mean: Doubles, covariance: Doubles) -> Doubles:
        """Each item's whole squared distance from the point, given these moments of the mix."""
        own = self.swings[: len(mean)]
        slope = own.mean(axis=0)
        bend = (own - slope) * (_REACH / math.sqrt(len(mean)))
        shared = slope @ mean + (1 + mean @ bend @ mean + np.vdot(bend, covariance)) / 2
        return np.asarray(np.maximum(self.usual + self.swings @ mean - shared, _LEAST_GAP))
