"""What a change of model is worth in screens, by simulating people."""

import numpy as np

from warmer_server.engine.analysis.forecast import CARELESS, Estimate, estimate
from warmer_server.engine.analysis.progress import Work
from warmer_server.engine.arrays import Mask
from warmer_server.engine.learning.fit import Evidence
from warmer_server.engine.learning.model import Model
from warmer_server.engine.policies.auto import Auto
from warmer_server.engine.policy import Hunt, Pool
from warmer_server.engine.spaces import VectorSpace

_MOST_ITEMS = 20_000


def expected_screens(
    evidence: Evidence,
    allowed: Mask,
    before: Model,
    after: Model,
    choices: int,
    rng: np.random.Generator,
) -> tuple[Estimate, Estimate]:
    """Screens a search under each model, for people who are as the later one has it.

    A larger catalog is searched within a sample of its items, so that no index need be built.
    """
    items = np.arange(len(evidence.space))
    if isinstance(evidence.space, VectorSpace):
        items = np.sort(rng.permutation(np.flatnonzero(allowed))[:_MOST_ITEMS])
    hunts = []
    for model in before, after:
        pool = Pool(allowed[items], model.demand(evidence.demand)[items])
        hunts.append(Hunt(model.space(evidence.space, items), pool, choices, (), noise=model.noise))
    truth, noise = hunts[-1], after.noise or CARELESS
    old, new = (
        _finished(estimate(Auto().prepare(hunt.space), hunt, noise, rng, truth)) for hunt in hunts
    )
    return old, new


def _finished(work: Work[Estimate]) -> Estimate:
    while True:
        try:
            next(work)
        except StopIteration as finished:
            result: Estimate = finished.value
            return result
