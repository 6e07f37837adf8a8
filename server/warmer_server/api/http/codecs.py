"""Messages as protobuf and as JSON.

Decoding is lazy. It happens on the gate's threads, where a malformed request is counted and
answered like any other bad request.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from warmer_server.service.checks import bad_request
from warmer_server.service.limits import Limit, Limits


class Body(NamedTuple):
    size: int
    requests: Iterator[Message]


class _Codec(ABC):
    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def decode(self, data: bytes | bytearray, message_class: type[Any]) -> Body:
        return Body(len(data), self._requests(data, message_class))

    def _requests(self, data: bytes | bytearray, message_class: type[Any]) -> Iterator[Message]:
        self._limits.check(Limit.MESSAGE_BYTES, len(data))
        request = message_class()
        try:
            self._parse(bytes(data), request)
        except (DecodeError, json_format.ParseError, UnicodeError) as error:
            cause = " ".join(str(error).split())[:500].encode(errors="replace").decode()
            raise bad_request(f"the body is not a {message_class.__name__}: {cause}") from None
        yield request

    @abstractmethod
    def _parse(self, data: bytes, into: Message) -> None: ...


class Binary(_Codec):
    def name(self) -> str:
        return "proto"

    def encode(self, message: Message) -> bytes:
        return message.SerializeToString()

    def _parse(self, data: bytes, into: Message) -> None:
        into.ParseFromString(data)


class Json(_Codec):
    def name(self) -> str:
        return "json"

    def encode(self, message: Message) -> bytes:
        return json.dumps(json_format.MessageToDict(message), separators=(",", ":")).encode()

    def _parse(self, data: bytes, into: Message) -> None:
        """An unknown field is refused: a misspelt filter would otherwise be dropped in silence."""
        json_format.Parse(data.decode(), into)
