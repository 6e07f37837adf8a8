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
