"""Ranwalk, from Goyal, Lifshits and Schütze, "Disorder Inequality".

    p ← a random item
    for k = 1 to log n:
        draw 3D(log log n + 1) items from p's min(n, 3Dn/2ᵏ)-neighbourhood
        p ← the closest of them to the target q
    if rank_p(q) > D, start over; otherwise return the closest in p's D²-neighbourhood

Nobody can be asked for rank_p(q), so the last line becomes one more stage: `_suspects`.
"""

import math
from dataclasses import dataclass

import numpy as np

from warmer_server.engine.arrays import Arrays, Slots
from warmer_server.engine.orderings import neighbours, rank_table
from warmer_server.engine.policies import rank_descent
from warmer_server.engine.policies.descent import Walk
from warmer_server.engine.policy import Goal, Hunt
from warmer_server.engine.spaces import Space, VectorSpace


@dataclass(frozen=True, kw_only=True)
class Ranwalk(rank_descent.RankDescent):
    def check(self, space: Space, goal: Goal) -> None:
        super().check(space, goal)
        rank_descent.require_rankable("ranwalk", space)

    def prepare(self, space: Space) -> Arrays:
        # Row s holds the rank of s as seen from each item, which is how `_suspects` reads it.
        return {"ranks_of": np.ascontiguousarray(rank_table(space).T)}

    def stages(self, prepared: Arrays, hunt: Hunt) -> int:
        return super().stages(prepared, hunt) + 1

    def links(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        log_n = super().stages(prepared, hunt)
        if walk.stage > log_n:
            return self._suspects(prepared, hunt, walk)
        return self.random_links(hunt, walk, 3 * self.disorder * (math.log(log_n) + 1), walk.seed)

    def _suspects(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        """The items that could still be nearest the target q, those near the current p first.

        Suppose that x is, and that its j-th neighbour s has lost to p. Then, counting q itself,

            rank_q(p) + 1 ≤ rank_q(s) ≤ D(rank_x(q) + rank_x(s)) ≤ D(D + j + 1)
            rank_p(x) ≤ D(rank_q(p) + 1) ≤ D²(D + j + 1)

        So each loser clears the items around it, and the more of them the farther it is from p.
        """
        ranks_of = prepared["ranks_of"]
        # The table says nothing of items that have been added or moved since it was made.
        known = np.arange(len(hunt.space)) < len(ranks_of)
        if isinstance(hunt.space, VectorSpace):
            known[hunt.space.changed] = False
        losers = np.flatnonzero(rank_descent.beaten(hunt, walk) & known)
        j = np.full(len(known), np.inf)
        if len(losers):
            j[known] = ranks_of[losers].min(axis=0)[known[: len(ranks_of)]]
        x = neighbours(hunt, walk.current).items
        return x.compress(np.arange(len(x)) <= self.disorder**2 * (self.disorder + j[x] + 1))
