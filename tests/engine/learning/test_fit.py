"""A fit learns what people heed, and leaves alone what is already right."""

import numpy as np
import pytest

from tests.engine.helpers import cloud
from warmer_server.engine.analysis.simulation import noisy_respondent
from warmer_server.engine.learning.choice import chances, gaps_between, slopes
from warmer_server.engine.learning.comparisons import Comparison, Comparisons, Finds
from warmer_server.engine.learning.fit import Evidence, fit
from warmer_server.engine.learning.gate import Exposure, Gain, accuracy
from warmer_server.engine.learning.model import Model
from warmer_server.engine.learning.respondents import fair_weights
from warmer_server.engine.policy import Noise
from warmer_server.engine.spaces import VectorSpace

GIVEN = cloud(150, dimensions=8)
HEEDED = VectorSpace(GIVEN.points[:, :2].copy())
SEEN, UNSEEN = np.arange(120), np.arange(120, 150)
NOISE = Noise(8, 0.1)
NO_FINDS = Finds(*np.empty((2, 0), np.int64), np.empty(0, np.int32))


def answers(space, items, count, noise=NOISE):
    rng, comparisons = np.random.default_rng(0), []
    for group in range(count):
        anchor, *shown = rng.choice(items, rng.integers(3, 8), replace=False).tolist()
        picks = noisy_respondent(space, anchor, noise, rng)(shown)
        comparisons.append(Comparison(anchor, shown, picks, group))
    return Comparisons.of(comparisons)


def fitted(rows):
    evidence = Evidence(GIVEN, np.ones(len(GIVEN), np.float32), rows, NO_FINDS)
    return fit(evidence, Model(), Exposure(), np.random.default_rng(0))


@pytest.fixture(scope="module")
def model():
    return fitted(answers(HEEDED, SEEN, 2500)).model


def test_what_is_learned_carries_to_items_that_nobody_saw(model):
    rows = answers(HEEDED, UNSEEN, 500, Noise(np.inf, 0))
    learned = model.place(GIVEN.points, np.arange(len(GIVEN)))
    before, after = (accuracy(gaps_between(p, rows), np.ones(500)) for p in (GIVEN.points, learned))
    assert before < 0.6
    assert after > 0.85


def test_the_noise_is_learned_too(model):
    assert 4 <= model.noise.sharpness <= 16
    assert 0.04 <= model.noise.lapse <= 0.2


def test_a_model_is_the_same_after_being_stored(model):
    stored, slots = Model.from_arrays(model.to_arrays()), np.arange(len(GIVEN))
    assert np.array_equal(stored.place(GIVEN.points, slots), model.place(GIVEN.points, slots))
    assert np.array_equal(stored.blur(slots), model.blur(slots))
    assert stored.noise == model.noise


def test_vectors_that_people_follow_exactly_stay_as_they_are():
    model = fitted(answers(GIVEN, SEEN, 1500, Noise(np.inf, 0))).model
    assert not model.moves_items
    assert model.noise.sharpness > 100


def test_the_gradient_is_that_of_the_log_likelihood():
    rows, points = answers(HEEDED, SEEN, 200), GIVEN.points
    nudge = np.random.default_rng(1).normal(0, 1e-3, points.shape).astype(np.float32)
    higher, lower = (
        np.log(chances(gaps_between(moved, rows), rows.sizes, NOISE)).sum(dtype=float)
        for moved in (points + nudge, points - nudge)
    )
    gradient = slopes(points, rows, np.ones(len(rows), np.float32), NOISE).points
    assert np.vdot(gradient, nudge) == pytest.approx((higher - lower) / 2, rel=0.02)


def test_a_gain_is_judged_by_searches_rather_than_by_picks():
    rises = np.repeat([1.0, -0.8] * 10, 50)
    weights, picks = np.ones(len(rises)), np.arange(len(rises))
    assert Gain.of(rises, weights, group=picks).is_clear
    assert not Gain.of(rises, weights, group=picks // 50).is_clear


def test_nobody_has_more_than_a_twentieth_of_the_say():
    voice = np.concatenate([np.zeros(5000, np.int64), np.arange(1, 101)])
    weights = fair_weights(np.ones(len(voice), np.float32), voice)
    assert weights[voice == 0].sum() / weights.sum() == pytest.approx(0.05, rel=0.01)
    assert (weights[voice > 0] == 1).all()
