"""Comparisons, in whichever form the caller has them, as messages."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from warmer._wire.values import id_text, id_texts, to_duration
from warmer.errors import BadItemError, WarmerError
from warmer.types import Comparison
from warmer.v1 import learning_pb2 as pb

_MESSAGE_BYTES = 256 << 10


def to_batches(rows: Iterable[Any]) -> Iterator[pb.AddComparisonsRequest]:
    """One message at a time, so that the server reads each while the next is made."""
    batch, size = pb.AddComparisonsRequest(), 0
    for number, row in enumerate(rows):
        if size > _MESSAGE_BYTES:
            yield batch
            batch, size = pb.AddComparisonsRequest(), 0
        try:
            size += batch.comparisons.add(**_fields(row)).ByteSize()
        except (WarmerError, TypeError, ValueError, OverflowError) as error:
            raise BadItemError(number, "", f"not a comparison: {error}") from None
    yield batch


def _fields(row: Any) -> dict[str, Any]:
    if not isinstance(row, Comparison):
        if not isinstance(row, Mapping):
            return _triplet(id_texts(row))
        row = Comparison(**row)
    fields = {
        "anchor": id_text(row.anchor),
        "shown": id_texts(row.shown),
        "closest": id_texts(row.closest),
    }
    if row.respondent is not None:
        fields["respondent"] = id_text(row.respondent)
    return (
        fields if row.time_taken is None else fields | {"time_taken": to_duration(row.time_taken)}
    )


def _triplet(ids: list[str]) -> dict[str, Any]:
    if len(ids) != 3:
        raise ValueError(f"(anchor, closer, farther) is 3 ids, and this is {len(ids)}")
    # The order shown is unknown. Putting the pick first would look like clicking without looking.
    return {"anchor": ids[0], "shown": sorted(ids[1:]), "closest": ids[1:2]}
