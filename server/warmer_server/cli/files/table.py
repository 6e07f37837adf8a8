"""What every kind of file is read into: named columns, and the place of each row."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
import numpy as np
from numpy.typing import NDArray

from warmer.errors import quoted

ABSENT = msgspec.UNSET
"""A cell with nothing in it. JSON's null is a value, and is None."""

# What Python prints around a number or an array: np.float32(0.5), array([…], dtype=float32).
_PRINTED = re.compile(r"np\.\w+\(|^array\(|^tensor\(|,\s*dtype=[\w.]+|\)")


class FileError(Exception):
    """What is wrong with a file, and where. `reading` adds the file's name."""

    def __init__(self, problem: str, place: str = "") -> None:
        self.problem = problem
        self.place = place


class RowError(Exception):
    """What is wrong with one row. `reading` adds its place and its id."""

    def __init__(self, row: int, problem: str) -> None:
        self.row = row
        self.problem = problem


class Table(ABC):
    """A format gives the cells, and overrides whichever readings of them it can do better.

    Attributes:
        names: The columns, in the file's order.
        left_out: Why each column that is not among `names` cannot be used.
        advice: What to add when the columns are not the ones expected.
    """

    advice = ""

    def __init__(self, names: Iterable[str], size: int) -> None:
        self.names = list(names)
        self.size = size
        self.left_out: dict[str, str] = {}
        if len(set(self.names)) < len(self.names):
            repeated = next(name for name in self.names if self.names.count(name) > 1)
            raise FileError(f"two columns are named {quoted(repeated)}; rename one")

    @abstractmethod
    def cells(self, name: str) -> Sequence[Any]:
        """A column as the file has it."""

    def place(self, row: int) -> str:
        return f"row {row}"

    def values(self, name: str) -> Sequence[Any]:
        """A column as metadata."""
        return self.cells(name)

    def first_value(self, name: str) -> Any:
        """A look at a column that may be too large to read for nothing."""
        return self.cells(name)[0]

    def ids(self, name: str) -> list[str]:
        return [as_id(row, cell) for row, cell in enumerate(self.cells(name))]

    def numbers(self, name: str) -> NDArray[Any]:
        cells = enumerate(self.cells(name))
        return np.array([as_number(row, cell, quoted(name)) for row, cell in cells])

    def vectors(self, name: str) -> NDArray[Any]:
        """A column with a list of numbers in each cell."""
        return stacked(self.cells(name), self.size)

    def rankings(self, name: str, ids: list[str]) -> list[Any]:
        """A column with a list of ids in each cell, as row numbers."""
        rows_by_id = {item_id: row for row, item_id in enumerate(ids)}
        rankings = []
        for row, cell in enumerate(self.values(name)):
            if not isinstance(cell, list | np.ndarray):
                raise RowError(row, f"the ranking is {shown(cell)}, not a JSON list of ids")
            try:
                rankings.append(np.array([rows_by_id[as_id(row, other)] for other in cell], int))
            except KeyError as error:
                problem = f"the ranking holds {quoted(error.args[0])}, which is not an id"
                raise RowError(row, problem) from None
        return rankings


def is_empty(cell: Any) -> bool:
    return cell is ABSENT or cell is None or (isinstance(cell, str) and not cell.strip())


def shown(cell: Any) -> str:
    return "empty" if is_empty(cell) else quoted(str(cell))


def as_id(row: int, cell: Any) -> str:
    if isinstance(cell, str) and cell:
        return cell
    # A data frame turns integers into floats as soon as one is missing.
    if isinstance(cell, float | Decimal) and abs(float(cell)) < 2**53 and cell == int(cell):
        return str(int(cell))
    if isinstance(cell, int | UUID) and not isinstance(cell, bool):
        return str(cell)
    raise RowError(row, f"the id is {shown(cell)}; it must be text or an integer")


def as_number(row: int, cell: Any, noun: str) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        raise RowError(row, f"{noun} is {shown(cell)}, not a number") from None


def stacked(cells: Iterable[Any], size: int) -> NDArray[np.float64]:
    rows = np.empty((size, 0))
    for row, cell in enumerate(cells):
        vector = _vector(row, cell)
        if row == 0:
            rows = np.empty((size, len(vector)))
        check_width(row, len(vector), rows.shape[1])
        rows[row] = vector
    return rows


def check_width(row: int, width: int, expected: int) -> None:
    if not width:
        raise RowError(row, "the vector is missing")
    if width != expected:
        sizes = f"{width:,} values, the rows before it have {expected:,}"
        raise RowError(row, f"the vector has {sizes}")


def _vector(row: int, cell: Any) -> Sequence[float] | NDArray[Any]:
    if is_empty(cell):
        return []
    if isinstance(cell, str):
        cell = _split(row, cell)
    if isinstance(cell, np.ndarray):
        return cell
    if not isinstance(cell, list):
        raise RowError(row, f"the vector is {shown(cell)}, not a list of numbers")
    try:
        return list(map(float, cell))
    except (TypeError, ValueError, OverflowError):
        return [as_number(row, x, f"value {n} of the vector") for n, x in enumerate(cell, 1)]


def _split(row: int, text: str) -> list[str]:
    """The numbers of a list as JSON, Python, numpy or PostgreSQL prints it."""
    if "..." in text:
        problem = 'the vector was cut short with "..." when it was printed; save it with .tolist()'
        raise RowError(row, problem)
    text = (_PRINTED.sub("", text) if "(" in text else text).strip()
    if text.startswith(("[", "{")) and not text.endswith(("]", "}")):
        raise RowError(row, "the vector has no closing bracket, so it may have been cut short")
    numbers = text.lstrip("[{(").rstrip("]}, ")
    return numbers.split("," if "," in numbers else None)
