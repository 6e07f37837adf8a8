"""How long `warmer inspect` takes on a large synthetic catalog, through a real server.

python -m tests.bench.inspection
"""

import argparse
import subprocess
import sys
import time

import numpy as np
import psutil

from tests.bench.harness import bench_server


def cpu_seconds(server):
    root = psutil.Process(server.process.pid)
    return sum(sum(process.cpu_times()[:2]) for process in [root, *root.children(recursive=True)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=128)
    options = parser.parse_args()

    # As in real embeddings, each axis matters less than the one before.
    vectors = np.random.default_rng(0).standard_normal((options.items, options.dimensions), "f")
    vectors /= np.sqrt(np.arange(1, options.dimensions + 1))
    with bench_server() as server, server.client() as client:
        client.create_catalog("large", ids=range(options.items), vectors=vectors)
        began, cpu = time.monotonic(), cpu_seconds(server)
        command = ["warmer_server", "inspect", "large", "--address", server.address]
        subprocess.run([sys.executable, "-m", *command], check=True)
        took, cpu = time.monotonic() - began, cpu_seconds(server) - cpu
        print(f"\n{took:.1f} s by the clock; {cpu:.1f} s of the server's CPU")


if __name__ == "__main__":
    main()
