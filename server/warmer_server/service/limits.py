"""How much a caller may ask for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Self

from warmer.errors import Reason, WarmerError


class Limit(Enum):
    """Each limit's default, and what it counts."""

    ITEMS = 5_000_000, "items in a catalog, deleted ones included"
    MATRIX_ITEMS = 10_000, "items in a catalog of distances or rankings"
    CATALOG_BYTES = 8 << 30, "bytes in an upload"
    DIMENSIONS = 8192, "values in a vector"
    ID_BYTES = 1024, "bytes in an id, a name, a label or a filter's value"
    METADATA_BYTES = 64 << 10, "bytes of metadata"
    FIELDS = 64, "conditions, labels or private fields"
    FILTER_VALUES = 10_000, "values in a filter, or excluded ids"
    HINTS = 64, "items and vectors in a hint"
    SCREENS = 10_000, "screens in a search"
    VOTES = 100, "answers to one query"
    SEARCH_BYTES = 16 << 20, "bytes in a search's record"
    TTL_DAYS = 365, "days that a search may stay open while idle"
    OPEN_SEARCHES = 1_000_000, "open searches in a catalog"
    LOG_PICKS = 2_000_000, "picks in the log that a catalog learns from"
    MESSAGE_BYTES = 4 << 20, "bytes in a request's message"
    CONNECTIONS = 10_000, "connections to a worker"
    CALLS = 1024, "calls in flight at a worker"
    LONG_CALLS = 64, "uploads, exports, inspections and fits in flight at a worker"
    BODY_BYTES = 256 << 20, "bytes in the HTTP requests in flight at a worker"
    QUEUE_MS = 2000, "milliseconds that a call waits for its turn"
    REQUEST_SECONDS = 10, "seconds for a request to arrive"
    STREAM_SECONDS = 600, "seconds that a stream waits for its caller"

    def __init__(self, default: int, counts: str) -> None:
        self.default = default
        self.counts = counts


@dataclass(frozen=True)
class Limits:
    changed: Mapping[Limit, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, assignments: Iterable[str]) -> Self:
        """Reads changes such as "dimensions=16384"."""
        changed = {}
        for assignment in assignments:
            name, _, amount = assignment.upper().partition("=")
            if name not in Limit.__members__ or not amount.isdecimal() or not int(amount):
                names = ", ".join(Limit.__members__).lower()
                raise ValueError(
                    f"{assignment!r} is not NAME=N, with N above 0 and NAME in {names}"
                )
            changed[Limit[name]] = int(amount)
        return cls(changed)

    def __getitem__(self, limit: Limit) -> int:
        return self.changed.get(limit, limit.default)

    def excess(self, limit: Limit, amount: int) -> str:
        name = limit.name.lower()
        return f"{amount:,} {limit.counts} is over the limit of {self[limit]:,} ({name})"

    def check(
        self, limit: Limit, amount: int, about: str = "", reason: Reason = Reason.OVER_LIMIT
    ) -> None:
        if amount > self[limit]:
            prefix = f"{about}: " if about else ""
            raise WarmerError(reason, prefix + self.excess(limit, amount))
