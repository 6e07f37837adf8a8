"""A catalog's columns, cut into batches that fit gRPC's messages."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warmer._wire.values import id_texts, to_json
from warmer._wire.vectors import as_rows, check_length, far_origin, to_vectors
from warmer.errors import BadItemError, Reason, WarmerError, quoted
from warmer.types import Id, Ids, Metadata
from warmer.v1.items_pb2 import Items

# Half of what gRPC accepts by default.
BATCH_BYTES = 2 << 20


def batches_by_size(sizes: NDArray[np.int64]) -> Iterator[slice]:
    """Runs of rows that fit one message, given each row's size in bytes."""
    ends = np.cumsum(sizes)
    start = 0
    while start < len(sizes):
        fitting = np.searchsorted(ends, ends[start] - sizes[start] + BATCH_BYTES, side="right")
        stop = max(int(fitting), start + 1)
        yield slice(start, stop)
        start = stop


def id_batches(ids: Id | Ids) -> list[list[str]]:
    """At least one batch, if only an empty one."""
    texts = id_texts(ids)
    return [texts[rows] for rows in batches_by_size(4 + _utf8_sizes(texts, texts))] or [[]]


class Columns:
    """What a caller gave, checked for shape. The server checks the values."""

    def __init__(
        self,
        ids: Ids,
        *,
        vectors: ArrayLike | None = None,
        distances: ArrayLike | None = None,
        rankings: Iterable[Ids] | None = None,
        demand: ArrayLike | None = None,
        metadata: Iterable[Metadata | None] | None = None,
    ) -> None:
        if sum(given is not None for given in (vectors, distances, rankings)) > 1:
            raise WarmerError(Reason.BAD_ITEMS, "give only one of vectors, distances and rankings")
        given_ids = ids if isinstance(ids, np.ndarray | str) else list(ids)
        self.ids = id_texts(given_ids)
        _check_unique(self.ids)
        self._vectors = None if vectors is None else as_rows(vectors, self.ids, "vector")
        self._origin = None if self._vectors is None else far_origin(self._vectors)
        self._distances = None if distances is None else as_rows(distances, self.ids, "matrix row")
        self._rankings = None
        if rankings is not None:
            ids_are_text = all(isinstance(item_id, str) for item_id in given_ids)
            self._rankings = _ranked_rows(list(rankings), self.ids, ids_are_text)
        self._demand = None if demand is None else _weights(demand, self.ids)
        self._metadata = None if metadata is None else _json_texts(metadata, self.ids)

    def batches(self) -> Iterator[tuple[int, Items]]:
        """Each batch, with the number of its first row."""
        tables = (self._vectors, self._distances, self._rankings)
        row_bytes = 16 + sum(4 * table.shape[1] for table in tables if table is not None)
        sizes = row_bytes + _utf8_sizes(self.ids, self.ids)
        if self._metadata:
            sizes += _utf8_sizes(self._metadata, self.ids)
        for rows in batches_by_size(sizes):
            yield rows.start, self._batch(rows)

    def _batch(self, rows: slice) -> Items:
        ids = self.ids[rows]
        items = Items(ids=ids)
        if self._metadata is not None:
            items.metadata_json.extend(self._metadata[rows])
        if self._demand is not None:
            items.demand.extend(self._demand[rows].tolist())
        if self._vectors is not None:
            items.vectors.CopyFrom(to_vectors(self._vectors[rows], ids, rows.start, self._origin))
        if self._distances is not None:
            items.distances.CopyFrom(to_vectors(self._distances[rows], ids, rows.start, None))
        if self._rankings is not None:
            items.rankings = self._rankings[rows].tobytes()
        return items


def _check_unique(ids: Sequence[str]) -> None:
    if len(set(ids)) < len(ids):
        first_rows: dict[str, int] = {}
        for row, item_id in enumerate(ids):
            if first_rows.setdefault(item_id, row) != row:
                raise BadItemError(row, item_id, f"row {first_rows[item_id]} has the same id")


def _utf8_sizes(texts: Sequence[str], ids: Sequence[str]) -> NDArray[np.int64]:
    try:
        return np.fromiter(map(len, map(str.encode, texts)), np.int64, len(texts))
    except UnicodeEncodeError as error:
        row = texts.index(error.object)
        raise BadItemError(row, ids[row], "the text is not valid Unicode") from None


def _weights(demand: Any, ids: Sequence[str]) -> NDArray[np.float64]:
    weights = np.atleast_1d(demand if hasattr(demand, "__array__") else np.array(demand, object))
    check_length(weights, ids, "demand")
    if weights.dtype.kind not in "fiub" or weights.ndim > 1:
        for row, weight in enumerate(weights):
            if not hasattr(weight, "__float__") or isinstance(weight, str | np.ndarray):
                raise BadItemError(row, ids[row], f"the demand is {weight!r:.80}, not a number")
    return weights.astype(np.float64)


def _json_texts(given: Iterable[Metadata | None], ids: Sequence[str]) -> list[str]:
    # A sequence may make its objects one by one, and a copy would hold them all at once.
    metadata = given if isinstance(given, Sequence) else list(given)
    check_length(metadata, ids, "metadata object")
    texts: list[str] = []
    try:
        texts.extend(map(to_json, metadata))
    except (TypeError, ValueError) as error:
        raise BadItemError(len(texts), ids[len(texts)], f"bad metadata: {error}") from None
    return texts


def _ranked_rows(rankings: list[Ids], ids: list[str], ids_are_text: bool) -> NDArray[np.uint32]:
    """Rankings as row numbers, each without the item itself, which `argsort` would include.

    Entries are ids, except that integers are row numbers where the ids were given as text.
    """
    check_length(rankings, ids, "ranking")
    row_of = {item_id: row for row, item_id in enumerate(ids)}
    row_of_integer = {} if ids_are_text else {int(i): r for i, r in row_of.items() if _is_int(i)}
    table = np.empty((len(ids), max(len(ids) - 1, 0)), "<u4")
    for row, ranking in enumerate(rankings):
        entries = np.asarray(ranking if isinstance(ranking, np.ndarray) else list(ranking))
        if entries.dtype.kind not in "iu":
            others = np.array([row_of.get(entry, -1) for entry in id_texts(entries)], np.int64)
        elif ids_are_text:
            others = entries
        else:
            others = np.array([row_of_integer.get(entry, -1) for entry in entries.tolist()])
        for place in np.flatnonzero((others < 0) | (others >= len(ids)))[:1]:
            problem = f"the ranking holds {quoted(str(entries[place]))}, which is not an item"
            raise BadItemError(row, ids[row], problem)
        others = others[others != row]
        if len(others) != len(ids) - 1:
            problem = f"the ranking has {len(others)} other items, not {len(ids) - 1}"
            raise BadItemError(row, ids[row], f"{problem}; list each once")
        table[row] = others
    return table


def _is_int(text: str) -> bool:
    return text.removeprefix("-").isdecimal()
