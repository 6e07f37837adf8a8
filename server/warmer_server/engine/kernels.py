"""Compiles inner loops, and holds the one that every step spends most of its time in."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.spaces import Space, VectorSpace

Function = TypeVar("Function", bound=Callable[..., Any])

# Read-only types take writable arrays too, so mapped and ordinary arrays share one compilation.
ROW = numba.types.Array(numba.float32, 1, "C", readonly=True)
TABLE = numba.types.Array(numba.float32, 2, "C", readonly=True)
INDEX = numba.types.Array(numba.int64, 1, "C", readonly=True)
OUT_INDEX = numba.int64[::1]
OUT_ROW = numba.float32[::1]
OUT_TABLE = numba.float32[:, ::1]

TOUCHING = np.float32(1e-18)
"""Added to every squared distance, so that identical vectors tie rather than divide by zero."""


def kernel(*arguments: Any, fastmath: bool = True) -> Callable[[Function], Function]:
    """Compiles a function for these argument types. With none, it is a part of other kernels."""
    compile_ = numba.njit(
        [arguments] if arguments else None,
        cache=True,
        nogil=True,
        fastmath=fastmath,
        error_model="numpy",
    )
    return cast(Callable[[Function], Function], compile_)


exact_kernel = partial(kernel, fastmath=False)
"""A kernel that rounds as written, so that an element's result is the same wherever it lies."""


def squared_distances(space: Space, items: Slots, targets: Slots) -> Floats:
    """How far each item looks from each target, squared and never zero: (items, targets)."""
    if isinstance(space, VectorSpace):
        gaps = squared_gaps(space.points[items], space.points, targets)
        if space.blur is not None:
            gaps += space.blur[items, None]
            gaps += space.blur[targets]
        return gaps
    return np.square(space.distances(targets, items).T, order="C") + TOUCHING


def squared_gaps(anchors: Floats, points: Floats, rows: Slots) -> Floats:
    """The same, from any anchors to some rows of any points: (anchors, rows)."""
    gaps = np.empty((len(anchors), len(rows)), np.float32)
    _fill_gaps(anchors, points, rows, gaps)
    return gaps


@kernel(TABLE, TABLE, INDEX, OUT_TABLE)
def _fill_gaps(anchors: Floats, points: Floats, rows: Slots, gaps: Floats) -> None:
    # Unlike a BLAS product, this reads the rows in place, does not cancel between close points,
    # and rounds a pair the same way whatever else is asked for. Tiles of 4 × 2 fill the registers;
    # a ragged tile repeats its last row or anchor.
    last = len(rows) - 1
    for i0 in range(0, len(rows), 4):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        p0, p1, p2, p3 = points[rows[i0]], points[rows[i1]], points[rows[i2]], points[rows[i3]]
        for j0 in range(0, len(anchors), 2):
            j1 = min(j0 + 1, len(anchors) - 1)
            a, b = anchors[j0], anchors[j1]
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = TOUCHING
            for axis in range(len(a)):
                a0 += (p0[axis] - a[axis]) ** 2
                a1 += (p1[axis] - a[axis]) ** 2
                a2 += (p2[axis] - a[axis]) ** 2
                a3 += (p3[axis] - a[axis]) ** 2
                b0 += (p0[axis] - b[axis]) ** 2
                b1 += (p1[axis] - b[axis]) ** 2
                b2 += (p2[axis] - b[axis]) ** 2
                b3 += (p3[axis] - b[axis]) ** 2
            gaps[j0, i0], gaps[j0, i1], gaps[j0, i2], gaps[j0, i3] = a0, a1, a2, a3
            gaps[j1, i0], gaps[j1, i1], gaps[j1, i2], gaps[j1, i3] = b0, b1, b2, b3
