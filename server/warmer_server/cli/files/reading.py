"""Gets a catalog out of a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from warmer import BadItemError, Catalog, Client
from warmer.errors import quoted
from warmer_server.cli.files.options import FileOptions


@dataclass
class Contents:
    path: Path
    options: FileOptions
    ids: list[str]
    vectors: NDArray[Any] | None = None
    distances: NDArray[Any] | None = None
    rankings: NDArray[Any] | None = None
    demand: NDArray[Any] | None = None
    metadata: list[dict[str, Any]] | None = None

    def upload(self, client: Client, name: str, **settings: Any) -> Catalog:
        try:
            return client.create_catalog(
                name,
                ids=self.ids,
                vectors=self.vectors,
                distances=self.distances,
                rankings=self.rankings,
                demand=self.demand,
                metric=self.options.metric,
                **settings,
            )
        except BadItemError as error:
            place = f"{self.path} row {error.row} (id {quoted(error.item_id)})"
            raise click.ClickException(f"{place}: {error.problem}") from None


def read_catalog(path: Path, options: FileOptions) -> Contents:
    with np.load(path, allow_pickle=False) as arrays:
        given = {
            k: arrays[k] for k in ("vectors", "distances", "rankings", "demand") if k in arrays
        }
        return Contents(path, options, [str(item_id) for item_id in arrays["ids"]], **given)
