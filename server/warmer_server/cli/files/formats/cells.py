"""What the text in a spreadsheet's cells stands for.

Filters compare numbers with numbers, so a column of prices must not stay text; and a column of
postcodes must. A column is typed as a whole, and where it has two readings the user is asked.
"""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from warmer.errors import quoted
from warmer_server.cli.files.names import key
from warmer_server.cli.files.table import ABSENT, RowError, Table, shown, stacked

_NO_VALUE = ("", "-", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None")
_FAILED_FORMULAS = ("#N/A", "#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!")
_MISSING = pa.array(_NO_VALUE + _FAILED_FORMULAS)
_THOUSANDS = {".": "[,'’\u00a0\u202f]", ",": "[.'’\u00a0\u202f]"}
_NUMBER = {
    mark: rf"^[+−-]?((\d+|[1-9]\d?\d?({gap}\d\d\d)+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    for mark, gap in _THOUSANDS.items()
}
# Digits that a number would not keep: 007, +4420…, and more than a double holds.
_CODE = r"^(-?0\d|\+|-?\d{16,}$)"
# What a spreadsheet makes of a long run of digits, such as a barcode.
_ROUNDED = r"\d([.,]\d+)?E\+\d\d"
# Text that a spreadsheet would run as a formula, or that reading would trim or refuse.
_FRAGILE = re.compile(rf"'*([=+\-@\s].*|.*\s|{_ROUNDED})", re.DOTALL)


def protected(text: str) -> str:
    """Text for a cell. Spreadsheets take what follows an apostrophe as it is."""
    return "'" + text if _FRAGILE.fullmatch(text) else text


def unprotected(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FRAGILE.fullmatch(cell, 1) else cell.strip()


class TextTable(Table):
    """Columns of text, kept in Arrow, where a million cells take little room."""

    def __init__(
        self,
        columns: Sequence[tuple[str, Any]],
        lines: Sequence[int],
        delimiter: str,
        mark: str | None,
    ) -> None:
        super().__init__((name for name, _ in columns), len(lines))
        self._columns = dict(columns)
        self._lines = lines
        self._delimiter = delimiter
        self._marks = [mark] if mark else [".", ","]

    def place(self, row: int) -> str:
        return f"line {self._lines[row]}"

    def cells(self, name: str) -> list[Any]:
        return [unprotected(cell) or ABSENT for cell in self._columns[name].to_pylist()]

    def first_value(self, name: str) -> Any:
        return self._columns[name][0].as_py()

    def ids(self, name: str) -> list[str]:
        if (row := _first(self._columns[name], f"^{_ROUNDED}$")) >= 0:
            problem = f"the id {shown(self._columns[name][row])} looks rounded by a spreadsheet"
            raise RowError(row, f"{problem}; import the column there as text, and save it again")
        return super().ids(name)

    def values(self, name: str) -> list[Any]:
        present = self._present(name)
        if present.null_count == len(present):
            return self.cells(name)
        if _all(present, "(?i)^(true|false)$"):
            return _filled(pc.equal(pc.utf8_lower(present), "true").to_pylist())
        if not _any(present, _CODE) and (mark := self._mark(present, name)):
            texts = _plain(present, mark).to_pylist()
            return _filled([t and (int(t) if t.lstrip("-").isdigit() else float(t)) for t in texts])
        if _all(present, r"(?s)^(\[.*\]|\{.*\})$"):
            for parse in (json.loads, _from_pandas):
                with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                    return _filled([text and parse(text) for text in present.to_pylist()])
        return self.cells(name)

    def numbers(self, name: str) -> NDArray[Any]:
        present = self._present(name)
        if not present.null_count and (mark := self._mark(present, name, is_numeric=True)):
            return _plain(present, mark).cast(pa.float64()).to_numpy()  # type: ignore[no-any-return]
        fitting = (pc.match_substring_regex(present, _NUMBER[mark]) for mark in self._marks)
        row = max(pc.index(fits.fill_null(False), False).as_py() for fits in fitting)
        cell = shown(self._columns[name][row].as_py())
        raise RowError(row, f"{quoted(name)} is {cell}, not a number")

    def vectors(self, name: str) -> NDArray[Any]:
        return stacked((cell.as_py() for cell in self._columns[name]), self.size)

    def _present(self, name: str) -> Any:
        trimmed = pc.utf8_trim_whitespace(self._columns[name])
        return pc.if_else(pc.is_in(trimmed, _MISSING), None, trimmed)

    def _fitting_marks(self, present: Any) -> list[str]:
        return [mark for mark in self._marks if _all(present, _NUMBER[mark])]

    @cached_property
    def _proven_marks(self) -> set[str]:
        columns = (self._present(name) for name in self.names if key(name) != "id")
        fitting = (self._fitting_marks(cells) for cells in columns if not _any(cells, _CODE))
        return {marks[0] for marks in fitting if len(marks) == 1}

    def _mark(self, present: Any, name: str, *, is_numeric: bool = False) -> str | None:
        """The decimal mark of a column of numbers, or None if it holds something else."""
        marks = self._fitting_marks(present)
        if not marks or len(self._marks) == 1 or marks == ["."] or not _any(present, "[.,]"):
            return marks[0] if marks else None
        # Spreadsheets part cells with semicolons where the comma is the decimal mark. Elsewhere,
        # "38,40" may be two sizes.
        commas_are_usual = self._delimiter == ";"
        if marks == [","]:
            if commas_are_usual or is_numeric:
                return ","
        elif commas_are_usual and self._proven_marks == {","}:
            return ","
        elif self._proven_marks == {"."} or not (
            commas_are_usual or _any(present, ",") or "," in self._proven_marks
        ):
            return "."
        row = _first(present, "[.,]")
        raise RowError(
            row,
            f"{quoted(name)} is {quoted(present[row].as_py())}, which can be read in two ways. "
            "Name the decimal mark with --decimal comma or --decimal point",
        )


def _all(cells: Any, pattern: str) -> bool:
    # Most columns that do not match show it at once.
    parts = (cells[:64], cells)
    return all(pc.all(pc.match_substring_regex(p, pattern), min_count=0).as_py() for p in parts)


def _first(cells: Any, pattern: str) -> int:
    """The first row that matches, or −1."""
    return int(pc.index(pc.match_substring_regex(cells, pattern), True).as_py())


def _any(cells: Any, pattern: str) -> bool:
    return _first(cells, pattern) >= 0


def _plain(numbers: Any, mark: str) -> Any:
    if not _any(numbers, "[^-+.0-9eE]" if mark == "." else "[^-+0-9eE]"):
        return numbers
    ungrouped = pc.replace_substring_regex(numbers, _THOUSANDS[mark], "")
    return pc.replace_substring(pc.replace_substring(ungrouped, ",", "."), "−", "-")


def _from_pandas(text: str) -> Any:
    """pandas writes a list as Python prints it: ['a', 'b']."""
    value = json.loads(json.dumps(ast.literal_eval(text)))
    if repr(value) != text:  # Python would read numpy's ['a' 'b'] as ['ab'].
        raise ValueError(text)
    return value


def _filled(values: list[Any]) -> list[Any]:
    return [ABSENT if value is None else value for value in values]
