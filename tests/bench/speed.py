"""Screens and CPU on large catalogs: our engine beside Qdrant's with its HNSW index, on one thread.

python -m tests.bench.speed CATALOG.npz [CATALOG.npz ...]
"""

import argparse
import time
from contextlib import closing
from functools import partial

from threadpoolctl import threadpool_limits

from tests.bench.harness import Dataset, print_header, print_row, with_error
from tests.bench.offline import Searcher, target_rows, trials, vector_space
from tests.bench.peers.qdrant import Qdrant
from tests.bench.peers.running import peer_screens, tuned

PERSON = "sloppy"


def timed(work):
    """What it gives, and its CPU seconds."""
    began = time.process_time()
    return work(), time.process_time() - began


def print_rows(dataset, options):
    ours, our_index = timed(lambda: Searcher("auto", vector_space(dataset), dataset.demand))
    peer, peer_index = timed(lambda: Qdrant(dataset.vectors, dataset.demand, indexed=True))
    targets = target_rows(dataset, options.searches, options.seed)
    with closing(peer):
        for choices in options.choices:
            setting = tuned(peer, dataset, PERSON, choices, options.tuning, options.seed)
            cells, spent = [], []
            for search in ours.screens, partial(peer_screens, peer, setting):
                searches = trials(dataset, PERSON, targets, options.seed)
                screens, seconds = timed(partial(search, searches, choices))
                cells += [with_error(screens), f"{1000 * seconds / sum(screens):.2f}"]
                spent.append(seconds)
            ratio, indexes = spent[0] / spent[1], f"{our_index:.1f} and {peer_index:.0f}"
            print_row(f"{len(dataset.ids):,}", choices, *cells, f"{ratio:.2f}", indexes, setting)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", nargs="+", type=Dataset.read)
    parser.add_argument("--choices", nargs="+", type=int, default=[2, 8])
    parser.add_argument("--searches", type=int, default=300)
    parser.add_argument("--tuning", type=int, default=25, help="searches a setting, a round")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    ours, theirs = ("screens", "ms a screen"), ("Qdrant's screens", "its ms a screen")
    print_header("items", "choices", *ours, *theirs, "CPU ratio", "index CPU s", "its setting")
    with threadpool_limits(1):
        for dataset in options.catalogs:
            print_rows(dataset, options)


if __name__ == "__main__":
    main()
