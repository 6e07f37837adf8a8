"""Small catalogs, and simulated searches of them."""

import math

import numpy as np

from warmer_server.engine.analysis.simulation import noisy_respondent, play
from warmer_server.engine.policy import Hunt, Noise, Pool
from warmer_server.engine.spaces import VectorSpace

EXACT = Noise(math.inf, 0)
SLOPPY = Noise(math.inf, 0.2)


def cloud(size, dimensions=2, seed=0):
    return VectorSpace(np.random.default_rng(seed).normal(size=(size, dimensions)).astype("f"))


def hunt_in(space, choices=2, demand=None, allowed=None, **rest):
    demand = np.ones(len(space)) if demand is None else demand
    allowed = np.ones(len(space), bool) if allowed is None else allowed
    return Hunt(space, Pool(allowed, np.asarray(demand, "f")), choices, history=(), **rest)


def search(policy, hunt, target, noise=EXACT, seed=0, prepared=None):
    """The steps of a search for one of the hunt's own items."""
    rng = np.random.default_rng([seed, target])
    prepared = policy.prepare(hunt.space) if prepared is None else prepared
    return play(policy, prepared, hunt, noisy_respondent(hunt.space, target, noise, rng), rng)
