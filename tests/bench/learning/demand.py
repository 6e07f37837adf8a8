"""Screens for a catalog that learns its demand, beside one that was given it.

python -m tests.bench.learning.demand CATALOG.npz
"""

import argparse

from tests.bench.harness import Dataset, bench_server, print_header, print_row, with_error
from tests.bench.learning.crowds import KINDS, crowd
from tests.bench.learning.shop import Shop


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--after", type=int, default=10_000)
    parser.add_argument("--people", choices=KINDS, default="blurry")
    parser.add_argument("--choices", type=int, default=8)
    parser.add_argument("--searches", type=int, default=2000, help="for each figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dataset, choices, seed = options.catalog, options.choices, options.seed

    people = crowd(dataset, options.people, seed)
    print_header("catalog", "simulated people", "choices", "demand", "after", "screens")
    with bench_server() as server, server.client() as client:
        given = Shop(client, dataset, choices, seed, "given")
        withheld = Shop(client, dataset, choices, seed, "withheld", demand=None)
        for shop, total in (given, 0), (withheld, 0), (withheld, options.after):
            shop.serve(people, total)
            _, screens = shop.measure(people, options.searches)
            print_row(dataset.name, options.people, choices, shop.name, total, with_error(screens))


if __name__ == "__main__":
    main()
