"""The deterministic descent of Lifshits and Zhang, which "Disorder Inequality" cites.

beforehand, for i = 0 to log n:
    level i ← a maximal set of items, no two of them within rank n/2ⁱ of each other
p ← the one item of level 0
for i = 1 to log n:
    p ← the closest to the target of the items of level i near p
"""

import math
from dataclasses import dataclass

import numpy as np

from warmer_server.engine.arrays import Arrays, Slots
from warmer_server.engine.orderings import rank_table
from warmer_server.engine.policies import rank_descent
from warmer_server.engine.policies.descent import Walk
from warmer_server.engine.policy import Goal, Hunt
from warmer_server.engine.spaces import Space


@dataclass(frozen=True, kw_only=True)
class CombinatorialNet(rank_descent.RankDescent):
    def check(self, space: Space, goal: Goal) -> None:
        super().check(space, goal)
        rank_descent.require_rankable("combinatorial_net", space)

    def prepare(self, space: Space) -> Arrays:
        """Each level grows from the one above, so all are told by the level an item joins at."""
        ranks = rank_table(space)
        apart = np.maximum(ranks, ranks.T, out=ranks)
        last = rank_descent.halvings(len(space))
        joins = np.full(len(space), last, np.uint8)
        from_net = np.full(len(space), len(space), np.uint16)
        for level in range(last):
            # Taking the farthest item each time spreads a level's items evenly.
            while from_net[item := from_net.argmax()] >= _spacing(len(space), level):
                joins[item] = level
                np.minimum(from_net, apart[item], out=from_net)
        return {"joins": joins}

    def arbitrary_item(self, hunt: Hunt, rng: np.random.Generator) -> int:
        return int(hunt.pool.allowed.argmax())

    def stages(self, prepared: Arrays, hunt: Hunt) -> int:
        return rank_descent.halvings(len(prepared["joins"]))

    def links(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        """The items of this level within reach of the centre p.

        A level of spacing r has an item within rank r of the target's nearest item, and so within
        rank D(D + r) of the target. The reach is the most that p can be from that item.
        """
        joins, level, d = prepared["joins"], walk.stage, self.disorder
        above, here = _spacing(len(joins), level - 1), _spacing(len(joins), level)
        near = rank_descent.neighbourhood(hunt, walk.centre, d * (d * (d + above) + d * (d + here)))
        if level >= self.stages(prepared, hunt):  # It holds every item, even those added since.
            return near
        near = near[near < len(joins)]
        return near.compress(joins[near] <= level)


def _spacing(size: int, level: int) -> int:
    return math.ceil(size / (1 << level))
