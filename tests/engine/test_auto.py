"""The default policy, on a pool that is weighed whole and on one that needs the tree."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from tests.engine.helpers import EXACT, SLOPPY, cloud, hunt_in, search
from warmer_server.engine.analysis.demand import counting_floor
from warmer_server.engine.analysis.simulation import screens_until
from warmer_server.engine.memo import Memo
from warmer_server.engine.policies.auto import Auto
from warmer_server.engine.policy import Hint, Screen, Vote
from warmer_server.engine.shortlist import WEIGHED_WHOLE
from warmer_server.engine.spaces import VectorSpace
from warmer_server.engine.tree import Tree


@pytest.fixture(scope="module", params=[2000, 3 * WEIGHED_WHOLE], ids=["whole", "tree"])
def catalog(request):
    space = cloud(request.param, dimensions=6)
    return space, Auto().prepare(space)


def mean_screens(hunt, prepared, targets, noise=EXACT):
    steps = {target: search(Auto(), hunt, target, noise, prepared=prepared) for target in targets}
    return np.mean([screens_until(target, each, 500) for target, each in steps.items()])


@pytest.mark.parametrize("choices", [2, 8])
def test_exact_answers_come_near_the_counting_floor(catalog, choices):
    space, prepared = catalog
    floor = counting_floor(np.full(len(space), 1 / len(space)), choices)
    assert mean_screens(hunt_in(space, choices), prepared, range(40)) < 1.25 * floor


def test_wrong_answers_cost_less_than_twice_the_screens(catalog):
    space, prepared = catalog
    exact, sloppy = (mean_screens(hunt_in(space), prepared, range(40), n) for n in (EXACT, SLOPPY))
    assert exact < sloppy < 2 * exact


@pytest.mark.parametrize("seed", range(4))
def test_screens_are_full_within_the_pool_and_the_same_from_a_cold_start(catalog, seed):
    space, prepared = catalog
    rng, history = np.random.default_rng(seed), []
    allowed = rng.random(len(space)) < [1, 0.6, 0.01, 0.003][seed]
    hunt = hunt_in(space, int(rng.integers(2, 17)), rng.pareto(1, len(space)), allowed)
    for number in range(12):
        warm, cold = (
            Auto().step(prepared, each, b"", np.random.default_rng(number))
            for each in (replace(hunt, history=history, memo=m) for m in (hunt.memo, Memo()))
        )
        assert warm == cold
        assert len(set(warm.shown)) == len(warm.shown) == min(hunt.choices, allowed.sum())
        assert allowed[warm.shown].all()
        picks = rng.permutation(warm.shown)[: rng.integers(3)].tolist()
        history.append(Screen(tuple(warm.shown), (Vote(tuple(picks)),)))


def test_a_target_that_was_overlooked_comes_back(catalog):
    space, prepared = catalog
    for target in range(5):
        steps = search(Auto(), hunt_in(space, 4), target, prepared=prepared)
        assert max(screens_until(target, steps, 100) for _ in range(3)) < 100


def test_an_item_with_no_demand_is_found(catalog):
    space, prepared = catalog
    hunt = hunt_in(space, 8, demand=np.arange(len(space)) >= 10)
    assert mean_screens(hunt, prepared, range(10)) < 20


def test_a_good_hint_saves_screens_and_a_wrong_one_costs_few(catalog):
    space, prepared = catalog

    def screens(hint_for):
        hunts = {target: hunt_in(space, hint=hint_for(target)) for target in range(30)}
        return np.mean([mean_screens(hunt, prepared, [target]) for target, hunt in hunts.items()])

    def near(target):
        return Hint(np.empty(0, np.int64), space.points[[target]] + np.float32(0.1))

    plain = screens(lambda target: None)
    assert screens(near) < 0.7 * plain
    assert screens(lambda target: near(target + 100)) < plain + 4


def test_an_item_that_moved_since_the_tree_was_built_is_found(catalog):
    space, prepared = catalog
    points = space.points.copy()
    points[:10] *= -1
    assert mean_screens(hunt_in(VectorSpace(points, np.arange(10)), 8), prepared, range(10)) < 10


def test_identical_items_are_shown_in_turn():
    space = VectorSpace(np.zeros((64, 3), np.float32))
    steps = islice(search(Auto(), hunt_in(space, 8), 0), 8)
    assert {item for step in steps for item in step.shown} == set(range(64))


@pytest.mark.parametrize("distinct", [1, 5, 5000])
def test_the_tree_holds_each_item_once_in_small_leaves(distinct):
    tree = Tree.over(cloud(distinct).points[np.arange(5000) % distinct])
    assert sorted(tree.members) == list(range(5000))
    assert np.diff(tree.leaves.bounds).max() <= 64
    assert tree.branches.bounds[-1] == len(tree.leaves.centres)
