"""Algorithm 2 of Karbasi, Ioannidis and Massoulié, "Hot or Not".

x ← s;  R ← the distance from x to the farthest item in demand
while x ≠ t:
    complete x to an (R/4)-net of the ball Bₓ(R)
    x ← the point of the net closest to t
    R ← the least radius at which Bₓ holds all the demand of Bₓ(R/4)
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from warmer_server.engine.arrays import Arrays, Slots
from warmer_server.engine.orderings import neighbours
from warmer_server.engine.policies import greedy
from warmer_server.engine.policies.descent import Descent, Walk
from warmer_server.engine.policy import Goal, Hunt, UnsuitableError
from warmer_server.engine.spaces import Space

_BLOCK = 64


class Ball(NamedTuple):
    items: Slots
    """In the order in which the net tries them."""
    radius: float


@dataclass(frozen=True, kw_only=True)
class EpsilonNet(Descent):
    """Needs a true metric, but of the demand only its support.

    In many dimensions a net holds most of its ball, so it is built a screen at a time: the net so
    far is whatever this stage has shown.
    """

    def check(self, space: Space, goal: Goal) -> None:
        greedy.require_target_in_catalog("epsilon_net", goal)
        if not space.is_metric:
            raise UnsuitableError(
                "epsilon_net relies on the triangle inequality, which is known to hold only in a "
                "catalog with vectors: upload vectors, or use auto or memoryless"
            )

    def challengers(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        items, radius = ball(hunt, walk)
        asked = greedy.shown_on(hunt.history[walk.stage_began :])
        in_net = greedy.mask_of(hunt, np.append(asked, [walk.centre, walk.current]))
        if radius == 0:  # Only duplicates remain, and no answer can tell them apart.
            return items[~in_net[items]]
        # Whatever comes before the net's latest point was found to be covered already.
        tried = np.flatnonzero(in_net[items] & (items != walk.centre)).max(initial=-1)
        net = np.flatnonzero(in_net)
        return _extend(hunt.space, net, items[tried + 1 :], radius / 4, hunt.choices - 1)

    def next_stage(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Walk | None:
        radius = ball(hunt, walk).radius
        return walk.deeper(hunt)._replace(bound=radius / 4) if radius > 0 else None


def ball(hunt: Hunt, walk: Walk) -> Ball:
    """The items in demand within the walk's bound, and the least radius that holds them."""
    key = (EpsilonNet, hunt.space.token, hunt.pool.token, walk.centre, walk.bound, walk.seed)
    found = hunt.memo.get(key)
    if found is None:
        items, distances = neighbours(hunt, walk.centre)
        wanted = hunt.pool.demand[items] > 0
        inside = (distances <= walk.bound) & (wanted if wanted.any() else True)
        # Shuffling every slot gives an order that a change of filters leaves alone.
        order = np.random.default_rng(walk.seed).permutation(len(hunt.space))
        found = {
            "items": order[greedy.mask_of(hunt, items[inside])[order]],
            "radius": distances[inside].max(initial=0, keepdims=True),
        }
        hunt.memo.put(key, found)
    return Ball(found["items"], found["radius"].item())


def _extend(space: Space, net: Slots, candidates: Slots, epsilon: float, count: int) -> Slots:
    """Up to `count` more points, taken greedily, each over ε from the net and from each other."""
    size = len(net)
    start, block = 0, _BLOCK
    while start < len(candidates) and len(net) < size + count:
        uncovered = candidates[start : start + block]
        uncovered = uncovered[space.distances(net, uncovered).min(axis=0) > epsilon]
        while len(uncovered) and len(net) < size + count:
            net, uncovered = np.append(net, uncovered[0]), uncovered[1:]
            uncovered = uncovered[space.distances(net[-1:], uncovered)[0] > epsilon]
        start, block = start + block, min(2 * block, _BLOCK**2)
    return net[size:]
