"""The belief is Bayes' rule on the answer model, however it is worked out."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.helpers import cloud, hunt_in
from warmer_server.engine.belief import MISTAKE, OVERLOOK, Belief
from warmer_server.engine.evidence import Levels
from warmer_server.engine.policy import Screen, Vote

SIZE = 30


@st.composite
def screens(draw):
    shown = draw(st.lists(st.integers(0, SIZE - 1), min_size=2, max_size=6, unique=True))
    picks = st.lists(st.sampled_from(shown), max_size=3, unique=True).map(tuple)
    votes = st.lists(st.builds(Vote, picks, st.sampled_from([1.0, 0.4])), min_size=1, max_size=2)
    return Screen(tuple(shown), tuple(draw(votes)))


def by_the_formula(space, history):
    log_distances = np.log(space.distances(None, None).astype(float) + 1e-9)
    chance = np.zeros(len(space))
    for sharpness, lapse, prior in zip(*Levels.around(None), strict=True):
        joint = np.full(len(space), float(prior))
        for shown, votes in history:
            joint[list(shown)] *= OVERLOOK
            for picks, trust in votes:
                joint[list(picks)] *= MISTAKE / OVERLOOK
                rivals = list(shown)
                for pick in picks[: len(shown) - 1]:
                    appeal = -sharpness * log_distances
                    wins = np.exp(appeal[pick] - np.logaddexp.reduce(appeal[rivals]))
                    looks = trust * (1 - lapse)
                    joint *= looks * wins + (1 - looks) / len(rivals)
                    rivals.remove(pick)
        chance += joint
    return chance / chance.sum()


@given(st.lists(screens(), max_size=4), st.integers(1, 9))
def test_it_is_the_posterior_of_the_answer_model(history, dimensions):
    space = cloud(SIZE, dimensions)
    belief = Belief.after({}, replace(hunt_in(space), history=history))
    assert belief.chance == pytest.approx(by_the_formula(space, history), rel=0.02, abs=1e-6)


@given(st.lists(screens(), min_size=1, max_size=8))
def test_it_is_the_same_step_by_step_as_all_at_once(history):
    warm, cold = hunt_in(cloud(SIZE)), hunt_in(cloud(SIZE))
    for done in range(len(history) + 1):
        stepwise = Belief.after({}, replace(warm, history=history[:done]))
    assert np.array_equal(stepwise.chance, Belief.after({}, replace(cold, history=history)).chance)


def test_no_number_of_answers_rules_an_item_out():
    history = [Screen((0, 1), (Vote((0,)),))] * 5000
    belief = Belief.after({}, replace(hunt_in(cloud(SIZE)), history=history))
    assert (belief.chance > 0).all()
    assert belief.chance.sum() == pytest.approx(1)


def test_before_any_answer_it_follows_the_demand_within_the_pool():
    hunt = hunt_in(cloud(4), demand=[6, 2, 0, 50], allowed=np.array([True, True, True, False]))
    belief = Belief.after({}, hunt)
    assert belief.items.tolist() == [0, 1, 2]
    assert belief.chance == pytest.approx([0.75, 0.25, 0], abs=0.01)
    assert belief.chance[2] > 0
