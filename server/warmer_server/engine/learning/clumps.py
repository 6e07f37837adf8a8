"""People sort things into kinds, so an item is likelier to lie in a clump than between clumps."""

import numpy as np

from warmer_server.engine.arrays import Floats

_MOST_CLUMPS = 64
_ITEMS_PER_CLUMP = 16
_SAMPLE = 4096
_ROUNDS = 8
_SOFTNESS = 0.14
"""As a share of the cloud's variance: how much farther a clump may be and still claim an item."""


def nearby_centres(points: Floats, rng: np.random.Generator) -> Floats:
    """For each point, a blend of the k-means centres near it."""
    sample = points[rng.permutation(len(points))[:_SAMPLE]]
    centres = sample[: min(_MOST_CLUMPS, 1 + len(sample) // _ITEMS_PER_CLUMP)]
    for _ in range(_ROUNDS):
        members = (_excess(sample, centres) == 0).astype(np.float32)
        members = members[:, members.any(axis=0)]
        centres = members.T @ sample / members.sum(axis=0)[:, None]
    softness = _SOFTNESS * float(sample.var(axis=0).sum()) + 1e-12
    claims = np.exp(-(_excess(points, centres) / softness).clip(max=30))
    return np.asarray(claims @ centres / claims.sum(axis=1, keepdims=True), np.float32)


def _excess(points: Floats, centres: Floats) -> Floats:
    """Squared distances, less that to the nearest centre."""
    squared = np.square(centres).sum(axis=1) - 2 * points @ centres.T
    return np.asarray(squared - squared.min(axis=1, keepdims=True))
