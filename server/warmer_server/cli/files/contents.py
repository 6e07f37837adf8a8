"""A catalog that has been read, and how its faults are told in the file's own terms."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import pyarrow as pa
from numpy.typing import NDArray

from warmer import BadItemError, Catalog, Client
from warmer.errors import quoted
from warmer_server.cli.calls import printable
from warmer_server.cli.files.metadata import Metadata
from warmer_server.cli.files.progress import progress
from warmer_server.cli.files.table import FileError, RowError, Table


class Contents:
    """What `create_catalog` takes, and where in the file each item came from."""

    def __init__(self, path: Path, table: Table) -> None:
        self.path = path
        self.table = table
        self.ids: list[str] = []
        self.metadata = Metadata(table.size)
        self.demand: NDArray[Any] | None = None
        self.vectors: NDArray[Any] | None = None
        self.distances: NDArray[Any] | None = None
        self.rankings: list[Any] | None = None
        self.metric: Any = None
        self._rows: Sequence[int] = range(table.size)

    def keep(self, rows: list[int]) -> None:
        """Drops the other items. The geometry is to be filled in afterwards."""
        self._rows = rows
        self.ids = [self.ids[row] for row in rows]
        self.metadata.keep(rows)
        self.demand = None if self.demand is None else self.demand[rows]

    def upload(self, client: Client, name: str, **settings: Any) -> Catalog:
        settings.setdefault("private_fields", self.metadata.private or None)
        with self.naming_the_row(), progress("Uploading", len(self.ids)) as report:
            return client.create_catalog(
                name,
                ids=self.ids,
                vectors=self.vectors,
                distances=self.distances,
                rankings=self.rankings,
                metric=self.metric,
                demand=self.demand,
                metadata=self.metadata if self.metadata.columns else None,
                progress=report,
                **settings,
            )

    def place(self, row: int) -> str:
        return self.table.place(self._rows[row])

    def about(self, row: int, problem: str) -> str:
        item = f" (id {quoted(self.ids[row])})" if self.ids else ""
        return _message(self.path, self.place(row) + item, problem)

    @contextmanager
    def naming_the_row(self) -> Iterator[None]:
        """For a fault in one item, whether the reader, the SDK or the server finds it."""
        try:
            yield
        except (RowError, BadItemError) as error:
            problem = re.sub(r"^row (\d+)", lambda row: self.place(int(row[1])), error.problem)
            raise click.ClickException(self.about(error.row, problem)) from None


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        raise click.ClickException(_message(path, error.place, error.problem)) from None
    except OSError as error:
        raise click.ClickException(_message(path, "", error.strerror or str(error))) from None
    except (pa.ArrowException, zlib.error, EOFError, ValueError, RecursionError) as error:
        problem = f"the file is damaged, or not what its name says: {error}"
        raise click.ClickException(_message(path, "", problem)) from None


def _message(path: Path, place: str, problem: str) -> str:
    return printable(f"{path} {place}".rstrip() + f": {problem.rstrip('. ')}")
