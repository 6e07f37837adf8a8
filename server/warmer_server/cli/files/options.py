"""The flags that say how to read a catalog, for every command that takes a FILE or a FOLDER."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Literal

import click


@dataclass(frozen=True)
class FileOptions:
    metric: Literal["euclidean", "cosine"] | None = None


_FLAGS = (
    click.option(
        "--metric",
        type=click.Choice(["euclidean", "cosine"]),
        help="How vectors are compared.  [default: euclidean]",
    ),
)


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags, and hands them to the command as `options`."""

    @functools.wraps(command)
    def gathered(*given: Any, **arguments: Any) -> None:
        options = FileOptions(**{f.name: arguments.pop(f.name) for f in fields(FileOptions)})
        command(*given, options=options, **arguments)

    return functools.reduce(lambda inner, flag: flag(inner), reversed(_FLAGS), gathered)
