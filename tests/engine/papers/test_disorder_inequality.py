"""`ranwalk`, `arwalk` and `combinatorial_net`, against the statements of "Disorder Inequality"."""

import math
from itertools import islice

import numpy as np
import pytest

from tests.engine.helpers import EXACT, cloud, hunt_in, search
from warmer_server.engine.analysis.disorder import disorder
from warmer_server.engine.analysis.simulation import noisy_respondent, play
from warmer_server.engine.orderings import rank_table
from warmer_server.engine.policies.arwalk import Arwalk
from warmer_server.engine.policies.combinatorial_net import CombinatorialNet
from warmer_server.engine.policies.descent import Walk
from warmer_server.engine.policies.ranwalk import Ranwalk
from warmer_server.engine.policy import Goal
from warmer_server.engine.spaces import VectorSpace

SIZE = 500


def low_disorder(shape):
    """Nearly even points, and their disorder constant. Any one of them can be the target."""
    along = (np.arange(SIZE) + np.random.default_rng(0).uniform(0, 0.2, SIZE)) / SIZE
    if shape == "ring":
        points = np.column_stack([np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)])
    else:  # The shore of the wrong island beats all its neighbours, and so traps a local search.
        points = (along + 3 * (along > 0.5))[:, None]
    space = VectorSpace(points.astype("f"))
    return space, disorder(space)


@pytest.fixture(scope="module", params=["ring", "two islands"])
def world(request):
    return low_disorder(request.param)


def nearest_searches(policy, space, count):
    """For targets taken out of the catalog: whether the result is right, and the items shown."""
    rng = np.random.default_rng(1)
    for target in rng.choice(SIZE, count, replace=False).tolist():
        # With the target last, the catalog's items have the same slots in both spaces.
        catalog = VectorSpace(np.delete(space.points, target, axis=0))
        both = VectorSpace(np.vstack([catalog.points, space.points[target]]))
        hunt = hunt_in(catalog, choices=4, goal=Goal.NEAREST)
        respondent = noisy_respondent(both, SIZE - 1, EXACT, rng)
        *screens, stop = play(policy, policy.prepare(catalog), hunt, respondent, rng)
        nearest = both.distances(np.array([SIZE - 1]), None)[0, :-1].argmin()
        yield stop.guesses[0][0] == nearest, len({i for step in screens for i in step.shown})


@pytest.mark.parametrize("kind", [Ranwalk, CombinatorialNet])
def test_the_result_is_always_the_nearest_item_and_no_scan(world, kind):
    space, constant = world
    right, shown = zip(*nearest_searches(kind(disorder=constant), space, 30), strict=True)
    assert all(right)
    assert np.mean(shown) < SIZE / 2


def test_ranwalks_last_check_makes_up_for_any_walk(world):
    class Unlucky(Ranwalk):
        def random_links(self, *_):
            return np.empty(0, np.int64)

    space, constant = world
    right, shown = zip(*nearest_searches(Unlucky(disorder=constant), space, 20), strict=True)
    assert all(right)
    assert np.mean(shown) < SIZE * 3 / 4


@pytest.mark.parametrize("delta", [0.3, 0.02])
def test_arwalk_errs_at_most_delta_of_the_time(world, delta):
    space, constant = world
    policy = Arwalk(disorder=constant, error_probability=delta)
    right, shown = zip(*nearest_searches(policy, space, 50), strict=True)
    assert np.mean(right) >= 1 - delta
    assert np.mean(shown) < SIZE / 2


@pytest.mark.parametrize(
    ("policy", "count", "is_fixed"),
    [
        (Ranwalk(disorder=2), 6 * (math.log(8) + 1), False),
        (Arwalk(disorder=2, error_probability=0.05), 6 * (math.log(8) + math.log(20)), True),
    ],
)
def test_a_stage_draws_from_the_neighbourhood_that_the_slides_give(policy, count, is_fixed):
    space = cloud(256)
    first, second = (
        policy.links({}, hunt_in(space), Walk(9, 9, seed, began=0, stage_began=0, stage=5))
        for seed in (1, 2)
    )
    assert len(first) == math.ceil(count)
    assert 36 < rank_table(space)[9, first].max() <= 3 * 2 * 256 / 2**5
    assert np.array_equal(first, second) == is_fixed


def test_each_level_of_the_combinatorial_net_is_separated_and_maximal():
    space = cloud(200, 5)
    ranks, joins = rank_table(space), CombinatorialNet().prepare(space)["joins"]
    for level in range(9):
        close = np.maximum(ranks, ranks.T) < 200 / 2**level
        members = joins <= level
        assert np.array_equal(close[members][:, members], np.eye(members.sum()))
        assert close[members].any(axis=0).all()


def test_the_combinatorial_net_is_deterministic():
    hunt = hunt_in(cloud(200), goal=Goal.NEAREST)
    first, second = (
        [step.shown for step in islice(search(CombinatorialNet(), hunt, 7, seed=seed), 500)]
        for seed in (1, 2)
    )
    assert first == second
