"""Which item is nearest to a target that is not in the catalog.

Such a target lies among the items that the belief favours, but at none of them. A point's squared
distances are, up to a constant, an affine mix of those of the points around it. So the unknown is
that mix, and each answer is a linear constraint on it. Distances are all that this needs.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numba
import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.belief import Belief
from warmer_server.engine.design import most_telling
from warmer_server.engine.evidence import Contests, Levels
from warmer_server.engine.kernels import squared_distances
from warmer_server.engine.policy import Hunt, Noise
from warmer_server.engine.sampling import heaviest

# The items that may be the nearest. The first of them are the ones that the target is a mix of.
_CONTENDERS, _LANDMARKS = 400, 96
# The target may stray this many times as far as the landmarks do.
_REACH = 1.3
_DRAWS = 256
_ROUNDS, _DAMPING = 6, 0.7
_SCREENS_HEEDED = 200
_KEENEST = 256
# At sharpness γ, a log of squared distance is misjudged by a normal error of this much over γ.
_BLUR = 3.4


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Draws of where the target may be."""

    items: Slots
    chance: Floats
    """Per item, that it is the nearest."""
    gaps: Floats
    """(items, draws): squared distances, up to a constant for each draw, scaled to about 1."""
    noise: Noise

    @classmethod
    def of(cls, belief: Belief, hunt: Hunt, rng: np.random.Generator) -> Self:
        luck = 1 - rng.random(len(belief.items), np.float32)
        places = heaviest(belief.weight / luck, _CONTENDERS)
        items = belief.items[places]
        contests = Contests.of(hunt.history[-_SCREENS_HEEDED:])
        gaps = squared_distances(hunt.space, np.append(contests.items, items), items[:_LANDMARKS])
        gaps /= gaps[len(contests.items) :][:_LANDMARKS].mean()
        usual = gaps.mean(axis=1)
        swings = (gaps - usual[:, None]) * np.float32(_REACH / math.sqrt(gaps.shape[1]))

        mean, covariance, noise = _infer(_Duels.of(contests, usual, swings), belief.levels)
        scatter = rng.standard_normal((len(mean), _DRAWS), np.float32)
        mixes = (np.linalg.cholesky(covariance) @ scatter + mean[:, None]).astype(np.float32)
        drawn = usual[-len(items) :, None] + swings[-len(items) :] @ mixes
        wins = np.bincount(drawn.argmin(axis=0), minlength=len(items))
        chance = wins / _DRAWS * min(belief.chance[places].sum(), 1)
        return cls(items, chance.astype(np.float32), drawn, noise)

    def best_screen(self, choices: int) -> list[int]:
        """The most telling screen among the items that are likeliest to be the nearest."""
        lead = self.gaps - self.gaps.min(axis=0)
        promise = self.chance + 1e-3 / (1 + lead.mean(axis=1))
        candidates = heaviest(promise, 2 * choices + 4)
        appeal = lead[candidates] * np.float32(self.noise.sharpness / -2)
        weights = np.full(_DRAWS, 1 / _DRAWS, np.float32)
        hits = np.zeros(len(candidates), np.float32)
        screen = most_telling(appeal, weights, hits, self.noise.lapse, choices)
        return list(self.items[candidates[screen]].tolist())


class _Duels(NamedTuple):
    """Each winner against each of its rivals. It was nearer by `leads + slopes @ mix`."""

    leads: Floats
    slopes: Floats
    scales: Floats
    """The squared distance at which the two were compared."""
    counts: Slots
    """Per contest, its duels."""
    trust: Floats

    @classmethod
    def of(cls, contests: Contests, usual: Floats, swings: Floats) -> Self:
        firsts, counts = contests.bounds[:-1], np.diff(contests.bounds) - 1
        winners = contests.entrants[firsts].repeat(counts)
        rivals = np.delete(contests.entrants, firsts)
        leads, slopes = usual[rivals] - usual[winners], swings[rivals] - swings[winners]
        return cls(leads, slopes, (usual[rivals] + usual[winners]) / 2, counts, contests.trust)


def _infer(duels: _Duels, levels: Levels) -> tuple[NDArray[Any], NDArray[Any], Noise]:
    """The mix's mean and covariance, and the respondent's noise, by expectation propagation.

    The mix starts as a standard normal. Each duel is stood in for by a Gaussian factor on its
    margin, which is refitted, round after round, against what all the other duels say.
    """
    slopes, leads = duels.slopes.astype(np.float64), duels.leads
    identity: NDArray[Any] = np.eye(slopes.shape[1])
    mean, covariance = np.zeros(len(identity)), identity
    precisions, pulls = np.zeros((2, len(leads)))
    sharpness, shares = np.minimum(levels.sharpness, _KEENEST), levels.prior
    errors = (_BLUR * duels.scales / sharpness[:, None]) ** 2 + 1e-12
    looks = duels.trust * (1 - levels.lapse[:, None])
    starts = duels.counts.cumsum() - duels.counts
    for _ in range(_ROUNDS if len(leads) else 0):
        # What the other duels say of each margin.
        variance = np.einsum("ij,ij->i", slopes @ covariance, slopes)
        own = np.maximum(1 - variance * precisions, 1e-6)
        centre, variance = (slopes @ mean - variance * pulls) / own, variance / own

        # How well each level foresees each contest from the others.
        spread = np.sqrt(variance + errors)
        z = ((leads + centre) / spread).clip(-6, 6)
        won = _normal_cdf(z)
        heeded = looks / (1 + np.add.reduceat(1 / won - 1, starts, axis=1))
        likelihood = heeded + (1 - looks) / (duels.counts + 1)
        logs = np.log(likelihood).sum(axis=1) + np.log(levels.prior)
        shares = np.exp(logs - logs.max())
        shares /= shares.sum()

        # The slope and curvature of each duel's log-likelihood give its new factor.
        hazard = np.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * won)
        push = (heeded / likelihood).repeat(duels.counts, axis=1) * hazard / spread
        slope, bend = shares @ push, (shares @ (push * (push + z / spread))).clip(min=0)
        left = np.maximum(1 - variance * bend, 1e-2)
        precisions += _DAMPING * (bend / left - precisions)
        pulls += _DAMPING * ((slope + centre * bend) / left - pulls)

        covariance = np.linalg.inv(identity + (slopes.T * precisions) @ slopes)
        mean = covariance @ (pulls @ slopes)
    return (
        mean,
        covariance,
        Noise(math.exp(np.log(sharpness) @ shares), float(levels.lapse @ shares)),
    )


@numba.vectorize([numba.float64(numba.float64)], cache=True)  # type: ignore
def _normal_cdf(z: Any) -> Any:
    return math.erfc(-z / math.sqrt(2)) / 2
