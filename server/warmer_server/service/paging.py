"""Page sizes, and the opaque tokens that lead from one page to the next."""

import base64
from typing import Any, TypeVar

import msgspec

from warmer_server.service.checks import bad_request

Place = TypeVar("Place")

PAGE_BYTES = 2 << 20
"""A page ends early at this size, to stay within what gRPC clients accept by default."""

_DEFAULT_SIZE = 100
_LARGEST_SIZE = 1000


def page_size(requested: int) -> int:
    if requested < 0:
        raise bad_request(f"page_size must not be negative, and is {requested}")
    return min(requested or _DEFAULT_SIZE, _LARGEST_SIZE)


def to_token(place: Any) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(place)).decode()


def from_token(token: str, shape: type[Place], start: Place) -> Place:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(token), type=shape) if token else start
    except (ValueError, msgspec.DecodeError):
        raise bad_request("page_token is not one that this call gave out") from None
