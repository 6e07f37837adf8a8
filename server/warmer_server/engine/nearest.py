"""Which item is nearest to a target that is not in the catalog.

Such a target lies among the items that the belief favours, but at none of them. A point's squared
distances are, up to a constant, an affine mix of those of the points around it. So the unknown is
that mix, and each answer is a linear constraint on it. Distances are all that this needs.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.belief import Belief
from warmer_server.engine.design import most_telling
from warmer_server.engine.evidence import Contests, Levels
from warmer_server.engine.kernels import squared_distances
from warmer_server.engine.mix import Duels, Factors
from warmer_server.engine.policy import Hunt, Noise
from warmer_server.engine.sampling import heaviest

# The items that may be the nearest. The first of them are the ones that the target is a mix of.
_CONTENDERS, _LANDMARKS = 400, 96
# The target may stray this many times as far as the landmarks do. Less makes it overconfident.
_REACH = 1.3
_DRAWS = 256
_SCREENS_HEEDED = 200
_LEAST_SHARE = 1e-5


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Draws of where the target may be."""

    items: Slots
    chance: Floats
    """Per item, that it is the nearest."""
    gaps: Floats
    """(items, draws): squared distances, up to a constant for each draw, scaled to about 1."""
    noise: Noise
    state: bytes
    """The chance of each kind of respondent, for the next step to carry on from."""

    @classmethod
    def of(cls, belief: Belief, hunt: Hunt, state: bytes, rng: np.random.Generator) -> Self:
        luck = 1 - rng.random(len(belief.items), np.float32)
        places = heaviest(belief.weight / luck, _CONTENDERS)
        items = belief.items[places]
        contests = Contests.of(hunt.history[-_SCREENS_HEEDED:])
        gaps = squared_distances(hunt.space, np.append(contests.items, items), items[:_LANDMARKS])
        gaps /= gaps[len(contests.items) :][:_LANDMARKS].mean()
        usual = gaps.mean(axis=1)
        swings = (gaps - usual[:, None]) * np.float32(_REACH / math.sqrt(gaps.shape[1]))

        levels = Levels.around(None)
        shares = np.frombuffer(state, "<f4") if state else levels.prior
        # Averaging the errors lets the vaguer kinds count until they have been ruled out.
        noise = Noise(float(shares @ levels.sharpness**-2) ** -0.5, float(shares @ levels.lapse))
        duels = Duels.of(contests, usual, swings)
        factors = Factors.fitted(duels, noise)
        drawn = usual[-len(items) :, None] + swings[-len(items) :] @ factors.draw(_DRAWS, rng)
        wins = np.bincount(drawn.argmin(axis=0), minlength=len(items))
        chance = wins / _DRAWS * min(belief.chance[places].sum(), 1)

        # A respondent is judged only by answers that were foreseen: in hindsight, some point
        # explains nearly any of them.
        if latest := len(Contests.of(hunt.history[-1:]).trust):
            news = duels.last(latest)
            mixes = factors.without_last(len(news.leads)).draw(_DRAWS, rng)
            shares = shares * news.likelihoods(mixes, levels)
            shares = np.maximum(shares / shares.sum(), _LEAST_SHARE)
        return cls(items, chance.astype(np.float32), drawn, noise, shares.astype("<f4").tobytes())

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
