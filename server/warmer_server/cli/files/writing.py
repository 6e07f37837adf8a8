"""Writes a catalog to a file, whole or not at all."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from warmer import CatalogData
from warmer_server.cli.files.contents import naming_the_file
from warmer_server.cli.files.formats import MODULES
from warmer_server.cli.files.options import format_of, is_gzipped
from warmer_server.cli.files.table import FileError

_TEXT = ("csv", "tsv", "json", "jsonl")


def write_catalog(fetch: Callable[[], CatalogData], path: Path, *, force: bool) -> CatalogData:
    """Calls `fetch` only once the file is known to be writable, since it may take long."""
    with naming_the_file(path):
        kind = format_of(path)
        if kind not in _TEXT and (kind not in ("parquet", "npz") or is_gzipped(path)):
            raise FileError(
                "the name must end in .parquet, .npz, .csv, .tsv, .json or .jsonl; "
                "the last four may have .gz after them"
            )
        _check_free(path, force)
        target = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".warmer-", dir=target.parent) as folder:
            draft, data = Path(folder, path.name), fetch()
            if not data.ids:
                raise FileError("the catalog has no items, so nothing was written")
            MODULES[kind].write(data, draft)
            _check_free(path, force)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    return data


def _check_free(path: Path, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise FileError("this is not a regular file")
    if path.exists() and not force:
        raise FileError("the file exists; add --force to overwrite it")
