"""The demo's two forms: an invitation to play, and a performance by a simulated person."""

import random
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.text import Text

from warmer import CatalogData, Client, Item, Search
from warmer.people import SLOPPY
from warmer.testing import SimulatedPerson
from warmer_server.cli.play.screens import describe
from warmer_server.cli.play.terminal import converse, simulate

# A catalog with no geometry could otherwise go on for thousands.
_MOST_SCREENS = 200


def invite(console: Console, page: str, start_search: Callable[[], Search]) -> None:
    """Opens the page, and offers the terminal too, since there may be no browser at hand."""
    console.print("Think of one, and pick the closest until you see it:")
    console.print(Text(f"\n    {page}", "bold"), soft_wrap=True)
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            console.input("\nPress Enter to play here instead, or Ctrl-C to stop. ")
            converse(console, start_search())
    console.print()


def perform(console: Console, client: Client, catalog: str, choices: int) -> None:
    items = client.export_catalog(catalog)
    row = random.randrange(len(items.ids))
    target = Item(items.ids[row], items.metadata[row])
    console.print("A simulated person has in mind:", describe(console, target), soft_wrap=True)
    person = SimulatedPerson(items.ids, _as_seen_from(row, items), SLOPPY, seed=None)
    search = client.start_search(catalog, choices=choices, max_screens=_MOST_SCREENS)
    simulate(console, search, person, target.id)


def _as_seen_from(row: int, items: CatalogData) -> NDArray[Any]:
    """Points whose distances from that row's follow the catalog's own."""
    if items.vectors is not None:
        if items.catalog.metric == "cosine":
            return np.asarray(items.vectors / np.linalg.norm(items.vectors, axis=1)[:, None])
        return items.vectors
    along_a_line = np.zeros(len(items.ids))
    if items.distances is not None:
        along_a_line = items.distances[row]
    elif items.rankings is not None:
        along_a_line[items.rankings[row]] = np.arange(1, len(items.ids))
    return along_a_line[:, None]
