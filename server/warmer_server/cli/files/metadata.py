"""Gathers each item's metadata from the columns that have no other role."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from warmer.errors import quoted
from warmer_server.cli.files.names import key, listed
from warmer_server.cli.files.roles import (
    OBJECT_COLUMNS,
    PRIVATE,
    Roles,
    looks_like_numbers,
)
from warmer_server.cli.files.table import ABSENT, FileError, RowError, Table, is_empty


class Metadata(Sequence[dict[str, Any]]):
    """One object for each item, made when it is asked for: a million dicts are heavy.

    Attributes:
        columns: Each field's values, with ABSENT where an item has none.
        private: The fields that the file itself marks as private.
    """

    def __init__(self, size: int, columns: Mapping[str, Sequence[Any]] | None = None) -> None:
        self._size = size
        self.columns = dict(columns or {})
        self.private: list[str] = []

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: Any) -> Any:
        row = range(self._size)[row]
        return {
            name: v for name, values in self.columns.items() if (v := values[row]) is not ABSENT
        }

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(self._size))

    def keep(self, rows: list[int]) -> None:
        self._size = len(rows)
        self.columns = {name: [v[row] for row in rows] for name, v in self.columns.items()}

    def to_hide(self, named: Sequence[str], hidden_before: Sequence[str]) -> list[str]:
        """The private fields. Neither a typo nor a change of letter case may put one on show."""
        for name in named:
            if key(name) not in map(key, self.columns):
                fields = listed(self.columns) or "none"
                raise FileError(f"--private names {quoted(name)}, but the fields are {fields}")
        keys = set(map(key, [*named, *hidden_before]))
        matching = [field for field in self.columns if key(field) in keys]
        return sorted({*matching, *hidden_before, *self.private})

    def add(self, field: str, values: Sequence[Any], source: str) -> None:
        if field in self.columns:
            problem = f"{source} and another column would both fill the field {quoted(field)}"
            raise FileError(f"{problem}; rename that column, or leave it out with --ignore")
        self.columns[field] = values


def gather_metadata(table: Table, roles: Roles) -> Metadata:
    metadata = Metadata(table.size)
    for name in roles.others:
        if is_embedding(table.first_value(name)):
            roles.left_out[name] = "a long list of numbers; --vector would make it the vector"
        elif key(name) in OBJECT_COLUMNS and (fields := _spread(table.cells(name))) is not None:
            for field, values in fields.items():
                metadata.add(field, values, quoted(name))
            if key(name) == PRIVATE:
                metadata.private += fields
        elif key(name) == PRIVATE:
            raise FileError(f"each cell of {quoted(name)} must be a JSON object, or empty")
        else:
            is_text = name in (roles.label, roles.image, *roles.as_text)
            column = texts(table, name) if is_text else table.values(name)
            metadata.add(name.strip(), column, quoted(name))
    for field, source in (("label", roles.label), ("image", roles.image)):
        if source is not None and not (source == field and source in roles.others):
            metadata.add(field, texts(table, source), f"--{field} {quoted(source)}")
    return metadata


def is_embedding(cell: Any) -> bool:
    """A second embedding is no metadata: it would ride along on every screen."""
    return looks_like_numbers(cell, at_least=32)


def texts(table: Table, name: str) -> list[Any]:
    return [ABSENT if is_empty(cell) else str(cell) for cell in table.cells(name)]


def _spread(cells: Sequence[Any]) -> dict[str, list[Any]] | None:
    """A column of JSON objects as a column for each field, or None if it holds anything else."""
    columns: dict[str, list[Any]] = {}
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and re.match(r'\s*{\s*["}]', cell):
            try:
                cell = json.loads(cell)
            except ValueError as error:
                raise RowError(row, f"the metadata is not valid JSON: {error}") from None
        if isinstance(cell, dict):
            for field, value in cell.items():
                if field not in columns:
                    columns[field] = [ABSENT] * len(cells)
                columns[field][row] = value
        elif not is_empty(cell):
            return None
    return columns
