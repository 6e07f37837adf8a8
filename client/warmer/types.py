"""The plain values that the SDK takes and gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

Id = str | SupportsIndex
"""An item's id. An integer stands for its digits, and comes back as text."""

Ids = Iterable[Id]
Metadata = Mapping[str, Any]

Seconds = float | timedelta

Where = Mapping[str, Any]
"""Tests by metadata field: a value to equal, a list of values, or bounds such as {"lt": 50}."""


class State(StrEnum):
    OPEN = "open"
    FOUND = "found"
    CONFIDENT = "confident"
    OUT_OF_SCREENS = "out_of_screens"
    NO_CANDIDATES = "no_candidates"
    GIVEN_UP = "given_up"
    EXPIRED = "expired"


class Policy:
    """A policy with its settings, such as `Policy("ranwalk", disorder=4)`."""

    def __init__(self, name: str, *, start: Id | None = None, **settings: float) -> None:
        self.name = name
        self.start = start
        self.settings = settings


@dataclass(frozen=True)
class Item:
    id: str
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Guess(Item):
    probability: float | None
    """None if the policy keeps none."""


@dataclass(frozen=True)
class StoredItem(Item):
    """An item as its catalog holds it, private fields included."""

    demand: float


@dataclass(frozen=True)
class Query:
    """The items to show. A search that has ended has a query with no id and no items."""

    id: str
    items: list[Item]
    votes_needed: int

    def __bool__(self) -> bool:
        return bool(self.id)


@dataclass(frozen=True)
class Answer:
    closest: list[str]
    found: str | None
    skip: bool
    respondent: str | None
    time_taken: timedelta | None
    created: datetime
    late: bool


@dataclass(frozen=True)
class Screen:
    query_id: str
    shown: list[str]
    answers: list[Answer]
    model_version: int
    created: datetime


@dataclass(frozen=True)
class Catalog:
    name: str
    item_count: int
    geometry: Literal["vectors", "distances", "rankings", "none"]
    dimensions: int
    metric: Literal["euclidean", "cosine"] | None
    learn: bool
    retention: timedelta
    private_fields: list[str]
    revision: int
    model_version: int
    created: datetime
    updated: datetime


@dataclass(frozen=True)
class CatalogData:
    """A catalog's contents, in the form that `create_catalog` takes."""

    catalog: Catalog
    ids: list[str] = field(repr=False)
    demand: NDArray[np.float64] = field(repr=False)
    metadata: list[dict[str, Any]] = field(repr=False)
    vectors: NDArray[np.floating[Any]] | None = field(default=None, repr=False)
    distances: NDArray[np.floating[Any]] | None = field(default=None, repr=False)
    rankings: NDArray[np.uint32] | None = field(default=None, repr=False)
    """For each item, the row numbers of the others, most similar first."""


@dataclass(frozen=True)
class Question:
    """Which of the items is closest to the anchor? Show them in the order given."""

    anchor: Item
    items: list[Item]

    def answer(
        self, *closest: Id, respondent: Id | None = None, time_taken: Seconds | None = None
    ) -> "Comparison":
        """For `add_comparisons`. Give one id, or several, closest first."""
        shown = [item.id for item in self.items]
        return Comparison(self.anchor.id, shown, closest, respondent, time_taken)


@dataclass(frozen=True)
class Comparison:
    """One answer to "which of these is closest to the anchor?"."""

    anchor: Id
    shown: Ids
    """2 to 16 ids, in the order shown."""
    closest: Id | Ids
    """One of them, or several, closest first."""
    respondent: Id | None = None
    time_taken: Seconds | None = None


@dataclass(frozen=True)
class Model:
    """What a catalog has learned. Version 0 is the catalog as it was given."""

    version: int
    live: bool
    created: datetime | None
    picks: int
    dimensions: int
    """Of the learned positions, or 0 if it keeps the given ones."""
    sharpness: float | None
    """An item at distance d from the target is picked with weight d^−sharpness."""
    lapse: float | None
    """The share of picks made at random."""
    learned_demand: float
    """The share of the demand that follows the targets found, in place of the given weights."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    standard_error: float


@dataclass(frozen=True)
class LearnReport:
    """What a fit found. "Before" is the model that was live, and "after" the new one."""

    changed: bool
    """Whether this call put a new model live."""
    up_to_date: bool
    """Nothing had changed since the last fit, so the figures are that fit's."""
    model: Model
    """The live one."""
    picks: int
    searches: int
    held_out: int
    """The picks that neither model was fitted to, and that judged between them."""
    accuracy_before: float | None
    accuracy_after: float | None
    gain: Estimate
    """In log-likelihood: nats for each held-out pick."""
    demand_gain: Estimate
    screens_before: Estimate | None
    """Per search, for people simulated from the live model. None if nothing has been learned."""
    screens_after: Estimate | None
    choices: int
    """The items on each simulated screen."""
    cpu_time: timedelta


@dataclass(frozen=True)
class Respondent:
    id: str
    reliability: float
    """The chance that they look before they click."""
    picks: int
    median_time_taken: timedelta | None
