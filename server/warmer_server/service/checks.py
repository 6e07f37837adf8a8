"""Checks that several use cases make of a request."""

import uuid
from contextlib import suppress
from typing import Any

import numpy as np
from google.protobuf.duration_pb2 import Duration
from numpy.typing import NDArray

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1.items_pb2 import Vectors

_CENTURY_SECONDS = 100 * 365 * 86_400


def bad_request(message: str) -> WarmerError:
    return WarmerError(Reason.BAD_REQUEST, message)


def check_range(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise bad_request(f"{name} must be from {low:,} to {high:,}, not {value:,}")


def milliseconds(name: str, duration: Duration, least: int = 1) -> int:
    amount = duration.seconds * 1000 + duration.nanos // 1_000_000
    if not least <= amount <= _CENTURY_SECONDS * 1000:
        raise bad_request(f"{name} must be from {least} ms to 100 years, not {amount / 1000:g} s")
    return amount


def request_id(text: str) -> str:
    """The id in its standard spelling, or empty if there is none."""
    if not text:
        return ""
    # A UUID that was never filled in is all zeros, and would give many people one search.
    with suppress(ValueError):
        if (parsed := uuid.UUID(text)).int:
            return str(parsed)
    raise bad_request(f"request_id must be a random UUID, not {quoted(text)}")


def unpack(vectors: Vectors, name: str) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """The rows, which may yet hold NaN, and the origin that they are relative to."""
    width, size = vectors.dimensions, len(vectors.values)
    if width < 1:
        raise WarmerError(Reason.BAD_ITEMS, f"{name}: each row needs at least one value")
    if size % (4 * width):
        problem = f"{size:,} bytes are not whole rows of {width:,} float32 values"
        raise WarmerError(Reason.BAD_ITEMS, f"{name}: {problem}")
    rows = np.frombuffer(vectors.values, "<f4").reshape(-1, width)
    if not vectors.origin:
        return rows, np.zeros(1)
    origin = np.array(vectors.origin)
    if len(origin) != width or not (np.abs(origin) <= np.finfo(np.float32).max).all():
        problem = f"the origin must be {width:,} values within float32's range"
        raise WarmerError(Reason.BAD_ITEMS, f"{name}: {problem}")
    return rows, origin
