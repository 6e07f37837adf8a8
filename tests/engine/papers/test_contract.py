"""What each of the papers' policies owes to any search, whatever happens in the middle of it."""

from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pytest

from tests.engine.helpers import EXACT, SLOPPY, cloud, hunt_in, search
from warmer_server.engine.analysis.simulation import play, screens_until
from warmer_server.engine.memo import Memo
from warmer_server.engine.policies import POLICIES
from warmer_server.engine.policies.descent import Walk
from warmer_server.engine.policies.greedy import winner
from warmer_server.engine.policy import Goal, Hint, Screen, UnsuitableError, Vote
from warmer_server.engine.spaces import BlankSpace, MatrixSpace, RankSpace, VectorSpace

BY_RANK = ["ranwalk", "arwalk", "combinatorial_net"]
DESCENTS = ["epsilon_net", *BY_RANK]
PAPERS = ["memoryless", *DESCENTS]

LOPSIDED = np.random.default_rng(0).uniform(1, 9, (30, 30)).astype("f") * ~np.eye(30, dtype=bool)


@pytest.fixture(params=PAPERS)
def policy(request):
    return POLICIES[request.param]()


@pytest.mark.parametrize(("noise", "choices"), [(EXACT, 2), (SLOPPY, 2), (SLOPPY, 8)])
def test_every_item_is_reached_even_duplicates_and_those_without_demand(policy, noise, choices):
    space = VectorSpace(np.vstack([cloud(34, 3).points, np.ones((6, 3), "f")]))
    hunt = hunt_in(space, choices, demand=np.arange(40) % 4)
    for target in range(40):
        assert screens_until(target, search(policy, hunt, target, noise), 2000) < 2000


@pytest.mark.parametrize("name", DESCENTS)
def test_a_stranded_walk_starts_over_and_the_worst_answers_cost_about_two_scans(name):
    policy, hunt = POLICIES[name](), hunt_in(cloud(300))
    rng = np.random.default_rng(0)
    stubborn = play(policy, policy.prepare(hunt.space), hunt, lambda shown: shown[:1], rng)
    steps = list(islice(stubborn, 900))
    assert len({Walk.unpack(step.state).began for step in steps}) > 1
    assert len({item for step in steps for item in step.shown}) == 300


@pytest.mark.parametrize("name", ["memoryless", *BY_RANK])
@pytest.mark.parametrize(
    "space", [MatrixSpace(LOPSIDED), RankSpace(LOPSIDED.argsort().argsort().astype("f"))]
)
def test_coordinates_are_not_needed(name, space):
    policy = POLICIES[name]()
    policy.check(space, Goal.FIND)
    for target in range(0, 30, 3):
        assert screens_until(target, search(policy, hunt_in(space), target), 1000) < 1000


def upheaval(rng, size):
    """Another catalog, filter and screen size, as `size` items might have become."""
    grown = size + int(rng.integers(3))
    points = cloud(grown, int(rng.integers(1, 5)), seed=int(rng.integers(99))).points
    allowed = rng.random(grown) < rng.choice([0, 0.1, 0.9])
    allowed[rng.integers(grown)] = True
    demand = rng.integers(rng.choice([1, 3]), size=grown)
    space = VectorSpace(points, changed=np.arange(rng.integers(30), grown))
    return hunt_in(space, int(rng.integers(2, 17)), demand, allowed)


@pytest.mark.parametrize("seed", range(5))
def test_screens_are_full_within_the_pool_and_the_same_from_a_cold_start(policy, seed):
    rng = np.random.default_rng(seed)
    hunt, history, state = hunt_in(cloud(30)), [], b""
    prepared = policy.prepare(hunt.space)
    for number in range(120):
        if rng.random() < 0.15:
            hunt = upheaval(rng, len(hunt.space))
        hunt = replace(hunt, history=history)
        step, cold = (
            policy.step(prepared, each, state, np.random.default_rng(number))
            for each in (hunt, replace(hunt, memo=Memo()))
        )
        assert (step.shown, step.state) == (cold.shown, cold.state)
        assert len(set(step.shown)) == len(step.shown) == min(hunt.choices, hunt.pool.allowed.sum())
        assert hunt.pool.allowed[step.shown].all()
        assert len(step.state) <= 32
        votes = [Vote(tuple(rng.permutation(step.shown)[: rng.integers(3)].tolist())) for _ in "ab"]
        history.append(Screen(tuple(step.shown), tuple(votes)))
        state = step.state


def test_a_skip_brings_other_challengers(policy):
    hunt, rng = hunt_in(cloud(200), 3), np.random.default_rng(0)
    steps = list(islice(play(policy, policy.prepare(hunt.space), hunt, lambda _: (), rng), 15))
    assert all(set(a.shown) & set(b.shown) == {a.shown[0]} for a, b in pairwise(steps))


@pytest.mark.parametrize("name", BY_RANK)
def test_skips_alone_give_no_result(name):
    policy, hunt = POLICIES[name](), hunt_in(cloud(12), goal=Goal.NEAREST)
    steps = play(policy, policy.prepare(hunt.space), hunt, lambda _: (), np.random.default_rng(0))
    assert all(step.shown for step in islice(steps, 150))


@pytest.mark.parametrize("name", BY_RANK)
def test_the_nearest_item_may_be_one_added_since_preparing(name):
    policy, before = POLICIES[name](disorder=3), cloud(100)
    after = VectorSpace(cloud(110).points, changed=np.arange(100, 110))
    for target in range(100, 110):
        hunt = hunt_in(after, 4, goal=Goal.NEAREST)
        *_, stop = search(policy, hunt, target, prepared=policy.prepare(before))
        assert stop.guesses[0][0] == target


def test_votes_are_weighed_by_trust():
    votes = (Vote((2, 1), trust=0.3), Vote((2,), trust=0.3), Vote((3, 2)), Vote(()))
    assert winner(Screen((1, 2, 3), votes), current=1) == 3
    assert winner(Screen((1, 2), (Vote((2,)), Vote((1,)))), current=1) == 1


def test_a_search_begins_at_the_start_or_the_hint_or_as_near_as_the_pool_allows(policy):
    line = VectorSpace(np.arange(20, dtype="f")[:, None] ** 2)

    def first_item(policy, **rest):
        return next(search(policy, hunt_in(line, **rest), 0)).shown[0]

    assert first_item(replace(policy, start=7)) == 7
    assert first_item(replace(policy, start=7), allowed=np.arange(20) != 7) == 6
    assert first_item(policy, hint=Hint(np.array([9]))) == 9
    assert first_item(policy, hint=Hint(np.empty(0, int), np.array([[120]], "f"))) == 11


@pytest.mark.parametrize(
    ("name", "space", "goal", "reason"),
    [
        ("memoryless", cloud(5), Goal.NEAREST, "nearest"),
        ("epsilon_net", cloud(5), Goal.NEAREST, "nearest"),
        ("epsilon_net", MatrixSpace(LOPSIDED), Goal.FIND, "triangle inequality"),
        ("arwalk", BlankSpace(5), Goal.FIND, "nothing is known"),
        ("ranwalk", cloud(10_001), Goal.FIND, "up to 10,000 items"),
        ("combinatorial_net", cloud(10_001), Goal.FIND, "up to 10,000 items"),
    ],
)
def test_a_policy_refuses_what_it_cannot_serve(name, space, goal, reason):
    with pytest.raises(UnsuitableError, match=reason):
        POLICIES[name]().check(space, goal)


@pytest.mark.parametrize("value", [0, -1, 1e300, float("nan"), float("inf")])
@pytest.mark.parametrize("setting", ["disorder", "error_probability"])
def test_a_setting_out_of_range_is_named(setting, value):
    with pytest.raises(UnsuitableError, match=setting):
        POLICIES["arwalk"](**{setting: value})
