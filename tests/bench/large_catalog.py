"""What a large catalog costs: time to its first screen, memory, and delay to another catalog.

python -m tests.bench.large_catalog --items 1000000 --dimensions 128

It needs Linux, where PSS counts a page that several processes share only once.
"""

import argparse
import multiprocessing
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.bench import usage
from tests.bench.harness import print_header, print_row
from tests.bench.synthetic import made_up_items, made_up_metadata
from tests.support.stores import RedisServer
from tests.support.waiting import eventually
from warmer import Client, WarmerError
from warmer.testing import throwaway_server

_CONNECTIONS = 8
_SEARCHES = 300


def bystand(address, catalog, pipe):
    """Starts 50 searches a second, at every worker, and hands over their times when asked."""
    clients, times = [Client(address) for _ in range(_CONNECTIONS)], []
    while True:
        for client in clients:
            began = time.perf_counter()
            client.start_search(catalog, learn=False)
            times.append(1000 * (time.perf_counter() - began))
            if pipe.poll(0.02):
                pipe.recv()
                pipe.send(times)
                times = []


@contextmanager
def stopwatch(server, small, vector_bytes):
    """Gives a function that runs a step and prints its row."""
    pid, context = server.process.pid, multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    # In a process of its own, since this one's interpreter is busy with the upload.
    bystander = context.Process(target=bystand, args=(server.address, small.name, far_end))
    bystander.start()

    def delays():
        pipe.send(None)
        return pipe.recv()

    def measure(title, step):
        delays()
        began, spent = time.perf_counter(), usage.cpu_seconds(pid)
        step()
        seconds, spent = time.perf_counter() - began, usage.cpu_seconds(pid) - spent
        waits = "{:.0f}, {:.0f}, {:.0f}".format(*np.percentile(delays(), [50, 99, 100]))
        memory = usage.pss(pid)
        size = f"{memory / 1e6:.0f} ({memory / vector_bytes:.2f}×)"
        print_row(title, f"{seconds:.1f}", f"{spent:.1f}", size, waits)

    try:
        time.sleep(5)  # For the bystander and the server's own jobs to start.
        yield measure
    finally:
        bystander.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--dimensions", type=int, default=128)
    parser.add_argument("--workers", default="2")
    options = parser.parse_args()
    large, small = made_up_items(options.items, options.dimensions), made_up_items(1000, 16)
    metadata, person = made_up_metadata(options.items), large.person("sloppy", seed=0)
    print(f"The vectors take {large.vectors.nbytes / 1e6:.0f} MB.\n")
    print_header(
        "step",
        "seconds",
        "server CPU seconds",
        "server MB afterwards (× the vectors)",
        "another catalog's calls meanwhile: p50, p99, slowest ms",
    )

    def first_screen(client, **options):
        eventually(lambda: client.start_search(large.name, **options), 300, ignoring=WarmerError)

    def upload(client, **options):
        large.upload(client, metadata=metadata, learn=False, **options)
        first_screen(client)

    def search(server):
        for target in large.targets(_SEARCHES, seed=0):
            with server.client() as client:  # A new connection, so that every worker has its share.
                search = client.start_search(large.name, choices=8, learn=False)
                assert person.play(search, target).result.id == target

    def compact(client):
        moved = slice(options.items // 45)
        client.upsert_items(large.name, ids=large.ids[moved], vectors=large.vectors[moved])
        revision = client.get_catalog(large.name).revision
        eventually(lambda: client.get_catalog(large.name).revision > revision, 300)
        first_screen(client)

    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        flags = f"--redis-url={redis.url}", f"--workers={options.workers}"
        with throwaway_server(*flags) as server, server.client() as client:
            small.upload(client, learn=False)
            with stopwatch(server, small, large.vectors.nbytes) as measure:
                measure("nothing yet", lambda: time.sleep(3))
                measure("from the SDK call to the first screen", lambda: upload(client))
                measure(f"{_SEARCHES} searches", lambda: search(server))
                measure("the first filter", lambda: first_screen(client, where={"colour": "red"}))
                measure("upserting 2.2%, and compacting", lambda: compact(client))
                measure("replacing it", lambda: upload(client, replace=True))
        with (
            throwaway_server(*flags) as server,
            server.client() as client,
            stopwatch(server, small, large.vectors.nbytes) as measure,
        ):
            measure("the first screen at a new replica", lambda: first_screen(client))
        print(f"\nRedis holds {redis.client.info('memory')['used_memory'] / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
