"""SOMHunter's relevance feedback (Kratochvíl et al.), which is PicHunter's update (Cox et al.)."""

import numpy as np

from tests.bench.peers.peer import Peer, shares, top


class SomHunter(Peer):
    SETTINGS = tuple(
        {"sigma": sigma, "sample": sample}
        for sigma in (0.02, 0.1, 0.25)
        for sample in (False, True)
    )

    def search(self, choices, rng, *, sigma, sample):
        """Shows the top items, or else a sample drawn by score cubed."""
        log_score = self.log_demand.copy()
        shown = self.most_wanted(choices, rng)
        while True:
            picked = yield shown
            logits = self.squared_distances(self.points[shown]) / (-2 * sigma)
            log_score += np.log(shares(logits)[shown.index(picked)])
            log_score[shown] = -np.inf
            keys = 3 * log_score + rng.gumbel(size=len(log_score)) if sample else log_score
            shown = top(keys, choices)
