"""Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from warmer import CatalogData
from warmer_server.cli.files.layout import geometry_lists, lay_out
from warmer_server.cli.files.options import FileOptions
from warmer_server.cli.files.progress import progress
from warmer_server.cli.files.table import ABSENT, FileError, Table, check_width

_ROWS_AT_ONCE = 2048
_ENCODER = msgspec.json.Encoder(decimal_format="number")


class _Parquet(Table):
    """Reads a column when it is asked for, in batches, so that no second copy is ever held."""

    def __init__(self, file: Any) -> None:
        schema = file.schema_arrow
        size = file.metadata.num_rows
        self._ranges = _index_ranges(schema, size)
        binary = [field.name for field in schema if _holds_bytes(field.type)]
        super().__init__([*self._ranges, *(n for n in schema.names if n not in binary)], size)
        self.left_out = dict.fromkeys(binary, "binary data")
        self._file = file

    def cells(self, name: str) -> Sequence[Any]:
        if name in self._ranges:
            return self._ranges[name]
        return [cell for batch in self._batches(name) for cell in _to_python(batch)]

    def values(self, name: str) -> Sequence[Any]:
        # The trip through JSON spells out dates and UUIDs, and turns NaN into null.
        values = msgspec.json.decode(_ENCODER.encode(list(self.cells(name))))
        return [ABSENT if value is None else value for value in values]

    def first_value(self, name: str) -> Any:
        cells = self._ranges.get(name) or _to_python(next(self._batches(name))[:1])
        return cells[0]

    def numbers(self, name: str) -> NDArray[Any]:
        if _is_number(self._type(name)):
            return np.asarray(self._file.read([name]).column(name))
        return super().numbers(name)

    def vectors(self, name: str) -> NDArray[Any]:
        kind = self._type(name)
        if isinstance(kind, pa.BaseExtensionType):
            kind = kind.storage_type
        if not (hasattr(kind, "value_field") and _is_number(kind.value_type)):
            return super().vectors(name)
        dtype = np.float32 if kind.value_type in (pa.float16(), pa.float32()) else np.float64
        rows, done = np.empty((0, 0), dtype), 0
        with progress("Reading", self.size) as report:
            for batch in self._batches(name):
                lists = getattr(batch, "storage", batch)
                widths = pc.list_value_length(lists).fill_null(0).to_numpy()
                if not done:
                    rows = np.empty((self.size, widths[0]), dtype)
                for row in np.flatnonzero((widths != rows.shape[1]) | (widths == 0))[:1].tolist():
                    check_width(done + row, widths[row], rows.shape[1])
                rows[done : done + len(lists)] = np.asarray(lists.flatten()).reshape(len(lists), -1)
                done += len(lists)
                report(done)
        return rows

    def _type(self, name: str) -> Any:
        return pa.null() if name in self._ranges else self._file.schema_arrow.field(name).type

    def _batches(self, name: str) -> Iterator[Any]:
        batches = self._file.iter_batches(_ROWS_AT_ONCE, columns=[name], use_threads=False)
        return (batch.column(name) for batch in batches)


def _index_ranges(schema: Any, size: int) -> dict[str, range]:
    """pandas stores an index that counts evenly as its bounds, not as a column."""
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in schema.names:
            ids = range(index["start"], index["stop"], index["step"])
            if len(ids) == size and (index["name"] or ids != range(size)):
                return {str(index["name"] or ""): ids}
    return {}


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _holds_bytes(kind: Any) -> bool:
    inner = (kind.field(n).type for n in range(kind.num_fields))
    is_binary = str(kind).startswith(("binary", "large_binary", "fixed_size_binary"))
    return is_binary or any(map(_holds_bytes, inner))


def _to_python(cells: Any) -> Any:
    if pa.types.is_timestamp(cells.type):  # Python's times stop at microseconds.
        cells = cells.cast(pa.timestamp("us", cells.type.tz), safe=False)
    return cells.to_pylist(maps_as_pydicts="strict")


def read(path: Path, options: FileOptions) -> Table:
    try:
        return _Parquet(
            pq.ParquetFile(pa.OSFile(bytes(path)), buffer_size=1 << 20, pre_buffer=False)
        )
    except pa.ArrowInvalid as error:
        raise FileError(f"this is not a whole Parquet file: {error}") from None


def write(data: CatalogData, path: Path) -> None:
    columns = {
        name: pa.array([_cell(value) for value in values])
        for name, values in lay_out(data, _is_uniform).items()
    }
    lists = {name: pa.chunked_array(list(parts)) for name, parts in geometry_lists(data).items()}
    with path.open("wb") as file:
        pq.write_table(pa.table(columns | lists), file, row_group_size=1 << 16)


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return msgspec.json.encode(value).decode()
    return None if value is ABSENT else value


def _is_uniform(values: Sequence[Any]) -> bool:
    """A column has one type, and its null means that a field is absent."""
    kinds = {type(value) for value in values if value is not ABSENT}
    is_huge = kinds == {int} and any(abs(v) >= 2**63 for v in values if v is not ABSENT)
    return len(kinds) == 1 and type(None) not in kinds and not is_huge
