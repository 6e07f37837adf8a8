"""Which item is nearest to a target that is not in the catalog.

Such a target lies among the items that the belief favours, but at none of them. So those items make
a chart, and each answer narrows down the target's place on it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.belief import Belief
from warmer_server.engine.chart import Chart
from warmer_server.engine.design import most_telling
from warmer_server.engine.evidence import KEEN, Contests
from warmer_server.engine.forecasts import KINDS, forecast, shares_after
from warmer_server.engine.mix import Duels, Mix
from warmer_server.engine.policy import Hunt, Noise
from warmer_server.engine.sampling import heaviest

# The items that may be the nearest. The first of them are the chart's landmarks.
_CONTENDERS, _LANDMARKS = 400, 96
_DRAWS = 256
_SCREENS_HEEDED = 200

# The same picks pin the target down if they are keen, and hardly place it if they are vague. So
# each of the two camps of kinds gets draws of its own, unless it is this unlikely.
_CAMP = (KINDS.sharpness == KEEN).astype(np.int64)
_UNLIKELY = 0.01


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Draws of where the target may be."""

    items: Slots
    chance: Floats
    """Per item, that it is the nearest."""
    leads: Floats
    """(items, camps, draws): the log of each one's squared distance over the nearest one's."""
    shares: Floats
    """The chance of each kind of respondent."""

    @classmethod
    def of(cls, belief: Belief, hunt: Hunt, state: bytes, rng: np.random.Generator) -> Self:
        luck = 1 - rng.random(len(belief.items), np.float32)
        places = heaviest(belief.weight / luck, _CONTENDERS)
        items = belief.items[places]
        contests = Contests.of(hunt.history[-_SCREENS_HEEDED:])
        chart = Chart.of(hunt.space, np.append(items, contests.items), min(_LANDMARKS, len(items)))
        duels = Duels.of(contests, first_row=len(items))

        def draw_leads(noise: Noise) -> Floats:
            mix, rows = Mix.fitted(chart, duels, noise), slice(len(items))
            gaps = chart.usual[rows, None] + chart.swings[rows] @ mix.draw(_DRAWS, rng)
            nearest = np.float32(chart.expected_gaps(*mix)[rows].min())
            return np.asarray(np.log1p((gaps - gaps.min(axis=0)) / nearest))

        shares = shares_after(state, hunt.history)
        camp_shares, noises = _camps(shares)
        likely = np.flatnonzero(camp_shares > _UNLIKELY)
        drawn = [draw_leads(noises[camp]) for camp in likely]
        leads = np.stack([drawn[0], drawn[-1]], axis=1)

        weights = np.repeat(camp_shares / _DRAWS, _DRAWS)
        wins = np.bincount(leads.argmin(axis=0).ravel(), weights, len(items))
        # In a large pool, the contenders also stand for items that were not weighed.
        wins *= belief.chance[places].sum() / belief.weight[places].sum()
        return cls(items, wins.clip(max=1).astype(np.float32), leads, shares)

    def best_screen(self, choices: int) -> tuple[list[int], bytes]:
        """The most telling screen among the likeliest items, and the forecast of its answer."""
        camp_shares, noises = _camps(self.shares)
        promise = self.chance + 1e-3 / (1 + self.leads.mean(axis=2) @ camp_shares)
        candidates = heaviest(promise, 2 * choices + 4)
        sharpness = np.array([[noise.sharpness] for noise in noises], np.float32)
        appeal = (self.leads[candidates] * sharpness / -2).reshape(len(candidates), -1)
        weights = np.repeat(camp_shares / np.float32(_DRAWS), _DRAWS)
        hits, lapse = np.zeros(len(candidates), np.float32), float(self.shares @ KINDS.lapse)
        screen = candidates[most_telling(appeal, weights, hits, lapse, choices)]
        state = forecast(self.shares, self.leads[screen].swapaxes(0, 1)[_CAMP])
        return self.items[screen].tolist(), state


def _camps(shares: Floats) -> tuple[Floats, list[Noise]]:
    """Each camp's chance and its noise. Averaging the errors lets the vaguer kinds count."""
    totals = np.bincount(_CAMP, shares)
    errors, lapses = (
        np.bincount(_CAMP, shares * each) / totals for each in (KINDS.sharpness**-2, KINDS.lapse)
    )
    return (totals / totals.sum()).astype(np.float32), [*map(Noise, errors**-0.5, lapses)]
