"""Every write is read, change, swap. This paces the tries of one that others get in ahead of."""

import random
import time

from warmer.errors import Reason, WarmerError, quoted

_TRIES = 24
_PAUSE_SECONDS = 0.002


class Attempts:
    def __init__(self, kind: str, name: str = "") -> None:
        self._kind = kind
        self._name = name
        self._made = 0

    def begin(self) -> None:
        """Pauses a little longer before each try, and raises CONTENDED after too many."""
        if self._made == _TRIES:
            what = f"{self._kind} {quoted(self._name)}" if self._name else f"the {self._kind}"
            raise WarmerError(Reason.CONTENDED, f"too many calls are changing {what}; try again")
        if self._made:
            time.sleep(random.uniform(0, _PAUSE_SECONDS * self._made))
        self._made += 1
