"""The lines of a text file, which may be gzipped."""

import gzip
import io
import re
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import IO

from warmer_server.cli.files.options import FileOptions, is_gzipped
from warmer_server.cli.files.progress import progress
from warmer_server.cli.files.table import FileError

_UNDECODED = re.compile("[\udc80-\udcff]")


def open_lines(path: Path, options: FileOptions) -> AbstractContextManager[Iterator[str]]:
    """Every line, with its ending. Those that `--skip` passes over are blank, so they count."""
    return closing(_lines(path, options))


def _lines(path: Path, options: FileOptions) -> Generator[str, None, None]:
    wrong_encoding = (
        f"this is not {options.encoding or 'UTF-8'} text. Name the encoding with --encoding: "
        "Excel writes cp1252 for Western European CSV, and utf-16 for Unicode Text"
    )
    with path.open("rb") as raw, progress("Reading", path.stat().st_size) as report:
        data = gzip.GzipFile(fileobj=raw) if is_gzipped(path) else raw
        text = io.TextIOWrapper(data, options.encoding or "utf-8-sig", "surrogateescape", "")
        try:
            for number, line in enumerate(text, 1):
                if not line.isascii() and _UNDECODED.search(line):
                    raise FileError(wrong_encoding, f"line {number}")
                if number % 1024 == 0:
                    report(raw.tell())
                yield line if number > options.skip else "\n"
        except UnicodeError:
            raise FileError(wrong_encoding) from None


def open_to_write(path: Path, encoding: str = "utf-8") -> IO[str]:
    if is_gzipped(path):
        return gzip.open(path, "wt", compresslevel=1, encoding=encoding, newline="")
    return path.open("w", encoding=encoding, newline="")
