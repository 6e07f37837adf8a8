"""A sample's weights stand for the whole, without bias."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmer_server.engine.sampling import heaviest, priority_sample, systematic_sample

WEIGHTS = np.array([9, 0.5, 3, 1, 0.25, 1, 2, 0.25], np.float32)


@given(st.lists(st.floats(0, 100, width=32, allow_subnormal=False), min_size=1), st.integers(1, 9))
def test_the_heaviest_come_first(values, count):
    weights = np.array(values, np.float32)
    assert weights[heaviest(weights, count)].tolist() == sorted(values, reverse=True)[:count]


def by_priority(weights, count, rng):
    places, chances = priority_sample(weights, 1 - rng.random(len(weights), np.float32), count)
    return places, weights[places] / chances


@pytest.mark.parametrize("sample", [systematic_sample, by_priority])
def test_each_place_gets_its_own_weight_on_average(sample):
    rng, totals, draws = np.random.default_rng(0), np.zeros(len(WEIGHTS)), 10_000
    for _ in range(draws):
        places, shares = sample(WEIGHTS, 4, rng)
        totals[places] += shares
    assert totals / draws == pytest.approx(WEIGHTS, rel=0.1)
