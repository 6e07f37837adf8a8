"""γ-CKL search (Chumbalov et al.), given a lapse rate and more than two choices."""

import numpy as np

from tests.bench.peers.peer import Peer, shares

# The axes move little between screens, so a few rounds from the last ones find the next.
POWER_ROUNDS = 3


class GammaCkl(Peer):
    SETTINGS = tuple(
        {"gamma": gamma, "lapse": lapse}
        for gamma, lapse in [(3, 0), (6, 0), (8, 0.1), (50, 0), (50, 0.2)]
    )

    def search(self, choices, rng, *, gamma, lapse):
        log_belief = self.log_demand.copy()
        axes = rng.standard_normal((self.points.shape[1], (choices + 1) // 2), np.float32)
        while True:
            belief = shares(log_belief)
            mean = belief @ self.points
            axes, deviations = self._leading_axes(belief, mean, axes)
            reach = 2 * (axes * deviations).T
            # With fewer dimensions than pairs to show, each end of an axis serves again.
            ends = np.resize(np.stack([mean + reach, mean - reach], axis=1), (choices, len(mean)))
            shown = _cheapest(np.log(self.squared_distances(ends)) - log_belief)

            picked = yield shown
            logits = np.log(self.squared_distances(self.points[shown])) * (-gamma / 2)
            likelihood = (1 - lapse) * shares(logits)[shown.index(picked)] + lapse / len(shown)
            log_belief += np.log(likelihood)
            log_belief[shown] = -np.inf

    def _leading_axes(self, belief, mean, axes):
        """The belief's principal axes, as columns, and its standard deviation along each."""
        matter = np.flatnonzero(belief > 1e-3 / len(belief))
        centred, weights = self.points[matter] - mean, belief[matter, None]
        for _ in range(POWER_ROUNDS):
            axes, stretch = np.linalg.qr(centred.T @ (weights * (centred @ axes)))
        return axes, np.sqrt(np.abs(stretch.diagonal()))


def _cheapest(costs):
    """For each row of costs, the cheapest item that no earlier row took."""
    taken = []
    for row in costs:
        row[taken] = np.inf
        if row.min() < np.inf:
            taken.append(int(row.argmin()))
    return taken
