"""What is believed before any answer: the demand, bent toward the hint."""

import math
from functools import cached_property

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.kernels import squared_distances, squared_gaps
from warmer_server.engine.policy import Hunt
from warmer_server.engine.spaces import VectorSpace
from warmer_server.engine.tree import Tier

# Spread evenly over the pool, so that an item with no demand can still be found.
_UNPOPULAR_SHARE = 0.01

_MISLEADING_HINTS = 0.25
# A hint says little about the order of the few items that are nearest to it.
_HINT_TIES = 3
# Ranks are read off a curve through these quantiles of a sample: true ones would take a full scan.
_SAMPLE_SIZE = 1024
_QUANTILES = np.array([1 / 256, 1 / 32, 1 / 8, 1 / 2, 1])


class Prior:
    """Weights for targets, which average about 1 over the pool.

    Nobody knows how good a hint is. So the target is as likely to be among its 10 nearest items as
    among the next 100, or the next 1,000: the r-th nearest is pulled up in proportion to 1/r.
    """

    def __init__(self, hunt: Hunt) -> None:
        self._hunt = hunt
        key = ("prior", hunt.pool.token)
        if (summary := hunt.memo.get(key)) is None:
            hunt.memo.put(key, summary := self._summarise())
        self._mean_demand, self._sample = summary["mean_demand"], summary["sample"]

    def demand(self, items: Slots | slice) -> Floats:
        return np.asarray(self._hunt.pool.demand[items] / self._mean_demand + _UNPOPULAR_SHARE)

    def pull_on_items(self, items: Slots) -> Floats | float:
        return self._pull(self._gaps_to_hint(items)) if self._hunt.hint else 1.0

    def pull_on_clusters(self, tier: Tier, clusters: Slots) -> Floats | float:
        if not self._hunt.hint:
            return 1.0
        gaps = squared_gaps(self._hint_points, tier.centres, clusters).min(axis=0)
        # A cluster's pull comes mostly from its nearer items, so it gets only half of its spread.
        return self._pull(gaps + tier.spreads[clusters] / 2)

    def _summarise(self) -> Arrays:
        pool = self._hunt.pool
        mean = (pool.demand * pool.allowed).sum(dtype=np.float64) / pool.size
        sample = np.flatnonzero(pool.allowed)[:: math.ceil(pool.size / _SAMPLE_SIZE)].copy()
        return {"mean_demand": np.array(np.float32(mean) or 1, np.float32), "sample": sample}

    def _pull(self, gaps: Floats) -> Floats:
        share_nearer = np.exp(np.interp(np.log(gaps), *self._rank_curve), dtype=np.float32)
        tied = _HINT_TIES / self._hunt.pool.size
        scale = (1 - _MISLEADING_HINTS) / math.log1p(1 / tied)
        return np.asarray(_MISLEADING_HINTS + scale / (share_nearer + tied), np.float32)

    @cached_property
    def _rank_curve(self) -> tuple[Floats, Floats]:
        """Squared distances from the hint, and the share of the pool within each, as logs."""
        ranks = np.ceil(_QUANTILES * len(self._sample)).astype(np.int64)
        gaps = np.log(np.sort(self._gaps_to_hint(self._sample))[ranks - 1])
        shares = np.log(ranks / len(self._sample))
        # Nearer than the sample reaches, the curve goes on as a power law.
        slope = (shares[2] - shares[0]) / max(gaps[2] - gaps[0], 1e-3)
        return np.append(gaps[0] - 50, gaps), np.append(shares[0] - 50 * slope, shares)

    def _gaps_to_hint(self, items: Slots) -> Floats:
        """From each item to the nearest part of the hint, squared."""
        space, hint = self._hunt.space, self._hunt.hint
        assert hint
        if isinstance(space, VectorSpace):
            return np.asarray(squared_gaps(self._hint_points, space.points, items).min(axis=0))
        return np.asarray(squared_distances(space, hint.items, items).min(axis=0))

    @cached_property
    def _hint_points(self) -> Floats:
        space, hint = self._hunt.space, self._hunt.hint
        assert hint
        assert isinstance(space, VectorSpace)
        points = space.points[hint.items]
        return points if hint.points is None else np.concatenate([points, hint.points])
