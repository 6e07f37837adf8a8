"""Everything that `warmer inspect` says about a catalog."""

import itertools
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from warmer_server.engine.analysis import demand, doubling, geometry
from warmer_server.engine.analysis.forecast import CAREFUL, CARELESS, Estimate, estimate
from warmer_server.engine.analysis.geometry import Constant, Experiment, Subspace
from warmer_server.engine.analysis.progress import Result, Work, retold
from warmer_server.engine.arrays import Arrays
from warmer_server.engine.policy import Hunt, Pool
from warmer_server.engine.spaces import BlankSpace, RankSpace, Space

SCREEN_SIZES = (2, 4, 8, 16)
_PARTS = 2 * len(SCREEN_SIZES) + 3


class Progress(NamedTuple):
    task: str
    done: float
    """The share of the whole."""


class Forecast(NamedTuple):
    choices: int
    floor: float
    careful: Estimate
    careless: Estimate


class Report(NamedTuple):
    """A figure is None where the catalog's kind of data does not define it."""

    item_count: int
    entropy: float
    max_entropy: float
    forecasts: list[Forecast]
    duplicates: int | None = None
    doubling: Constant | None = None
    disorder: Constant | None = None
    experiment: Experiment | None = None
    memoryless_bound: float | None = None
    epsilon_net_bound: float | None = None


def inspect(space: Space, pool: Pool, prepared: Arrays) -> Generator[Progress, None, Report]:
    """Describes the pool's items. `prepared` is the default policy's. Repeats give one result."""
    rng = np.random.default_rng(0)
    live = Subspace(space, np.flatnonzero(pool.allowed))
    mu = demand.shares(pool.demand[live.slots])
    entropy, max_entropy = demand.entropy(mu), demand.max_entropy(mu)
    numbers = itertools.count()

    def part(task: str, work: Work[Result]) -> Generator[Progress, None, Result]:
        number = next(numbers)
        return retold(work, lambda share: Progress(task, (number + share) / _PARTS))

    forecasts = []
    for choices in SCREEN_SIZES:
        hunt, task = Hunt(space, pool, choices, history=()), f"simulating screens of {choices}"
        careful = yield from part(task, estimate(prepared, hunt, CAREFUL, rng))
        careless = yield from part(task, estimate(prepared, hunt, CARELESS, rng))
        forecasts.append(Forecast(choices, demand.counting_floor(mu, choices), careful, careless))
    report = Report(len(live), entropy, max_entropy, forecasts)
    if isinstance(space, BlankSpace) or len(live) == 1:
        return report

    disorder = yield from part("measuring disorder", geometry.disorder_constant(live, rng))
    experiment = yield from part("sampling ranks", geometry.experiment(live, rng))
    report = report._replace(disorder=disorder, experiment=experiment)
    if isinstance(space, RankSpace):
        return report

    c = yield from part("measuring doubling", geometry.doubling_constant(live, mu, rng))
    report = report._replace(doubling=c, duplicates=geometry.duplicates(live))
    if not space.is_metric:
        return report
    return report._replace(
        memoryless_bound=doubling.memoryless_bound(c.value, entropy, max_entropy),
        epsilon_net_bound=doubling.epsilon_net_bound(c.value, entropy),
    )
