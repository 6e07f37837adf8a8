"""Arwalk, from Goyal, Lifshits and Schütze, "Disorder Inequality".

beforehand, for every item p and every k up to log n:
    link p to 3D(log log n + log 1/δ) random items of its min(n, 3Dn/2ᵏ)-neighbourhood
p ← a random item
for k = 1 to log n:
    p ← the closest to the target of p's links for k
"""

import math
from dataclasses import dataclass

from warmer_server.engine.arrays import Arrays, Slots
from warmer_server.engine.policies.descent import Walk
from warmer_server.engine.policies.rank_descent import RankDescent
from warmer_server.engine.policy import Hunt, UnsuitableError

# The same for every search, so the links are as fixed as a stored table's. Drawing them only when
# a walk gets there spares the quadratic work of filling it, and lets them follow the pool.
_TABLE_SEED = 0


@dataclass(frozen=True, kw_only=True)
class Arwalk(RankDescent):
    error_probability: float = 0.1
    """δ: how often a walk may miss the nearest item."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.error_probability < 1:
            raise UnsuitableError(
                f"error_probability is {self.error_probability:g}: "
                "give a number above 0 and below 1"
            )

    def links(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        log_n = self.stages(prepared, hunt)
        count = 3 * self.disorder * (math.log(log_n) - math.log(self.error_probability))
        return self.random_links(hunt, walk, count, _TABLE_SEED)
