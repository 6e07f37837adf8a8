"""What each of the learning calls costs through gRPC, the SDK and the command line.

python -m tests.bench.learning_calls CATALOG.npz [--picks N] [--batch N] [--searches N]
"""

import argparse
import io

import numpy as np

from tests.bench import usage
from tests.bench.harness import Dataset, bench_server
from tests.bench.stopwatch import Stopwatch
from warmer import Comparison
from warmer.testing import SimulatedPerson

CHOICES = 8
RESPONDENTS = 300


def comparisons(data, seen, count, seed):
    """Answers to random questions by people who go by `seen`."""
    rng, size = np.random.default_rng(seed), len(data.ids)
    steps = rng.integers(1, size // (CHOICES + 1), (count, CHOICES + 1))
    rows = rng.permuted((rng.integers(size, size=(count, 1)) + steps.cumsum(axis=1)) % size, axis=1)
    picks = np.linalg.norm(seen[rows[:, 1:]] - seen[rows[:, :1]], axis=2).argmin(axis=1)
    for number, (row, pick) in enumerate(zip(rows, picks.tolist(), strict=True)):
        anchor, *shown = (data.ids[item] for item in row.tolist())
        yield Comparison(anchor, shown, shown[pick], f"r{number % RESPONDENTS}", 1.5)


def main(options):
    data = Dataset.read(options.catalog)
    # People who heed only a few of the dimensions leave the catalog something to learn.
    name, seen = data.name, data.vectors[:, 2:8].copy()
    with bench_server() as server:
        watch = Stopwatch(server)
        client = watch.client
        data.upload(client, learn=False)
        print(f"| {len(data.ids):,} items | | | | |")

        def add(count, times=1):
            watch.time(
                f"add {count:,} comparisons",
                lambda batch: client.add_comparisons(name, batch),
                before=lambda turn: list(comparisons(data, seen, count, seed=[count, turn])),
                times=times,
            )

        def questions(count, times):
            watch.time(
                f"{count:,} questions", lambda _: client.get_questions(name, count), times=times
            )

        add(1, times=20)
        add(options.picks)
        watch.time("learn", lambda _: client.learn(name))
        watch.time("learn, nothing new", lambda _: client.learn(name), command=["learn", name])
        watch.time("first screen of the new model", lambda _: client.start_search(name))
        questions(1, times=20)
        questions(10_000, times=1)
        watch.time("list respondents", lambda _: client.list_respondents(name), times=5)
        watch.time("restore a model", lambda turn: client.restore_model(name, 1 - turn), times=2)

        person = SimulatedPerson(data.ids, data.vectors)
        for target in data.targets(options.searches, seed=0):
            person.play(client.start_search(name, choices=CHOICES), target)
        watch.time(
            f"export {options.searches:,} searches",
            lambda _: client.export_searches(name, io.StringIO()),
            command=["export-searches", name],
        )
        add(options.batch)
        # No model is live and learning is off, so this is the erasure without its fit.
        watch.time("erase a respondent", lambda _: client.delete_respondent(name, "r1"))
        print(f"\nThe server holds {usage.pss(server.process.pid) / 1e6:,.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parser.add_argument("--picks", type=int, default=10_000, help="in the log that is fitted")
    parser.add_argument("--batch", type=int, default=100_000, help="comparisons in the last batch")
    parser.add_argument("--searches", type=int, default=1000)
    main(parser.parse_args())
