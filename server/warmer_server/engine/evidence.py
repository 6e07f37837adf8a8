"""The answer model: how well each target, under each kind of respondent, explains the picks."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.kernels import INDEX, OUT_ROW, OUT_TABLE, ROW, TABLE, exact_kernel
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
# Odds stay in this range so that squaring them neither overflows nor goes subnormal, which is slow.
_FAINT, _OVERWHELMING = np.float32(1e-9), np.float32(1e9)
# No level falls under this share, so a respondent who starts to take care is soon believed.
_LEAST_SHARE = np.float32(1e-6)
# This many targets are worked on at once, so that their odds stay in the processor's cache.
_BLOCK = 512


class Levels(NamedTuple):
    """The kinds of respondent that a belief weighs, by rising sharpness: each a power of two."""

    sharpness: Floats
    lapse: Floats
    prior: Floats

    @classmethod
    def of(cls, shares: Mapping[Noise, float]) -> Self:
        table = np.array(sorted((*noise, share) for noise, share in shares.items()), np.float32)
        sharpness, lapse, prior = table.T.copy()
        return cls(sharpness, lapse, prior / prior.sum())

    @classmethod
    @lru_cache(maxsize=256)
    def around(cls, learned: Noise | None) -> "Levels":
        """The usual kinds, and above all the one that the catalog has learned to expect."""
        shares = dict(_RESPONDENTS)
        if learned:
            octave = round(math.log2(min(max(learned.sharpness, 2), KEEN)))
            usual = Noise(2**octave, min(max(learned.lapse, 0.002), 0.9))
            shares[usual] = shares.get(usual, 0) + _LEARNED_SHARE / (1 - _LEARNED_SHARE)
        return cls.of(shares)


class Contests(NamedTuple):
    """Answers as arrays. Each pick is one contest, won against the items not yet picked."""

    items: Slots
    """Everything shown, screen after screen."""
    entrants: Slots
    """Positions in `items`, contest after contest, each with its winner first."""
    bounds: Slots
    """Contest c is entrants[bounds[c] : bounds[c + 1]]."""
    trust: Floats

    @classmethod
    def of(cls, screens: Sequence[Screen]) -> Self:
        items: list[int] = []
        entrants, bounds, trust = [], [0], []
        for shown, votes in screens:
            for vote in votes:
                rivals = list(range(len(items), len(items) + len(shown)))
                for pick in vote.picks[: len(shown) - 1]:
                    winner = len(items) + shown.index(pick)
                    rivals.remove(winner)
                    entrants += [winner, *rivals]
                    bounds.append(len(entrants))
                    trust.append(vote.trust)
            items += shown
        return cls(
            np.array(items, np.int64),
            np.array(entrants, np.int64),
            np.array(bounds, np.int64),
            np.array(trust, np.float32),
        )


def blank_fit(levels: Levels, targets: int) -> Floats:
    """The fit before any answer.

    A fit has a column for each target. Its last row is the log-likelihood of the answers, were
    that the target, and the rows above give the chance of each level in that case.
    """
    fit = np.zeros((len(levels.prior) + 1, targets), np.float32)
    fit[:-1] = levels.prior[:, None]
    return fit


def absorb(fit: Floats, levels: Levels, contests: Contests, gaps: Floats) -> None:
    """Updates a fit by Bayes' rule. No column's result depends on which others are there.

    Args:
        gaps: The squared distances (contests.items, targets).
    """
    likelihoods = np.zeros((len(contests.trust), fit.shape[1]), np.float32)
    _update_levels(fit[:-1], levels.sharpness, levels.lapse, *contests[1:], gaps, likelihoods)
    _add_in_order(fit[-1], np.log(likelihoods, out=likelihoods))


@exact_kernel()
def _sharpen(odds: Floats, width: int) -> None:
    """Doubles the sharpness that the odds stand for. Squaring spares a logarithm and a power."""
    for rival in range(len(odds)):
        for t in range(width):
            odds[rival, t] = min(max(odds[rival, t] * odds[rival, t], _FAINT), _OVERWHELMING)


@exact_kernel()
def _fill_wins(odds: Floats, wins: Floats) -> None:
    """The chance that someone who looks picks the winner."""
    for t in range(len(wins)):
        wins[t] = _ONE
    for rival in range(len(odds)):
        for t in range(len(wins)):
            wins[t] += odds[rival, t]
    for t in range(len(wins)):
        wins[t] = _ONE / wins[t]


@exact_kernel(OUT_TABLE, ROW, ROW, INDEX, INDEX, ROW, TABLE, OUT_TABLE)
def _update_levels(
    shares: Floats,
    sharpness: Floats,
    lapse: Floats,
    entrants: Slots,
    bounds: Slots,
    trust: Floats,
    gaps: Floats,
    likelihoods: Floats,
) -> None:
    """Updates `shares` (levels, targets), and fills `likelihoods` (contests, targets)."""
    scratch = np.empty((len(gaps) + 1, _BLOCK), np.float32)
    for start in range(0, shares.shape[1], _BLOCK):
        stop = min(start + _BLOCK, shares.shape[1])
        width = stop - start
        for contest in range(len(trust)):
            first, size = bounds[contest], bounds[contest + 1] - bounds[contest]
            wins, odds = scratch[0, :width], scratch[1:size]
            likelihood = likelihoods[contest, start:stop]

            # How much likelier each rival was to be picked than the winner, at sharpness 2.
            winner, reached = gaps[entrants[first], start:stop], 2
            for j in range(size - 1):
                rival = gaps[entrants[first + 1 + j], start:stop]
                for t in range(width):
                    odds[j, t] = min(max(winner[t] / rival[t], _FAINT), _OVERWHELMING)

            for level in range(len(sharpness)):
                if level == 0 or reached < sharpness[level]:
                    while reached < sharpness[level]:
                        _sharpen(odds, width)
                        reached *= 2
                    _fill_wins(odds, wins)
                looks = trust[contest] * (_ONE - lapse[level])
                by_chance = (_ONE - looks) / np.float32(size)
                share = shares[level, start:stop]
                for t in range(width):
                    share[t] *= by_chance + looks * wins[t]
                    likelihood[t] += share[t]

            for level in range(len(sharpness)):
                share = shares[level, start:stop]
                for t in range(width):
                    share[t] = max(share[t] / likelihood[t], _LEAST_SHARE)


@exact_kernel(OUT_ROW, TABLE)
def _add_in_order(total: Floats, rows: Floats) -> None:
    """Unlike `sum`, this rounds the same way whether the rows come together or one by one."""
    for row in range(len(rows)):
        for t in range(len(total)):
            total[t] += rows[row, t]
