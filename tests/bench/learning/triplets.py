"""The share of real people's held-out judgments that positions learned from ids alone predict.

python -m tests.bench.learning.triplets DATA.npz [DATA.npz ...]

Each file has `ids`, `triplets` (rows of anchor, closer, farther) and a `heldout` mask.
"""

import argparse
from pathlib import Path

import numpy as np

from tests.bench.harness import bench_server, mean_and_error, print_header, print_row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    print_header("data", "given", "held out", "predicted")
    with bench_server() as server, server.client() as client:
        for path in parser.parse_args().files:
            with np.load(path) as arrays:
                ids, triplets, held = arrays["ids"], arrays["triplets"], arrays["heldout"]
            # A row that names an item twice would be refused.
            given = [ids[row].tolist() for row in triplets[~held] if len(set(row)) == 3]
            client.create_catalog(path.stem, ids=ids, learn=False)
            client.add_comparisons(path.stem, given)
            client.learn(path.stem)
            learned = client.export_catalog(path.stem, learned=True)
            points = learned.vectors[[learned.ids.index(item_id) for item_id in ids]]
            anchor, *others = points[triplets[held].T]
            to_closer, to_farther = np.linalg.norm(others - anchor, axis=2)
            share = "{:.4f} ± {:.4f}".format(*mean_and_error(to_closer < to_farther))
            print_row(path.stem, len(given), held.sum(), share)


if __name__ == "__main__":
    main()
