"""The disorder constant of "Disorder Inequality", and that paper's sampling experiment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Slots
from warmer_server.engine.orderings import orderings, rank_table
from warmer_server.engine.spaces import Space

NEIGHBOURS_TRIED = 7


def disorder(space: Space) -> float:
    """The least D with rank_r(s) ≤ D(rank_p(r) + rank_p(s)) for all items p, r and s."""
    ranks = rank_table(space)
    worst = 1.0
    for from_p in ranks:
        # No rank reaches n, so only an r and an s this near p can beat the worst so far.
        near = np.flatnonzero(from_p < len(space) / worst)
        worst = max(worst, _worst_ratio(ranks[np.ix_(near, near)], from_p[near], from_p[near]))
    return worst


def disorder_at(space: Space, p: int) -> float:
    """A lower bound on D, from one p and the r nearest it, which is where the worst cases lie."""
    (near,) = _orderings(space, np.array([p]))[:, : 1 + NEIGHBOURS_TRIED]
    ranks = np.empty((len(near), len(space)), np.int64)
    np.put_along_axis(ranks, _orderings(space, near), np.arange(len(space)), axis=1)
    return max(1.0, _worst_ratio(ranks, ranks[0, near], ranks[0]))


def experiment(space: Space, reach: int, rng: np.random.Generator) -> float:
    """One trial: from a random p go to its a-th neighbour r, and on to r's b-th neighbour s.

    It gives rank_p(s) / (a + b). That is not the ratio that defines D, which takes both of the
    ranks below the line from the same item.
    """
    a, b = rng.integers(1, reach, size=2, endpoint=True)
    (from_p,) = _orderings(space, rng.integers(len(space), size=1))
    (from_r,) = _orderings(space, from_p[[a]])
    return float((from_p == from_r[b]).argmax() / (a + b))


def _orderings(space: Space, rows: Slots) -> Slots:
    return orderings(space.distances(rows, None), rows)


def _worst_ratio(r_to_s: NDArray[Any], p_to_r: NDArray[Any], p_to_s: NDArray[Any]) -> float:
    # The sum is 0 only where p, r and s are one item, and then so is the rank above it.
    return float((r_to_s / np.maximum(p_to_r[:, None] + p_to_s, 1)).max())
