"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from warmer import CatalogData
from warmer_server.cli.files.formats.cells import TextTable, protected, unprotected
from warmer_server.cli.files.formats.text import open_lines, open_to_write
from warmer_server.cli.files.layout import geometry_texts, lay_out
from warmer_server.cli.files.options import FileOptions, format_of
from warmer_server.cli.files.table import ABSENT, FileError, RowError, Table

Row = tuple[int, list[str]]

_DELIMITERS = "\t;,"
_CELLS_AT_ONCE = 50_000
_LIKE_A_HEADER = re.compile(r'(^|[\t;,])[ "]*(id|vector|embedding)s?[ "]*([\t;,]|\s*$)', re.I)


def read(path: Path, options: FileOptions) -> Table:
    with open_lines(path, options) as lines:
        top = list(islice(lines, options.skip + 100))
        first_line, header = next(((n, t) for n, t in enumerate(top, 1) if t.strip()), (0, ""))
        delimiter = options.delimiter or _sniff(header)
        advice = _advice(top, first_line)
        try:
            columns, numbers = _columns(_rows(chain(top, lines), delimiter), options.no_header)
        except FileError as error:
            raise FileError(f"{error.problem}. {advice}", error.place) from None
    table = TextTable(columns, numbers, delimiter, options.decimal)
    table.advice = advice
    return table


def _columns(rows: Iterator[Row], no_header: bool) -> tuple[list[tuple[str, Any]], list[int]]:
    """Each column with its name, and the line of each row."""
    first_line, header = next(rows, (0, []))
    while header and not header[-1].strip():
        header.pop()
    names = [unprotected(cell) for cell in header]
    if no_header:
        rows = chain([(first_line, header)], rows)
        names = [f"c{number}" for number in range(1, len(header) + 1)]

    lines: list[int] = []
    chunks: list[list[Any]] = [[] for _ in names]
    while batch := list(islice(rows, 1 + _CELLS_AT_ONCE // (1 + len(names)))):
        for line, cells in batch:
            if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
                problem = f"there are {len(cells)} cells, but line {first_line} has {len(names)}"
                if len(cells) > len(names) > 1:
                    problem += ". A cell that holds the delimiter needs double quotes around it"
                raise FileError(problem, f"line {line}")
            lines.append(line)
        for chunk, column in zip(chunks, zip(*(c for _, c in batch), strict=False), strict=False):
            chunk.append(pa.array(column, pa.string()))

    columns = []
    for position, (name, chunk) in enumerate(zip(names, chunks, strict=True)):
        if name or any(cell.as_py().strip() for cell in chain(*chunk)):
            if not name and position > 0:
                problem = f"column {position + 1} has values but no name"
                raise FileError(problem, f"line {first_line}")
            columns.append((name, pa.chunked_array(chunk, pa.string())))
    return columns, lines


def _sniff(header: str) -> str:
    """Only the header is shown to the sniffer: a row's vector is full of commas."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    # The added comma stands in where there is one column, and so no delimiter.
    return sniffer.sniff(header.rstrip("\r\n") + ",", _DELIMITERS).delimiter


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, each with the line that it starts on."""
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        problem = f'the double quotes do not pair up ({error}). Inside a cell, write " as ""'
        raise FileError(problem, f"line {line}") from None


def _advice(top: list[str], first_line: int) -> str:
    likely = next((n for n, line in enumerate(top, 1) if _LIKE_A_HEADER.search(line)), 0)
    if likely > first_line:
        return f"Line {likely} looks more like the header; if it is, add --skip {likely - 1}"
    if likely == first_line:
        return ""
    return f"If line {first_line} is not the header, see --skip, --no-header and --delimiter"


def write(data: CatalogData, path: Path) -> None:
    columns = {name: _cells(values) for name, values in lay_out(data, _reads_back).items()}
    everything = columns | geometry_texts(data)
    # Without the byte-order mark, Excel takes the file for the system's own code page.
    with open_to_write(path, "utf-8-sig") as file:
        writer = csv.writer(file, delimiter="\t" if format_of(path) == "tsv" else ",")
        writer.writerow(everything)
        writer.writerows(zip(*everything.values(), strict=True))


def _cells(values: Sequence[Any]) -> list[str]:
    return ["" if v is ABSENT else protected(v) if isinstance(v, str) else _json(v) for v in values]


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _reads_back(values: Sequence[Any]) -> bool:
    """Whether a column of its own would keep these values: the text "12" would become a number."""
    table = TextTable([("", pa.array(_cells(values)))], range(len(values)), ",", None)
    try:
        return list(map(repr, table.values(""))) == list(map(repr, values))
    except RowError:
        return False
