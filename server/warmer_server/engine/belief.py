"""Which item is the target, and how well the respondent answers, given all answers so far."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.evidence import Contests, Levels, absorb
from warmer_server.engine.kernels import squared_distances
from warmer_server.engine.policy import Hunt

OVERLOOK = 0.02
"""The assumed chance that a respondent misses the target on the screen."""

_UNPOPULAR_SHARE = 0.01
_SCREENS_AT_ONCE = 16

_levels = lru_cache(maxsize=256)(Levels.around)


@dataclass(frozen=True, eq=False)
class Belief:
    items: Slots
    """In ascending order."""
    chance: Floats
    """Per item, that it is the target."""
    levels: Levels
    fit: Floats
    """(levels, items): how well each pair explains the answers."""

    @classmethod
    def after(cls, prepared: Arrays, hunt: Hunt) -> Self:
        levels = _levels(hunt.noise)
        items, prior = _prior(hunt)
        fit = _fit(hunt, items, levels)
        chance = fit.sum(axis=0) * prior
        shown = np.array([item for screen in hunt.history for item in screen.shown], np.int64)
        places = np.searchsorted(items, shown).clip(max=len(items) - 1)
        places, times = np.unique(places[items[places] == shown], return_counts=True)
        if len(places) == len(items):
            times -= times.min()
        chance[places] *= OVERLOOK ** times.clip(max=15)
        chance /= chance.sum()
        return cls(items, chance, levels, fit)

    def noise(self, places: Slots) -> tuple[Floats, Floats]:
        """The sharpness and lapse to expect, were each of these the target."""
        fit = self.fit[:, places]
        fit /= fit.sum(axis=0)
        return np.exp(
            np.log(np.minimum(self.levels.sharpness, KEENEST)) @ fit
        ), self.levels.lapse @ fit


KEENEST = 128


def _prior(hunt: Hunt) -> tuple[Slots, Floats]:
    key = ("prior", hunt.pool.token)
    if (known := hunt.memo.get(key)) is None:
        items = np.flatnonzero(hunt.pool.allowed)
        demand = hunt.pool.demand[items].astype(np.float64)
        prior = demand / (demand.sum() or 1) + _UNPOPULAR_SHARE / len(items)
        known = {"items": items, "prior": (prior / prior.mean()).astype(np.float32)}
        hunt.memo.put(key, known)
    return known["items"], known["prior"]


def _fit(hunt: Hunt, items: Slots, levels: Levels) -> Floats:
    """Carries on from the longest beginning of the history that the memo still holds."""
    setting = ("fit", hunt.space.token, hunt.pool.token, hunt.noise)
    digests = list(accumulate(hunt.history, lambda *pair: hash(pair), initial=0))
    for done in range(len(hunt.history), 0, -1):
        if known := hunt.memo.get((setting, digests[done])):
            fit = known["fit"].copy()
            break
    else:
        done, fit = 0, np.repeat(levels.prior[:, None], len(items), axis=1)
    for start in range(done, len(hunt.history), _SCREENS_AT_ONCE):
        contests = Contests.of(hunt.history[start : start + _SCREENS_AT_ONCE])
        absorb(fit, levels, contests, squared_distances(hunt.space, contests.items, items))
    if done < len(hunt.history):
        hunt.memo.put((setting, digests[-1]), {"fit": fit})
    return fit
