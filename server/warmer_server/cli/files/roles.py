"""Which column is which. Only names and flags decide: a price never becomes a dimension."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from warmer.errors import quoted
from warmer_server.cli.files.names import (
    find_column,
    find_columns,
    key,
    listed,
    number_of,
    series_among,
    stem_of,
)
from warmer_server.cli.files.options import FileOptions
from warmer_server.cli.files.table import FileError, Table

VECTOR_NAMES = ("vector", "vectors", "embedding", "embeddings")
METADATA, PRIVATE = OBJECT_COLUMNS = ("metadata", "private_metadata")
"""Columns of JSON objects, whose fields are an item's own."""

_MATRICES = ("distances", "rankings")
_METRICS = ("euclidean", "cosine", "none")
_DIMENSION_STEMS = ("", "dim", "emb", "vec", *VECTOR_NAMES)
# What pandas and R call the column that holds a data frame's index.
_INDEX = re.compile(r"|unnamed: 0(\.\d+)?|__index_level_0__")
_LIKE_AN_ID = re.compile(r"(?i:(^|[\W_])(id|sku|key|slug|uuid|asin))$|[a-z](Id|ID)$")


@dataclass
class Roles:
    """Column names, as the file spells them.

    Attributes:
        geometry: What `geometry_columns` hold: "vectors", "distances" or "rankings"; or "text" or
            "pictures" to embed; or "file", for --vectors-file.
        others: The columns left over for metadata.
    """

    id: str | None = None
    demand: str | None = None
    label: str | None = None
    image: str | None = None
    geometry: str | None = None
    geometry_columns: list[str] = field(default_factory=list)
    metric: Any = None
    as_text: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def has_role(name: str) -> bool:
    """Whether a column of this name might be read as something other than one metadata field."""
    special = ("id", "ids", "demand", "metric", *VECTOR_NAMES, *_MATRICES, *OBJECT_COLUMNS)
    return key(name) in special or _is_index(name) or stem_of(name) in _DIMENSION_STEMS


def assign_roles(table: Table, options: FileOptions) -> Roles:
    roles = _from_flags(table, options)
    if roles.id is None and not options.number_rows:
        roles.id = _take(roles, "--id", "id", "ids")
    if roles.demand is None:
        roles.demand = _take(roles, "--demand", "demand")
    if "metric" in roles.others and table.first_value("metric") in _METRICS:
        first, *rest = table.cells("metric")
        if all(cell == first for cell in rest):
            roles.metric = first
            roles.others.remove("metric")
    indexes = list(filter(_is_index, roles.others))
    roles.others = [name for name in roles.others if name not in indexes]

    if not (roles.geometry or options.no_vectors or roles.metric == "none"):
        _find_geometry(table, roles)
    if options.model and roles.geometry not in ("text", "pictures"):
        raise FileError("--model has nothing to embed; name it with --text or --image")

    if roles.id is None and not options.number_rows:
        if likely := [name for name in roles.others if _LIKE_AN_ID.search(name)]:
            advice = f"Add --id {quoted(likely[0])} if that is it, or else --number-rows"
            raise FileError(f'no column is named "id". {advice}')
        roles.id = indexes.pop() if indexes else None
    roles.left_out |= dict.fromkeys(indexes, "a data frame's index")
    return roles


def _from_flags(table: Table, options: FileOptions) -> Roles:
    def named(flag: str, given: str | None) -> str | None:
        return None if given is None else find_column(table, flag, given)

    ignored = find_columns(table, "--ignore", options.ignore)
    roles = Roles(
        id=named("--id", options.id),
        demand=named("--demand", options.demand),
        label=named("--label", options.label),
        image=named("--image", options.image),
        as_text=find_columns(table, "--as-text", options.as_text),
        left_out=table.left_out | dict.fromkeys(ignored, "--ignore"),
    )
    if vector := find_columns(table, "--vector", options.vector):
        roles.geometry, roles.geometry_columns = "vectors", vector
    elif text := find_columns(table, "--text", options.text):
        roles.geometry, roles.geometry_columns = "text", text
    elif options.vectors_file:
        roles.geometry = "file"
    elif options.model and options.image:
        roles.geometry = "pictures"
    taken = {roles.id, roles.demand, *ignored, *vector}
    roles.others = [name for name in table.names if name not in taken]
    return roles


def _take(roles: Roles, flag: str, *keys: str) -> str | None:
    """Takes the column with one of these names out of the others."""
    found = [name for name in roles.others if key(name) in keys]
    if len(found) > 1:
        raise FileError(f"{listed(found)} could each be meant; choose one with {flag}")
    return roles.others.pop(roles.others.index(found[0])) if found else None


def _find_geometry(table: Table, roles: Roles) -> None:
    if found := _take(roles, "--vector", *VECTOR_NAMES):
        roles.geometry, roles.geometry_columns = "vectors", [found]
    elif found := _take(roles, "--ignore", *_MATRICES):
        roles.geometry, roles.geometry_columns = key(found), [found]
    elif dimensions := _dimensions(roles.others):
        roles.geometry, roles.geometry_columns = "vectors", dimensions
        roles.others = [name for name in roles.others if name not in dimensions]
    elif roles.image is not None and not _likely_vector(table, roles.others, at_least=16):
        roles.geometry = "pictures"
    elif roles.others or roles.id is None:
        example = _likely_vector(table, roles.others, at_least=2) or "FIRST..LAST"
        raise FileError(
            f'no column is named "vector" or "embedding", among {listed(table.names)}. '
            f"Name the vector's columns, as in --vector {quoted(example)}; or embed text with "
            f"--text COLUMN; or add --no-vectors. {table.advice}"
        )


def _is_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(key(name)))


def _dimensions(names: Iterable[str]) -> list[str]:
    """Columns such as dim_0, dim_1 and so on, if there is just one such series, with no gaps."""
    match series_among(name for name in names if stem_of(name) in _DIMENSION_STEMS):
        case [series] if (first := number_of(series[0])) < 2:
            is_whole = list(map(number_of, series)) == list(range(first, first + len(series)))
            return series if is_whole else []
    return []


def _likely_vector(table: Table, names: list[str], *, at_least: int) -> str | None:
    """What to suggest for --vector."""
    lists = [n for n in names if looks_like_numbers(table.first_value(n), at_least=at_least)]
    series = [f"{run[0]}..{run[-1]}" for run in series_among(names) if len(run) >= at_least]
    return next(iter(lists + series), None)


def looks_like_numbers(cell: Any, *, at_least: int) -> bool:
    """Whether a cell holds a list of numbers, or the text of one."""
    if isinstance(cell, str):
        match = re.fullmatch(r"\s*[\[{(][-+\d\s.,eE]*[\]})]\s*", cell)
        return bool(match) and len(cell.replace(",", " ").split()) >= at_least
    is_list = isinstance(cell, Collection) and not isinstance(cell, dict)
    return is_list and len(cell) >= at_least and all(isinstance(x, int | float) for x in cell)
