"""The index of a large catalog: branches, which hold leaves, which hold a few items each."""

import math
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots

LEAF_ITEMS = 16
_BRANCH_LEAVES = 48
_MOST_BRANCHES = 1024

_ROUNDS = 5
_TRAINING_POINTS = 48
"""Per centre."""
# A cluster of this many times the usual size is cut up, as one of identical points has to be.
_OVERSIZE = 4
_CHUNK = 2048


class Tier(NamedTuple):
    """The clusters at one depth of the tree."""

    centres: Floats
    spreads: Floats
    """The mean squared distance of a cluster's items from its centre."""
    bounds: Slots
    """Cluster c holds the children from bounds[c] up to bounds[c + 1]."""
    luck: Floats
    """A uniform random number for each."""

    def children(self, clusters: Slots) -> tuple[Slots, Slots]:
        """The children of these clusters, in order, and how many each has."""
        ends = self.bounds[clusters + 1]
        sizes = ends - self.bounds[clusters]
        passed = sizes.cumsum()
        return np.arange(passed[-1]) + (ends - passed).repeat(sizes), sizes


class Tree(NamedTuple):
    branches: Tier
    leaves: Tier
    members: Slots
    """The leaves' children: every slot that the tree was built on."""

    @classmethod
    def over(cls, points: Floats) -> Self:
        rng = np.random.default_rng(0)
        branch_items = max(LEAF_ITEMS * _BRANCH_LEAVES, len(points) // _MOST_BRANCHES)
        members, branch_parts, leaf_parts, leaf_counts, leaf_sizes = [], [], [], [], []
        slots, sizes = _cluster(points, branch_items, rng)
        for branch in np.split(slots, np.cumsum(sizes)[:-1]):
            cloud = points[branch]
            order, sizes = _cluster(cloud, LEAF_ITEMS, rng)
            members.append(branch[order])
            branch_parts.append(_summarise(cloud, np.array([len(cloud)])))
            leaf_parts.append(_summarise(cloud[order], sizes))
            leaf_counts.append(len(sizes))
            leaf_sizes += sizes.tolist()
        branches, leaves = _tier(branch_parts, leaf_counts, rng), _tier(leaf_parts, leaf_sizes, rng)
        return cls(branches, leaves, np.concatenate(members))

    def to_arrays(self) -> Arrays:
        return dict(zip(_NAMES, [*self.branches, *self.leaves, self.members], strict=True))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parts = [arrays[name] for name in _NAMES]
        return cls(Tier(*parts[:4]), Tier(*parts[4:8]), parts[8])


_NAMES = [*(f"{tier}_{part}" for tier in ("branch", "leaf") for part in Tier._fields), "members"]


def _tier(parts: list[tuple[Floats, Floats]], sizes: list[int], rng: np.random.Generator) -> Tier:
    centres, spreads = map(np.concatenate, zip(*parts, strict=True))
    return Tier(centres, spreads, np.cumsum([0, *sizes]), rng.random(len(sizes), np.float32))


def _summarise(points: Floats, sizes: Slots) -> tuple[Floats, Floats]:
    """The centre and spread of each run of points."""
    centres = _means(points, sizes)
    offsets = points - np.repeat(centres, sizes, axis=0)
    return centres, _means(np.einsum("ij,ij->i", offsets, offsets)[:, None], sizes)[:, 0]


def _means(points: Floats, sizes: Slots) -> Floats:
    sums = np.add.reduceat(points, np.cumsum(sizes) - sizes)
    return np.asarray(sums / sizes[:, None].astype(np.float32))


def _cluster(points: Floats, usual: int, rng: np.random.Generator) -> tuple[Slots, Slots]:
    """By k-means: the rows, cluster after cluster, and the clusters' sizes, near `usual`."""
    count = math.ceil(len(points) / usual)
    training = points[rng.permutation(len(points))[: count * _TRAINING_POINTS]]
    centres = training[:count]
    for _ in range(_ROUNDS):
        order, sizes = _assign(training, centres)
        centres = _means(training[order], sizes)
    order, sizes = _assign(points, centres)
    pieces = np.where(sizes > _OVERSIZE * usual, sizes // usual, 1)
    cut = np.repeat(sizes // pieces, pieces)
    cut[np.cumsum(pieces) - 1] += sizes % pieces
    return order, cut


def _assign(points: Floats, centres: Floats) -> tuple[Slots, Slots]:
    """Groups the rows by their nearest centre, leaving out centres that get none."""
    # Products cancel badly far from the origin, so it is moved in among the centres.
    origin = centres[0]
    centres = centres - origin
    halves = np.einsum("ij,ij->i", centres, centres) / 2
    labels = np.empty(len(points), np.int64)
    for start in range(0, len(points), _CHUNK):
        nearness = (points[start : start + _CHUNK] - origin) @ centres.T
        nearness -= halves
        labels[start : start + _CHUNK] = nearness.argmax(axis=1)
    sizes = np.bincount(labels)
    return np.argsort(labels, kind="stable"), sizes[sizes > 0]
