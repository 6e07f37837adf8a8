"""Arrays that pass through a few rows at a time, so that no process holds a large one whole."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Chunked:
    dtype: DTypeLike
    shape: tuple[int, ...]
    chunks: Iterable[NDArray[Any]]
    """Runs of whole rows, in order. They may be readable only once."""

    @classmethod
    def of(cls, array: "NDArray[Any] | Self") -> Self:
        if not isinstance(array, np.ndarray | np.generic):
            return array
        rows = np.atleast_1d(array)
        runs = row_runs(0, len(rows), rows.itemsize * math.prod(rows.shape[1:]))
        return cls(array.dtype, array.shape, (rows[run] for run in runs))

    def numbered(self) -> Iterator[tuple[slice, NDArray[Any]]]:
        """Each chunk, with the rows that it covers."""
        start = 0
        for chunk in self.chunks:
            yield slice(start, start + len(chunk)), chunk
            start += len(chunk)

    def whole(self) -> NDArray[Any]:
        chunks = list(self.chunks)
        joined = np.concatenate(chunks, dtype=self.dtype) if chunks else np.empty(0, self.dtype)
        return joined.reshape(self.shape)


Bundle = Mapping[str, NDArray[Any] | Chunked]


def row_runs(start: int, stop: int, row_bytes: int) -> Iterator[slice]:
    """Cuts a range of rows into runs of about a chunk each."""
    step = max(1, _CHUNK_BYTES // max(1, row_bytes))
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))
