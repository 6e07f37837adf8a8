"""Screens per search with nothing learned, and how well the guesses are calibrated.

python -m tests.bench.screens CATALOG.npz [CATALOG.npz ...]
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
from warmer_server.engine.analysis.demand import counting_floor

# The others break the answer model on purpose, or give more than one pick.
CALIBRATED = ("exact", "sloppy", "blurry")


def run_row(client, dataset, person, choices, searches, seed):
    """Each search's screens, and for each guess on the way its probability and if it was right."""
    respondent = dataset.person(person, seed)
    seeds = np.random.default_rng([seed, choices]).integers(1 << 62, size=searches).tolist()
    costs, guesses = [], []
    for target, search_seed in zip(dataset.targets(searches, seed), seeds, strict=True):
        search = client.start_search(
            dataset.name, choices=choices, max_screens=CAP, seed=search_seed, learn=False
        )
        while not search.done:
            guesses += [(guess.probability, guess.id == target) for guess in search.message.guesses]
            respondent.respond(search, target)
        costs.append(search.screens)
    return costs, guesses


def print_calibration(guesses):
    claimed, right = np.array(guesses).T
    bins = np.minimum(claimed * 10, 9).astype(int)
    print()
    print_header("probability", "guesses", "claimed", "right")
    for tenth in np.unique(bins):
        inside = bins == tenth
        span = f"{tenth / 10:.1f} to {(tenth + 1) / 10:.1f}"
        share = with_error(right[inside]) if inside.sum() > 1 else right[inside][0]
        print_row(span, inside.sum(), f"{claimed[inside].mean():.2f}", share)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", nargs="+", type=Dataset.read)
    parser.add_argument("--people", nargs="+", choices=PEOPLE, default=list(PEOPLE))
    parser.add_argument("--choices", nargs="+", type=int, default=[2, 8])
    parser.add_argument("--searches", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    pooled = []
    with bench_server() as server, server.client() as client:
        for dataset in options.catalogs:
            dataset.upload(client, learn=False)
        print_header("catalog", "simulated person", "choices", "floor", "screens")
        rows = itertools.product(options.choices, options.catalogs, options.people)
        for choices, dataset, person in rows:
            # Ranking a pair is the same as picking from it.
            if dataset.seen_by(person) is None or (person, choices) == ("ranking", 2):
                continue
            costs, guesses = run_row(
                client, dataset, person, choices, options.searches, options.seed
            )
            floor = counting_floor(dataset.demand / dataset.demand.sum(), choices)
            floor_cell = "" if person == "ranking" else f"{floor:.1f}"  # It assumes one pick.
            print_row(dataset.name, person, choices, floor_cell, with_error(costs))
            pooled += guesses if person in CALIBRATED else []
    if pooled:
        print_calibration(pooled)


if __name__ == "__main__":
    main()
