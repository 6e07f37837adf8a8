"""Narrows down an unknown vector, the mix, from picks whose margins are linear in it."""

import math
from typing import Any, NamedTuple, Self

import numba
import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.evidence import Contests, Levels
from warmer_server.engine.policy import Noise

Doubles = NDArray[np.float64]

_ROUNDS, _DAMPING = 6, 0.7
# At sharpness γ, a log of squared distance is misjudged by a normal error of this much over γ.
_BLUR = 3.4


class Duels(NamedTuple):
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
        """An item's squared distance from the target is `usual + swings @ mix`."""
        firsts, counts = contests.bounds[:-1], np.diff(contests.bounds) - 1
        winners = contests.entrants[firsts].repeat(counts)
        rivals = np.delete(contests.entrants, firsts)
        leads, slopes = usual[rivals] - usual[winners], swings[rivals] - swings[winners]
        return cls(leads, slopes, (usual[rivals] + usual[winners]) / 2, counts, contests.trust)

    def last(self, contests: int) -> Self:
        counts, trust = self.counts[-contests:], self.trust[-contests:]
        duels = slice(-counts.sum(), None)
        return type(self)(self.leads[duels], self.slopes[duels], self.scales[duels], counts, trust)

    def likelihoods(self, mixes: Floats, levels: Levels) -> Doubles:
        """Per level, in proportion to the chance of all these picks, over some draws of the mix."""
        margins = (self.leads + mixes.T @ self.slopes.T) / self.scales
        odds = np.exp((margins * levels.sharpness[:, None, None] / -2).clip(-30, 30))
        looks = self.trust * (1 - levels.lapse[:, None, None])
        chances = looks / (1 + self._by_contest(odds)) + (1 - looks) / (self.counts + 1)
        logs = np.log(chances).sum(axis=2)
        return np.asarray(np.exp(logs - logs.max()).mean(axis=1))

    def slants(self, centre: Doubles, variance: Doubles, noise: Noise) -> tuple[Doubles, Doubles]:
        """The slope and the bend of the log-likelihood in each duel, at this belief about it."""
        errors = (_BLUR * self.scales / noise.sharpness) ** 2 + 1e-12
        spread = np.sqrt(variance + errors)
        z = ((self.leads + centre) / spread).clip(-6, 6)
        won, looks = _normal_cdf(z), self.trust * (1 - noise.lapse)
        won_all = 1 / (1 + self._by_contest(1 / won - 1))
        heeded = looks * won_all / (looks * won_all + (1 - looks) / (self.counts + 1))

        hazard = np.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * won)
        push = heeded.repeat(self.counts) * hazard / spread
        # One misjudged winner explains all the duels of its contest, so they count for less.
        slope = push * (won_all.repeat(self.counts) / won) ** (errors / spread**2)
        return slope, (slope * (push + z / spread)).clip(min=0)

    def _by_contest(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.add.reduceat(values, self.counts.cumsum() - self.counts, axis=-1))


class Factors(NamedTuple):
    """The mix starts as a standard normal, and a Gaussian factor stands in for each duel."""

    slopes: Doubles
    precisions: Doubles
    pulls: Doubles

    @classmethod
    def fitted(cls, duels: Duels, noise: Noise) -> Self:
        """By expectation propagation: each is refitted, in rounds, against all the others."""
        factors = cls(duels.slopes.astype(np.float64), *np.zeros((2, len(duels.leads))))
        slopes, precisions, pulls = factors
        for _ in range(_ROUNDS if len(slopes) else 0):
            mean, covariance = factors.moments()
            variance = np.einsum("ij,ij->i", slopes @ covariance, slopes)
            own = np.maximum(1 - variance * precisions, 1e-6)
            centre, variance = (slopes @ mean - variance * pulls) / own, variance / own

            slope, bend = duels.slants(centre, variance, noise)
            left = np.maximum(1 - variance * bend, 1e-2)
            precisions += _DAMPING * (bend / left - precisions)
            pulls += _DAMPING * ((slope + centre * bend) / left - pulls)
        return factors

    def without_last(self, duels: int) -> Self:
        return type(self)(*(column[:-duels] for column in self))

    def moments(self) -> tuple[Doubles, Doubles]:
        """The mix's mean and covariance."""
        prior = np.eye(self.slopes.shape[1])
        covariance = np.linalg.inv(prior + (self.slopes.T * self.precisions) @ self.slopes)
        return covariance @ (self.pulls @ self.slopes), np.asarray(covariance)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Mixes, as columns."""
        mean, covariance = self.moments()
        scatter = rng.standard_normal((len(mean), count))
        return np.asarray(np.linalg.cholesky(covariance) @ scatter + mean[:, None], np.float32)


@numba.vectorize([numba.float64(numba.float64)], cache=True)  # type: ignore
def _normal_cdf(z: Any) -> Any:
    return math.erfc(-z / math.sqrt(2)) / 2
