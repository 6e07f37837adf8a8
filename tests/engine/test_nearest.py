"""The default policy, for a target that is not in the catalog."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from tests.engine.helpers import cloud, hunt_in
from warmer import people
from warmer_server.engine.analysis.simulation import play
from warmer_server.engine.chart import Chart
from warmer_server.engine.forecasts import KINDS, forecast, shares_after
from warmer_server.engine.policies.auto import Auto
from warmer_server.engine.policy import Goal, Screen, Vote
from warmer_server.engine.spaces import BlankSpace, MatrixSpace, RankSpace, VectorSpace


def endings(dimensions, person, searches):
    """The mean probability that searches end on, and how often they are right."""
    space, rng, ends = cloud(1000, dimensions), np.random.default_rng(1), []
    for target in rng.normal(size=(searches, dimensions)):
        distances = np.linalg.norm(space.points - target, axis=1)

        def pick(shown, distances=distances):
            return [shown[place] for place in person.choose(distances[shown], rng)]

        *_, last = islice(play(Auto(), {}, hunt_in(space, 8, goal=Goal.NEAREST), pick, rng), 40)
        guess, probability = last.guesses[0]
        ends.append((probability, guess == distances.argmin()))
    return np.mean(ends, axis=0)


@pytest.mark.parametrize(("person", "at_least"), [(people.EXACT, 0.9), (people.BLURRY, 0.25)])
def test_it_is_as_often_right_as_it_claims(person, at_least):
    claimed, right = endings(12, person, 40)
    assert right >= at_least
    assert claimed == pytest.approx(right, abs=0.15)


def test_picks_at_random_leave_it_unsure():
    claimed, _ = endings(200, people.Person(lapse=1), 5)
    assert claimed < 0.25


def test_a_chart_gives_the_true_distances_of_a_mix():
    space, rng = cloud(50, dimensions=3), np.random.default_rng(0)
    chart, mix = Chart.of(space, np.arange(50), landmarks=10), rng.normal(size=10)
    unit = np.square(space.distances(np.arange(10), np.arange(10))).mean()
    gaps = unit * chart.expected_gaps(mix, np.zeros((10, 10)))
    # The differences between the gaps already fix the point, so the shared term must agree.
    lengths = np.square(space.points).sum(axis=1)
    (*point, _), *_ = np.linalg.lstsq(np.c_[-2 * space.points, np.ones(50)], gaps - lengths)
    assert gaps == pytest.approx(np.square(space.points - point).sum(axis=1), rel=1e-3)


def test_a_foreseen_pick_speaks_for_care_and_a_surprise_against_it():
    leads = np.tile(np.float32([[0], [0.2]]), (len(KINDS.prior), 1, 1))
    state, flawless = forecast(KINDS.prior, leads), KINDS.lapse.argmin()

    def share(*votes):
        return shares_after(state, [Screen((5, 6), votes)])[flawless]

    assert share() == share(Vote(())) == pytest.approx(KINDS.prior[flawless])
    assert share(Vote((6,))) < share(Vote((6,), trust=0.5)) < share() < share(Vote((5,)))


def test_a_stored_state_with_no_forecast_for_the_screen_keeps_its_shares():
    shares = np.linspace(1, 2, 6, dtype="<f4")  # Open searches in a store have this many kinds.
    after = shares_after(shares.tobytes(), [Screen((5, 6), (Vote((6,)),))])
    assert after == pytest.approx(shares / shares.sum())


AWKWARD = {
    "one item": cloud(1),
    "identical items": VectorSpace(np.zeros((30, 2), "f")),
    "an outlier": VectorSpace(np.r_[cloud(200).points, np.float32([[1e15, 0]])]),
    "no positions": BlankSpace(30),
    "no metric": MatrixSpace(np.random.default_rng(0).random((200, 200), "f") ** 4),
    "ranks": RankSpace(np.random.default_rng(0).random((200, 200)).argsort().astype("f")),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_space_still_gives_screens_and_probabilities(name):
    hunt, rng = hunt_in(AWKWARD[name], 4, goal=Goal.NEAREST), np.random.default_rng(0)
    for step in islice(play(Auto(), {}, hunt, lambda shown: shown[-1:], rng), 15):
        assert len(set(step.shown)) in (0, min(4, len(hunt.space)))
        assert 0 < sum(probability for _, probability in step.guesses) < 1.001


def test_a_step_follows_from_the_stored_history_and_state():
    hunt, history, state = hunt_in(cloud(500, 4), 4, goal=Goal.NEAREST), [], b""
    for number in range(4):
        warm, cold = (
            Auto().step({}, replace(each, history=history), state, np.random.default_rng(number))
            for each in (hunt, hunt_in(hunt.space, 4, goal=Goal.NEAREST))
        )
        assert warm == cold
        history, state = (
            [*history, Screen(tuple(warm.shown), (Vote((warm.shown[0],)),))],
            warm.state,
        )
