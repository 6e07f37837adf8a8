"""The papers' constants for a whole catalog: exact if it is small, and sampled if not."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from warmer_server.engine.analysis import disorder
from warmer_server.engine.analysis.demand import Shares
from warmer_server.engine.analysis.doubling import doubling_at
from warmer_server.engine.analysis.progress import Work, each
from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.spaces import Space, VectorSpace

MAX_EXACT_ITEMS = 2_000
EXPERIMENT_REACH = 100

# Each sampled figure may spend this many multiplications, about a second's worth, on measuring
# from some items to all the others. Sorting a distance costs about as much as 100 of them.
_WORK = 4e9
_SORTING = 100
_MIN_ROWS, _MAX_ROWS = 32, 2_000


class Constant(NamedTuple):
    value: float
    exact: bool
    """If not, it is the worst case in a sample, and the true value is at least as high."""


class Experiment(NamedTuple):
    """The ratios from the disorder paper's sampling experiment."""

    reach: int
    trials: int
    median: float
    percentile_95: float
    greatest: float


@dataclass(frozen=True, eq=False)
class Subspace(Space):
    """Some of a space's items, numbered from 0."""

    whole: Space
    slots: Slots

    def __len__(self) -> int:
        return len(self.slots)

    def distances(self, targets: Slots | None, items: Slots | None) -> Floats:
        rows = self.slots if targets is None else self.slots[targets]
        return self.whole.distances(rows, self.slots if items is None else self.slots[items])


def duplicates(space: Subspace) -> int:
    """How many items are at no distance from an earlier one."""
    if isinstance(space.whole, VectorSpace):
        points = np.asarray(space.whole.points)
        # Adding 0 turns −0.0 into 0.0.
        return len(space) - len({hash((points[slot] + 0).tobytes()) for slot in space.slots})
    earlier = (space.distances(np.array([x]), np.arange(x)) for x in range(len(space)))
    return sum(not distances.all() for distances in earlier)


def doubling_constant(space: Subspace, mu: Shares, rng: np.random.Generator) -> Work[Constant]:
    centres, rows = rng.permutation(np.flatnonzero(mu)), _affordable_rows(space)
    exact = len(space) <= MAX_EXACT_ITEMS or len(centres) <= rows
    if not exact:
        # The least wanted items have the emptiest inner balls, so half the sample goes to them.
        least_wanted = centres[mu[centres].argsort(kind="stable")]
        centres = np.union1d(least_wanted[: rows // 2], centres[-rows // 2 :])
    ratios = yield from each(centres.tolist(), lambda x: doubling_at(space, mu, x))
    return Constant(max(ratios), exact)


def disorder_constant(space: Subspace, rng: np.random.Generator) -> Work[Constant]:
    if len(space) <= MAX_EXACT_ITEMS:
        return Constant(disorder.disorder(space), exact=True)
    count = _affordable_rows(space) // disorder.NEIGHBOURS_TRIED
    centres = rng.choice(len(space), count, replace=False)
    ratios = yield from each(centres.tolist(), lambda p: disorder.disorder_at(space, p))
    return Constant(max(ratios), exact=False)


def experiment(space: Subspace, rng: np.random.Generator) -> Work[Experiment]:
    reach, trials = min(EXPERIMENT_REACH, len(space) - 1), _affordable_rows(space) // 2
    ratios = yield from each(range(trials), lambda _: disorder.experiment(space, reach, rng))
    return Experiment(reach, trials, *np.percentile(ratios, [50, 95, 100]).tolist())


def _affordable_rows(space: Subspace) -> int:
    width = space.whole.points.shape[1] if isinstance(space.whole, VectorSpace) else 0
    return int(np.clip(_WORK / (len(space) * (width + _SORTING)), _MIN_ROWS, _MAX_ROWS))
