"""A folder of pictures, as a table with a row for each."""

import mimetypes
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from warmer_server.cli.files.table import ABSENT, FileError, Table

# Not every system's list of types has these.
_NEWER_PICTURES = (".avif", ".heic", ".jfif", ".jxl", ".webp")


class Folder(Table):
    def __init__(self, root: Path) -> None:
        files = sorted(_files(root))
        pictures = [file for file in files if _is_picture(file)]
        if not pictures:
            raise FileError("there are no pictures in this folder; for a table, name its file")
        paths = list(map(str, pictures))
        self._columns: dict[str, list[Any]] = {
            "id": paths,
            "image": paths,
            "label": [picture.stem for picture in pictures],
            "folder": [str(p.parent) if p.parent.name else ABSENT for p in pictures],
        }
        super().__init__(self._columns, len(pictures))
        others = Counter(f"*{file.suffix.lower()}" for file in files if not _is_picture(file))
        self.left_out = {kind: f"not pictures; {count:,} in all" for kind, count in others.items()}

    def place(self, row: int) -> str:
        return f"picture {row + 1}"

    def cells(self, name: str) -> list[Any]:
        return self._columns[name]


def _files(root: Path) -> Iterator[PurePosixPath]:
    """Every file but hidden ones. Linked folders are followed, once each."""
    seen = {root.resolve()}
    for folder, subfolders, names in os.walk(root, onerror=_refuse, followlinks=True):
        for name in sorted(subfolders, key=lambda name: (Path(folder, name).is_symlink(), name)):
            if name.startswith(".") or (real := Path(folder, name).resolve()) in seen:
                subfolders.remove(name)
            else:
                seen.add(real)
        for name in names:
            if not name.startswith("."):
                yield PurePosixPath(Path(folder, name).relative_to(root).as_posix())


def _refuse(error: OSError) -> None:
    raise FileError(f"{error.filename} cannot be listed: {error.strerror}")


def _is_picture(file: PurePosixPath) -> bool:
    kind = mimetypes.guess_type(f"picture{file.suffix}")[0] or ""
    return kind.startswith("image/") or file.suffix.lower() in _NEWER_PICTURES
