"""What an answer costs the server in CPU, and what a search costs Redis in memory.

python -m tests.bench.answer_cost CATALOG.npz
"""

import argparse
import secrets
import tempfile
import time
from collections import deque
from pathlib import Path

import redis

from tests.bench import usage
from tests.bench.harness import CAP, Dataset, print_header, print_row
from warmer.testing import throwaway_server
from warmer_server.service.backend import Backend
from warmer_server.service.settings import BackendSettings
from warmer_server.store import embedded, keys
from warmer_server.store.searches import Loaded

SCREENS = 20
CROWD = 500


class Bench:
    def __init__(self, server, url, dataset, answers):
        self._pid, self._client = server.process.pid, server.client()
        self._url, self._redis = url, redis.Redis.from_url(url)
        self._dataset, self._answers = dataset, answers
        dataset.upload(self._client, learn=False)

    def print_cpu(self, title, person, at_once, **settings):
        """`at_once` people take turns. Starts are left out of the figure."""
        respondent = self._dataset.person(person, seed=0)
        targets = self._dataset.targets(at_once + self._answers // 4, seed=0)
        before = self._cpu_seconds()
        waiting = deque((self._start(seed=n, **settings), t) for n, t in enumerate(targets))
        start_ms = 1000 * (self._cpu_seconds()[0] - before[0]) / len(targets)
        turns, answers = deque(waiting.popleft() for _ in range(at_once)), 0
        before = self._cpu_seconds()
        # Every search is played to its end, since later screens cost more.
        while turns:
            search, target = turns.popleft()
            respondent.respond(search, target)
            answers += 1
            if not search.done:
                turns.append((search, target))
            elif waiting and answers < self._answers:
                turns.append(waiting.popleft())
        spent = [1000 * (b - a) / answers for a, b in zip(before, self._cpu_seconds(), strict=True)]
        print_row(title, answers, *(f"{ms:.2f}" for ms in (*spent, start_ms)))

    def open_searches(self, count, folder):
        """Copies one open search until there are this many, which is quicker than starting each."""
        backend = Backend(BackendSettings(self._url, folder))
        search = self._start()
        for _ in range(SCREENS // 2):
            search.pick(search.query.items[0].id)
        record = backend.searches.find(search.id).record
        self._redis.config_set("appendfsync", "no")
        for _ in range(count - backend.searches.count_open(record.incarnation, backend.now())):
            record.id = secrets.token_hex(16)
            backend.searches.save(Loaded(record))
        self._redis.config_set("appendfsync", "always")

    def print_memory(self, searches=100):
        before = self._redis.info("memory")["used_memory"]
        for _ in range(searches):
            search = self._start()
            while search.screens < SCREENS:
                search.pick(search.query.items[0].id)
            search.found(search.query.items[0].id)
        grown = (self._redis.info("memory")["used_memory"] - before) / searches
        size = self._redis.memory_usage(keys.search(search.id))
        print(
            f"A search of {SCREENS} screens: a key of {size} bytes; Redis grows by {grown:.0f}.\n"
        )

    def _start(self, **settings):
        settings = {"max_screens": CAP, "learn": False} | settings
        return self._client.start_search(self._dataset.name, **settings)

    def _cpu_seconds(self):
        """Of the server's processes together, and of Redis."""
        info = self._redis.info("cpu")
        return usage.cpu_seconds(self._pid), info["used_cpu_user"] + info["used_cpu_sys"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--answers", type=int, default=2000, help="at least, for each row")
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        embedded.running(Path(folder)) as store,
        throwaway_server(f"--redis-url={store.url}") as server,
    ):
        bench = Bench(server, store.url, options.catalog, options.answers)
        time.sleep(5)  # The server's jobs start meanwhile.
        bench.print_memory()
        print_header(
            "searches", "answers", "server ms an answer", "Redis ms an answer", "server ms a start"
        )
        bench.print_cpu(
            "memoryless, which needs next to no engine", "sloppy", 1, policy="memoryless"
        )
        bench.print_cpu("sloppy, one at a time", "sloppy", 1)
        if options.catalog.perceived is not None:
            bench.print_cpu("human, one at a time", "human", 1)
        for count in (10_000, 100_000):
            bench.open_searches(count, Path(folder))
            bench.print_cpu(f"sloppy, {CROWD} in turn, beside {count:,} open", "sloppy", CROWD)


if __name__ == "__main__":
    main()
