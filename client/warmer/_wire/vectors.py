"""Rows of numbers, to and from `Vectors` messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer.errors import BadItemError, Reason, WarmerError
from warmer.v1.items_pb2 import Vectors

# A cloud this many times farther from zero than it is wide keeps only four digits in float32.
_FAR = 1000


def as_rows(rows: ArrayLike, ids: Sequence[str], noun: str) -> NDArray[Any]:
    """A two-dimensional array of real numbers, or an error that names the first row at fault."""
    if not isinstance(rows, np.ndarray) and hasattr(rows, "__array__"):
        rows = np.asarray(rows)
    if isinstance(rows, np.ndarray) and rows.dtype.kind in "fiub" and rows.ndim == 2:
        check_length(rows, ids, noun)
        return rows
    listed: list[Any] = list(rows)  # type: ignore[arg-type]
    check_length(listed, ids, noun)
    arrays: list[NDArray[Any]] = []
    for row, values in enumerate(listed):
        array = np.asarray(values, dtype=None if _is_flat(values) else object)
        if array.ndim != 1 or array.dtype.kind not in "fiub":
            raise BadItemError(row, ids[row], f"the {noun} must be a list of numbers")
        if arrays and len(array) != len(arrays[0]):
            sizes = f"{len(array)} values, the rows before it have {len(arrays[0])}"
            raise BadItemError(row, ids[row], f"the {noun} has {sizes}")
        arrays.append(array)
    return np.stack(arrays) if arrays else np.empty((0, 0))


def _is_flat(values: Any) -> bool:
    return not (isinstance(values, list | tuple) and {list, tuple} & set(map(type, values)))


def check_length(column: Sequence[Any] | NDArray[Any], ids: Sequence[str], noun: str) -> None:
    if len(column) != len(ids):
        counts = f"there are {len(ids):,} ids and {len(column):,} of them"
        raise WarmerError(Reason.BAD_ITEMS, f"each id needs one {noun}, but {counts}")


def far_origin(rows: NDArray[Any]) -> NDArray[np.float64] | None:
    """The middle of a cloud that float32 could not resolve where it lies; otherwise None."""
    if np.can_cast(rows.dtype, np.float32) or not rows.size:
        return None
    sample = np.nan_to_num(rows[:: 1 + len(rows) // 256].astype(np.float64), posinf=0, neginf=0)
    middle = np.median(sample, axis=0)
    is_far = np.abs(middle).max() / _FAR > np.median(np.abs(sample - middle).max(axis=1))
    return middle if is_far else None


def to_vectors(
    rows: NDArray[Any], ids: Sequence[str], first_row: int, origin: NDArray[np.float64] | None
) -> Vectors:
    wide = rows if origin is None else rows - origin
    with np.errstate(over="ignore", under="ignore"):
        narrow = wide.astype("<f4", copy=False)
    if wide.dtype.itemsize > narrow.dtype.itemsize:
        overflowed = (np.isinf(narrow) & np.isfinite(wide)).any(axis=1)
        vanished = wide.any(axis=1) & ~narrow.any(axis=1)
        for row in np.flatnonzero(overflowed | vanished)[:1].tolist():
            problem = "the values lie outside float32's range of 1e-45 to 3e38; rescale them"
            raise BadItemError(first_row + row, ids[row], problem)
    return Vectors(
        dimensions=rows.shape[1],
        values=narrow.tobytes(),
        origin=None if origin is None else origin.tolist(),
    )


def from_vectors(vectors: Vectors) -> NDArray[np.floating[Any]]:
    rows = np.frombuffer(vectors.values, "<f4").reshape(-1, vectors.dimensions)
    return rows + np.array(vectors.origin) if vectors.origin else rows
