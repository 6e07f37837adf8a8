"""The default policy: keep a belief about the target, and ask what is worth the most."""

from dataclasses import dataclass

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.belief import Belief
from warmer_server.engine.design import best_screen
from warmer_server.engine.nearest import Whereabouts
from warmer_server.engine.policy import Goal, Hunt, Policy, Step
from warmer_server.engine.sampling import heaviest
from warmer_server.engine.shortlist import WEIGHED_WHOLE
from warmer_server.engine.spaces import Space, VectorSpace
from warmer_server.engine.tree import Tree

CONFIDENT = 0.9
"""A search for the nearest item stops once its best guess is this likely."""

_GUESSES = 5


@dataclass(frozen=True)
class Auto(Policy):
    def prepare(self, space: Space) -> Arrays:
        if isinstance(space, VectorSpace) and len(space) > WEIGHED_WHOLE:
            return Tree.over(space.points).to_arrays()
        return {}

    def step(self, prepared: Arrays, hunt: Hunt, state: bytes, rng: np.random.Generator) -> Step:
        belief = Belief.after(prepared, hunt)
        if hunt.goal is Goal.FIND:
            shown = best_screen(hunt.space, belief, hunt.choices, rng)
            return Step(shown, _guesses(belief.items, belief.chance))
        target = Whereabouts.of(belief, hunt, state, rng)
        guesses = _guesses(target.items, target.chance)
        if target.chance.max() >= CONFIDENT:
            return Step([], guesses)
        shown, state = target.best_screen(hunt.choices)
        return Step(shown, guesses, state)


def _guesses(items: Slots, chance: Floats) -> list[tuple[int, float]]:
    best = heaviest(chance, _GUESSES)
    return list(zip(items[best].tolist(), chance[best].tolist(), strict=True))
