"""How many screens the default policy will take, by simulating people."""

import math
from typing import NamedTuple

import numpy as np

from warmer_server.engine.analysis.demand import shares
from warmer_server.engine.analysis.progress import Work
from warmer_server.engine.analysis.simulation import noisy_respondent, play, screens_until
from warmer_server.engine.arrays import Arrays
from warmer_server.engine.policies.auto import Auto
from warmer_server.engine.policy import Hunt, Noise

CAREFUL = Noise(sharpness=math.inf, lapse=0)
CARELESS = Noise(sharpness=8, lapse=0.1)

MAX_SCREENS = 200
# Long searches get fewer repeats, so that every catalog takes about as long.
SCREEN_BUDGET = 600
MIN_SEARCHES = 12


class Estimate(NamedTuple):
    """Screens a search, where one that is cut off counts as `MAX_SCREENS`."""

    mean: float
    standard_error: float
    searches: int
    cut_off: int


def estimate(
    prepared: Arrays, hunt: Hunt, noise: Noise, rng: np.random.Generator, truth: Hunt | None = None
) -> Work[Estimate]:
    """People go by the space and demand of `truth`, if the searcher's own are mistaken."""
    truth = truth or hunt
    items = np.flatnonzero(truth.pool.allowed)
    targets = rng.choice(items, SCREEN_BUDGET, p=shares(truth.pool.demand[items]))
    costs: list[int] = []
    for target in targets.tolist():
        respondent = noisy_respondent(truth.space, target, noise, rng)
        steps = play(Auto(), prepared, hunt, respondent, rng)
        costs.append(screens_until(target, steps, MAX_SCREENS))
        done = min(1, len(costs) / MIN_SEARCHES, sum(costs) / SCREEN_BUDGET)
        yield done
        if done == 1:
            break
    error = float(np.std(costs, ddof=1)) / math.sqrt(len(costs))
    return Estimate(float(np.mean(costs)), error, len(costs), costs.count(MAX_SCREENS))
