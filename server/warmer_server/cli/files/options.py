"""The flags that say how to read a catalog, for every command that takes a FILE or a FOLDER."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

import click

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PICTURE_MODEL = "facebook/dinov2-small"

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "npz", "npy")
_SYNONYMS = {"txt": "csv", "tab": "tsv", "ndjson": "jsonl", "pq": "parquet"}


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> str:
    """What the file's name says that it is, which may be none of FORMATS."""
    extension = (Path(path.stem) if is_gzipped(path) else path).suffix[1:].lower()
    return _SYNONYMS.get(extension, extension)


@dataclass(frozen=True)
class FileOptions:
    id: str | None = None
    number_rows: bool = False
    vector: tuple[str, ...] = ()
    vectors_file: Path | None = None
    text: tuple[str, ...] = ()
    no_vectors: bool = False
    model: str | None = None
    metric: Literal["euclidean", "cosine"] | None = None
    demand: str | None = None
    label: str | None = None
    image: str | None = None
    as_text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    skip: int = 0
    no_header: bool = False

    def __post_init__(self) -> None:
        for rivals in (("id", "number_rows"), ("vector", "vectors_file", "text", "no_vectors")):
            given = [f"--{name.replace('_', '-')}" for name in rivals if getattr(self, name)]
            if len(given) > 1:
                raise click.UsageError(f"give only one of {' and '.join(given)}")


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("no such encoding; try cp1252, latin-1 or utf-16") from None
    return "utf-8-sig" if name.lower() in ("utf-8", "utf8") else name


def _delimiter(given: str) -> str:
    delimiter = "\t" if given in ("tab", "\\t") else given
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ValueError('give one character other than a quote, or "tab"')
    return delimiter


def _decimal(given: str) -> str:
    if given not in ("point", "comma", ".", ","):
        raise ValueError('give "point" or "comma"')
    return {"point": ".", "comma": ","}.get(given, given)


def _column(flag: str, help: str) -> Callable[..., Any]:
    return click.option(flag, metavar="COLUMN", help=help)


def _columns(flag: str, help: str) -> Callable[..., Any]:
    return click.option(flag, metavar="COLUMNS", multiple=True, help=help)


_FLAGS = (
    _column("--id", "The ids.  [default: id]"),
    click.option("--number-rows", is_flag=True, help="Use the row numbers, from 0, as ids."),
    _columns(
        "--vector",
        "A column of lists, or one for each dimension: a,b,c or FIRST..LAST or 'x*'.  "
        "[default: vector or embedding]",
    ),
    click.option(
        "--vectors-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A .npy file with the vectors, in the order of the rows.",
    ),
    _columns("--text", "Make the vectors from this text. Needs the embed extra."),
    click.option("--no-vectors", is_flag=True, help="Start without, and learn from answers."),
    click.option(
        "--model",
        metavar="NAME|FOLDER",
        help=f"The model that embeds.  [default: {PICTURE_MODEL}; for text, {TEXT_MODEL}]",
    ),
    click.option(
        "--metric",
        type=click.Choice(["euclidean", "cosine"]),
        help="How vectors are compared.  [default: euclidean; cosine for those made here]",
    ),
    _column("--demand", "How often each item is the target.  [default: demand]"),
    _column("--label", "What to call each item on a screen."),
    _column("--image", "Each item's picture. If there are no vectors, it is embedded."),
    _columns("--as-text", "Keep these as text, even if they look like numbers."),
    _columns("--ignore", "Leave these out."),
    click.option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}.  [default: the file's extension]",
    ),
    click.option("--encoding", type=_encoding, metavar="NAME", help="[default: utf-8]"),
    click.option(
        "--delimiter",
        type=_delimiter,
        metavar="CHAR",
        help="What parts the cells.  [default: the header's tab, semicolon or comma]",
    ),
    click.option("--decimal", type=_decimal, metavar="point|comma", help="The decimal mark."),
    click.option(
        "--skip",
        type=click.IntRange(0, 1_000_000),
        default=0,
        metavar="LINES",
        help="Pass over this many lines, such as a title.",
    ),
    click.option("--no-header", is_flag=True, help="Call the columns c1, c2 and so on."),
)


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands them to the command as `options`."""

    @functools.wraps(command)
    def gathered(*given: Any, **arguments: Any) -> None:
        options = FileOptions(**{f.name: arguments.pop(f.name) for f in fields(FileOptions)})
        command(*given, options=options, **arguments)

    return functools.reduce(lambda inner, flag: flag(inner), reversed(_FLAGS), gathered)
