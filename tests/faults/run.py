"""The long run: every fault on every kind of store, until enough answers have been acknowledged.

python -m tests.faults.run --answers 100000
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from tests.faults.faults import OF_SERVERS, OF_STORE
from tests.faults.rigs import Rig
from tests.faults.trial import trial


@click.command()
@click.option("--answers", default=100_000, help="Shared equally among the stores.")
@click.option("--store", "stores", multiple=True, type=click.Choice(OF_STORE), default=[*OF_STORE])
@click.option("--fault", "names", multiple=True, help="Only these faults, by name.")
@click.option("--between", default=300, help="Answers between one fault and the next.")
@click.option("--url-options", default="", help="For the Redis URL, such as wait_replicas=0.")
@click.option("--seed", default=0)
def main(answers, stores, names, between, url_options, seed):
    is_broken = False
    for kind in stores:
        faults = [f for f in OF_SERVERS + OF_STORE[kind] if not names or f.__name__ in names]
        began, share = time.monotonic(), -(-answers // len(stores))
        with (
            tempfile.TemporaryDirectory() as folder,
            Rig(kind, Path(folder), url_options=url_options) as rig,
        ):
            verdict = trial(rig, faults, seed=seed, answers=share, between=between)
        print(f"{kind}: {verdict.answers:,} answers in {time.monotonic() - began:.0f} s")
        print(f"  {verdict.faults.total()} faults: {_listed(verdict.faults)}")
        print(f"  {verdict.outcomes.total():,} calls: {_listed(verdict.outcomes)}")
        kinds = Counter(violation.partition(":")[0] for violation in verdict.violations)
        print(f"  {kinds.total()} violations: {_listed(kinds)}".rstrip(": "), flush=True)
        for violation in verdict.violations[:10]:
            print(f"    {violation}")
        is_broken |= bool(kinds)
    sys.exit(is_broken)


def _listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


if __name__ == "__main__":
    main()
