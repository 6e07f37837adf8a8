"""What the papers' policies share: the closest item so far meets challengers on every screen."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from warmer_server.engine.arrays import Mask, Slots
from warmer_server.engine.kernels import squared_gaps
from warmer_server.engine.orderings import neighbours
from warmer_server.engine.policy import Goal, Hunt, Policy, Screen, Step, UnsuitableError
from warmer_server.engine.spaces import VectorSpace


@dataclass(frozen=True, kw_only=True)
class Greedy(Policy):
    """Greedy content search, as section IV of "Hot or Not" calls it."""

    start: int | None = None
    """The first current item. By default it is the hint, or else arbitrary."""

    def first_item(self, hunt: Hunt, rng: np.random.Generator) -> int:
        if self.start is not None:
            return stand_in(hunt, self.start)
        if hunt.hint and len(hunt.hint.items):
            return stand_in(hunt, int(hunt.hint.items[0]))
        if hunt.hint and hunt.hint.points is not None and isinstance(hunt.space, VectorSpace):
            pool = np.flatnonzero(hunt.pool.allowed)
            return int(pool[squared_gaps(hunt.hint.points[:1], hunt.space.points, pool).argmin()])
        return self.arbitrary_item(hunt, rng)

    def arbitrary_item(self, hunt: Hunt, rng: np.random.Generator) -> int:
        return random_item(hunt, rng)


def require_target_in_catalog(name: str, goal: Goal) -> None:
    if goal is Goal.NEAREST:
        raise UnsuitableError(
            f'{name} ends only when it shows the target, so it cannot serve goal "nearest": '
            "use auto, ranwalk, arwalk or combinatorial_net"
        )


def random_item(hunt: Hunt, rng: np.random.Generator) -> int:
    return int(rng.choice(np.flatnonzero(hunt.pool.allowed)))


def stand_in(hunt: Hunt, item: int) -> int:
    """The item itself or, if it is outside the pool, the nearest that is inside."""
    return item if hunt.pool.allowed[item] else int(neighbours(hunt, item).items[0])


def winner(screen: Screen, current: int) -> int:
    """The item that the votes put first, weighed by trust. A tie or a skip keeps the current."""
    tally = defaultdict(float, {current: 0.0})
    for vote in screen.votes:
        if vote.picks:
            tally[vote.picks[0]] += vote.trust
    return max(tally, key=tally.__getitem__)


def was_answered(screen: Screen) -> bool:
    return any(vote.picks for vote in screen.votes)


def shown_on(screens: Iterable[Screen]) -> Slots:
    """Every item of these screens, as often as it was shown."""
    return np.fromiter(chain.from_iterable(screen.shown for screen in screens), np.int64)


def mask_of(hunt: Hunt, items: Slots) -> Mask:
    mask = np.zeros(len(hunt.space), bool)
    mask[items] = True
    return mask


def contest(current: int, challengers: Slots, state: bytes) -> Step:
    return Step([current, *challengers.tolist()], [(current, math.nan)], state)
