"""Screens per search for each peer, at its best setting, beside every policy of ours.

python -m tests.bench.peers CATALOG.npz [CATALOG.npz ...] [--plot FILE.svg]
"""

import argparse
import itertools
from contextlib import ExitStack, closing

import numpy as np

from tests.bench.harness import Dataset, mean_and_error, print_header, print_row
from tests.bench.offline import ONE_PICK_PEOPLE, Searcher, target_rows, trials, vector_space
from tests.bench.peers.gamma_ckl import GammaCkl
from tests.bench.peers.plot import plot
from tests.bench.peers.qdrant import Qdrant
from tests.bench.peers.running import peer_screens, tuned
from tests.bench.peers.somhunter import SomHunter
from warmer_server.engine.analysis.demand import counting_floor, shares
from warmer_server.engine.policies import POLICIES

PEERS = {"Qdrant": Qdrant, "SOMHunter": SomHunter, "γ-CKL": GammaCkl}


def rows_of(dataset, options):
    """Yields each row's person and choices, each searcher's screens, and the peers' settings."""
    space = vector_space(dataset)
    ours = {name: Searcher(name, space, dataset.demand) for name in POLICIES}
    targets = target_rows(dataset, options.searches, options.seed)
    with ExitStack() as cleanup:
        peers = {
            name: cleanup.enter_context(closing(kind(dataset.vectors, dataset.demand)))
            for name, kind in PEERS.items()
        }
        for choices, person in itertools.product(options.choices, options.people):
            if dataset.seen_by(person) is None:
                continue
            costs, settings = {}, {}
            for name, searcher in ours.items():
                searches = trials(dataset, person, targets, options.seed)
                costs[name] = searcher.screens(searches, choices)
            for name, peer in peers.items():
                settings[name] = tuned(peer, dataset, person, choices, options.tuning, options.seed)
                searches = trials(dataset, person, targets, options.seed)
                costs[name] = peer_screens(peer, settings[name], searches, choices)
            yield person, choices, costs, settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", nargs="+", type=Dataset.read)
    parser.add_argument("--people", nargs="+", choices=ONE_PICK_PEOPLE, default=ONE_PICK_PEOPLE)
    parser.add_argument("--choices", nargs="+", type=int, default=[2, 8])
    parser.add_argument("--searches", type=int, default=300)
    parser.add_argument("--tuning", type=int, default=50, help="searches a setting, a round")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", help="a picture file to draw the table in")
    options = parser.parse_args()

    means, chosen = {}, {}
    print_header("catalog", "simulated person", "choices", "floor", *POLICIES, *PEERS)
    for dataset in options.catalogs:
        for person, choices, costs, settings in rows_of(dataset, options):
            row, floor = (
                (dataset.name, person, choices),
                counting_floor(shares(dataset.demand), choices),
            )
            cells = ["{:.1f} ± {:.1f}".format(*mean_and_error(each)) for each in costs.values()]
            print_row(*row, f"{floor:.1f}", *cells)
            means[row] = {"floor": floor} | {name: np.mean(each) for name, each in costs.items()}
            chosen[row] = settings
    print()
    print_header("catalog", "simulated person", "choices", *PEERS)
    for row, settings in chosen.items():
        print_row(*row, *(" ".join(f"{k}={v}" for k, v in s.items()) for s in settings.values()))
    if options.plot:
        plot(means, list(PEERS), options.plot)


if __name__ == "__main__":
    main()
