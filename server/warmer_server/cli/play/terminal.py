"""Runs a search in a terminal, with a person or a simulated one at the keys."""

import re
import time

from rich.console import Console
from rich.text import Text

from warmer import Reason, Search, State, WarmerError
from warmer.testing import SimulatedPerson
from warmer_server.cli.play.screens import draw

_KEYS = "2 picks · 2 1 ranks · f 2 is found · s skips · u undoes · q quits"

# Slips of the person, or changes made meanwhile, after which the search can go on.
_RECOVERABLE = (Reason.NOT_LAST_ANSWER, Reason.QUERY_NOT_FOUND, Reason.ANSWER_CONFLICT)


def converse(console: Console, search: Search) -> None:
    """Shows each screen and takes the answer to it, until the search ends."""
    console.print(Text(f"Type a line: {_KEYS}", "dim"))
    draw(console, search)
    while not search.done or (search.state == State.FOUND and console.is_terminal):
        asked = time.monotonic()
        words = _ask(console, "Enter to finish, or u to undo: " if search.done else "> ")
        if search.done and words not in (["u"], ["undo"]):
            return
        try:
            _move(search, words, time.monotonic() - asked)
        except ValueError as slip:
            console.print(Text(str(slip), "yellow"))
            continue
        except WarmerError as error:
            if error.reason not in _RECOVERABLE:
                raise
            console.print(Text(error.message, "yellow"))
            search.refresh()
        draw(console, search)


def simulate(console: Console, search: Search, person: SimulatedPerson, target: str) -> None:
    """Prints each screen, and what the person would type."""
    draw(console, search)
    while not search.done:
        shown = [item.id for item in search.query.items]
        match person.answer(search, target):
            case {"found": found}:
                words = ["f", str(shown.index(found) + 1)]
            case {"closest": closest}:
                words = [str(shown.index(item_id) + 1) for item_id in closest]
            case _:
                words = ["s"]
        console.print(Text(" ".join([">", *words])))
        _move(search, words)
        draw(console, search)


def _ask(console: Console, prompt: str) -> list[str]:
    try:
        return re.findall(r"\d+|[^\d\s,]+", console.input(prompt).lower())
    except (EOFError, KeyboardInterrupt):
        console.print()
        return ["q"]


def _move(search: Search, words: list[str], seconds: float | None = None) -> None:
    """Does what was typed.

    Raises:
        ValueError: If it makes no sense, saying what would.
    """
    match words:
        case ["q" | "quit"]:
            search.end()
        case ["u" | "undo"]:
            search.undo()
        case ["s" | "skip"]:
            search.skip(time_taken=seconds)
        case ["f" | "found", number]:
            search.found(*_numbered(search, [number]), time_taken=seconds)
        case _:
            search.pick(_numbered(search, words), time_taken=seconds)


def _numbered(search: Search, numbers: list[str]) -> list[str]:
    shown = {str(number): item.id for number, item in enumerate(search.query.items, 1)}
    if not numbers or not all(number in shown for number in numbers):
        raise ValueError(f"The items are numbered 1 to {len(shown)}.\n{_KEYS}")
    if len(set(numbers)) < len(numbers):
        raise ValueError("Rank each item once at most.")
    return [shown[number] for number in numbers]
