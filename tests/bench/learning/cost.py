"""What one fit costs, with its search for settings, in CPU time and memory. Linux only.

python -m tests.bench.learning.cost CATALOG.npz [ITEMSxDIMENSIONS ...] --answers 100000
"""

import argparse
import itertools
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from tests.bench.harness import Dataset, bench_server, print_header, print_row
from tests.bench.learning.crowds import random_answers
from tests.bench.synthetic import made_up_items

_BATCH = 50_000


def catalog(text):
    if text.endswith(".npz"):
        return Dataset.read(text)
    dataset = made_up_items(*map(int, text.split("x")))
    return replace(dataset, perceived=dataset.vectors[:, :8])


def peak_bytes(server):
    """The most that any one of its processes has held, mapped files included."""
    children = psutil.Process(server.process.pid).children(recursive=True)
    statuses = (Path(f"/proc/{child.pid}/status").read_text() for child in children)
    return max(1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", nargs="+", type=catalog)
    parser.add_argument("--answers", nargs="+", type=int, default=[100_000, 1_000_000])
    options = parser.parse_args()

    print_header("catalog", "answers", "CPU s", "peak MB", "held-out accuracy")
    for dataset, count in itertools.product(options.catalogs, options.answers):
        rng = np.random.default_rng(0)
        with bench_server() as server, server.client() as client:
            dataset.upload(client, learn=False)
            for done in range(0, count, _BATCH):
                batch = random_answers(dataset, min(_BATCH, count - done), rng)
                client.add_comparisons(dataset.name, batch)
            report = client.learn(dataset.name)
            accuracy = f"{report.accuracy_before:.3f} → {report.accuracy_after:.3f}"
            seconds, megabytes = report.cpu_time.total_seconds(), peak_bytes(server) / 1e6
            print_row(dataset.name, report.picks, f"{seconds:.1f}", f"{megabytes:.0f}", accuracy)


if __name__ == "__main__":
    main()
