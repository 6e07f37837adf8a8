"""Chooses how to fit the positions, by trial on held-out picks, within a budget of work."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warmer_server.engine.arrays import Mask
from warmer_server.engine.learning.choice import calibrate
from warmer_server.engine.learning.comparisons import Comparisons
from warmer_server.engine.learning.respondents import Crowd
from warmer_server.engine.learning.training import BATCHES, Recipe, Terrain, Trainer

_PILOT_STEPS = 64
_FINAL_STEPS = 128


@dataclass(frozen=True)
class _Plan:
    changes: tuple[dict[str, Any], ...]
    """Tried in turn, each on the best recipe so far."""
    trial_steps: int
    members: int
    """How many fits to average, if time allows."""


_WITH_VECTORS = _Plan(({"clumping": 0.7}, {"on_sphere": False}, {"dimensions": 48}), 160, 3)
# From a blank start there are many local optima, so more fits are averaged.
_FROM_NOTHING = _Plan(
    (
        {"clumping": 0.6},
        {"on_sphere": False},
        {"temperature": 0.2, "thinning": 0.0, "clumping": 0.0, "on_sphere": False},
        {"dimensions": 12},
    ),
    400,
    8,
)


class Tuner:
    """Tries recipes on all but the `held` rows, and judges the respondents on the way.

    Attributes:
        best: The trial that predicts the held rows best.
        noise: The noise under which it does.
        score: Their mean log-likelihood under both.
        weights: What each held row counted for in that mean.
    """

    def __init__(
        self, terrain: Terrain, rows: Comparisons, held: Mask, rng: np.random.Generator
    ) -> None:
        self._terrain, self._rows, self._rng = terrain, rows, rng
        self._plan = _WITH_VECTORS if terrain.axes else _FROM_NOTHING
        self._steps_left = _affordable_steps(terrain, rows)
        self._final_steps = min(_FINAL_STEPS, self._steps_left // 4)
        self._trial_steps = min(self._plan.trial_steps, self._steps_left // 2)
        self.crowd = Crowd.trusted(rows)

        pilot = self._trained(Recipe(), ~held, min(_PILOT_STEPS, self._steps_left // 4))
        self.crowd = self.crowd.judged(rows, pilot.gaps(rows))
        del pilot
        tests, self.weights, self.score = rows[held], self.crowd.weights[held], -np.inf
        recipe = Recipe()
        for change in {}, *self._plan.changes:
            if change and self._steps_left < self._trial_steps + self._final_steps:
                break
            trial = self._trained(recipe._replace(**change), ~held, self._trial_steps)
            noise, score = calibrate(trial.gaps(tests), tests.sizes, self.weights)
            if not change or score > self.score:
                self.best, self.noise, self.score, recipe = trial, noise, score, trial.recipe
        self.crowd = self.crowd.judged(rows, self.best.gaps(rows))

    def members(self) -> list[Trainer]:
        """The best trial, trained on with the held rows too, and more fits like it."""
        self.best.train(self._rows, self.crowd.weights, self._final_steps)
        steps = self._trial_steps + self._final_steps
        more = min((self._steps_left - self._final_steps) // steps, self._plan.members - 1)
        everything = np.ones(len(self._rows), bool)
        return [
            self.best,
            *(self._trained(self.best.recipe, everything, steps) for _ in range(more)),
        ]

    def _trained(self, recipe: Recipe, used: Mask, steps: int) -> Trainer:
        trainer = Trainer(self._terrain, recipe, self._rng)
        trainer.train(self._rows[used], self.crowd.weights[used], steps)
        self._steps_left -= steps
        return trainer


def _affordable_steps(terrain: Terrain, rows: Comparisons) -> int:
    """Counts work rather than time, so that the same answers always give the same model."""
    in_a_batch = (1 - (1 - 1 / BATCHES) ** rows.appearances()).sum()
    nanoseconds = (
        30 * rows.shown.size / BATCHES
        + in_a_batch * (100 + 2.5 * terrain.features.shape[1])
        + 60 * terrain.with_offsets
    )
    return max(int(10e9 * max(1, len(rows) / 100_000) / nanoseconds), 20 * BATCHES)
