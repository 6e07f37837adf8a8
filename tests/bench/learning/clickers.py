"""Screens for honest people, once a catalog has learned from a crowd with 30% random clickers.

python -m tests.bench.learning.clickers CATALOG.npz
"""

import argparse

from tests.bench.harness import Dataset, bench_server, print_header, print_row, with_error
from tests.bench.learning.crowds import SIZE, crowd
from tests.bench.learning.shop import Shop

CARELESS = 0.3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--after", type=int, default=1000)
    parser.add_argument("--anonymous", action="store_true", help="name no respondents")
    parser.add_argument("--searches", type=int, default=1000, help="for each figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dataset, seed = options.catalog, options.seed

    clickers = list(crowd(dataset, "clicker", seed).items())[: round(CARELESS * SIZE)]
    honest = dict(list(crowd(dataset, "human", seed).items())[len(clickers) :])
    runs = {
        "honest-alone": (honest, round(options.after * (1 - CARELESS))),
        "with-clickers": (honest | dict(clickers), options.after),
    }
    print_header("catalog", "simulated crowd", "after", "screens", "listed as unreliable")
    with bench_server() as server, server.client() as client:
        for name, (people, total) in runs.items():
            shop = Shop(client, dataset, 8, seed, name)
            shop.serve(people, total, named=not options.anonymous)
            _, screens = shop.measure(honest, options.searches)
            doubted = {each.id for each in client.list_respondents(name) if each.reliability < 0.25}
            listed = f"{len(doubted - set(honest))} clickers, {len(doubted & set(honest))} honest"
            print_row(dataset.name, name, total, with_error(screens), listed)


if __name__ == "__main__":
    main()
