"""How long a catalog's file takes to read, and in how much memory; and how soon help appears.

python -m tests.bench.files [--items 1000000] [--dimensions 128] [--upload] [FORMAT...]

The items have an id, a name, a price and a random float32 vector. `parquet` is one row group, as
pandas writes it, and `wide.csv` has a column for each dimension. The others are as `export` writes.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from tests.bench.harness import print_header, print_row
from warmer.testing import throwaway_server

READ = """
import pathlib, sys
from warmer_server.cli.files.options import FileOptions
from warmer_server.cli.files.reading import read_catalog
assert read_catalog(pathlib.Path(sys.argv[1]), FileOptions()).vectors is not None
"""


def make_file(path, items, dimensions):
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    from warmer import CatalogData
    from warmer_server.cli.files.writing import write_catalog

    vectors = np.random.default_rng(0).standard_normal((items, dimensions), np.float32)
    ids = [f"item-{row}" for row in range(items)]
    fields = {"name": [f"Product {row}" for row in range(items)], "price": np.arange(items) / 4}
    table = pa.table({"id": ids} | fields)
    if path.suffix == ".parquet":
        lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), dimensions)
        pyarrow.parquet.write_table(table.append_column("embedding", lists), path)
    elif path.name.endswith("wide.csv"):
        wide = {f"dim_{number}": column for number, column in enumerate(vectors.T)}
        pyarrow.csv.write_csv(pa.table({"id": ids} | fields | wide), path)
    else:
        catalog = SimpleNamespace(private_fields=[], metric="euclidean")
        data = CatalogData(catalog, ids, np.ones(items), pa.table(fields).to_pylist(), vectors)
        write_catalog(lambda: data, path, force=False)


def measure(*arguments):
    """Seconds on the clock, seconds of CPU and peak megabytes of a new Python process."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes


def print_measured(what, size, figures):
    print_row(what, size, f"{figures[0]:.2f}", f"{figures[1]:.2f}", f"{figures[2]:,.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=["parquet"])
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--dimensions", type=int, default=128)
    parser.add_argument("--upload", action="store_true", help="also time `warmer catalog add`")
    arguments = parser.parse_args()

    print_header("", "file MB", "seconds", "CPU seconds", "peak MB")
    runs = sorted(measure("-m", "warmer_server", "--help") for _ in range(5))
    print_row("warmer --help, median of 5", "", f"{runs[2][0]:.2f}", f"{runs[2][1]:.2f}", "")
    for kind in arguments.formats:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"items.{kind}")
            # A child inherits its parent's peak of memory, so this process must stay small.
            with multiprocessing.Pool(1) as pool:
                pool.apply(make_file, (path, arguments.items, arguments.dimensions))
            size = f"{path.stat().st_size / 1e6:,.0f}"
            print_measured(f"read {kind}", size, measure("-c", READ, path))
            if arguments.upload:
                with throwaway_server() as server:
                    add = ("catalog", "add", "items", path, "--address", server.address)
                    print_measured(f"add {kind}", size, measure("-m", "warmer_server", *add))


if __name__ == "__main__":
    main()
