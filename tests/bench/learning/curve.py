"""Screens per search after a catalog has learned from so many searches.

python -m tests.bench.learning.curve CATALOG.npz --after 1000 5000
"""

import argparse

import numpy as np

from tests.bench.harness import Dataset, bench_server, print_header, print_row, with_error
from tests.bench.learning.crowds import KINDS, crowd
from tests.bench.learning.shop import Shop


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--after", nargs="+", type=int, default=[0, 1000])
    parser.add_argument("--people", nargs="+", choices=KINDS, default=["human"])
    parser.add_argument("--choices", type=int, default=8)
    parser.add_argument("--searches", type=int, default=1000, help="for each figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dataset, choices, seed = options.catalog, options.choices, options.seed

    print_header("catalog", "simulated people", "choices", "after", "screens", "on new targets")
    with bench_server() as server, server.client() as client:
        for kind in options.people:
            shop, people = Shop(client, dataset, choices, seed, kind), crowd(dataset, kind, seed)
            for total in sorted(options.after):
                shop.serve(people, total)
                targets, screens = shop.measure(people, options.searches)
                new = screens[~np.isin(targets, shop.sought)]
                on_new = with_error(new) if total and len(new) > 1 else ""
                print_row(dataset.name, kind, choices, total, with_error(screens), on_new)


if __name__ == "__main__":
    main()
