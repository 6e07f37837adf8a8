"""Simulated people, for demos, tests and benchmarks."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Person:
    """How a simulated respondent answers. The default never errs.

    Attributes:
        sharpness: An item at distance d from the target is picked with weight d^−sharpness.
        lapse: How often they pick at random instead.
        overlook: How often they fail to notice the target on the screen.
        picks: How many items they rank, closest first.
    """

    sharpness: float = math.inf
    lapse: float = 0.0
    overlook: float = 0.0
    picks: int = 1

    def notices(self, rng: np.random.Generator) -> bool:
        """Whether they see the target, given that it is on the screen."""
        return rng.random() >= self.overlook

    def choose(self, distances: NDArray[Any], rng: np.random.Generator) -> list[int]:
        """Their picks, as positions on a screen whose items are this far from the target."""
        if rng.random() < self.lapse:
            order = rng.permutation(len(distances))
        else:
            # Sorting by log weight plus Gumbel noise draws each pick from the items that remain.
            blur = np.exp(-rng.gumbel(size=len(distances)) / self.sharpness)
            order = np.argsort(distances * blur, kind="stable")
        return [int(position) for position in order[: self.picks]]


EXACT = Person()
SLOPPY = Person(lapse=0.2)
BLURRY = Person(sharpness=8, lapse=0.1)
