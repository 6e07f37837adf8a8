"""The default policy: keep a belief about the target, and ask what is worth the most."""

from dataclasses import dataclass

import numpy as np

from warmer_server.engine.arrays import Arrays
from warmer_server.engine.belief import Belief
from warmer_server.engine.design import best_screen, likeliest
from warmer_server.engine.policy import Hunt, Policy, Step


@dataclass(frozen=True)
class Auto(Policy):
    def step(self, prepared: Arrays, hunt: Hunt, state: bytes, rng: np.random.Generator) -> Step:
        belief = Belief.after(prepared, hunt)
        top = likeliest(belief.chance, 5)
        guesses = list(zip(belief.items[top].tolist(), belief.chance[top].tolist(), strict=True))
        return Step(best_screen(hunt.space, belief, hunt.choices, rng), guesses)
