"""Gets a catalog out of a file, or out of a folder of pictures."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from warmer.errors import quoted
from warmer_server.cli.files.contents import Contents, naming_the_file
from warmer_server.cli.files.embedding import embed_pictures, embed_texts
from warmer_server.cli.files.folder import Folder
from warmer_server.cli.files.formats import MODULES
from warmer_server.cli.files.metadata import gather_metadata, texts
from warmer_server.cli.files.names import listed
from warmer_server.cli.files.options import PICTURE_MODEL, TEXT_MODEL, FileOptions, format_of
from warmer_server.cli.files.roles import Roles, assign_roles
from warmer_server.cli.files.summary import summarise
from warmer_server.cli.files.table import ABSENT, FileError, RowError, Table


def read_catalog(path: Path, options: FileOptions) -> Contents:
    """Reads a catalog, and says on standard error what it has read."""
    with naming_the_file(path):
        if path.is_dir():
            options = replace(options, image="image")
        table = Folder(path) if path.is_dir() else _open(path, options)
        roles = assign_roles(table, options)
        contents = Contents(path, table)
        with contents.naming_the_row():
            row_numbers = map(str, range(table.size))
            contents.ids = list(row_numbers) if roles.id is None else table.ids(roles.id)
            contents.metadata = gather_metadata(table, roles)
            if roles.demand is not None:
                contents.demand = table.numbers(roles.demand)
            source = _fill_geometry(contents, roles, options)
            _refuse_totals(contents)
    click.echo(summarise(contents, roles, source), err=True)
    return contents


def _open(path: Path, options: FileOptions) -> Table:
    if not (module := MODULES.get(options.format or format_of(path))):
        raise FileError(
            f"the extension is none of {', '.join(MODULES)}. If the file is one of these, say "
            'which with --format. From a spreadsheet, save it as "CSV UTF-8"'
        )
    if not path.is_file():
        raise FileError("this is not a regular file; save it to one first")
    if not path.stat().st_size:
        raise FileError("the file is empty")
    table: Table = module.read(path, options)
    if not table.size:
        raise FileError("there are no items in it")
    return table


def _fill_geometry(contents: Contents, roles: Roles, options: FileOptions) -> str:
    """Reads or makes what says how alike the items are, and tells where it came from."""
    table, columns = contents.table, roles.geometry_columns
    source, metric = listed(columns), None if roles.metric == "none" else roles.metric
    match roles.geometry:
        case "vectors" if len(columns) > 1 or _is_one_dimension(table, columns[0], options):
            contents.vectors = np.empty((table.size, len(columns)))
            for dimension, name in enumerate(columns):
                contents.vectors[:, dimension] = table.numbers(name)
        case "vectors":
            contents.vectors = table.vectors(columns[0])
        case "distances":
            contents.distances = table.vectors(columns[0])
        case "rankings":
            contents.rankings = table.rankings(columns[0], contents.ids)
        case "file":
            contents.vectors = _vectors_from(options.vectors_file, table.size)
            source = str(options.vectors_file)
        case "text":
            model = options.model or TEXT_MODEL
            contents.vectors = embed_texts(_joined(table, columns), model)
            source, metric = f"{source}, embedded by {model}", "cosine"
        case "pictures":
            model = options.model or PICTURE_MODEL
            contents.vectors = _embed_pictures(contents, model)
            source, metric = f"the pictures, embedded by {model}", "cosine"
    contents.metric = options.metric or (None if contents.vectors is None else metric)
    return source


def _is_one_dimension(table: Table, name: str, options: FileOptions) -> bool:
    """Whether a vector's one column holds single numbers, and not lists."""
    first = table.first_value(name)
    text = str(first).strip() if isinstance(first, int | float | str) else ""
    if not re.fullmatch(r"-?\d+,\d+", text):
        return bool(re.fullmatch(r"[-+\d.eE]+", text))
    if not options.decimal:
        advice = "Add --decimal comma for one, or --decimal point for two"
        raise RowError(0, f"the vector {quoted(text)} may be one number or two. {advice}")
    return options.decimal == ","


def _vectors_from(path: Any, size: int) -> NDArray[Any]:
    with naming_the_file(path):
        table = _open(path, FileOptions(format="npy"))
        if table.size != size:
            raise FileError(f"there are {table.size:,} vectors for {size:,} items")
        return table.vectors(assign_roles(table, FileOptions()).geometry_columns[0])


def _joined(table: Table, columns: list[str]) -> list[str]:
    rows = zip(*(texts(table, name) for name in columns), strict=True)
    joined = ["\n".join(text for text in row if text is not ABSENT) for row in rows]
    if "" in joined:
        raise RowError(joined.index(""), f"there is no text to embed in {listed(columns)}")
    return joined


def _embed_pictures(contents: Contents, model: str) -> NDArray[Any]:
    names = contents.metadata.columns["image"]
    for row, name in enumerate(names):
        if name is ABSENT:
            raise RowError(row, "there is no picture to embed")
        if "://" in name:
            problem = f"{quoted(name)} is a URL, and only files are embedded"
            raise RowError(row, f"{problem}; give the vectors with --vector or --text")
    folder = contents.path if contents.path.is_dir() else contents.path.parent
    unreadable: dict[int, str] = {}
    try:
        vectors = embed_pictures([folder / name for name in names], model, unreadable.__setitem__)
    finally:
        for row, cause in unreadable.items():
            problem = f"left out, as its picture cannot be read: {cause}"
            click.echo(contents.about(row, problem), err=True)
    contents.keep([row for row in range(len(names)) if row not in unreadable])
    return vectors


def _refuse_totals(contents: Contents) -> None:
    """A spreadsheet's row of sums would pass for an item."""
    vectors, last = contents.vectors, len(contents.ids) - 1
    words = " ".join(map(str, [contents.ids[last], *contents.metadata[last].values()]))
    if vectors is not None and last > 1 and re.search(r"(?i)\b(total|sum|gesamt)", words):
        sums = vectors[:last].sum(axis=0, dtype=float)
        if sums.any() and np.allclose(sums, vectors[last], rtol=1e-3, atol=0):
            raise RowError(last, "this is a row of totals, not an item; delete it")
