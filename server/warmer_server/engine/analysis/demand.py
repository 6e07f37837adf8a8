"""What the demand alone says about the cost of a search. μ sums to 1, and logs are to base 2."""

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Floats

Shares = NDArray[np.float64]


def shares(demand: Floats) -> Shares:
    """μ. Where there is no demand at all, every item is as likely as any other."""
    weights = demand.astype(np.float64) if demand.any() else np.ones(len(demand))
    return np.asarray(weights / weights.sum())


def entropy(mu: Shares) -> float:
    support = mu[mu > 0]
    return float(support @ np.log2(1 / support))


def max_entropy(mu: Shares) -> float:
    return float(np.log2(1 / mu[mu > 0].min()))


def counting_floor(mu: Shares, choices: int) -> float:
    """The fewest screens, on average, that any searcher needs with one pick a screen.

    At most kˢ items can first appear on screen s, so the best it can do is fill the screens in
    order of demand.
    """
    waiting = np.sort(mu)[::-1]
    screens, room = 0.0, choices
    while len(waiting):
        screens += waiting.sum()
        waiting, room = waiting[room:], room * choices
    return float(screens)
