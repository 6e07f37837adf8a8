"""`memoryless` and `epsilon_net`, against the statements of "Hot or Not"."""

from itertools import groupby, islice, pairwise, takewhile

import numpy as np
import pytest

from tests.engine.helpers import cloud, hunt_in, search
from warmer_server.engine.analysis.doubling import doubling_at
from warmer_server.engine.analysis.simulation import screens_until
from warmer_server.engine.policies.descent import Walk
from warmer_server.engine.policies.epsilon_net import EpsilonNet, ball
from warmer_server.engine.policies.memoryless import Memoryless
from warmer_server.engine.spaces import RankSpace, VectorSpace

# Items 1 and 2 tie as seen from item 0, so that closed and open balls differ.
LINE = VectorSpace(np.array([[0], [1], [-1], [2.7], [4.1], [-6.3], [9.9]], "f"))
MU = np.array([3, 1, 5, 2, 1, 4, 8]) / 24


def distribution_8(distances, x):
    weights = np.array([MU[y] / MU[distances[x] <= distances[x, y]].sum() for y in range(len(MU))])
    weights[x] = 0
    return weights / weights.sum()


def test_memoryless_draws_from_distribution_8():
    hunt, rng, draws = hunt_in(LINE, demand=MU), np.random.default_rng(0), 8000
    proposed = [Memoryless(start=0).step({}, hunt, b"", rng).shown[1] for _ in range(draws)]

    expected = distribution_8(LINE.distances(None, None), 0)
    errors = np.sqrt(expected * (1 - expected) / draws)
    assert np.all(np.abs(np.bincount(proposed) / draws - expected) <= 4 * errors)


def test_memoryless_costs_what_its_markov_chain_does():
    start, target = 5, 4
    distances = LINE.distances(None, None)
    moves = np.zeros((len(MU), len(MU)))
    for x in range(len(MU)):
        for y, chance in enumerate(distribution_8(distances, x)):
            if y != target:
                moves[x, y if distances[target, y] < distances[target, x] else x] += chance
    expected = np.linalg.solve(np.eye(len(MU)) - moves, np.ones(len(MU)))[start]

    hunt = hunt_in(LINE, demand=MU)
    costs = [
        screens_until(target, search(Memoryless(start=start), hunt, target, seed=seed), 1000)
        for seed in range(1000)
    ]
    assert np.mean(costs) == pytest.approx(expected, abs=3 * np.std(costs) / np.sqrt(len(costs)))


def test_memoryless_needs_only_orderings():
    space = cloud(60)
    ranks = RankSpace(space.distances(None, None).argsort().argsort().astype("f"))
    by_distance, by_rank = (
        [step.shown for step in islice(search(Memoryless(), hunt_in(each), 7), 30)]
        for each in (space, ranks)
    )
    assert by_distance == by_rank


def stages_of_first_walk(hunt, target):
    """Each stage's walk and net."""
    steps = ((Walk.unpack(step.state), step.shown) for step in search(EpsilonNet(), hunt, target))
    walking = takewhile(lambda each: not each[0].sweeps_until, steps)
    for _, screens in groupby(walking, key=lambda each: each[0].stage):
        walks, shown = zip(*screens, strict=True)
        yield walks[0], np.unique(shown).tolist()


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_every_net_obeys_lemma_1(dimensions):
    space = cloud(300, dimensions)
    hunt, distances, mu = hunt_in(space), space.distances(None, None), np.full(300, 1 / 300)
    c = max(doubling_at(space, mu, x) for x in range(300))

    stages = [stage for target in range(8) for stage in stages_of_first_walk(hunt, target)]
    assert len(stages) >= 16
    for walk, net in stages:
        radius = ball(hunt, walk).radius
        inside = distances[walk.centre] <= radius
        between = distances[np.ix_(net, net)][~np.eye(len(net), dtype=bool)]
        assert inside[net].all()
        assert distances[net][:, inside].min(axis=0).max() <= radius / 4  # (9)
        assert between.min() > radius / 4  # (10)
        assert len(net) <= c**5


@pytest.mark.parametrize("choices", [2, 5])
def test_the_ball_keeps_the_target_and_shrinks_fourfold(choices):
    space = cloud(400)
    demand = np.arange(400) % 3
    hunt = hunt_in(space, choices, demand)
    for target in np.flatnonzero(demand)[:25].tolist():
        walks = [walk for walk, _ in stages_of_first_walk(hunt, target)]
        balls = [ball(hunt, walk) for walk in walks]
        assert all(target in each.items and demand[each.items].all() for each in balls)
        assert all(after.radius <= before.radius / 4 for before, after in pairwise(balls))
        assert any(target in net for _, net in stages_of_first_walk(hunt, target))


def test_epsilon_net_uses_only_the_support_of_the_demand():
    space = cloud(100)
    flat, steep = (
        [step.shown for step in islice(search(EpsilonNet(), hunt_in(space, 2, demand), 7), 40)]
        for demand in (np.arange(100) > 4, np.maximum(np.arange(100) - 4, 0) ** 3)
    )
    assert flat == steep


def test_at_radius_0_epsilon_net_shows_what_remains():
    hunt = hunt_in(VectorSpace(np.ones((9, 3), "f")))
    ((_, shown),) = stages_of_first_walk(hunt, 0)
    assert shown == list(range(9))
