"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from warmer import CatalogData
from warmer_server.cli.files.formats.text import open_lines, open_to_write
from warmer_server.cli.files.layout import geometry_texts, lay_out
from warmer_server.cli.files.options import FileOptions, format_of
from warmer_server.cli.files.table import ABSENT, FileError, Table, shown

_SPACE = re.compile(r"\s*")
_WANTED = 'Each item must be one JSON object, as in {"id": "a", "vector": [0.1, 0.2]}'


class _Records(Table):
    def __init__(self, records: list[dict[str, Any]], places: list[str]) -> None:
        super().__init__({name: None for record in records for name in record}, len(records))
        self._records = records
        self._places = places

    def place(self, row: int) -> str:
        return self._places[row]

    def cells(self, name: str) -> list[Any]:
        return [record.get(name, ABSENT) for record in self._records]


def read(path: Path, options: FileOptions) -> Table:
    by_line = (options.format or format_of(path)) == "jsonl"
    records, places = [], []
    with open_lines(path, options) as lines:
        for place, record in _records(lines if by_line else ["".join(lines)]):
            if not isinstance(record, dict):
                raise FileError(f"{shown(record)} is not an object. {_WANTED}", place)
            records.append(record)
            places.append(place)
    # pandas writes {"id": {"0": …}, "vector": {"0": …}} by default, and APIs {"items": […]}.
    if len(records) == 1 and all(isinstance(v, dict | list) for v in records[0].values()):
        problem = f'the file is one object. {_WANTED}. In pandas, use to_json(orient="records")'
        raise FileError(problem)
    return _Records(records, places)


def _records(texts: Iterable[str]) -> Iterator[tuple[str, Any]]:
    for first_line, text in enumerate(texts, 1):
        for line, value in _values(text, first_line):
            if isinstance(value, list):
                yield from ((f"record {n}", record) for n, record in enumerate(value, 1))
            else:
                yield f"line {line}", value


def _packed(fields: dict[str, Any]) -> dict[str, Any]:
    """Long lists of floats as arrays, which take a quarter of the memory."""
    for name, value in fields.items():
        if isinstance(value, list) and len(value) > 16 and set(map(type, value)) == {float}:
            fields[name] = np.array(value)
    return fields


# Python writes a missing number as NaN, which JSON lacks.
_DECODER = json.JSONDecoder(object_hook=_packed, parse_constant=lambda _: None)


def _values(text: str, line: int) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line that it starts on."""
    first_line, start, end = line, 0, 0
    while (after_space := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", start, after_space)
        start = after_space
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            at = min(error.pos, len(text.rstrip()))
            place = f"line {first_line + text.count(chr(10), 0, at)}"
            near = shown(text[max(0, at - 20) : at + 20].strip())
            problem = f"this is not valid JSON, near {near}: {error.msg.removesuffix(' at')}"
            if text.strip() in ("[", "{"):
                problem += ". If the JSON goes on over several lines, add --format json"
            raise FileError(problem, place) from None
        yield line, value


def write(data: CatalogData, path: Path) -> None:
    lists = {name: map(msgspec.Raw, texts) for name, texts in geometry_texts(data).items()}
    columns = lay_out(data, lambda values: True) | lists
    is_array = format_of(path) == "json"
    with open_to_write(path) as file:
        file.write("[\n" * is_array)
        for number, cells in enumerate(zip(*columns.values(), strict=True), 1):
            record = {name: v for name, v in zip(columns, cells, strict=True) if v is not ABSENT}
            file.write(msgspec.json.encode(record).decode())
            file.write(",\n" if is_array and number < len(data.ids) else "\n")
        file.write("]\n" * is_array)
