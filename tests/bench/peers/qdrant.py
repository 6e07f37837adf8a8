"""Qdrant's discovery and context searches, on the real engine (Qdrant Edge, in process)."""

from tempfile import TemporaryDirectory

import numpy as np
import qdrant_edge as edge

from tests.bench.peers.peer import Peer, top

UPLOAD_BATCH = 10_000
DEMAND_WEIGHT = 0.5
# Wider than any rounding between our sums of the scores and the engine's.
SCORE_SLACK = 1e-3


class Qdrant(Peer):
    """Searches by exact scan, or through an HNSW index if `indexed`."""

    SETTINGS = tuple(
        {"discover": discover, "by_demand": by_demand}
        for discover in (True, False)
        for by_demand in (False, True)
    )

    def __init__(self, vectors, demand=None, *, indexed=False):
        super().__init__(vectors, demand)
        self.indexed = indexed
        self.folder = TemporaryDirectory()
        config = edge.EdgeConfig(
            vectors=edge.EdgeVectorParams(self.points.shape[1], edge.Distance.Euclid),
            on_disk_payload=False,
            optimizers=edge.EdgeOptimizersConfig(default_segment_number=1, indexing_threshold=1),
            max_search_threads=1,
        )
        self.shard = edge.EdgeShard.create(self.folder.name, config)
        for start in range(0, len(self.points), UPLOAD_BATCH):
            rows = range(start, min(start + UPLOAD_BATCH, len(self.points)))
            self.shard.update(edge.UpdateOperation.upsert_points([self._point(r) for r in rows]))
        if indexed:
            self.shard.optimize()

    def settings(self):
        has_demand = self.log_demand.any()
        return [setting for setting in self.SETTINGS if has_demand or not setting["by_demand"]]

    def close(self):
        self.shard.close()
        self.folder.cleanup()

    def search(self, choices, rng, *, discover, by_demand=False, shortcut=True):
        """Queries with every (picked, passed over) pair so far; `discover` aims at the last pick.

        An exact scan weighs every item against every pair, which takes seconds for a long search.
        The `shortcut` keeps a running sum of the scores, and has the engine scan only the items
        that can reach the screen. It is for counting screens: never time it.
        """
        pairs, seen = [], set()
        tally = _Tally(self, discover, by_demand) if shortcut and not self.indexed else None
        shown = rng.choice(len(self.points), choices, replace=False).tolist()
        if by_demand:
            shown = self.most_wanted(choices, rng)
        while True:
            picked = yield shown
            seen.update(shown)
            liked = self.points[picked].tolist()
            passed = [row for row in shown if row != picked]
            pairs += [edge.ContextPair(liked, self.points[row].tolist()) for row in passed]
            if discover:
                query = edge.Query.Discover(edge.DiscoverQuery(liked, pairs))
            else:
                query = edge.Query.Context(edge.ContextQuery(pairs))
            if tally:
                among = edge.Filter(must=[edge.HasIdCondition(tally.contenders(picked, passed))])
            else:
                among = edge.Filter(must_not=[edge.HasIdCondition(seen)])
            shown = self._best(query, among, choices, by_demand)

    def _point(self, row):
        bonus = DEMAND_WEIGHT * float(self.log_demand[row])
        return edge.Point(row, self.points[row].tolist(), {"bonus": bonus} if bonus else None)

    def _best(self, query, among, count, by_demand):
        scan = {
            "query": query,
            "filter": among,
            "params": edge.SearchParams(exact=not self.indexed),
        }
        if by_demand:
            terms = [edge.Expression.Variable("$score"), edge.Expression.Variable("bonus")]
            scan = {
                "prefetches": [edge.Prefetch(len(self.points), **scan)],
                "query": edge.Formula(edge.Expression.Sum(terms), defaults={"bonus": 0.0}),
            }
        return sorted(hit.id for hit in self.shard.query(edge.QueryRequest(count, **scan)))


class _Tally:
    """Qdrant's documented scores, which are sums over the pairs, kept up one screen at a time."""

    def __init__(self, peer, discover, by_demand):
        self.peer, self.discover = peer, discover
        self.sums = peer.log_demand * (DEMAND_WEIGHT if by_demand else 0.0)

    def contenders(self, picked, passed):
        """Takes in one more screen, and gives the items that may be on the next."""
        shown = [picked, *passed]
        squared = self.peer.squared_distances(self.peer.points[shown])
        margins = squared[1:] - squared[0]
        self.sums[shown] = -np.inf
        if self.discover:
            self.sums += np.sign(margins).sum(axis=0)
            scores = self.sums + _squash(-squared[0]) / 2
        else:
            self.sums += _squash(np.minimum(margins, 0)).sum(axis=0)
            scores = self.sums
        best = top(scores, len(shown))
        # Exact ties are settled here, since the engine would settle them differently every run.
        bar = scores[best].min()
        return {*best, *np.flatnonzero((bar - SCORE_SLACK < scores) & (scores < bar)).tolist()}


def _squash(values):
    return values / (1 + np.abs(values))
