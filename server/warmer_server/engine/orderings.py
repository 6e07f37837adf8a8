"""Items in order of similarity, which is all that a comparison can reveal about a space.

An item comes first in its own ordering, at rank 0, and ties go to the lower slot.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.policy import Hunt
from warmer_server.engine.spaces import Space

Ranks = NDArray[np.uint16]

_ROWS_AT_ONCE = 128


class Neighbours(NamedTuple):
    """Items, nearest first, and how far each is."""

    items: Slots
    distances: Floats


def neighbours(hunt: Hunt, item: int) -> Neighbours:
    """The pool as seen from one item. It reads the live space, so it is never out of date."""
    key = (neighbours, hunt.space.token, hunt.pool.token, item)
    found = hunt.memo.get(key)
    if found is None:
        row = np.array([item])
        distances = hunt.space.distances(row, None)
        (order,) = orderings(distances, row)
        order = order[hunt.pool.allowed[order]]
        found = {"items": order, "distances": distances[0, order]}
        hunt.memo.put(key, found)
    return Neighbours(**found)


def rank_table(space: Space) -> Ranks:
    """`table[x, y]` is the rank of y as seen from x. Quadratic in time and memory."""
    slots = np.arange(len(space))
    table = np.empty((len(space), len(space)), np.uint16)
    for rows in np.array_split(slots, 1 + len(space) // _ROWS_AT_ONCE):
        table[rows[:, None], orderings(space.distances(rows, None), rows)] = slots
    return table


def orderings(distances: Floats, rows: Slots) -> Slots:
    """Every slot, nearest first, for each of `rows`, given their distances to every slot."""
    # The bits of a positive float sort as it does. With the slot packed below them, a plain sort
    # does the work of a stable argsort, several times faster.
    keys = np.abs(distances).view(np.int32).astype(np.int64) + 1
    keys[np.arange(len(rows)), rows] = 0
    keys <<= 32
    keys |= np.arange(distances.shape[1])
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys
