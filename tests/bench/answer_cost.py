"""What an answer costs the server in CPU, and what a search costs Redis in memory.

python -m tests.bench.answer_cost CATALOG.npz
"""

import argparse
import tempfile
from pathlib import Path

import psutil
import redis

from tests.bench.harness import CAP, Dataset, print_header, print_row
from warmer.testing import throwaway_server
from warmer_server.store import keys
from warmer_server.store.embedded import EmbeddedStore

SCREENS = 20


def cpu_seconds(server, store):
    """Of the server's processes together, and of Redis."""
    root = psutil.Process(server.process.pid)
    own = sum(sum(process.cpu_times()[:2]) for process in [root, *root.children(recursive=True)])
    info = store.info("cpu")
    return own, info["used_cpu_user"] + info["used_cpu_sys"]


def print_cpu(server, client, store, dataset, people, searches):
    print_header("simulated person", "answers", "server ms an answer", "Redis ms an answer")
    for person in people:
        respondent, targets = dataset.person(person, seed=0), dataset.targets(searches, seed=0)
        started = [client.start_search(dataset.name, max_screens=CAP, learn=False) for _ in targets]
        before = cpu_seconds(server, store)
        answers = sum(respondent.play(s, t).screens for s, t in zip(started, targets, strict=True))
        spent = zip(before, cpu_seconds(server, store), strict=True)
        print_row(person, answers, *(f"{1000 * (b - a) / answers:.2f}" for a, b in spent))


def print_memory(client, store, dataset, searches):
    before = store.info("memory")["used_memory"]
    for _ in range(searches):
        search = client.start_search(dataset.name, learn=False)
        while search.screens < SCREENS:
            search.pick(search.query.items[0].id)
        search.found(search.query.items[0].id)
    grown = (store.info("memory")["used_memory"] - before) / searches
    record = store.memory_usage(keys.search(search.id))
    print(f"\nA search of {SCREENS} screens: a key of {record} bytes; Redis grows by {grown:.0f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--searches", type=int, default=100)
    options = parser.parse_args()
    dataset = options.catalog
    people = ["sloppy"] if dataset.perceived is None else ["sloppy", "human"]

    with tempfile.TemporaryDirectory() as folder:
        embedded = EmbeddedStore(Path(folder))
        try:
            embedded.wait_until_ready()
            store = redis.Redis.from_url(embedded.url)
            with throwaway_server(f"--redis-url={embedded.url}") as server:
                client = server.client()
                dataset.upload(client, learn=False)
                print_cpu(server, client, store, dataset, people, options.searches)
                print_memory(client, store, dataset, options.searches)
        finally:
            embedded.stop()


if __name__ == "__main__":
    main()
