"""Decides whether a new model predicts unseen searches better than the live one."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Floats, Mask, Slots
from warmer_server.engine.evidence import Levels
from warmer_server.engine.learning.choice import chances
from warmer_server.engine.learning.comparisons import Comparisons
from warmer_server.engine.policy import Noise

FEWEST_GROUPS = 10
"""A standard error from fewer searches than this means little."""

_CARELESS_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Exposure:
    """The searches that a model was fitted to: the groups up to `through`, less the `spared`."""

    through: int = -1
    spared: Slots = field(default_factory=lambda: np.empty(0, np.int64))

    def covers(self, groups: Slots) -> Mask:
        return np.asarray((groups <= self.through) & ~np.isin(groups, self.spared))


class Gain(NamedTuple):
    """A rise in held-out log-likelihood, in nats for each pick or find."""

    mean: float = 0.0
    error: float = 0.0

    @classmethod
    def of(cls, rises: Floats, weights: Floats, group: Slots) -> Self:
        """The rows of one search are not independent, so the error is taken over searches."""
        search = np.unique(group, return_inverse=True)[1]
        totals, sizes = np.bincount(search, rises * weights), np.bincount(search, weights)
        if len(totals) < FEWEST_GROUPS:
            return cls()
        mean = totals.sum() / sizes.sum()
        error = np.std(totals - mean * sizes, ddof=1) * len(totals) ** 0.5 / sizes.sum()
        return cls(float(mean), float(error))

    @property
    def is_clear(self) -> bool:
        return self.mean > max(self.error, 1e-4)


def draw_groups(sizes: Slots, rows: float, share: float, rng: np.random.Generator) -> Slots:
    """The places of some random groups: enough for this many rows, but at most this share."""
    order = rng.permutation(len(sizes))
    enough = max(int(np.searchsorted(sizes[order].cumsum(), rows)) + 1, 3 * FEWEST_GROUPS)
    return order[: min(enough, int(share * len(sizes)))]


def log_chances(gaps: Floats, rows: Comparisons, noise: Noise | None) -> Floats:
    """Of each pick, as the default policy would have it, which weighs several kinds of respondent.

    One respondent's picks in one search are judged together, and share the result equally.
    """
    levels = Levels.around(noise)
    kinds = [*map(Noise, levels.sharpness.tolist(), levels.lapse.tolist()), Noise(1, 1)]
    prior = np.append(levels.prior / levels.prior.sum() * (1 - _CARELESS_SHARE), _CARELESS_SHARE)
    pairs = np.column_stack([rows.group, rows.respondent])
    _, sitting, lengths = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    sitting = sitting.ravel()
    each = [np.bincount(sitting, np.log(chances(gaps, rows.sizes, kind))) for kind in kinds]
    joint = np.logaddexp.reduce(np.log(prior)[:, None] + each, axis=0)
    return np.asarray((joint / lengths)[sitting], np.float32)


def accuracy(gaps: Floats, weights: Floats) -> float:
    """How often the pick is the closest item shown. Ties share the credit."""
    closest = gaps == gaps.min(axis=0)
    return float(np.average(closest[0] / closest.sum(axis=0), weights=weights))
