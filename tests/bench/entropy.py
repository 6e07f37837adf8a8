"""At a fixed doubling constant, a search's cost grows with the entropy and not with the size.

That is what Theorems 2 and 3 of "Hot or Not" claim, though their bounds are too loose to test.

    python -m tests.bench.entropy
"""

import argparse
import sys

import numpy as np

from tests.bench.harness import print_header, print_row, with_error
from warmer_server.engine.analysis.demand import entropy
from warmer_server.engine.analysis.doubling import doubling_at
from warmer_server.engine.analysis.forecast import CAREFUL
from warmer_server.engine.analysis.simulation import noisy_respondent, play, screens_until
from warmer_server.engine.policies import POLICIES
from warmer_server.engine.policy import Hunt, Pool
from warmer_server.engine.spaces import VectorSpace

NAMES = ("memoryless", "epsilon_net")
GROWING_SIZE = [(6, 0), (6, 8), (6, 11), (6, 14)]
GROWING_ENTROPY = [(4, 14), (8, 14), (11, 14), (14, 0)]


def tree(depth, extra):
    """The leaves of a binary tree whose first leaf splits `extra` more times, and their demand.

    Each split halves the demand, and is a third as wide as the last, so doubling a ball's radius
    at most doubles its demand. The extra leaves add much to the size and little to the entropy.
    """
    paths = np.concatenate([np.arange(2**extra), np.arange(1, 2**depth) << extra])
    levels = np.arange(depth + extra)
    turns = (paths[:, None] >> levels[::-1]) & 1
    mu = np.where(paths < 2**extra, 0.5 ** (depth + extra), 0.5**depth)
    return VectorSpace((turns / 3.0**levels).astype(np.float32)), mu


def screens(name, space, mu, searches, rng):
    hunt = Hunt(space, Pool(np.ones(len(mu), bool), mu.astype(np.float32)), 2, history=())
    costs = []
    for target in rng.choice(len(mu), searches, p=mu).tolist():
        respondent = noisy_respondent(space, target, CAREFUL, rng)
        steps = play(POLICIES[name](), {}, hunt, respondent, rng)
        costs.append(screens_until(target, steps, cap=sys.maxsize))
    return with_error(costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=int, default=150)
    options = parser.parse_args()

    rng = np.random.default_rng(0)
    print_header("items", "entropy", "doubling, at 100 items", *NAMES)
    for shape in GROWING_SIZE + GROWING_ENTROPY:
        space, mu = tree(*shape)
        c = max(doubling_at(space, mu, x) for x in rng.integers(len(mu), size=100))
        costs = [screens(name, space, mu, options.searches, rng) for name in NAMES]
        print_row(f"{len(mu):,}", f"{entropy(mu):.1f}", f"{c:g}", *costs)


if __name__ == "__main__":
    main()
