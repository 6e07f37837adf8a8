"""The answer model: how well each target, under each kind of respondent, explains the picks."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.kernels import INDEX, OUT_TABLE, ROW, TABLE, kernel
from warmer_server.engine.policy import Noise, Screen

KEEN = 1024.0
"""The sharpness of someone who always sees which item is closer."""

_RESPONDENTS = {
    Noise(2, 0.1): 0.05,
    Noise(4, 0.1): 0.1,
    Noise(8, 0.08): 0.2,
    Noise(16, 0.05): 0.1,
    Noise(KEEN, 0.2): 0.25,
    Noise(KEEN, 0.002): 0.3,
}
_LEARNED_SHARE = 0.7

_ONE = np.float32(1)
_FAINT, _OVERWHELMING = np.float32(1e-9), np.float32(1e9)
_NEVER_RULED_OUT = np.float32(1e-28)
_BLOCK = 1024


class Levels(NamedTuple):
    """The kinds of respondent that a belief weighs, by rising sharpness: each a power of two."""

    sharpness: Floats
    lapse: Floats
    prior: Floats

    @classmethod
    def around(cls, learned: Noise | None) -> Self:
        kinds = list(_RESPONDENTS.items())
        if learned:
            octave = round(math.log2(min(max(learned.sharpness, 2), KEEN)))
            usual = Noise(2**octave, min(max(learned.lapse, 0.002), 0.9))
            kinds.append((usual, _LEARNED_SHARE / (1 - _LEARNED_SHARE)))
        table = np.array(sorted((*noise, share) for noise, share in kinds), np.float32)
        return cls(*table.T.copy())


class Contests(NamedTuple):
    """Answers as arrays. Each pick is one contest, won against the items not yet picked."""

    items: Slots
    entrants: Slots
    """Positions in `items`, contest after contest, each with its winner first."""
    bounds: Slots
    """Contest c is entrants[bounds[c] : bounds[c + 1]]."""
    trust: Floats

    @classmethod
    def of(cls, screens: Sequence[Screen]) -> Self:
        positions: dict[int, int] = {}
        entrants, bounds, trust = [], [0], []
        for screen in screens:
            for vote in screen.votes:
                rivals = screen.shown
                for pick in vote.picks:
                    rivals = tuple([item for item in rivals if item != pick])
                    if rivals:
                        for item in (pick, *rivals):
                            entrants.append(positions.setdefault(item, len(positions)))
                        bounds.append(len(entrants))
                        trust.append(vote.trust)
        return cls(
            np.array(list(positions), np.int64),
            np.array(entrants, np.int64),
            np.array(bounds, np.int64),
            np.array(trust, np.float32),
        )


def absorb(fit: Floats, levels: Levels, contests: Contests, gaps: Floats) -> None:
    """Multiplies `fit` (levels, targets) by the likelihood of the contests, up to a constant.

    `gaps` holds the squared distances (contests.items, targets).
    """
    _absorb(fit, levels.sharpness, levels.lapse, *contests[1:], gaps, np.empty((17, _BLOCK), "f"))


@kernel(OUT_TABLE, ROW, ROW, INDEX, INDEX, ROW, TABLE, OUT_TABLE)
def _absorb(
    fit: Floats,
    sharpness: Floats,
    lapse: Floats,
    entrants: Slots,
    bounds: Slots,
    trust: Floats,
    gaps: Floats,
    odds: Floats,
) -> None:
    # odds[j] is how much likelier entrant j is to be picked than the winner. It starts at
    # sharpness 2, and each squaring doubles that, so no logarithm is needed.
    total = odds[0]
    for contest in range(len(trust)):
        first, size = bounds[contest], bounds[contest + 1] - bounds[contest]
        mass = np.float32(0)
        for start in range(0, fit.shape[1], _BLOCK):
            winner = gaps[entrants[first], start : start + _BLOCK]
            width = len(winner)
            for j in range(1, size):
                rival = gaps[entrants[first + j], start : start + _BLOCK]
                for i in range(width):
                    odds[j, i] = min(max(winner[i] / rival[i], _FAINT), _OVERWHELMING)
            reached = 2
            for level in range(len(sharpness)):
                if level == 0 or reached < sharpness[level]:
                    while reached < sharpness[level]:
                        reached *= 2
                        for j in range(1, size):
                            for i in range(width):
                                odds[j, i] = min(max(odds[j, i] ** 2, _FAINT), _OVERWHELMING)
                    for i in range(width):
                        total[i] = _ONE
                    for j in range(1, size):
                        for i in range(width):
                            total[i] += odds[j, i]
                looks = trust[contest] * (_ONE - lapse[level])
                by_chance = (_ONE - looks) / np.float32(size)
                weights = fit[level, start : start + _BLOCK]
                for i in range(width):
                    weights[i] *= by_chance + looks / total[i]
                    mass += weights[i]
        scale = _ONE / mass
        for level in range(len(sharpness)):
            for i in range(fit.shape[1]):
                fit[level, i] = max(fit[level, i] * scale, _NEVER_RULED_OUT)
