"""Everything that `warmer inspect` says about a catalog."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from warmer_server.engine.analysis import demand, doubling, forecast, geometry
from warmer_server.engine.analysis.forecast import Estimate
from warmer_server.engine.analysis.geometry import Constant, Experiment, Subspace
from warmer_server.engine.arrays import Arrays
from warmer_server.engine.policy import Hunt, Pool
from warmer_server.engine.spaces import BlankSpace, RankSpace, Space

SCREEN_SIZES = (2, 4, 8, 16)

Progress = Callable[[str, float], None]
"""Told, often, what is being worked out and the share of the whole that is done."""


class Forecast(NamedTuple):
    choices: int
    floor: float
    careful: Estimate
    careless: Estimate


@dataclass(frozen=True)
class Report:
    """A figure is None where the catalog's kind of data does not define it."""

    items: int
    entropy: float
    max_entropy: float
    forecasts: list[Forecast]
    duplicates: int | None = None
    doubling: Constant | None = None
    disorder: Constant | None = None
    experiment: Experiment | None = None
    memoryless_bound: float | None = None
    epsilon_net_bound: float | None = None


def inspect(space: Space, pool: Pool, prepared: Arrays, progress: Progress) -> Report:
    """Describes the pool's items. `prepared` is the default policy's. Repeats give one result."""
    rng = np.random.default_rng(0)
    live = Subspace(space, np.flatnonzero(pool.allowed))
    mu = demand.shares(pool.demand[live.slots])
    entropy, max_entropy = demand.entropy(mu), demand.max_entropy(mu)

    forecasts = []
    for number, choices in enumerate(SCREEN_SIZES):
        hunt = Hunt(space, pool, choices, history=())
        tick = _part(progress, f"simulating screens of {choices}", number)
        careful, careless = forecast.estimates(prepared, hunt, rng, tick)
        forecasts.append(Forecast(choices, demand.counting_floor(mu, choices), careful, careless))
    report = Report(len(live), entropy, max_entropy, forecasts)
    if isinstance(space, BlankSpace) or len(live) == 1:
        return report

    report = replace(
        report,
        disorder=geometry.disorder_constant(live, rng, _part(progress, "measuring disorder", 4)),
        experiment=geometry.experiment(live, rng, _part(progress, "sampling ranks", 5)),
    )
    if isinstance(space, RankSpace):
        return report

    c = geometry.doubling_constant(live, mu, rng, _part(progress, "measuring doubling", 6))
    report = replace(report, doubling=c, duplicates=geometry.duplicates(live))
    if not space.is_metric:
        return report
    return replace(
        report,
        memoryless_bound=doubling.memoryless_bound(c.value, entropy, max_entropy),
        epsilon_net_bound=doubling.epsilon_net_bound(c.value, entropy),
    )


def _part(progress: Progress, task: str, number: int) -> geometry.Tick:
    parts = len(SCREEN_SIZES) + 3
    progress(task, number / parts)
    return lambda share: progress(task, (number + share) / parts)
