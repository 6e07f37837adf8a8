"""Chooses the items that a step weighs: a small pool whole, or the best parts of a large one."""

import math
from functools import partial

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.evidence import Levels
from warmer_server.engine.fitter import Fitter
from warmer_server.engine.kernels import squared_gaps
from warmer_server.engine.policy import Hunt, Noise
from warmer_server.engine.prior import Prior
from warmer_server.engine.sampling import from_logs, priority_sample
from warmer_server.engine.spaces import VectorSpace
from warmer_server.engine.tree import Tier, Tree

WEIGHED_WHOLE = 12_000
"""A pool of up to this many items needs no tree."""

# A step weighs about this many leaves, and as many items. A larger pool repays a larger sample.
_FEWEST_WEIGHED, _WEIGHED_PER_CUBE_ROOT = 1024, 25

# A cluster is judged at its centre, though its items lie on both sides of a close call. So it gets
# milder levels than an item, and a blur of some times its spread, which softens nearby contests.
_CLUSTER_LEVELS = Levels.of({Noise(16, 0.2): 0.3, Noise(64, 0.1): 0.7})
_SOFTENING = 8
# Luck shifts a little with each screen: few clusters change places, yet each gets its turn.
_LUCK_DRIFT = math.pi / 200


def shortlist(
    prepared: Arrays, hunt: Hunt, prior: Prior, fitter: Fitter
) -> tuple[Slots, Floats | None]:
    """Items of the pool in ascending order and, if they are a sample, how many each stands for."""
    space, pool = hunt.space, hunt.pool
    if not prepared or pool.size <= WEIGHED_WHOLE:
        return pool.items, None
    assert isinstance(space, VectorSpace)
    tree = Tree.from_arrays(prepared)
    census = _census(tree, space, hunt, prior)
    if not len(census["branches"]):
        return pool.items, None

    def open_best(
        tier: Tier, clusters: Slots, stands_for: Floats, demand: Floats, count: float
    ) -> tuple[Slots, Floats]:
        """The children of a sample of the clusters, drawn by their chance of the target."""
        measure = partial(_gaps_to_clusters, space, tier)
        fit = fitter.fit(tier is tree.leaves, clusters, _CLUSTER_LEVELS, measure)
        weights = from_logs(fit[-1]) * stands_for * demand[clusters]
        weights *= prior.pull_on_clusters(tier, clusters)
        luck = 1 - (tier.luck[clusters] + np.float32(_LUCK_DRIFT * len(hunt.history))) % 1
        kept, chances = priority_sample(weights, luck, math.ceil(count))
        children, sizes = tier.children(clusters[kept])
        return children, np.repeat(stands_for[kept] / chances, sizes)

    weighed = max(_FEWEST_WEIGHED, _WEIGHED_PER_CUBE_ROOT * math.cbrt(pool.size))
    branches, (branch_size, leaf_size) = census["branches"], census["sizes"]
    leaves, stands_for = open_best(
        tree.branches,
        branches,
        np.ones(len(branches), np.float32),
        census["branch_demand"],
        weighed / branch_size,
    )
    in_pool = census["leaf_demand"][leaves] > 0
    places, stands_for = open_best(
        tree.leaves,
        leaves[in_pool],
        stands_for[in_pool],
        census["leaf_demand"],
        weighed / leaf_size,
    )
    items = tree.members[places]
    if len(space.changed):
        # The tree does not know where these are now, so they are all weighed.
        unmoved = ~np.isin(items, space.changed)
        items = np.concatenate([items[unmoved], space.changed])
        stands_for = np.pad(stands_for[unmoved], (0, len(space.changed)), constant_values=1)
    order = items.argsort()
    order = order[pool.allowed[items[order]]]
    return items[order], stands_for[order]


def _gaps_to_clusters(space: VectorSpace, tier: Tier, items: Slots, clusters: Slots) -> Floats:
    gaps = squared_gaps(space.points[items], tier.centres, clusters)
    gaps += _SOFTENING * tier.spreads[clusters]
    return gaps


def _census(tree: Tree, space: VectorSpace, hunt: Hunt, prior: Prior) -> Arrays:
    """How the pool is spread over the tree. It is counted once for all the searches of a pool."""
    key = ("census", space.token, hunt.pool.token)
    if (census := hunt.memo.get(key)) is None:
        demand = prior.demand(slice(None)) * hunt.pool.allowed
        demand[space.changed] = 0
        leaf_demand = np.add.reduceat(demand[tree.members], tree.leaves.bounds[:-1])
        branch_demand = np.add.reduceat(leaf_demand, tree.branches.bounds[:-1])
        counts = np.array([np.count_nonzero(d) for d in (branch_demand, leaf_demand, demand)])
        census = {
            "leaf_demand": leaf_demand,
            "branch_demand": branch_demand,
            "branches": np.flatnonzero(branch_demand),
            "sizes": counts[1:] / counts[:-1].clip(min=1),
        }
        hunt.memo.put(key, census)
    return census
