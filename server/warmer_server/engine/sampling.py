"""Ways to let a few things stand for many."""

import numba
import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.kernels import OUT_INDEX, OUT_ROW, ROW, kernel

# Keeps every weight above zero, and clear of subnormal numbers, which are slow.
_LEAST_LOG = np.float32(-50)


def from_logs(logs: Floats) -> Floats:
    """Weights in proportion to exp(logs), the greatest of them 1 and none of them 0."""
    weights: Floats = logs - logs.max()
    return np.exp(np.maximum(weights, _LEAST_LOG, out=weights), out=weights)


def heaviest(weights: Floats, count: int) -> Slots:
    """The places of the few greatest weights, greatest first."""
    places = np.empty(min(count, len(weights)), np.int64)
    _fill_heaviest(weights, places)
    return places


def systematic_sample(
    weights: Floats, count: int, rng: np.random.Generator
) -> tuple[Slots, Floats]:
    """Up to `count` distinct places, drawn by weight, and the weight that each stands for."""
    places, shares = np.empty(count, np.int64), np.empty(count, np.float32)
    found = _fill_systematic(weights, rng.random(), places, shares)
    return places[:found], shares[:found]


def priority_sample(weights: Floats, luck: Floats, count: int) -> tuple[Slots, Floats]:
    """`count` places in ascending order, and the chance that each had of being among them.

    Heavy places are certain to be kept, and like weights with the same luck give a like sample.
    This is the priority sampling of Duffield, Lund and Thorup.

    Args:
        luck: For each place, a uniform number in (0, 1].
    """
    if count >= len(weights):
        return np.arange(len(weights)), np.ones(len(weights), np.float32)
    priorities = weights / luck
    order = np.argpartition(priorities, -count - 1)
    kept = np.sort(order[-count:])
    return kept, np.minimum(weights[kept] / priorities[order[-count - 1]], 1)


@kernel(ROW, OUT_INDEX)
def _fill_heaviest(weights: Floats, places: Slots) -> None:
    """An insertion sort, which most weights skip because they are under the last one held."""
    held, bar = 0, np.float32(-1)
    for place in range(len(weights)):
        if weights[place] > bar:
            held = min(held + 1, len(places))
            i = held - 1
            while i > 0 and weights[places[i - 1]] < weights[place]:
                places[i] = places[i - 1]
                i -= 1
            places[i] = place
            if held == len(places):
                bar = weights[places[-1]]


@kernel(ROW, numba.float64, OUT_INDEX, OUT_ROW)
def _fill_systematic(weights: Floats, offset: float, places: Slots, shares: Floats) -> int:
    """Lays the weights end to end, and walks along them in equal strides."""
    total = 0.0
    for place in range(len(weights)):
        total += weights[place]
    stride = total / len(places)
    ahead, found = offset * stride, 0
    for place in range(len(weights)):
        ahead -= weights[place]
        if ahead < 0 and found < len(places):
            landings = int(-ahead / stride) + 1
            ahead += landings * stride
            places[found], shares[found] = place, landings * stride
            found += 1
    return found
