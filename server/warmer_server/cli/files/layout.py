"""The columns that a catalog is exported as, chosen so that `reading` finds the same catalog."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warmer import CatalogData
from warmer_server.cli.files.metadata import is_embedding
from warmer_server.cli.files.progress import progress
from warmer_server.cli.files.roles import METADATA, PRIVATE, has_role
from warmer_server.cli.files.table import ABSENT

_PLAIN_NAME = re.compile(r"\w([\w .-]*\w)?")
_VALUES_AT_ONCE = 1 << 18


def lay_out(data: CatalogData, keeps: Callable[[Sequence[Any]], bool]) -> dict[str, Sequence[Any]]:
    """Every column but the geometry.

    A field gets a column of its own if the format `keeps` its values there. The others go into a
    column of JSON objects, where nothing can be mistaken.
    """
    columns: dict[str, Sequence[Any]] = {"id": data.ids}
    packed: dict[str, set[str]] = {METADATA: set(), PRIVATE: set(data.catalog.private_fields)}
    for field in {field: None for fields in data.metadata for field in fields}:
        if field not in packed[PRIVATE]:
            values = [fields.get(field, ABSENT) for fields in data.metadata]
            if _is_plain(field, values) and keeps(values):
                columns[field] = values
            else:
                packed[METADATA].add(field)
    for name, chosen in packed.items():
        if chosen:
            columns[name] = [
                {field: value for field, value in fields.items() if field in chosen} or ABSENT
                for fields in data.metadata
            ]
    columns["demand"] = data.demand.tolist()
    if geometry_of(data) is None:
        columns["metric"] = ["none"] * len(data.ids)
    elif data.catalog.metric == "cosine":
        columns["metric"] = ["cosine"] * len(data.ids)
    return columns


def geometry_of(data: CatalogData) -> str | None:
    """Not always the catalog's own: what a catalog of rankings has learned is vectors."""
    kinds = ("vectors", "distances", "rankings")
    return next((kind for kind in kinds if getattr(data, kind) is not None), None)


def _is_plain(field: str, values: Sequence[Any]) -> bool:
    has_plain_name = bool(_PLAIN_NAME.fullmatch(field)) and not has_role(field)
    return has_plain_name and all(map(_is_flat, values)) and not is_embedding(values[0])


def _is_flat(value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(part, str) for part in value)
    return not isinstance(value, dict)


def geometry_lists(data: CatalogData) -> dict[str, Iterable[Any]]:
    """The geometry's column, if there is one, as batches of Arrow lists."""
    if (kind := geometry_of(data)) is None:
        return {}
    return {"vector" if kind == "vectors" else kind: _batches(data, getattr(data, kind))}


def geometry_texts(data: CatalogData) -> dict[str, Iterable[str]]:
    """The same, as one JSON list for each item."""
    return {
        name: (text for batch in batches for text in _as_json(batch))
        for name, batches in geometry_lists(data).items()
    }


def _batches(data: CatalogData, rows: Any) -> Iterator[Any]:
    ids, step = pa.array(data.ids), 1 + _VALUES_AT_ONCE // (1 + rows.shape[1])
    with progress("Writing", len(rows)) as report:
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            flat = pa.array(part.ravel()) if data.rankings is None else ids.take(part.ravel())
            yield pa.ListArray.from_arrays(np.arange(len(part) + 1) * rows.shape[1], flat)
            report(start)


def _as_json(lists: Any) -> Iterator[str]:
    if lists.type.value_type == pa.string():
        return (msgspec.json.encode(ids).decode() for ids in lists.to_pylist())
    # Arrow prints the fewest digits that give the same float32 back.
    joined = pc.binary_join(lists.cast(pa.list_(pa.string())), ",")
    return (f"[{numbers}]" for numbers in joined.to_pylist())
