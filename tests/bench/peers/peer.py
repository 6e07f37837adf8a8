"""What the peers share.

A peer's `search(choices, rng, **setting)` is a generator: it yields a screen of rows, and is sent
the row that was picked. No item is shown twice.
"""

import numpy as np


class Peer:
    SETTINGS = ()

    def __init__(self, vectors, demand=None):
        # At the origin and of unit total variance, so that one grid of settings suits any catalog.
        self.points = np.asarray(vectors - vectors.mean(axis=0), np.float32)
        self.norms = np.einsum("ij,ij->i", self.points, self.points)
        self.points /= np.sqrt(self.norms.mean())
        self.norms /= self.norms.mean()
        demand = np.ones(len(vectors)) if demand is None else demand
        self.log_demand = np.log(np.maximum(demand / demand.max(), 1e-30), dtype=np.float32)

    def settings(self):
        """Those worth trying on this catalog."""
        return self.SETTINGS

    def close(self):
        """Frees whatever the peer holds outside Python."""

    def squared_distances(self, places):
        """From each of a few places to every item: (places, items)."""
        squared = np.ascontiguousarray((self.points @ (-2 * places.T)).T)
        squared += self.norms
        squared += (places**2).sum(axis=1, keepdims=True)
        return np.maximum(squared, 1e-9, out=squared)

    def most_wanted(self, choices, rng):
        """A first screen: the items in most demand, with ties broken at random."""
        return top(self.log_demand + 1e-6 * rng.random(len(self.points)), choices)


def top(scores, count):
    """The rows of the highest scores, leaving out those at −∞."""
    best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return best[scores[best] > -np.inf].tolist()


def shares(logits):
    """The softmax down each column."""
    # The floor keeps clear of subnormal numbers, which are slow.
    weights = np.exp(np.maximum(logits - logits.max(axis=0), -60))
    return weights / weights.sum(axis=0)
