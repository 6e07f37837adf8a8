"""Plays searches with a peer, and finds its best setting."""

from tests.bench.harness import CAP
from tests.bench.offline import target_rows, trials


def peer_screens(peer, setting, searches, choices):
    costs = []
    for target, respondent, rng in searches:
        search = peer.search(choices, rng, **setting)
        shown, cost = next(search), 1
        while target not in shown and cost < CAP:
            shown, cost = search.send(respondent(shown)[0]), cost + 1
        costs.append(cost)
    return costs


def tuned(peer, dataset, person, choices, searches_a_round, seed):
    """Tries every setting on targets of its own, and then the best two on as many more."""
    totals = [[0, setting] for setting in peer.settings()]
    for other_seed in (seed + 1, seed + 2):
        targets = target_rows(dataset, searches_a_round, other_seed)
        for total in totals:
            searches = trials(dataset, person, targets, other_seed)
            total[0] += sum(peer_screens(peer, total[1], searches, choices))
        totals = sorted(totals, key=lambda total: total[0])[:2]
    return totals[0][1]
