"""Every policy finds its target, however long that takes, even after wrong answers.

python -m tests.bench.reach CATALOG.npz [CATALOG.npz ...]
"""

import argparse
import itertools

import numpy as np

from tests.bench.harness import Dataset, print_header, print_row, with_error
from tests.bench.offline import Searcher, trials, vector_space
from warmer_server.engine.policies import POLICIES

# Only so that a policy that never gets there is reported, rather than waited for.
PATIENCE = 100_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", nargs="+", type=Dataset.read)
    parser.add_argument("--targets", type=int, default=200, help="or all, in a smaller catalog")
    parser.add_argument("--choices", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    missed = 0
    print_header("catalog", "policy", "simulated person", "found", "screens", "most")
    for dataset, name in itertools.product(options.catalogs, POLICIES):
        searcher = Searcher(name, vector_space(dataset), dataset.demand)
        rows = np.random.default_rng(options.seed).permutation(len(dataset.ids))
        targets = rows[: options.targets].tolist()
        for person in ("exact", "sloppy"):
            searches = trials(dataset, person, targets, options.seed)
            costs = searcher.screens(searches, options.choices, PATIENCE)
            missed += costs.count(PATIENCE)
            found = f"{len(costs) - costs.count(PATIENCE)} of {len(costs)}"
            print_row(dataset.name, name, person, found, with_error(costs), max(costs))
    if missed:
        raise SystemExit(f"{missed} targets were never shown")


if __name__ == "__main__":
    main()
