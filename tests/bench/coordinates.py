"""What `auto` loses when a catalog has only its distance matrix, or only its rankings.

python -m tests.bench.coordinates CATALOG.npz
"""

import argparse
import itertools

import numpy as np

from tests.bench.harness import Dataset, mean_and_error, print_header, print_row, with_error
from tests.bench.offline import Searcher, target_rows, trials, vector_space
from warmer_server.engine.orderings import rank_table
from warmer_server.engine.spaces import MatrixSpace, RankSpace


def excess(costs, baseline):
    """How many more screens, as a share, on the same targets."""
    more, error = mean_and_error(np.subtract(costs, baseline) / np.mean(baseline))
    return f"{np.mean(costs):.2f} ({more:+.0%} ± {error:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--searches", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    dataset, vectors = options.catalog, vector_space(options.catalog)
    matrix = MatrixSpace(vectors.distances(None, None))
    rankings = RankSpace(rank_table(vectors).astype(np.float32))
    searchers = [Searcher("auto", space, dataset.demand) for space in (vectors, matrix, rankings)]
    targets = target_rows(dataset, options.searches, options.seed)

    print_header("simulated person", "choices", "vectors", "distances", "rankings")
    for choices, person in itertools.product((2, 8), ("exact", "sloppy", "blurry")):
        baseline, *others = (
            searcher.screens(trials(dataset, person, targets, options.seed), choices)
            for searcher in searchers
        )
        print_row(person, choices, with_error(baseline), *(excess(c, baseline) for c in others))


if __name__ == "__main__":
    main()
