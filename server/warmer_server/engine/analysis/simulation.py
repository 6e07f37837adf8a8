"""Plays searches against a simulated respondent, with no server in between."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from warmer_server.engine.arrays import Arrays
from warmer_server.engine.policy import Hunt, Noise, Policy, Screen, Step, Vote
from warmer_server.engine.spaces import Space

Respondent = Callable[[Sequence[int]], Sequence[int]]
"""Given a screen, gives its picks."""


def play(
    policy: Policy, prepared: Arrays, hunt: Hunt, respondent: Respondent, rng: np.random.Generator
) -> Iterator[Step]:
    """Every step of a new search, for as long as the caller reads on or until the policy stops."""
    history: list[Screen] = []
    hunt, state = replace(hunt, history=history), b""
    while True:
        step = policy.step(prepared, hunt, state, rng)
        yield step
        if not step.shown:
            return
        history.append(Screen(tuple(step.shown), (Vote(tuple(respondent(step.shown))),)))
        state = step.state


def screens_until(target: int, steps: Iterator[Step], cap: int) -> int:
    """The number of the screen on which the target first appears, or else the cap."""
    showing = (number for number, step in enumerate(islice(steps, cap), 1) if target in step.shown)
    return next(showing, cap)


def noisy_respondent(
    space: Space, target: int, noise: Noise, rng: np.random.Generator
) -> Respondent:
    """Answers just as the answer model says."""

    def pick(shown: Sequence[int]) -> Sequence[int]:
        if rng.random() < noise.lapse:
            return [shown[int(rng.integers(len(shown)))]]
        (distances,) = space.distances(np.array([target]), np.array(shown))
        blur = np.exp(-rng.gumbel(size=len(shown)) / noise.sharpness)
        return [shown[int((distances * blur).argmin())]]

    return pick
