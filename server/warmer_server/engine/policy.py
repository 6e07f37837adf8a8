"""What a policy is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Mask, Slots
from warmer_server.engine.memo import Memo
from warmer_server.engine.spaces import Space


class UnsuitableError(Exception):
    """The policy cannot work on this catalog, or with these settings; the message says why."""


class Goal(Enum):
    FIND = "find"
    """The target is an item, and the respondent will say so when it appears."""
    NEAREST = "nearest"
    """The target is outside the catalog, and the policy decides when to stop."""


class Vote(NamedTuple):
    """One respondent's answer to one screen."""

    picks: tuple[int, ...]
    """Slots, closest first. Empty for a skip."""
    trust: float = 1.0
    """The chance that this respondent looks before clicking."""


class Screen(NamedTuple):
    shown: tuple[int, ...]
    votes: tuple[Vote, ...]


class Noise(NamedTuple):
    """How people answer: item i is picked with probability (1 − λ)·dᵢ^−γ / Σⱼ dⱼ^−γ + λ/k."""

    sharpness: float
    """γ"""
    lapse: float
    """λ"""


@dataclass(frozen=True, eq=False)
class Pool:
    """The items that a search may show, and how often each is the target."""

    allowed: Mask
    """Per slot: not deleted, and passing the search's filters. At least one is true."""
    demand: Floats
    """Per slot, of any scale. Zero is allowed, even everywhere."""

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.allowed))

    @cached_property
    def items(self) -> Slots:
        return np.flatnonzero(self.allowed)

    @cached_property
    def token(self) -> object:
        """Stands for this very pool in a `Memo` key, without keeping its arrays alive."""
        return object()


@dataclass(frozen=True, eq=False)
class Hint:
    """Where the caller believes the target to be: near one of these items or points."""

    items: Slots
    points: Floats | None = None


@dataclass(frozen=True, eq=False)
class Hunt:
    """One search as it stands. Anything but the history may differ from the step before."""

    space: Space
    pool: Pool
    choices: int
    history: Sequence[Screen]
    """The answered screens, oldest first. They may hold items that have since left the pool."""
    goal: Goal = Goal.FIND
    hint: Hint | None = None
    noise: Noise | None = None
    """What the catalog has learned about its respondents, if anything."""
    memo: Memo = field(default_factory=Memo)


@dataclass(frozen=True)
class Step:
    shown: Sequence[int]
    """The next screen: distinct items of the pool. Empty to stop at the first guess."""
    guesses: Sequence[tuple[int, float]] = ()
    """Up to five (slot, probability), likeliest first. NaN where a policy keeps no probability."""
    state: bytes = b""
    """Handed back at the next step. It is stored with every screen, so keep it small."""


class Policy(ABC):
    """A rule for picking screens. Each is a frozen dataclass whose fields are its settings.

    A policy keeps nothing between calls, so that any replica can take the next step.
    """

    def check(self, space: Space, goal: Goal) -> None:  # noqa: B027
        """Raises `UnsuitableError`, at once, if the policy cannot serve this space and goal."""

    @property
    def preparation(self) -> str:
        """Names what `prepare` makes. Policies that give the same name share the result."""
        return type(self).__name__.lower()

    def prepare(self, space: Space) -> Arrays:
        """Does the slow work, once per catalog. The same space always gives the same arrays."""
        return {}

    @abstractmethod
    def step(self, prepared: Arrays, hunt: Hunt, state: bytes, rng: np.random.Generator) -> Step:
        """Picks the next screen. `state` is the last step's, and empty at the first.

        A search whose filters or choices change takes the same step again, from the same state.
        """
