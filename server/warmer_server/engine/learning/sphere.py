"""Positions on a sphere, where only an item's direction from the centre counts.

An item that strays towards the centre of a cloud is close to all the others, so a little error in
its radius costs many picks. The sphere rules that out, and suits people with no such favourites.
"""

import numpy as np

from warmer_server.engine.arrays import Floats
from warmer_server.engine.kernels import kernel

_TINY = np.float32(1e-20)


def inverse_lengths(points: Floats, doubts: Floats | float = 0.0) -> Floats:
    """What takes each point onto the unit sphere, as a column.

    `doubts` are their expected squared errors: a vague point's expected place is inside the sphere.
    """
    squared = np.einsum("ij,ij->i", points, points) + doubts + _TINY
    return np.asarray(1 / np.sqrt(squared), np.float32)[:, None]


@kernel()
def pull_back(directions: Floats, scales: Floats, gradient: Floats) -> None:
    """Turns a gradient on points × scales, the directions, into one on the points themselves."""
    for i in range(len(directions)):
        outward = np.float32(0)
        for j in range(directions.shape[1]):
            outward += directions[i, j] * gradient[i, j]
        for j in range(directions.shape[1]):
            gradient[i, j] = scales[i, 0] * (gradient[i, j] - outward * directions[i, j])
