"""Picks "which of these is closest to this one?" questions for what their answers would teach."""

from typing import NamedTuple

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.kernels import squared_distances
from warmer_server.engine.spaces import Space, VectorSpace

_CANDIDATES = 1024
_NEARNESS = 10.0
_AT_ONCE = 128


class Questions(NamedTuple):
    anchors: Slots
    shown: Slots
    """(questions, choices), each row in random order."""


def choose_questions(
    space: Space, items: Slots, count: int, choices: int, rng: np.random.Generator
) -> Questions:
    """Asks most about the items whose positions are most in doubt, and offers their neighbours.

    A pick among far items is either obvious or a toss-up whatever the anchor's exact position, so
    it says little. There must be more items than choices.
    """
    blur = space.blur if isinstance(space, VectorSpace) else None
    doubt = np.ones(len(items), np.float32) if blur is None else blur[items]
    anchors = rng.permutation(items[_spread(doubt, count, rng)])
    shown = []
    for some in np.array_split(anchors, 1 + count // _AT_ONCE):
        candidates = rng.choice(items, min(len(items), _CANDIDATES), replace=False)
        remoteness = np.log(squared_distances(space, candidates, some).T) * (_NEARNESS / 2)
        remoteness += np.log(rng.standard_exponential(remoteness.shape, np.float32) + 1e-30)
        remoteness[some[:, None] == candidates] = np.inf
        shown.append(candidates[remoteness.argpartition(choices - 1, axis=1)[:, :choices]])
    return Questions(anchors, rng.permuted(np.concatenate(shown), axis=1))


def _spread(weights: Floats, count: int, rng: np.random.Generator) -> Slots:
    """Places drawn in proportion to the weights, each within one of its due."""
    order = rng.permutation(len(weights))
    bounds = weights[order].cumsum(dtype=np.float64)
    marks = (np.arange(count) + rng.random()) * bounds[-1] / count
    return np.asarray(order[bounds.searchsorted(marks)])
