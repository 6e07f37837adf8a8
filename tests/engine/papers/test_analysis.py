from itertools import product

import numpy as np
import pytest

from tests.engine.helpers import cloud, hunt_in
from warmer_server.engine.analysis import demand, doubling, forecast, geometry
from warmer_server.engine.analysis.report import inspect
from warmer_server.engine.policies.auto import Auto
from warmer_server.engine.spaces import BlankSpace, MatrixSpace, RankSpace, VectorSpace

GRID = VectorSpace(np.random.default_rng(0).integers(5, size=(24, 2)).astype("f"))


@pytest.fixture(autouse=True)
def _short_simulations(monkeypatch):
    monkeypatch.setattr(forecast, "SCREEN_BUDGET", 30)


def report_on(space, **pool):
    work = inspect(space, hunt_in(space, **pool).pool, Auto().prepare(space))
    while True:
        try:
            next(work)
        except StopIteration as finished:
            return finished.value


def test_entropies_and_the_floor_by_hand():
    mu = demand.shares(np.array([1, 4, 0, 2, 1], "f"))
    assert demand.entropy(mu) == 1.75
    assert demand.max_entropy(mu) == 3
    assert demand.counting_floor(mu, 2) == 1 * 6 / 8 + 2 * 2 / 8
    assert demand.counting_floor(np.full(14, 1 / 14), 2) == pytest.approx((2 + 8 + 24) / 14)


def test_the_bounds_by_hand():
    assert doubling.memoryless_bound(2, entropy=3, max_entropy=5) == 720
    assert doubling.epsilon_net_bound(2, 3) == pytest.approx(31 * (1 + 3 / np.log2(32 / 31)))
    assert doubling.epsilon_net_bound(1, 0) == 0
    assert doubling.epsilon_net_bound(1e80, 3) == np.inf


@pytest.mark.parametrize("space", [cloud(24, 1), cloud(24, 6), GRID])
def test_the_constants_equal_brute_force(space):
    mu = np.arange(24) % 5
    d = space.distances(None, None)
    c = max(
        mu[d[x] <= 2 * radius].sum() / mu[d[x] <= radius].sum()
        for x in np.flatnonzero(mu)
        for radius in [*d[x], *d[x] / 2, *np.linspace(0, d.max(), 50)]
    )
    order = [sorted(range(24), key=lambda y, x=x: (y != x, d[x, y])) for x in range(24)]
    disorder = max(
        order[r].index(s) / (order[p].index(r) + order[p].index(s))
        for p, r, s in product(range(24), repeat=3)
        if r != s
    )

    report = report_on(space, demand=mu)
    assert report.doubling == (pytest.approx(c), True)
    assert report.disorder == (pytest.approx(disorder), True)
    assert report.duplicates == 24 - len(np.unique(space.points, axis=0))


def test_sampled_constants_are_marked_and_are_close_lower_bounds(monkeypatch):
    space = cloud(400, 4)
    exact = report_on(space)
    monkeypatch.setattr(geometry, "MAX_EXACT_ITEMS", 100)
    monkeypatch.setattr(geometry, "_MAX_ROWS", 200)
    sampled = report_on(space)
    for name in ("doubling", "disorder"):
        truth, sample = getattr(exact, name), getattr(sampled, name)
        assert not sample.exact
        assert truth.value / 4 < sample.value <= truth.value


def test_the_experiment_gives_1_where_ranks_simply_add_up():
    steps = np.arange(300)
    clockwise = MatrixSpace(((steps - steps[:, None]) % 300).astype("f"))
    experiment = report_on(clockwise).experiment
    assert (experiment.median, experiment.greatest) == (1, 1)


def test_deleted_items_are_left_out():
    whole, part = cloud(60), cloud(40)
    with_deletions, without = report_on(whole, allowed=np.arange(60) < 40), report_on(part)
    for name in ("item_count", "entropy", "doubling", "disorder"):
        assert getattr(with_deletions, name) == getattr(without, name)


def test_a_careless_person_needs_more_screens():
    pairs, *_, sixteens = report_on(cloud(500, 8)).forecasts
    assert pairs.careless.mean > pairs.careful.mean > sixteens.careful.mean


@pytest.mark.parametrize(
    ("space", "defined"),
    [
        (GRID, {"disorder", "doubling", "duplicates", "memoryless_bound"}),
        (MatrixSpace(GRID.distances(None, None)), {"disorder", "doubling", "duplicates"}),
        (RankSpace(np.array([[0, 1], [1, 0]], "f")), {"disorder"}),
        (BlankSpace(9), set()),
        (cloud(1), set()),
    ],
)
def test_only_what_the_data_defines_is_reported(space, defined):
    report = report_on(space)
    figures = ("disorder", "doubling", "duplicates", "memoryless_bound")
    assert {name for name in figures if getattr(report, name) is not None} == defined
