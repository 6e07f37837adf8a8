"""What the policies of Goyal, Lifshits and Schütze, "Disorder Inequality", share.

They know only ranks, and assume of the items and the target that, for some constant D,

    rank_r(s) ≤ D · (rank_p(r) + rank_p(s))

Stage k then reaches one of about the n/2ᵏ items nearest the target, so log n stages end the walk.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from warmer_server.engine.arrays import Arrays, Mask, Slots
from warmer_server.engine.orderings import neighbours
from warmer_server.engine.policies import greedy
from warmer_server.engine.policies.descent import Descent, Walk
from warmer_server.engine.policy import Goal, Hunt, UnsuitableError
from warmer_server.engine.spaces import BlankSpace, Space

MAX_RANKED_ITEMS = 10_000
"""The most items for a policy that prepares by sorting all of them from each."""
MAX_DISORDER = 1_000_000


@dataclass(frozen=True, kw_only=True)
class RankDescent(Descent):
    disorder: float = 1.5
    """D. The guarantees need the worst case, which on real data makes every stage a full scan."""

    def __post_init__(self) -> None:
        if not 1 <= self.disorder <= MAX_DISORDER:
            raise UnsuitableError(
                f"disorder is {self.disorder:g}: give a number from 1 to {MAX_DISORDER:,}"
            )

    def check(self, space: Space, goal: Goal) -> None:
        if isinstance(space, BlankSpace):
            raise UnsuitableError(
                "this policy walks from items to similar ones, and nothing is known yet of which "
                "are similar: add comparisons and learn, or use auto or memoryless"
            )

    @abstractmethod
    def links(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        """The items of the pool among which this stage finds the closest."""

    def stages(self, prepared: Arrays, hunt: Hunt) -> int:
        return halvings(pool_size(hunt))

    def challengers(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        # A skipped item may come up again in a later stage, though never on the very next screen.
        recent = greedy.shown_on(hunt.history[max(walk.stage_began - 1, walk.began) :])
        settled = beaten(hunt, walk) | greedy.mask_of(hunt, np.append(recent, walk.current))
        links = self.links(prepared, hunt, walk)
        return links[~settled[links]]

    def next_stage(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Walk | None:
        return walk.deeper(hunt) if walk.stage < self.stages(prepared, hunt) else None

    def random_links(self, hunt: Hunt, walk: Walk, count: float, seed: int) -> Slots:
        """`count` random items from the centre's min(n, 3Dn/2ᵏ)-neighbourhood, at stage k."""
        reach = 3 * self.disorder * math.ceil(pool_size(hunt) / 2**walk.stage)
        near = neighbourhood(hunt, walk.centre, reach)
        rng = np.random.default_rng([seed, walk.centre, walk.stage])
        return rng.choice(near, min(math.ceil(count), len(near)), replace=False)


def require_rankable(name: str, space: Space) -> None:
    if len(space) > MAX_RANKED_ITEMS:
        raise UnsuitableError(
            f"{name} sorts every item from every other, so it takes catalogs of up to "
            f"{MAX_RANKED_ITEMS:,} items, deleted ones included, and this one has "
            f"{len(space):,}: use auto or arwalk"
        )


def pool_size(hunt: Hunt) -> int:
    return int(np.count_nonzero(hunt.pool.allowed))


def halvings(size: int) -> int:
    """The slides' log n."""
    return max(1, math.ceil(math.log2(size)))


def neighbourhood(hunt: Hunt, item: int, rank: float) -> Slots:
    """The items of the pool up to this rank, as seen from one of them."""
    return neighbours(hunt, item).items[: int(rank) + 1]


def beaten(hunt: Hunt, walk: Walk) -> Mask:
    """The items that this walk's answers put farther from the target than the current one."""
    answered = filter(greedy.was_answered, hunt.history[walk.began :])
    mask = greedy.mask_of(hunt, greedy.shown_on(answered))
    mask[walk.current] = False
    return mask
