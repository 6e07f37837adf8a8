"""Which item is the target, and how well the respondent answers, given all answers so far."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.evidence import Levels
from warmer_server.engine.fitter import Fitter
from warmer_server.engine.kernels import squared_distances
from warmer_server.engine.policy import Goal, Hunt
from warmer_server.engine.prior import Prior
from warmer_server.engine.sampling import from_logs
from warmer_server.engine.shortlist import shortlist

OVERLOOK = 0.05
"""The assumed chance that a respondent misses the target on the screen."""
MISTAKE = 0.002
"""The same for an item that they pick, and so have looked at."""

# In an average of sharpnesses a flawless respondent counts as this, or would swamp the others.
_KEENEST = 128


@dataclass(frozen=True, eq=False)
class Belief:
    items: Slots
    """The pool or a sample of it, in ascending order."""
    chance: Floats
    """Per item, that it is the target."""
    weight: Floats
    """Per item, that the target is it or one that it stands for. These sum to 1."""
    levels: Levels
    level_shares: Floats
    """(levels, items): the chance of each level, were that item the target."""

    @classmethod
    def after(cls, prepared: Arrays, hunt: Hunt) -> Self:
        prior, fitter, levels = Prior(hunt), Fitter(hunt), Levels.around(hunt.noise)
        items, stands_for = shortlist(prepared, hunt, prior, fitter)
        measure = partial(squared_distances, hunt.space)
        fit = fitter.fit(("items", hunt.noise), items, levels, measure)
        logs = fit[-1].copy()
        if hunt.goal is Goal.FIND:
            shown = [item for screen in hunt.history for item in screen.shown]
            picked = [item for s in hunt.history for vote in s.votes for item in vote.picks]
            _discount(logs, items, shown, OVERLOOK)
            _discount(logs, items, picked, MISTAKE / OVERLOOK)
        chance = from_logs(logs)
        chance *= prior.demand(items)
        chance *= prior.pull_on_items(items)
        weight = chance if stands_for is None else chance * stands_for
        total = weight.sum()
        return cls(items, chance / total, weight / total, levels, fit[:-1])

    def noise(self, places: Slots) -> tuple[Floats, Floats]:
        """The sharpness and lapse to expect, were each of these the target."""
        shares = self.level_shares[:, places]
        octaves = np.log2(np.minimum(self.levels.sharpness, _KEENEST))
        return np.exp2(octaves @ shares), self.levels.lapse @ shares


def _discount(logs: Floats, items: Slots, which: list[int], factor: float) -> None:
    slots = np.array(which, np.int64)
    places = np.searchsorted(items, slots).clip(max=len(items) - 1)
    np.add.at(logs, places[items[places] == slots], np.log(np.float32(factor)))
