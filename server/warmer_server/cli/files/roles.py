"""Which column is which. Only names and flags decide: a price never becomes a dimension."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from warmer.errors import quoted
from warmer_server.cli.files.options import FileOptions
from warmer_server.cli.files.table import FileError, Table

VECTOR_NAMES = ("vector", "vectors", "embedding", "embeddings")
METADATA, PRIVATE = OBJECT_COLUMNS = ("metadata", "private_metadata")
"""Columns of JSON objects, whose fields are an item's own."""

_MATRICES = ("distances", "rankings")
_METRICS = ("euclidean", "cosine", "none")
_DIMENSION_STEMS = ("", "dim", "emb", "vec", *VECTOR_NAMES)
_NUMBERED = re.compile(r"(.*?)[ _.-]?(\d{1,9})")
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


def key(name: str) -> str:
    return name.strip().casefold()


def has_role(name: str) -> bool:
    """Whether a column of this name might be read as something other than one metadata field."""
    special = ("id", "ids", "demand", "metric", *VECTOR_NAMES, *_MATRICES, *OBJECT_COLUMNS)
    return key(name) in special or bool(_INDEX.fullmatch(key(name)) or _dimension_stem(name))


def assign_roles(table: Table, options: FileOptions) -> Roles:
    def named(flag: str, given: str | None) -> str | None:
        return None if given is None else _column(table, flag, given)

    ignored = _columns(table, "--ignore", options.ignore)
    roles = Roles(
        id=named("--id", options.id),
        demand=named("--demand", options.demand),
        label=named("--label", options.label),
        image=named("--image", options.image),
        as_text=_columns(table, "--as-text", options.as_text),
        left_out=table.left_out | dict.fromkeys(ignored, "--ignore"),
    )
    chosen = _columns(table, "--vector", options.vector)
    taken = {roles.id, roles.demand, *ignored, *chosen}
    free = [name for name in table.names if name not in taken]

    def recognised(flag: str, *keys: str) -> str | None:
        found = [name for name in free if key(name) in keys]
        if len(found) > 1:
            raise FileError(f"{listed(found)} could each be meant; choose one with {flag}")
        return free.pop(free.index(found[0])) if found else None

    if roles.id is None and not options.number_rows:
        roles.id = recognised("--id", "id", "ids")
    if roles.demand is None:
        roles.demand = recognised("--demand", "demand")
    if "metric" in free and table.first_value("metric") in _METRICS:
        first, *rest = table.cells("metric")
        if all(cell == first for cell in rest):
            roles.metric = first
            free.remove("metric")
    indexes = [name for name in free if _INDEX.fullmatch(key(name))]
    free = [name for name in free if name not in indexes]

    if chosen:
        roles.geometry, roles.geometry_columns = "vectors", chosen
    elif options.text:
        roles.geometry, roles.geometry_columns = "text", _columns(table, "--text", options.text)
    elif options.vectors_file:
        roles.geometry = "file"
    elif not options.no_vectors and roles.metric != "none":
        if found := recognised("--vector", *VECTOR_NAMES):
            roles.geometry, roles.geometry_columns = "vectors", [found]
        elif found := recognised("--ignore", *_MATRICES):
            roles.geometry, roles.geometry_columns = key(found), [found]
        elif dimensions := _dimensions(free):
            roles.geometry, roles.geometry_columns = "vectors", dimensions
        elif roles.image is not None:
            roles.geometry = "pictures"
        elif free or roles.id is None:
            raise FileError(_no_vector(table, free))

    used = set() if roles.geometry == "text" else set(roles.geometry_columns)
    roles.others = [name for name in free if name not in used]
    if roles.id is None and not options.number_rows:
        if likely := [name for name in roles.others if _LIKE_AN_ID.search(name)]:
            advice = f"Add --id {quoted(likely[0])} if that is it, or else --number-rows"
            raise FileError(f'no column is named "id". {advice}')
        roles.id = indexes.pop() if indexes else None
    roles.left_out |= dict.fromkeys(indexes, "a data frame's index")
    return roles


def listed(names: Collection[str]) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown if len(shown) <= 14 else [*shown[:10], "…", shown[-1]])


def _column(table: Table, flag: str, given: str) -> str:
    if given in table.names:
        return given
    found = [name for name in table.names if key(name) == key(given)]
    if len(found) != 1:
        problem = f"{flag} names {quoted(given)}, but the columns are {listed(table.names)}"
        raise FileError(f"{problem}. {table.advice}")
    return found[0]


def _columns(table: Table, flag: str, given: Iterable[str]) -> list[str]:
    """The columns that a flag names, as in `a,b,c`, `first..last` or `dim_*`."""
    names: list[str] = []
    for part in (part for g in given for part in ([g] if g in table.names else g.split(","))):
        if part in table.names:
            names.append(part)
        elif ".." in part:
            ends = [table.names.index(_column(table, flag, end)) for end in part.split("..", 1)]
            between = table.names[min(ends) : max(ends) + 1]
            names += between if ends[0] < ends[1] else reversed(between)
        elif matching := [name for name in table.names if fnmatchcase(key(name), key(part))]:
            strays = [name for name in matching if not _NUMBERED.fullmatch(key(name))]
            if flag == "--vector" and 0 < len(strays) < len(matching):
                advice = "name the vector's columns as FIRST..LAST"
                raise FileError(f"{flag} {quoted(part)} also matches {listed(strays)}; {advice}")
            names += matching if strays else sorted(matching, key=_number)
        else:
            names.append(_column(table, flag, part))
    return list(dict.fromkeys(names))


def _number(name: str) -> int:
    return int(_NUMBERED.fullmatch(key(name))[2])  # type: ignore[index]


def _dimension_stem(name: str) -> bool:
    match = _NUMBERED.fullmatch(key(name))
    return match is not None and match[1] in _DIMENSION_STEMS


def _series(names: Iterable[str]) -> list[list[str]]:
    """Columns that differ only in a final number, in order, with the longest series first."""
    by_stem = defaultdict(list)
    for name in names:
        if match := _NUMBERED.fullmatch(key(name)):
            by_stem[match[1]].append(name)
    series = [sorted(names, key=_number) for names in by_stem.values() if len(names) > 1]
    return sorted(series, key=len, reverse=True)


def _dimensions(names: Iterable[str]) -> list[str]:
    """Columns such as dim_0, dim_1 and so on, if there is just one such series, with no gaps."""
    match _series(filter(_dimension_stem, names)):
        case [series] if (first := _number(series[0])) < 2:
            is_whole = [_number(name) for name in series] == list(range(first, first + len(series)))
            return series if is_whole else []
    return []


def _no_vector(table: Table, free: list[str]) -> str:
    lists = [name for name in free if looks_like_numbers(table.first_value(name), at_least=2)]
    series = [f"{names[0]}..{names[-1]}" for names in _series(free)]
    example = quoted([*lists, *series, "FIRST..LAST"][0])
    return (
        f'no column is named "vector" or "embedding", among {listed(table.names)}. '
        f"Name the vector's columns, as in --vector {example}; or embed text with --text COLUMN; "
        f"or add --no-vectors. {table.advice}"
    )


def looks_like_numbers(cell: Any, *, at_least: int) -> bool:
    """Whether a cell holds a list of numbers, or the text of one."""
    if isinstance(cell, str):
        match = re.fullmatch(r"\s*[\[{(][-+\d\s.,eE]*[\]})]\s*", cell)
        return bool(match) and len(cell.replace(",", " ").split()) >= at_least
    is_list = isinstance(cell, Collection) and not isinstance(cell, dict)
    return is_list and len(cell) >= at_least and all(isinstance(x, int | float) for x in cell)
