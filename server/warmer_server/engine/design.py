"""Picks the screen whose answer is worth the most: the information in it, in nats."""

import math
from typing import Any

import numba
import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.belief import Belief
from warmer_server.engine.kernels import OUT_INDEX, ROW, TABLE, kernel, squared_distances
from warmer_server.engine.sampling import heaviest, systematic_sample
from warmer_server.engine.spaces import Space

# The candidates are the likeliest items and some draws. More draws stand for the rest.
_LIKELIEST, _DRAWN, _REST = 24, 40, 192
# What ending the search is worth, beyond the information in it.
_FOUND_BONUS = np.float32(1)
_ROUNDS = 3

_ZERO, _ONE = np.float32(0), np.float32(1)


def best_screen(space: Space, belief: Belief, choices: int, rng: np.random.Generator) -> list[int]:
    rest = belief.weight.copy()
    top = heaviest(belief.chance, _LIKELIEST)
    rest[top] = 0
    drawn, _ = systematic_sample(rest, _DRAWN, rng)
    rest[drawn] = 0
    others, weights = systematic_sample(rest, _REST, rng)
    candidates = np.concatenate([top, drawn])
    targets = np.concatenate([candidates, others])
    weights = np.concatenate([belief.weight[candidates], weights])
    sharpness, lapse = belief.noise(targets)
    appeal = np.log(squared_distances(space, belief.items[candidates], belief.items[targets]))
    appeal *= sharpness / -2
    screen = most_telling(
        appeal, weights, belief.chance[candidates], float(lapse @ weights), choices
    )
    return list(belief.items[candidates[screen]].tolist())


def most_telling(
    appeal: Floats, weights: Floats, hits: Floats, lapse: float, choices: int
) -> Slots:
    """The places of the candidates that make the best screen, starting from the first.

    Args:
        appeal: (candidates, targets): the log of the weight with which each would be picked.
        weights: Per target, its chance. The first targets are the candidates themselves.
        hits: Per candidate, the chance that showing it ends the search.
    """
    screen = np.arange(min(choices, len(appeal)))
    if len(screen) > 1:
        _fill_screen(screen, appeal, weights, hits, lapse)
    return screen


@kernel()
def _exp(x: Any) -> Any:
    """Within a few percent where it matters, and unlike `exp` it runs on many values at once."""
    x = min(max(x, np.float32(-20)), np.float32(20))
    y = _ONE + x * (np.float32(1 / 32) + x * np.float32(1 / 2048))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@kernel()
def _doubt(share: Any) -> Any:
    """Close to the entropy of a coin with this bias, without a logarithm."""
    u = share * (_ONE - share)
    return u * (np.float32(3.75) - np.float32(3.9) * u)


@kernel()
def _surprise(p: Any) -> Any:
    return -p * np.log(p + np.float32(1e-30))


@kernel()
def _size_up(held: Slots, appeal: Floats, contest: Floats) -> None:
    """How each target would choose among the items held, as the rows of `contest`.

    They are the greatest appeal, the total weight relative to it, the entropy of the choice, and
    then each item's share.
    """
    peak, total, doubt, shares = contest[0], contest[1], contest[2], contest[3:]
    for t in range(len(peak)):
        peak[t], total[t], doubt[t] = appeal[held[0], t], _ZERO, _ZERO
    for j in range(1, len(held)):
        row = appeal[held[j]]
        for t in range(len(peak)):
            peak[t] = max(peak[t], row[t])
    for j in range(len(held)):
        row = appeal[held[j]]
        for t in range(len(peak)):
            shares[j, t] = _exp(row[t] - peak[t])
            total[t] += shares[j, t]
            share = shares[j, t] / total[t]
            doubt[t] = _doubt(share) + (_ONE - share) * doubt[t]
    for j in range(len(held)):
        for t in range(len(peak)):
            shares[j, t] /= total[t]


@kernel()
def _best_addition(
    held: Slots, size: int, appeal: Floats, weights: Floats, hits: Floats, lapse: float
) -> int:
    """The candidate that does the most for a screen of `size` that so far has the items held.

    An answer's information is its entropy, less what would remain if the target were known.
    """
    contest = np.empty((3 + len(held), len(weights)), np.float32)
    _size_up(held, appeal, contest)
    peak, total, doubt, shares = contest[0], contest[1], contest[2], contest[3:]
    # Lapses leave a floor of entropy, and the doubt of someone who looks adds to it.
    slip = lapse / np.float32(size)
    floor = _surprise(_ONE - lapse + slip) + np.float32(size - 1) * _surprise(slip)
    slope = _ONE - floor / np.float32(math.log(size))
    # A target that is on the screen is not picked but found.
    unfound, kept = weights.copy(), np.empty_like(weights)
    for c in held:
        unfound[c] -= hits[c]

    best, best_worth = -1, _ZERO
    for c in range(len(appeal)):
        if c in held:
            continue
        row = appeal[c]
        unfound[c] -= hits[c]
        mass = won = noise = _ZERO
        for t in range(len(weights)):
            odds = _exp(row[t] - peak[t])
            share = odds / (odds + total[t])
            kept[t] = unfound[t] * (_ONE - share)
            mass += unfound[t]
            won += unfound[t] * share
            noise += unfound[t] * _doubt(share) + kept[t] * doubt[t]
        unfound[c] = weights[c]
        worth = _surprise(hits[c]) + _FOUND_BONUS * hits[c] - slope * noise - floor * mass
        worth += _surprise(slip * mass + (_ONE - lapse) * won)
        for j in range(len(held)):
            won = _ZERO
            for t in range(len(weights)):
                won += kept[t] * shares[j, t]
            worth += _surprise(slip * mass + (_ONE - lapse) * won)
        if best < 0 or worth > best_worth:
            best, best_worth = c, worth
    return best


@kernel(OUT_INDEX, TABLE, ROW, ROW, numba.float32)
def _fill_screen(
    screen: Slots, appeal: Floats, weights: Floats, hits: Floats, lapse: float
) -> None:
    """Adds the best item until the screen is full, and then lets each in turn be replaced."""
    size = len(screen)
    for held in range(1, size):
        screen[held] = _best_addition(screen[:held], size, appeal, weights, hits, lapse)
    settled = 1
    for _ in range(size * (_ROUNDS - 1)):
        oldest = screen[0]
        for j in range(size - 1):
            screen[j] = screen[j + 1]
        screen[-1] = _best_addition(screen[:-1], size, appeal, weights, hits, lapse)
        settled = settled + 1 if screen[-1] == oldest else 1
        if settled == size:
            break
