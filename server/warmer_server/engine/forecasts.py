"""Judges a respondent by picks that were foreseen: in hindsight, some point explains nearly any.

A step's state is its forecast: the joint chance of each kind of respondent and each pick.
"""

from collections.abc import Sequence

import numpy as np

from warmer_server.engine.arrays import Floats
from warmer_server.engine.evidence import Levels
from warmer_server.engine.policy import Screen

# Stored forecasts have a row for each of these.
KINDS = Levels.around(None)

# So that a respondent who starts to take care is believed in the end.
_LEAST_SHARE = np.float32(1e-5)


def forecast(shares: Floats, leads: Floats) -> bytes:
    """What each kind of respondent would pick.

    Args:
        leads: (kinds, items shown, draws of the target): logs of squared distance.
    """
    lags = leads - leads.min(axis=1, keepdims=True)
    odds = np.exp((lags * KINDS.sharpness[:, None, None] / -2).clip(min=-30))
    heeded, lapse = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=2), KINDS.lapse[:, None]
    chances = (1 - lapse) * heeded + lapse / heeded.shape[1]
    return bytes((shares[:, None] * chances).astype("<f4").tobytes())


def shares_after(state: bytes, history: Sequence[Screen]) -> Floats:
    """The chance of each kind, given the forecast for the last screen and its first pick."""
    if not state:
        return KINDS.prior
    joint = np.frombuffer(state, "<f4").reshape(len(KINDS.prior), -1)
    shown, votes = history[-1]
    shares = joint.sum(axis=1)
    vote = next((vote for vote in votes if vote.picks), None)
    # A screen loses the items that have lost their position, and then its forecast is void.
    if vote and joint.shape[1] == len(shown):
        foreseen = joint[:, shown.index(vote.picks[0])]
        shares = vote.trust * foreseen + (1 - vote.trust) * shares / len(shown)
    return np.asarray(np.maximum(shares / shares.sum(), _LEAST_SHARE), np.float32)
