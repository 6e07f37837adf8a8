"""The doubling constant of "Hot or Not", and the paper's two upper bounds, which rest on it."""

import numpy as np

from warmer_server.engine.analysis.demand import Shares
from warmer_server.engine.spaces import Space


def doubling_at(space: Space, mu: Shares, x: int) -> float:
    """The most that μ(Bₓ(2R)) can be over μ(Bₓ(R)), for any R and one x in demand.

    The doubling constant is the greatest of these over all x.
    """
    (distances,) = space.distances(np.array([x]), None)
    order = distances.argsort()
    radii, mass = distances[order], mu[order].cumsum()
    # The ratio peaks just as the outer ball takes in another item.
    inner = np.searchsorted(radii, np.maximum(radii / 2, radii[0]), side="right") - 1
    return float(np.divide(mass, mass[inner], out=np.ones(len(mu)), where=mass[inner] > 0).max())


def memoryless_bound(doubling: float, entropy: float, max_entropy: float) -> float:
    """Theorem 2: comparisons that Algorithm 1 needs on average, at most."""
    return 6 * doubling**3 * entropy * max_entropy


def epsilon_net_bound(doubling: float, entropy: float) -> float:
    """Theorem 3: comparisons that Algorithm 2 needs on average, at most."""
    with np.errstate(over="ignore", divide="ignore"):
        net_size = np.float64(doubling) ** 5
        bits_a_stage = -np.log1p(-1 / net_size) / np.log(2)
        return float((net_size - 1) * (1 + entropy / bits_a_stage))
