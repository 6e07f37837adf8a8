"""numpy's .npy and .npz. Pickles are never loaded, since loading one can run any code."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from warmer import CatalogData
from warmer.errors import quoted
from warmer_server.cli.files.layout import geometry_of, lay_out
from warmer_server.cli.files.names import key
from warmer_server.cli.files.options import FileOptions
from warmer_server.cli.files.roles import OBJECT_COLUMNS, VECTOR_NAMES
from warmer_server.cli.files.table import ABSENT, FileError, Table

_PICKLED = "pickled objects are never loaded; save text with .astype(str)"


class _Arrays(Table):
    def __init__(self, arrays: Mapping[str, NDArray[Any]], main: str) -> None:
        size = len(arrays[main])
        fitting = [name for name, array in arrays.items() if array.shape[:1] == (size,)]
        super().__init__(fitting, size)
        for name in arrays.keys() - fitting:
            if key(name) in ("id", "ids", "demand", *VECTOR_NAMES):
                sizes = f"has the shape {arrays[name].shape}, but {quoted(main)} has {size:,} rows"
                raise FileError(f"{quoted(name)} {sizes}")
            self.left_out[name] = "not one row for each item"
        self._arrays = arrays

    def cells(self, name: str) -> Sequence[Any]:
        array = self._arrays[name]
        if array.dtype.kind == "S":
            array = np.char.decode(array)
        elif array.dtype.kind in "Mmc":
            array = array.astype(str)
        return [ABSENT if cell != cell else cell for cell in array.tolist()]

    def first_value(self, name: str) -> Any:
        return self._arrays[name][:1].tolist()[0]

    def vectors(self, name: str) -> NDArray[Any]:
        array = self._arrays[name]
        if array.ndim != 2:
            raise FileError(f"the vectors have the shape {array.shape}, not (items, dimensions)")
        return array if array.dtype.kind in "fiub" else super().vectors(name)

    def rankings(self, name: str, ids: list[str]) -> list[Any]:
        """As in the SDK, integers are row numbers unless the ids are integers too."""
        given = (array for name, array in self._arrays.items() if key(name) in ("id", "ids"))
        if self._arrays[name].dtype.kind in "iu" and all(a.dtype.kind in "US" for a in given):
            return list(self._arrays[name])
        return super().rankings(name, ids)


def read(path: Path, options: FileOptions) -> Table:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                fields = loaded.dtype.names
                arrays = {name: loaded[name] for name in fields} if fields else {"vector": loaded}
            else:
                arrays = {name: _member(loaded, name) for name in loaded}
    except (ValueError, zipfile.BadZipFile) as error:
        cause = "it is damaged, or not from numpy" if "pickle" not in str(error) else _PICKLED
        raise FileError(f"this cannot be read as arrays: {cause}") from None
    if list(arrays) == ["arr_0"]:
        arrays = {"vector": arrays["arr_0"]}
    named = [name for name in arrays if key(name) in ("id", "ids", *VECTOR_NAMES)]
    main = next((n for n in [*options.vector, *named, *arrays] if np.ndim(arrays.get(n, 0))), None)
    if main is None:
        raise FileError("there is no array with rows in it")
    return _Arrays(arrays, main)


def _member(archive: Any, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(archive[name])
    except ValueError as error:
        cause = _PICKLED if "pickle" in str(error) else error
        raise FileError(f"{quoted(name)} cannot be read: {cause}") from None
    if name in OBJECT_COLUMNS and array.dtype == np.uint8:
        return np.array(array.tobytes().decode().split("\n"), object)
    return array


def write(data: CatalogData, path: Path) -> None:
    if any(item_id.endswith("\0") for item_id in data.ids):
        raise FileError("numpy cannot keep an id that ends in NUL; choose another format")
    arrays: dict[str, Any] = {}
    for name, values in lay_out(data, lambda values: False).items():
        if name in OBJECT_COLUMNS:
            # As JSON Lines: an array of text would pad every row to the length of the longest.
            lines = (msgspec.json.encode({} if value is ABSENT else value) for value in values)
            arrays[name] = np.frombuffer(b"\n".join(lines), np.uint8)
        else:
            arrays["ids" if name == "id" else name] = np.array(values)
    if kind := geometry_of(data):
        arrays[kind] = getattr(data, kind)
    with path.open("wb") as file:
        np.savez(file, **arrays)
