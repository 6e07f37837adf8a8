"""Fits targets to a search's answers, redoing as little of the last step's work as it can."""

from collections.abc import Callable, Hashable
from itertools import accumulate

import numpy as np

from warmer_server.engine.arrays import Arrays, Floats, Slots
from warmer_server.engine.evidence import Contests, Levels, absorb, blank_fit
from warmer_server.engine.kernels import INDEX, OUT_INDEX, OUT_TABLE, TABLE, kernel
from warmer_server.engine.policy import Hunt

Measure = Callable[[Slots, Slots], Floats]
"""Given items and targets, gives their squared distances: (items, targets)."""

# Bounds the table of distances that a long history needs.
_SCREENS_AT_ONCE = 32


class Fitter:
    """Serves one step. A target's fit is the same, bit for bit, whatever the memo holds."""

    def __init__(self, hunt: Hunt) -> None:
        self._hunt = hunt
        # One for each beginning of the history, from the empty one to the whole.
        self._digests = list(accumulate(hunt.history, lambda *pair: hash(pair), initial=0))
        self._contests: dict[tuple[int, int], Contests] = {}

    def fit(self, name: Hashable, targets: Slots, levels: Levels, measure: Measure) -> Floats:
        """The fit of these targets, given in ascending order, to the whole history.

        Args:
            name: Stands for the levels and the measure, from one step to the next.
        """
        memo, screens = self._hunt.memo, len(self._hunt.history)
        key = (name, self._hunt.space.token)
        for done in range(screens, 0, -1):
            if known := memo.take((key, self._digests[done])):
                fit = self._carry_over(known, done, targets, levels, measure)
                break
        else:
            done, fit = 0, blank_fit(levels, len(targets))
        self._absorb(fit, done, screens, targets, levels, measure)
        if screens:
            memo.put((key, self._digests[screens]), {"targets": targets, "fit": fit})
        return fit

    def _carry_over(
        self, known: Arrays, done: int, targets: Slots, levels: Levels, measure: Measure
    ) -> Floats:
        """The fit to the first `done` screens. Only targets that are not known need any work."""
        if known["targets"] is targets:
            return known["fit"].copy()
        sources = np.empty(len(targets), np.int64)
        _match(targets, known["targets"], sources)
        newcomers = targets[sources < 0]
        caught_up = blank_fit(levels, len(newcomers))
        self._absorb(caught_up, 0, done, newcomers, levels, measure)
        fit = np.empty((len(caught_up), len(targets)), np.float32)
        _merge(known["fit"], caught_up, sources, fit)
        return fit

    def _absorb(
        self, fit: Floats, start: int, stop: int, targets: Slots, levels: Levels, measure: Measure
    ) -> None:
        for first in range(start, stop if len(targets) else start, _SCREENS_AT_ONCE):
            span = first, min(first + _SCREENS_AT_ONCE, stop)
            if span not in self._contests:
                self._contests[span] = Contests.of(self._hunt.history[slice(*span)])
            contests = self._contests[span]
            absorb(fit, levels, contests, measure(contests.items, targets))


@kernel(INDEX, INDEX, OUT_INDEX)
def _match(wanted: Slots, held: Slots, sources: Slots) -> None:
    """Where each wanted value lies among those held, or −1. Both are in ascending order."""
    place = 0
    for i in range(len(wanted)):
        while place < len(held) - 1 and held[place] < wanted[i]:
            place += 1
        sources[i] = place if held[place] == wanted[i] else -1


@kernel(TABLE, TABLE, INDEX, OUT_TABLE)
def _merge(old: Floats, new: Floats, sources: Slots, merged: Floats) -> None:
    """Takes each column from its source in `old`, or else the next one from `new`."""
    for row in range(len(merged)):
        used = 0
        for i in range(len(sources)):
            if sources[i] < 0:
                merged[row, i] = new[row, used]
                used += 1
            else:
                merged[row, i] = old[row, sources[i]]
