"""Picks the screen whose answer is worth the most."""

import math
from typing import Any

import numba
import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.belief import Belief
from warmer_server.engine.kernels import OUT_ROW, OUT_TABLE, ROW, TABLE, kernel, squared_distances
from warmer_server.engine.spaces import Space

LIKELIEST = 24
DRAWN = 40
TARGETS = 192
BONUS = 1.0
ROUNDS = 3
ALPHA = 1.0

_ZERO, _ONE = np.float32(0), np.float32(1)


def likeliest(chance: Floats, count: int) -> Slots:
    """The places of the highest chances, highest first."""
    places = np.empty(min(count, len(chance)), np.int64)
    _fill_likeliest(chance, places)
    return places


def best_screen(space: Space, belief: Belief, choices: int, rng: np.random.Generator) -> list[int]:
    rest = belief.chance.copy()
    if ALPHA != 1:
        rest **= np.float32(ALPHA)
        rest /= rest.sum()
    chance = rest.copy()
    top = likeliest(rest, LIKELIEST)
    rest[top] = 0
    drawn, _ = _draw(rest, DRAWN, rng)
    rest[drawn] = 0
    others, weights = _draw(rest, TARGETS, rng)
    candidates = np.concatenate([top, drawn])
    targets = np.concatenate([candidates, others])
    weights = np.concatenate([chance[candidates], weights])
    sharpness, lapse = belief.noise(targets)
    appeal = np.log(squared_distances(space, belief.items[candidates], belief.items[targets]))
    appeal *= sharpness / -2
    screen = np.arange(min(choices, len(candidates)))
    _improve(
        screen,
        appeal,
        weights,
        float(lapse @ weights),
        BONUS,
        ROUNDS,
        np.empty((20, len(targets)), "f"),
    )
    return list(belief.items[candidates[screen]].tolist())


def _draw(chance: Floats, count: int, rng: np.random.Generator) -> tuple[Slots, Floats]:
    places, weights = np.empty(count, np.int64), np.empty(count, np.float32)
    found = _fill_draws(chance, rng.random(), places, weights)
    return places[:found], weights[:found]


@kernel(ROW, numba.int64[::1])
def _fill_likeliest(chance: Floats, places: Slots) -> None:
    held, bar = 0, -_ONE
    for place in range(len(chance)):
        if chance[place] > bar:
            held = min(held + 1, len(places))
            i = held - 1
            while i > 0 and chance[places[i - 1]] < chance[place]:
                places[i] = places[i - 1]
                i -= 1
            places[i] = place
            if held == len(places):
                bar = chance[places[-1]]


@kernel(ROW, numba.float64, numba.int64[::1], OUT_ROW)
def _fill_draws(chance: Floats, offset: float, places: Slots, weights: Floats) -> int:
    total = 0.0
    for i in range(len(chance)):
        total += chance[i]
    stride = total / len(places)
    ahead, found = offset * stride, 0
    for place in range(len(chance)):
        ahead -= chance[place]
        if ahead < 0 and found < len(places):
            hits = int(-ahead / stride) + 1
            ahead += hits * stride
            places[found], weights[found] = place, hits * stride
            found += 1
    return found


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


@kernel(numba.int64[::1], TABLE, ROW, numba.float32, numba.float32, numba.int64, OUT_TABLE)
def _improve(
    screen: Slots,
    appeal: Floats,
    weights: Floats,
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
    live[screen[0]] = 0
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
            live[c] = 0
            mass = won = noise = _ZERO
            for t in range(targets):
                odds = _exp(row[t] - peak[t])
                share = odds / (odds + total[t])
                kept[t] = live[t] * (_ONE - share)
                mass += live[t]
                won += live[t] * share
                noise += live[t] * _doubt(share) + kept[t] * doubt[t]
            live[c] = weights[c]
            worth = _surprise(weights[c]) + bonus * weights[c] - slope * noise - floor * mass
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
        live[best] = 0
        if settled == size:
            break
