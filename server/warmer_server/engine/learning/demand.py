"""Learns the demand from the targets that people found."""

import numpy as np

from warmer_server.engine.arrays import Floats
from warmer_server.engine.learning.comparisons import Finds
from warmer_server.engine.learning.model import Popularity
from warmer_server.engine.learning.respondents import fair_weights, trust_of, voices

# The shares that the given demand may keep. The least of them leaves nothing out of reach.
_KEPT = 1 / (1 + np.geomspace(0.01, 50, 40))
_DISCOUNTS = np.linspace(0, 0.9, 10)
_FLOOR = 0.01


def find_weights(finds: Finds, trust: dict[int, float]) -> Floats:
    """A respondent's interest in an item counts once, however often they look for it."""
    voice = voices(finds.respondent, finds.group)
    _, pair, repeats = np.unique(
        voice * (finds.target.max(initial=0) + 1) + finds.target,
        return_inverse=True,
        return_counts=True,
    )
    weights = trust_of(finds.respondent, trust) / repeats[pair]
    return fair_weights(weights.astype(np.float32), voice)


def log_chances(demand: Floats, finds: Finds) -> Floats:
    """Of each target, under a demand in which nothing is ruled out."""
    return np.asarray(np.log(_shares(demand)[finds.target]), np.float32)


def fit_popularity(given: Floats, finds: Finds, weights: Floats) -> Popularity | None:
    """Blends discounted counts with the given demand, in the way that best predicts each find
    from all the others."""
    slots, item = np.unique(finds.target, return_inverse=True)
    counts = np.bincount(item, weights)
    if counts.sum() < 2:
        return None
    sample = slice(None, None, 1 + len(finds) // 20_000)
    others, prior = (counts[item] - weights)[sample], _shares(given)[finds.target][sample]
    best_score, best = -np.inf, None
    for discount in _DISCOUNTS:
        # An item sought once is often a fluke, so a little is taken off every count.
        rest = (counts - discount).clip(0)
        if rest.sum() > 1:
            learned = (others - discount).clip(0) / (rest.sum() - 1)
            scores = np.log(np.outer(_KEPT, prior) + np.outer(1 - _KEPT, learned)) @ weights[sample]
            if scores.max() > best_score:
                shares = (1 - _KEPT[scores.argmax()]) * rest / rest.sum()
                best_score, best = scores.max(), Popularity(slots, shares.astype(np.float32))
    return best


def _shares(demand: Floats) -> Floats:
    total = demand.sum(dtype=np.float64)
    shares = demand / total if total > 0 else np.full(len(demand), 1 / len(demand))
    return np.asarray((1 - _FLOOR) * shares + _FLOOR / len(demand), np.float32)
