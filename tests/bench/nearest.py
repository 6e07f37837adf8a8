"""How often `goal="nearest"` ends on the true nearest item, and whether it knows its chances.

python -m tests.bench.nearest CATALOG.npz

The file's last items are left out of the catalog, and are the targets.
"""

import argparse
import itertools

import numpy as np

from tests.bench.harness import (
    CAP,
    PEOPLE,
    Dataset,
    bench_server,
    print_header,
    print_row,
    with_error,
)


def seek(client, dataset, kept, target, habits, choices):
    """The search's screens, whether its result is the nearest, and the probability it gave."""
    distances = np.linalg.norm(dataset.vectors[:kept] - dataset.vectors[target], axis=1)
    rng = np.random.default_rng(target)
    search = client.start_search(
        dataset.name, goal="nearest", choices=choices, max_screens=CAP, seed=target
    )
    while not search.done:
        shown = [int(item.id) for item in search.query.items]
        search.pick(*(str(shown[place]) for place in habits.choose(distances[shown], rng)))
    is_right = distances[int(search.result.id)] == distances.min()
    return search.screens, is_right, search.guesses[0].probability, search.state == "confident"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--people", nargs="+", choices=["exact", "sloppy", "blurry"])
    parser.add_argument("--choices", nargs="+", type=int, default=[8, 2])
    parser.add_argument("--searches", type=int, default=500)
    options = parser.parse_args()
    dataset, kept = options.catalog, len(options.catalog.ids) - options.searches

    print_header("simulated person", "choices", "screens", "right", "claimed", "ended confident")
    with bench_server() as server, server.client() as client:
        vectors = dataset.vectors[:kept]
        client.create_catalog(dataset.name, ids=range(kept), vectors=vectors, learn=False)
        for person, choices in itertools.product(options.people or ["exact"], options.choices):
            screens, *shares = np.transpose(
                [
                    seek(client, dataset, kept, target, PEOPLE[person], choices)
                    for target in range(kept, len(dataset.ids))
                ]
            )
            print_row(person, choices, with_error(screens), *(f"{s.mean():.3f}" for s in shares))


if __name__ == "__main__":
    main()
