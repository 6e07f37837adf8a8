"""Load-tests the server at an address with whole searches by simulated people.

python -m tests.load.run CATALOG.npz --address localhost:50051

It uploads the catalog under a name of its own, and deletes it afterwards. The key, if one is
needed, comes from WARMER_API_KEY. It fails if a call fails or a search misses its target.
"""

import argparse
import os
import sys
import uuid
from dataclasses import fields

from tests.bench.harness import Dataset
from tests.load.driver import Driver, Plan
from warmer import Client


def parser_for(description):
    """Takes a catalog, and a flag for each field of a Plan."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("catalog", type=Dataset.read)
    for field in fields(Plan):
        words = f"{field.metadata['help']} (default: {field.default})"
        parser.add_argument(f"--{field.name}", type=field.type, default=field.default, help=words)
    return parser


def plan_of(options):
    return Plan(**{field.name: getattr(options, field.name) for field in fields(Plan)})


def load_test(address, dataset, plan, **access):
    name = f"load-test-{uuid.uuid4().hex[:8]}"
    with Client(address, **access) as client:
        dataset.upload(client, name, learn=False)
        try:
            tally = Driver(address, dataset, name, plan, **access).run()
            print(*tally.lines(plan.seconds), sep="\n", flush=True)
        finally:
            client.delete_catalog(name)
    return tally


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--address", default="localhost:50051")
    parser.add_argument("--tls", action="store_true")
    options = parser.parse_args()
    access = {"api_key": os.environ.get("WARMER_API_KEY"), "tls": options.tls}
    tally = load_test(options.address, options.catalog, plan_of(options), **access)
    sys.exit(not tally.is_clean)


if __name__ == "__main__":
    main()
