"""Unknowns that are learned together with how uncertain they still are."""

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.kernels import kernel

_MOMENTUM_RATE = np.float32(0.25)
_CURVATURE_RATE = 0.03
_POOLED_ROWS = 10


class Weights:
    """A table of independent Gaussians, each column under a prior variance of its own.

    It moves by variational online Gauss-Newton (Khan et al. 2018): the squared gradient of a batch
    estimates the curvature, which gives both the step and the posterior variance.
    """

    def __init__(self, rows: int, columns: int, prior: float) -> None:
        self.mean = np.zeros((rows, columns), np.float32)
        self.centre = np.zeros_like(self.mean)
        """The prior mean."""
        self.prior = np.full(columns, prior / columns, np.float32)
        """Per column, the prior variance: the inverse of the pull towards the centre."""
        self._velocity = np.zeros_like(self.mean)
        self._curvature = np.zeros_like(self.mean)
        self._steps = 0

    @property
    def variance(self) -> Floats:
        return np.asarray(1 / (self._curvature + 1 / self.prior), np.float32)

    def add_draws(self, points: Floats, rows: Slots, normals: Floats, temperature: float) -> None:
        """Adds a draw of these rows to the first points, and a draw from the prior to the rest."""
        pull = np.reciprocal(self.prior)
        _add_draws(points, rows, self.mean, self._curvature, pull, normals, temperature)

    def step(self, gradient: Floats, batches: int, rate: float) -> None:
        """Follows the log-likelihood's gradient on one of so many equal batches."""
        self._steps += 1
        rates = np.array([batches, rate, max(1 / self._steps, _CURVATURE_RATE)], np.float32)
        pull = np.reciprocal(self.prior)
        _step(self.mean, self.centre, self._velocity, self._curvature, pull, gradient, *rates)

    def adapt_prior(self, thinning: float) -> None:
        """Sets each pull to the one that the answers support best, by MacKay's update.

        Columns that explain nothing wither away. `thinning`, from 0 to 1, says how freely.
        """
        spread = np.square(self.mean - self.centre).sum(axis=0, dtype=np.float64)
        settled = (self.variance * self._curvature).sum(axis=0, dtype=np.float64)
        if spread.any() and settled.any():
            own = (spread + _POOLED_ROWS * spread.sum() / settled.sum()) / (settled + _POOLED_ROWS)
            wanted = own**thinning * (settled @ own) / (settled @ own**thinning)
            self.prior *= (wanted / self.prior).clip(0.5, 2) ** 0.8
            self.prior.clip(1e-9, 1e6, out=self.prior)

    def rotate(self, rotation: Floats) -> None:
        self.mean, self.centre = self.mean @ rotation, self.centre @ rotation
        self._velocity = self._velocity @ rotation
        self.prior, self._curvature = self.prior @ rotation**2, self._curvature @ rotation**2


@kernel()
def _step(
    mean: Floats,
    centre: Floats,
    velocity: Floats,
    curvature: Floats,
    pull: Floats,
    gradient: Floats,
    batches: float,
    rate: float,
    curvature_rate: float,
) -> None:
    for i in range(len(mean)):
        for j in range(len(pull)):
            whole = batches * gradient[i, j]
            curvature[i, j] += curvature_rate * (whole * gradient[i, j] - curvature[i, j])
            force = whole + pull[j] * (centre[i, j] - mean[i, j])
            velocity[i, j] += _MOMENTUM_RATE * (force - velocity[i, j])
            mean[i, j] += rate * velocity[i, j] / (curvature[i, j] + pull[j])


@kernel()
def _add_draws(
    points: Floats,
    rows: Slots,
    mean: Floats,
    curvature: Floats,
    pull: Floats,
    normals: Floats,
    temperature: float,
) -> None:
    for i in range(len(points)):
        normal = normals[i * len(pull) % (len(normals) - len(pull)) :]
        if i < len(rows):
            row = rows[i]
            for j in range(len(pull)):
                deviation = np.sqrt(np.float32(temperature) / (curvature[row, j] + pull[j]))
                points[i, j] += mean[row, j] + deviation * normal[j]
        else:
            for j in range(len(pull)):
                points[i, j] += np.sqrt(np.float32(temperature) / pull[j]) * normal[j]
