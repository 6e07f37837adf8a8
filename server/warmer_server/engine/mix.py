"""Narrows down a chart's mix, from picks whose margins are linear in it."""

import math
from typing import Any, NamedTuple, Self

import numba
import numpy as np

from warmer_server.engine.arrays import Doubles, Floats, Slots
from warmer_server.engine.chart import Chart
from warmer_server.engine.evidence import Contests
from warmer_server.engine.policy import Noise

_ROUNDS, _DAMPING = 6, 0.7
# At sharpness γ, a log of squared distance is misjudged by a normal error of this much over γ.
_BLUR = 3.4


class Duels(NamedTuple):
    """Each winner against each of its rivals, both as rows of a chart."""

    winners: Slots
    rivals: Slots
    counts: Slots
    """Per contest, its duels."""
    trust: Floats

    @classmethod
    def of(cls, contests: Contests, first_row: int) -> Self:
        rows, firsts = contests.entrants + first_row, contests.bounds[:-1]
        counts = np.diff(contests.bounds) - 1
        return cls(rows[firsts].repeat(counts), np.delete(rows, firsts), counts, contests.trust)

    def slants(
        self, margins: Doubles, variance: Doubles, gaps: Doubles, noise: Noise
    ) -> tuple[Doubles, Doubles]:
        """The slope and the bend of the log-likelihood in each duel, at this belief about it.

        Args:
            gaps: Per row, its squared distance from the target. People err in proportion to it.
        """
        errors = (_BLUR / noise.sharpness) ** 2 * gaps[self.winners] * gaps[self.rivals]
        spread = np.sqrt(variance + errors)
        z = (margins / spread).clip(-6, 6)
        won, looks = _normal_cdf(z), self.trust * (1 - noise.lapse)
        won_all = 1 / (1 + np.add.reduceat(1 / won - 1, self.counts.cumsum() - self.counts))
        heeded = looks * won_all / (looks * won_all + (1 - looks) / (self.counts + 1))

        hazard = np.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * won)
        push = heeded.repeat(self.counts) * hazard / spread
        # One misjudged winner explains all the duels of its contest, so they count for less.
        slope = push * (won_all.repeat(self.counts) / won) ** (errors / spread**2)
        return slope, (slope * (push + z / spread)).clip(min=0)


class Mix(NamedTuple):
    """A Gaussian belief about the mix."""

    mean: Doubles
    covariance: Doubles

    @classmethod
    def fitted(cls, chart: Chart, duels: Duels, noise: Noise) -> Self:
        """By expectation propagation: a Gaussian factor stands in for each duel, and each is
        refitted, in rounds, against all the others."""
        leads = chart.usual[duels.rivals] - chart.usual[duels.winners]
        slopes = (chart.swings[duels.rivals] - chart.swings[duels.winners]).astype(np.float64)
        precisions, pulls = np.zeros((2, len(leads)))
        prior = np.eye(slopes.shape[1])
        mix = cls(np.zeros(len(prior)), prior)
        for _ in range(_ROUNDS if len(leads) else 0):
            variance = np.einsum("ij,ij->i", slopes @ mix.covariance, slopes)
            own = np.maximum(1 - variance * precisions, 1e-6)
            centre, variance = (slopes @ mix.mean - variance * pulls) / own, variance / own

            slope, bend = duels.slants(leads + centre, variance, chart.expected_gaps(*mix), noise)
            left = np.maximum(1 - variance * bend, 1e-2)
            precisions += _DAMPING * (bend / left - precisions)
            pulls += _DAMPING * ((slope + centre * bend) / left - pulls)
            covariance = np.asarray(np.linalg.inv(prior + (slopes.T * precisions) @ slopes))
            mix = cls(covariance @ (pulls @ slopes), covariance)
        return mix

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Mixes, as columns."""
        scatter = np.linalg.cholesky(self.covariance) @ rng.standard_normal((len(self.mean), count))
        return np.asarray(scatter + self.mean[:, None], np.float32)


@numba.vectorize([numba.float64(numba.float64)], cache=True)  # type: ignore
def _normal_cdf(z: Any) -> Any:
    return math.erfc(-z / math.sqrt(2)) / 2
