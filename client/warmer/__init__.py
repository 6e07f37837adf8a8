"""The Python SDK for Warmer, which finds the item that a person has in mind but cannot name."""

from warmer.async_client import AsyncClient
from warmer.client import Client
from warmer.errors import BadItemError, Reason, WarmerError
from warmer.search import AsyncSearch, Search
from warmer.snapshot import SearchSnapshot
from warmer.types import (
    Catalog,
    CatalogData,
    Comparison,
    Guess,
    Item,
    LearnReport,
    Model,
    Policy,
    Query,
    Question,
    Respondent,
    State,
)

__all__ = [
    "AsyncClient",
    "AsyncSearch",
    "BadItemError",
    "Catalog",
    "CatalogData",
    "Client",
    "Comparison",
    "Guess",
    "Item",
    "LearnReport",
    "Model",
    "Policy",
    "Query",
    "Question",
    "Reason",
    "Respondent",
    "Search",
    "SearchSnapshot",
    "State",
    "WarmerError",
]
