"""Writes a catalog to a file."""

from pathlib import Path
from typing import Any

import numpy as np

from warmer import CatalogData


def write_catalog(data: CatalogData, path: Path) -> None:
    names = ("ids", "vectors", "distances", "rankings", "demand")
    arrays: dict[str, Any] = {n: getattr(data, n) for n in names if getattr(data, n) is not None}
    np.savez(path, **arrays)
