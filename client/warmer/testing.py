"""For tests of code that uses Warmer: a real throwaway server, and a simulated person."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer._wire.values import id_text, id_texts
from warmer.client import Client
from warmer.errors import quoted
from warmer.people import EXACT, Person
from warmer.search import Search
from warmer.snapshot import SearchSnapshot
from warmer.types import Id, Ids

_READY = re.compile(r"Warmer is listening on (?P<address>\S+)( and (?P<url>\S+))?")


class Server:
    """`warmer serve` in a process of its own, ready for calls once this returns.

    It needs the `warmer` distribution: installed here, or else its command on PATH.

    Attributes:
        address: For a client.
        url: Where it serves HTTP, if it was given `--http-port=0`.

    Args:
        flags: As on the command line. By default it takes a free port and runs one worker.
        env: Variables to set. It inherits no `WARMER_*` one, which might name a real store.
        stderr: A file for its log.
    """

    def __init__(
        self, *flags: str, env: Mapping[str, str] | None = None, stderr: IO[Any] | None = None
    ) -> None:
        serve = [*_command(), "serve", "--port=0", "--workers=1"]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WARMER_")}
        self.process = subprocess.Popen(
            [*serve, "--log-level=warning", "--stop-with-stdin", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            env={**inherited, **(env or {})},
            start_new_session=True,  # Ctrl-C is for the caller, whose cleanup may need the server.
        )
        assert self.process.stdout
        if not (ready := _READY.match(self.process.stdout.readline())):
            self.stop()
            raise RuntimeError("the Warmer server did not start; it gave the cause on stderr")
        self.address: str = ready["address"]
        self.url: str | None = ready["url"]

    def client(self, **options: Any) -> Client:
        return Client(self.address, **options)

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate()


def _command() -> list[str]:
    if find_spec("warmer_server"):
        return [sys.executable, "-m", "warmer_server"]
    if program := shutil.which("warmer"):
        return [program]
    raise RuntimeError("only Warmer's client is installed; put the `warmer` command on PATH")


@contextmanager
def throwaway_server(
    *flags: str, env: Mapping[str, str] | None = None, stderr: IO[Any] | None = None
) -> Iterator[Server]:
    """A server that leaves nothing behind. Its store is embedded, unless it is given a Redis."""
    with tempfile.TemporaryDirectory(prefix="warmer-") as folder:
        folders = {"WARMER_DATA_DIR": f"{folder}/data", "WARMER_CACHE_DIR": f"{folder}/cache"}
        server = Server(*flags, env=folders | dict(env or {}), stderr=stderr)
        try:
            yield server
        finally:
            server.stop()


class SimulatedPerson:
    """Answers searches by the Euclidean distances between the given vectors.

    Args:
        person: How they err. By default they never do.
    """

    def __init__(
        self, ids: Ids, vectors: ArrayLike, person: Person = EXACT, *, seed: int | None = 0
    ) -> None:
        self._rows = {item_id: row for row, item_id in enumerate(id_texts(ids))}
        self._vectors = np.asarray(vectors)
        self._person = person
        self._rng = np.random.default_rng(seed)

    def answer(self, search: SearchSnapshot, target: Id) -> dict[str, Any]:
        """Their answer to the open query, as keywords for `submit_answer`."""
        wanted = id_text(target)
        shown = [item.id for item in search.message.query.items]
        if wanted in shown:
            if self._person.notices(self._rng):
                return {"found": wanted}
            shown.remove(wanted)
        if not shown:
            return {"skip": True}
        seen = self._vectors_of(shown)
        distances = np.linalg.norm(seen - self._vectors_of([wanted]), axis=1)
        return {"closest": [shown[place] for place in self._person.choose(distances, self._rng)]}

    def respond(self, search: Search, target: Id, respondent: str | None = None) -> None:
        """Answers the open query."""
        match self.answer(search, target):
            case {"found": found}:
                search.found(found, respondent=respondent)
            case {"closest": closest}:
                search.pick(closest, respondent=respondent)
            case _:
                search.skip(respondent=respondent)

    def play(self, search: Search, target: Id) -> Search:
        """Answers until the search ends."""
        while not search.done:
            self.respond(search, target)
        return search

    def _vectors_of(self, ids: list[str]) -> NDArray[np.float64]:
        if unknown := [item_id for item_id in ids if item_id not in self._rows]:
            raise ValueError(f"the simulated person has no vector for {quoted(unknown[0])}")
        return self._vectors[[self._rows[item_id] for item_id in ids]].astype(np.float64)
