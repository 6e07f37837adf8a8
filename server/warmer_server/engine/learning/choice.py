"""The answer model as a fit sees it: how likely each pick was, and what would make it likelier.

Gaps are squared distances from the anchor, laid out (width, rows) with the pick's first.
"""

from typing import NamedTuple

import numpy as np

from warmer_server.engine.arrays import Floats
from warmer_server.engine.kernels import kernel
from warmer_server.engine.learning.comparisons import PADDING, Codes, Comparisons
from warmer_server.engine.policy import Noise
from warmer_server.engine.spaces import Space

_ABSENT = np.float32(1e36)
_TOUCHING = np.float32(1e-12)
_NEGLIGIBLE = np.float32(-40)

_SHARPNESSES = np.geomspace(1, 1024, 31)
_LAPSES = np.array([0.002, 0.01, 0.02, 0.04, 0.07, 0.1, 0.14, 0.2, 0.3, 0.45, 0.6, 0.8], np.float32)
_CALIBRATION_ROWS = 20_000


class Slopes(NamedTuple):
    points: Floats
    """The gradient of the log-likelihood."""
    log_sharpness: float
    """Newton's step."""
    lapse: float
    """The share of these picks that are best put down to a lapse."""


def gaps_between(points: Floats, rows: Comparisons, blur: Floats | None = None) -> Floats:
    gaps = np.empty(rows.shown.shape[::-1], np.float32)
    _fill_gaps(points, rows.anchor, rows.shown, gaps)
    return gaps if blur is None else gaps + blur[rows.anchor] + blur[rows.shown].T


def gaps_in(space: Space, rows: Comparisons) -> Floats:
    gaps = np.full(rows.shown.shape[::-1], _ABSENT)
    anchors, shown = rows.anchor.astype(np.int64), rows.shown.astype(np.int64)
    for row, size in enumerate(rows.sizes.astype(int).tolist()):
        gaps[:size, row] = space.distances(anchors[row : row + 1], shown[row, :size])[0] ** 2
    return gaps + _TOUCHING


def chances(gaps: Floats, sizes: Floats, noise: Noise) -> Floats:
    """The probability of each pick."""
    heeded = _shares(np.log(gaps), noise.sharpness)[0]
    return np.asarray((1 - noise.lapse) * heeded + noise.lapse / sizes, np.float32)


def calibrate(gaps: Floats, sizes: Floats, weights: Floats) -> tuple[Noise, float]:
    """The noise that best explains the picks, and their mean log-likelihood under it."""
    sample = slice(None, None, 1 + len(sizes) // _CALIBRATION_ROWS)
    logs, slips, weights = (
        np.log(gaps[:, sample]),
        _LAPSES[:, None] / sizes[sample],
        weights[sample],
    )
    scores = np.array(
        [
            np.log((1 - _LAPSES[:, None]) * _shares(logs, sharpness)[0] + slips) @ weights
            for sharpness in _SHARPNESSES
        ]
    )
    i, j = np.unravel_index(scores.argmax(), scores.shape)
    noise = Noise(round(float(_SHARPNESSES[i]), 2), round(float(_LAPSES[j]), 3))
    return noise, float(scores[i, j] / weights.sum())


def slopes(points: Floats, rows: Comparisons, weights: Floats, noise: Noise) -> Slopes:
    gaps = gaps_between(points, rows)
    gaps += np.float32(1e-4)  # Two items that happen to touch must not fling each other away.
    logs = np.log(gaps)
    surprise = _shares(logs, noise.sharpness)
    heeded = (1 - noise.lapse) * surprise[0]
    heeded *= weights / (heeded + noise.lapse / rows.sizes)
    surprise[0] -= 1
    surprise *= heeded * noise.sharpness
    surprise[gaps >= _ABSENT] = 0
    gradient = np.zeros_like(points)
    _add_pulls(points, rows.anchor, rows.shown, surprise / gaps, gradient)
    scores = np.einsum("jr,jr->r", surprise, logs) / 2
    return Slopes(
        gradient,
        float(scores.sum() / (scores @ scores + 1)),
        1 - float(heeded.sum() / weights.sum()),
    )


def _shares(log_gaps: Floats, sharpness: float) -> Floats:
    odds = log_gaps - log_gaps.min(axis=0)
    odds *= np.float32(sharpness / -2)
    np.exp(np.maximum(odds, _NEGLIGIBLE, out=odds), out=odds)
    odds /= odds.sum(axis=0)
    return np.asarray(odds)


@kernel()
def _fill_gaps(points: Floats, anchors: Codes, shown: Codes, gaps: Floats) -> None:
    for row in range(len(anchors)):
        anchor = anchors[row]
        for j in range(shown.shape[1]):
            item, gap = shown[row, j], _ABSENT
            if item != PADDING:
                gap = _TOUCHING
                for axis in range(points.shape[1]):
                    gap += (points[item, axis] - points[anchor, axis]) ** 2
            gaps[j, row] = gap


@kernel()
def _add_pulls(points: Floats, anchors: Codes, shown: Codes, push: Floats, total: Floats) -> None:
    for row in range(len(anchors)):
        anchor = anchors[row]
        for j in range(shown.shape[1]):
            item, force = shown[row, j], push[j, row]
            if item != PADDING:
                for axis in range(points.shape[1]):
                    total[item, axis] += force * (points[item, axis] - points[anchor, axis])
                for axis in range(points.shape[1]):
                    total[anchor, axis] -= force * (points[item, axis] - points[anchor, axis])
