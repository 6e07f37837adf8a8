"""Algorithm 1 of Karbasi, Ioannidis and Massoulié, "Hot or Not".

x ← s
while x ≠ t:
    sample y with probability ∝ μ(y) / μ(Bₓ(d(x, y)))        (8)
    x ← Oracle(x, y, t)
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.analysis.demand import shares
from warmer_server.engine.arrays import Arrays, Slots
from warmer_server.engine.orderings import neighbours
from warmer_server.engine.policies import greedy
from warmer_server.engine.policy import Goal, Hunt, Step
from warmer_server.engine.spaces import Space

# The paper never proposes an item without demand. Here such items share up to this much of it.
_UNWANTED_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class Memoryless(greedy.Greedy):
    """Remembers only the current item, and needs only orderings. Nothing can strand it."""

    def check(self, space: Space, goal: Goal) -> None:
        greedy.require_target_in_catalog("memoryless", goal)

    def step(self, prepared: Arrays, hunt: Hunt, state: bytes, rng: np.random.Generator) -> Step:
        if state:
            x = greedy.stand_in(hunt, greedy.winner(hunt.history[-1], int.from_bytes(state)))
        else:
            x = self.first_item(hunt, rng)
        return greedy.contest(x, _sample(hunt, x, rng), x.to_bytes(4))


def _sample(hunt: Hunt, x: int, rng: np.random.Generator) -> Slots:
    """Challengers from (8), without replacement, and none just skipped if others can fill in."""
    others, weights = neighbours(hunt, x).items[1:], _weights(hunt, x)[1:]
    if hunt.history and not greedy.was_answered(hunt.history[-1]):
        fresh = ~np.isin(others, hunt.history[-1].shown)
        if fresh.sum() >= hunt.choices - 1:
            others, weights = others[fresh], weights[fresh]
    if len(others) < hunt.choices:
        return others
    return rng.choice(others, hunt.choices - 1, replace=False, p=weights / weights.sum())


def _weights(hunt: Hunt, x: int) -> NDArray[np.float64]:
    """μ(y) / μ(Bₓ(d(x, y))), for each of x's neighbours y."""
    key = (Memoryless, hunt.space.token, hunt.pool.token, x)
    found = hunt.memo.get(key)
    if found is None:
        items, distances = neighbours(hunt, x)
        mu = shares(hunt.pool.demand[items])
        if unwanted := np.count_nonzero(mu == 0):
            mu[mu == 0] = min(mu[mu > 0].min(), _UNWANTED_SHARE / unwanted)
        # Balls are closed, so each takes in every item that ties with its rim.
        rims = np.searchsorted(distances, distances, side="right") - 1
        found = {"weights": mu / mu.cumsum()[rims]}
        hunt.memo.put(key, found)
    return found["weights"]
