"""Answers to "which of these is closest to that one?", as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Mask, Slots

Codes = NDArray[np.int32]

ANONYMOUS = -1
PADDING = -1


class Comparison(NamedTuple):
    anchor: int
    shown: Sequence[int]
    picks: Sequence[int]
    """Closest first."""
    group: int
    """The search that it belongs to. A comparison that belongs to none is a group of its own."""
    respondent: int = ANONYMOUS


@dataclass(frozen=True, eq=False)
class Comparisons:
    """One row for each pick: ranking three items makes three rows, each with one item fewer."""

    anchor: Codes
    shown: Codes
    """(rows, width): the pick, then its rivals, then `PADDING`."""
    on_top: Mask
    """Whether the pick was the first of them on the screen."""
    group: Slots
    respondent: Codes

    @classmethod
    def of(cls, comparisons: Iterable[Comparison]) -> Self:
        rows, screens = [], []
        for anchor, shown, picks, group, respondent in comparisons:
            # A respondent who overlooks the target is choosing among the other items.
            rivals = [item for item in shown if item != anchor]
            for pick in picks:
                if pick != anchor and len(rivals) > 1:
                    rows.append((anchor, rivals[0] == pick, group, respondent))
                    rivals.remove(pick)
                    screens.append([pick, *rivals])
        width = max(map(len, screens), default=2)
        padded = [screen + [PADDING] * (width - len(screen)) for screen in screens]
        anchors, on_top, groups, respondents = np.array(rows, np.int64).reshape(-1, 4).T
        return cls(
            anchors.astype(np.int32),
            np.array(padded, np.int32).reshape(-1, width),
            on_top.astype(bool),
            groups.copy(),
            respondents.astype(np.int32),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        parts = parts or [cls.of([])]
        width = max(part.shown.shape[1] for part in parts)
        shown = [
            np.pad(part.shown, ((0, 0), (0, width - part.shown.shape[1])), constant_values=PADDING)
            for part in parts
        ]
        names = (field.name for field in fields(cls) if field.name != "shown")
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(shown=np.concatenate(shown), **columns)

    def __len__(self) -> int:
        return len(self.anchor)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def sizes(self) -> NDArray[np.float32]:
        """How many items each pick was made from."""
        return np.asarray((self.shown != PADDING).sum(axis=1), np.float32)

    def appearances(self) -> Slots:
        """Per slot, up to the last that occurs: how often it is the anchor or is shown."""
        return np.bincount(np.concatenate([self.anchor, self.shown[self.shown != PADDING]]))

    def renumbered(self, items: Slots) -> Self:
        """The same rows, with each item named by its place in `items`, which holds them all."""
        places = np.full(items.max(initial=0) + 2, PADDING, np.int32)  # The last maps the padding.
        places[items] = np.arange(len(items))
        return type(self)(
            places[self.anchor], places[self.shown], self.on_top, self.group, self.respondent
        )


@dataclass(frozen=True, eq=False)
class Finds:
    """What was sought: one row for each search that ended with its target known."""

    target: Slots
    group: Slots
    respondent: Codes

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: Mask) -> Self:
        return type(self)(self.target[rows], self.group[rows], self.respondent[rows])
