"""Screens for a catalog of ids alone, after so many answers to chosen or to random questions.

python -m tests.bench.learning.questions CATALOG.npz
"""

import argparse

import numpy as np

from tests.bench.harness import Dataset, bench_server, print_header, print_row, with_error
from tests.bench.learning.crowds import answers, crowd, random_answers
from tests.bench.learning.shop import Shop


def chosen_answers(shop, count, rng):
    rows = {item_id: row for row, item_id in enumerate(shop.dataset.ids)}
    questions = shop.client.get_questions(shop.name, count, seed=int(rng.integers(1 << 30)))
    anchors = [rows[question.anchor.id] for question in questions]
    screens = [[rows[item.id] for item in question.items] for question in questions]
    return answers(shop.dataset, anchors, screens, rng)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    rounds = [10_000, 20_000, 30_000, 50_000, 100_000]
    parser.add_argument("--rounds", nargs="+", type=int, default=rounds, help="answers so far")
    parser.add_argument("--searches", type=int, default=500, help="for each figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dataset, seed = options.catalog, options.seed

    rng, people = np.random.default_rng(seed), crowd(dataset, "human", seed)
    print_header("catalog", "answers", "screens after chosen questions", "after random ones")
    with bench_server() as server, server.client() as client:
        shops = [
            Shop(client, dataset, 8, seed, name, vectors=None) for name in ("chosen", "random")
        ]
        for done, total in zip([0, *options.rounds], options.rounds, strict=False):
            client.add_comparisons("chosen", chosen_answers(shops[0], total - done, rng))
            client.add_comparisons("random", random_answers(dataset, total - done, rng))
            for shop in shops:
                client.learn(shop.name)
            if done:  # The first round's questions are random for both.
                screens = (shop.measure(people, options.searches)[1] for shop in shops)
                print_row(dataset.name, total, *map(with_error, screens))


if __name__ == "__main__":
    main()
