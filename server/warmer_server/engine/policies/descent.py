"""Searches that narrow in stages: each finds the closest of some items, and moves there.

The papers assume that every answer is right. After a wrong one, a walk can run out of stages
without having shown the target. It then sweeps the least shown items near where it stands, for as
many screens as it has just spent, and starts over. So every item is reached, in at most about
twice the screens of a plain scan plus one walk.
"""

import math
import struct
from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Arrays, Slots
from warmer_server.engine.orderings import neighbours
from warmer_server.engine.policies import greedy
from warmer_server.engine.policy import Goal, Hunt, Step

_PACKED = struct.Struct("<7If")


class Walk(NamedTuple):
    """One attempt, from a starting item down. What it has asked so far is in the history."""

    current: int
    """The closest item so far."""
    centre: int
    """The item that was current when this stage began."""
    seed: int
    began: int
    """How many screens came before this walk."""
    stage_began: int
    stage: int = 1
    sweeps_until: int = 0
    """Zero until the walk is stranded."""
    bound: float = math.inf
    """How far from the centre the target can be, for a policy that knows distances."""

    @classmethod
    def starting(cls, item: int, hunt: Hunt, rng: np.random.Generator) -> Self:
        now = len(hunt.history)
        return cls(item, item, seed=int(rng.integers(2**32)), began=now, stage_began=now)

    @classmethod
    def unpack(cls, state: bytes) -> Self:
        return cls(*_PACKED.unpack(state))

    def pack(self) -> bytes:
        return _PACKED.pack(*self)

    def deeper(self, hunt: Hunt) -> Self:
        now = len(hunt.history)
        return self._replace(centre=self.current, stage=self.stage + 1, stage_began=now)


@dataclass(frozen=True, kw_only=True)
class Descent(greedy.Greedy):
    @abstractmethod
    def challengers(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Slots:
        """The items of the pool that this stage has yet to ask about, or at least a screenful."""

    @abstractmethod
    def next_stage(self, prepared: Arrays, hunt: Hunt, walk: Walk) -> Walk | None:
        """The walk at the start of its next stage, or None after the last."""

    def step(self, prepared: Arrays, hunt: Hunt, state: bytes, rng: np.random.Generator) -> Step:
        now = len(hunt.history)
        if state:
            walk = _resume(Walk.unpack(state), hunt, rng)
        else:
            walk = Walk.starting(self.first_item(hunt, rng), hunt, rng)

        while not walk.sweeps_until:
            challengers = self.challengers(prepared, hunt, walk)
            if len(challengers):
                return _screen(hunt, walk, challengers[: hunt.choices - 1])
            if deeper := self.next_stage(prepared, hunt, walk):
                walk = deeper
            elif hunt.goal is Goal.NEAREST and _has_grounds(hunt, walk):
                return Step([], [(walk.current, math.nan)])
            else:
                walk = walk._replace(sweeps_until=now + max(1, now - walk.began))
        return _screen(hunt, walk, np.empty(0, np.int64))


def _resume(walk: Walk, hunt: Hunt, rng: np.random.Generator) -> Walk:
    if walk.sweeps_until == len(hunt.history):
        return Walk.starting(greedy.random_item(hunt, rng), hunt, rng)
    current = greedy.winner(hunt.history[-1], walk.current)
    if not hunt.pool.allowed[current]:
        # Whatever lost to this item may be the closest again.
        return Walk.starting(greedy.stand_in(hunt, current), hunt, rng)
    return walk._replace(current=current)


def _has_grounds(hunt: Hunt, walk: Walk) -> bool:
    """Whether the current item is a result: a walk of nothing but skips has found nothing out."""
    answered = any(map(greedy.was_answered, hunt.history[walk.began :]))
    return answered or np.count_nonzero(hunt.pool.allowed) == 1


def _screen(hunt: Hunt, walk: Walk, challengers: Slots) -> Step:
    """Fills any places left with the least shown items, those nearest the current one first."""
    if spare := hunt.choices - 1 - len(challengers):
        shown = greedy.shown_on(hunt.history)
        near = neighbours(hunt, walk.current).items[1 : len(shown) + hunt.choices]
        near = near[~greedy.mask_of(hunt, challengers)[near]]
        times = np.bincount(shown, minlength=len(hunt.space))[near]
        challengers = np.append(challengers, near[times.argsort(kind="stable")[:spare]])
    return greedy.contest(walk.current, challengers, walk.pack())
