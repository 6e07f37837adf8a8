"""Draws a search in a terminal. Users' text goes in as `Text`, which is never read as markup."""

import json
import math
import re

from rich.console import Console
from rich.table import Table
from rich.text import Text

from warmer import Item, SearchSnapshot, State
from warmer_server.cli.calls import printable

_HEX_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
_WARMTH = {"cold": "blue", "cool": "cyan", "warm": "yellow", "hot": "red"}
_METER_CELLS = 16
_ENDINGS = {
    State.FOUND: "Found on screen {}:",
    State.CONFIDENT: "The nearest item, as of screen {}:",
    State.OUT_OF_SCREENS: "Out of screens at {}. The best guess:",
    State.NO_CANDIDATES: "The catalog has no item to show.",
    State.GIVEN_UP: "Gave up on screen {}.",
    State.EXPIRED: "The search sat idle for too long, and has expired.",
}


def draw(console: Console, search: SearchSnapshot) -> None:
    """The open query, or how the search ended."""
    console.print()
    if search.done:
        ending = Text(_ENDINGS[search.state].format(search.screens), "bold")
        result = [describe(console, search.result)] if search.result else []
        console.print(ending, *result, soft_wrap=True)
        return
    console.print(Text.assemble((f"Screen {search.screens}", "bold"), "  ", _meter(search)))
    rows = Table.grid(padding=(0, 2))
    rows.add_column(justify="right", min_width=3, style="bold")
    rows.add_column()
    for number, item in enumerate(search.query.items, 1):
        line = describe(console, item)
        line.truncate(console.width - 6, overflow="ellipsis")
        rows.add_row(str(number), line)
    console.print(rows)


def describe(console: Console, item: Item) -> Text:
    """An item on one line: a swatch if it has a colour, its label, and then its id or fields."""
    fields = item.metadata
    label = printable(fields.get("label") or item.id)
    details = [] if label == item.id else [item.id]
    if "label" not in fields:
        label = f"id {label}" if label.isdecimal() else label  # Not the number to type.
        details += [f"{name}: {_plain(value)}" for name, value in fields.items()]
    line = Text()
    if console.color_system and _HEX_COLOUR.fullmatch(colour := str(fields.get("color"))):
        line.append(" " * 10, f"on {colour}").append("  ")
    line.append(label)
    return line.append(f"  {printable(', '.join(details))}", "dim") if details else line


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _meter(search: SearchSnapshot) -> Text:
    """The chance that the target is among the guesses, on a log scale from 1 in 1,000."""
    chance = sum(guess.probability or 0 for guess in search.guesses)
    if not chance:
        return Text()
    warmth = min(max(1 + math.log10(chance) / 3, 0), 0.999)
    word = list(_WARMTH)[int(warmth * len(_WARMTH))]
    filled = round(warmth * _METER_CELLS)
    bar = ("━" * filled, _WARMTH[word]), ("─" * (_METER_CELLS - filled), "dim")
    return Text.assemble(*bar, " ", word)
