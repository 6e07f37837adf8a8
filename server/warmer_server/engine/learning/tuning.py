"""Chooses how to fit the positions, by trial on held-out picks, within a budget of work."""

from typing import Any, NamedTuple

import numpy as np

from warmer_server.engine.arrays import Mask, Slots
from warmer_server.engine.learning.choice import calibrate
from warmer_server.engine.learning.comparisons import Comparisons
from warmer_server.engine.learning.gate import draw_groups
from warmer_server.engine.learning.respondents import Crowd
from warmer_server.engine.learning.training import BATCHES, USUAL_NOISE, Recipe, Terrain, Trainer
from warmer_server.engine.policy import Noise

_ENOUGH_HELD = 12_000
_HELD_SHARE = 0.15
_FINAL_STEPS = 128
_TIDY_CROWD = 0.75


class _Plan(NamedTuple):
    start: Recipe
    changes: tuple[dict[str, Any], ...]
    """Tried in turn, each on the best recipe so far."""
    trial_steps: int
    folds: int
    """How many times to try each, on other held-out picks, if time allows."""
    members: int
    """How many fits to average, if time allows."""


# The likeliest positions under a fixed pull, which is best where answers seldom contradict.
_PLAIN = Recipe(temperature=0.02, clumping=0, on_sphere=False, rate=0.05, noise=Noise(8, 1e-4))
_WITH_VECTORS = _Plan(
    Recipe(),
    ({"clumping": 0.7}, {"on_sphere": False}, {"dimensions": 48}),
    trial_steps=160,
    folds=1,
    members=3,
)
# From a blank start there are many local optima, so any one fit says less.
_FROM_NOTHING = _Plan(
    Recipe(clumping=0.6, noise=USUAL_NOISE),
    ({"noise": None}, {"on_sphere": False}, {"clumping": 0}, _PLAIN._asdict(), {"dimensions": 12}),
    trial_steps=320,
    folds=4,
    members=12,
)


class Trial(NamedTuple):
    score: float
    """The mean log-likelihood of the held-out picks."""
    noise: Noise
    """The noise that explains them best."""
    trainer: Trainer


class Tuner:
    """Tries recipes, and judges the respondents on the way.

    Attributes:
        tests: The rows that judged the trials.
        weights: What each of them counted for.
    """

    def __init__(self, terrain: Terrain, rows: Comparisons, rng: np.random.Generator) -> None:
        self._terrain, self._rows, self._rng = terrain, rows, rng
        self._plan = plan = _WITH_VECTORS if terrain.axes else _FROM_NOTHING
        self._steps_left = steps = _affordable_steps(terrain, rows)
        self._trial_steps = min(plan.trial_steps, steps * 2 // 5)
        self._final_steps = min(_FINAL_STEPS, steps // 5)
        affordable_folds = steps // (2 * plan.trial_steps * (1 + len(plan.changes)))
        self._folds = _draw_folds(rows, max(1, min(plan.folds, affordable_folds)), rng)
        self.tests = np.concatenate([np.flatnonzero(held) for held in self._folds])

        self.crowd = Crowd.trusted(rows)
        self._judge_crowd()
        if self.crowd.trust[self.crowd.voice].mean() < _TIDY_CROWD:
            self._judge_crowd()
        self.weights = self.crowd.weights[self.tests]
        self.best = self._try(plan.start)
        for change in plan.changes:
            if self._steps_left >= len(self._folds) * self._trial_steps + self._final_steps:
                trial = self._try(self.best.trainer.recipe._replace(**change))
                self.best = max(self.best, trial, key=lambda each: each.score)

    def members(self) -> list[Trainer]:
        """The best trial, trained on with its held-out rows too, and more fits like it."""
        first, steps = self.best.trainer, self._trial_steps + self._final_steps
        first.train(self._rows, self.crowd.weights, self._final_steps)
        more = min((self._steps_left - self._final_steps) // steps, self._plan.members - 1)
        return [first, *(self._trained(first.recipe, slice(None), steps) for _ in range(more))]

    def _try(self, recipe: Recipe) -> Trial:
        gaps = []
        for held in self._folds:
            trainer = self._trained(recipe, ~held, self._trial_steps)
            gaps.append(trainer.gaps(self._rows[held]))
        noise, score = calibrate(np.hstack(gaps), self._rows.sizes[self.tests], self.weights)
        return Trial(score, noise, trainer)

    def _trained(self, recipe: Recipe, used: Mask | slice, steps: int) -> Trainer:
        trainer = Trainer(self._terrain, recipe, self._rng)
        trainer.train(self._rows[used], self.crowd.weights[used], steps)
        self._steps_left -= steps
        return trainer

    def _judge_crowd(self) -> None:
        """By how well each half of the picks is predicted from the other.

        A fit can bend a target to suit even random picks, if it has seen them. But it must see
        some of each search, or those for a misplaced target would look random too.
        """
        gaps = np.empty(self._rows.shown.shape[::-1], np.float32)
        half = self._rng.random(len(self._rows)) < 0.5
        for held in half, ~half:
            trainer = self._trained(self._plan.start, ~held, self._trial_steps // 2)
            gaps[:, held] = trainer.gaps(self._rows[held])
        self.crowd = self.crowd.judged(self._rows, gaps)


def _draw_folds(rows: Comparisons, most: int, rng: np.random.Generator) -> list[Mask]:
    """Sets of rows to hold out, no more than it takes to tell recipes apart."""
    groups, sizes = np.unique(rows.group, return_counts=True)
    count = min(most, 1 + int(_ENOUGH_HELD / _HELD_SHARE / len(rows)))
    drawn: Slots = groups[draw_groups(sizes, _ENOUGH_HELD, count * _HELD_SHARE, rng)]
    return [np.isin(rows.group, some) for some in np.array_split(drawn, count)]


def _affordable_steps(terrain: Terrain, rows: Comparisons) -> int:
    """Counts work rather than time, so that the same answers always give the same model."""
    in_a_batch = (1 - (1 - 1 / BATCHES) ** rows.appearances()).sum()
    nanoseconds = (
        30 * rows.shown.size / BATCHES
        + in_a_batch * (100 + 2.5 * terrain.features.shape[1])
        + 60 * terrain.with_offsets
    )
    return max(int(10e9 * max(1, len(rows) / 100_000) / nanoseconds), 25 * BATCHES)
