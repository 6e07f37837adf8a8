"""Ids, times, JSON and enums, to and from messages."""

import json
import operator
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
from google.protobuf.descriptor import EnumDescriptor
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from warmer.errors import Reason, WarmerError
from warmer.types import Id, Ids, Metadata, Seconds


def id_text(item_id: Id) -> str:
    if isinstance(item_id, str):
        return str(item_id)
    try:
        return str(operator.index(item_id))
    except TypeError:
        raise WarmerError(
            Reason.BAD_REQUEST, f"an id must be text or an integer, not {item_id!r:.80}"
        ) from None


def id_texts(ids: Id | Ids | None) -> list[str]:
    """One id or many, as a list. Text is one id, never a sequence of letters."""
    if ids is None:
        return []
    if isinstance(ids, np.ndarray):
        ids = ids.tolist()
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        return [id_text(ids)]  # type: ignore[arg-type]
    return [id_text(item_id) for item_id in ids]


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)


def to_json(metadata: Metadata | None) -> str:
    """Raises TypeError or ValueError for what JSON cannot hold."""
    return "" if metadata is None or metadata == {} else _ENCODER.encode(metadata)


def from_json(text: str) -> dict[str, Any]:
    return json.loads(text) if text else {}


def from_json_column(texts: Iterable[str]) -> list[dict[str, Any]]:
    """As one array, which is much quicker, and lets the objects share their keys."""
    objects: list[dict[str, Any]] = json.loads(f"[{','.join(text or '{}' for text in texts)}]")
    return objects


def to_duration(seconds: Seconds | None) -> Duration | None:
    if seconds is None:
        return None
    duration = Duration()
    span = seconds if isinstance(seconds, timedelta) else timedelta(seconds=float(seconds))
    duration.FromTimedelta(span)
    return duration


def to_timestamp(time: datetime | None) -> Timestamp | None:
    if time is None:
        return None
    timestamp = Timestamp()
    timestamp.FromDatetime(time.astimezone(UTC))
    return timestamp


def from_timestamp(timestamp: Timestamp) -> datetime:
    return timestamp.ToDatetime(UTC)


def enum_words(enum: EnumDescriptor) -> dict[int, Any]:
    """An enum's values as the SDK spells them: METRIC_COSINE is "cosine"."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {v.number: v.name.removeprefix(prefix).lower() for v in enum.values if v.number}


def to_enum(enum: EnumDescriptor, word: str | None) -> Any:
    numbers = {word: number for number, word in enum_words(enum).items()}
    if word is not None and word not in numbers:
        raise WarmerError(
            Reason.BAD_REQUEST, f"{enum.name} must be one of {', '.join(numbers)}, not {word!r}"
        )
    return numbers.get(word)
