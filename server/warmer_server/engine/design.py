"""Picks the screen whose answer is worth the most."""

import math
from typing import Any

import numba
import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.belief import Belief
from warmer_server.engine.kernels import OUT_TABLE, ROW, TABLE, kernel, squared_distances
from warmer_server.engine.sampling import heaviest, systematic_sample
from warmer_server.engine.spaces import Space

LIKELIEST = 24
DRAWN = 40
TARGETS = 192
BONUS = 1.0
ROUNDS = 3

_ZERO, _ONE = np.float32(0), np.float32(1)


def best_screen(space: Space, belief: Belief, choices: int, rng: np.random.Generator) -> list[int]:
    rest = belief.weight.copy()
    top = heaviest(belief.chance, LIKELIEST)
    rest[top] = 0
    drawn, _ = systematic_sample(rest, DRAWN, rng)
    rest[drawn] = 0
    others, weights = systematic_sample(rest, TARGETS, rng)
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
    screen = np.arange(min(choices, len(appeal)))
    work = np.empty((20, len(weights)), np.float32)
    _improve(screen, appeal, weights, hits, lapse, BONUS, ROUNDS, work)
    return screen


@kernel()
def _exp(x: Any) -> Any:
    x = min(max(x, np.float32(-20)), np.float32(20))
    y = _ONE + x * (np.float32(1 / 32) + x * np.float32(1 / 2048))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@kernel()
def _doubt(share: Any) -> Any:
    u = share * (_ONE - share)
    return u * (np.float32(3.75) - np.float32(3.9) * u)


@kernel()
def _surprise(p: Any) -> Any:
    return -p * np.log(p + np.float32(1e-30))


@kernel(numba.int64[::1], TABLE, ROW, ROW, numba.float32, numba.float32, numba.int64, OUT_TABLE)
def _improve(
    screen: Slots,
    appeal: Floats,
    weights: Floats,
    hits: Floats,
    lapse: float,
    bonus: float,
    rounds: int,
    work: Floats,
) -> None:
    size, targets = len(screen), len(weights)
    peak, total, doubt, kept, shares = work[0], work[1], work[2], work[3], work[4:]
    slip = lapse / np.float32(size)
    floor = _surprise(_ONE - lapse + slip) + np.float32(size - 1) * _surprise(slip)
    slope = _ONE - floor / np.float32(math.log(max(size, 2)))
    live = weights.copy()
    live[screen[0]] -= hits[screen[0]]
    settled = 0
    for turn in range(1, size * rounds if size > 1 else 0):
        held = min(turn, size - 1)
        if turn >= size:
            out = screen[0]
            for j in range(held):
                screen[j] = screen[j + 1]
            screen[held] = out
            live[out] = weights[out]
        for t in range(targets):
            peak[t], total[t], doubt[t] = appeal[screen[0], t], _ZERO, _ZERO
        for j in range(1, held):
            row = appeal[screen[j]]
            for t in range(targets):
                peak[t] = max(peak[t], row[t])
        for j in range(held):
            row = appeal[screen[j]]
            for t in range(targets):
                shares[j, t] = _exp(row[t] - peak[t])
                total[t] += shares[j, t]
                share = shares[j, t] / total[t]
                doubt[t] = _doubt(share) + (_ONE - share) * doubt[t]
        for j in range(held):
            for t in range(targets):
                shares[j, t] /= total[t]
        best, best_worth = -1, np.float32(-1e30)
        for c in range(len(appeal)):
            taken = False
            for j in range(held):
                taken |= screen[j] == c
            if taken:
                continue
            row = appeal[c]
            live[c] -= hits[c]
            mass = won = noise = _ZERO
            for t in range(targets):
                odds = _exp(row[t] - peak[t])
                share = odds / (odds + total[t])
                kept[t] = live[t] * (_ONE - share)
                mass += live[t]
                won += live[t] * share
                noise += live[t] * _doubt(share) + kept[t] * doubt[t]
            live[c] = weights[c]
            worth = _surprise(hits[c]) + bonus * hits[c] - slope * noise - floor * mass
            worth += _surprise(slip * mass + (_ONE - lapse) * won)
            for j in range(held):
                won = _ZERO
                for t in range(targets):
                    won += kept[t] * shares[j, t]
                worth += _surprise(slip * mass + (_ONE - lapse) * won)
            if best < 0 or worth > best_worth:
                best, best_worth = c, worth
        settled = settled + 1 if turn >= size and best == screen[held] else 1
        screen[held] = best
        live[best] -= hits[best]
        if settled == size:
            break
