"""Cuts off gRPC callers that hold a thread by sending or reading nothing."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from warmer_server.api.gate import CallerGoneError
from warmer_server.service.checks import bad_request
from warmer_server.service.limits import Limit, Limits

_log = logging.getLogger(__name__)


class Stalls:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._waiting: dict[grpc.ServicerContext, tuple[float, Limit]] = {}

    def read(
        self, sent: Iterator[bytes], context: grpc.ServicerContext, kind: type[Message]
    ) -> Iterator[Any]:
        """The requests of a call. Parsed here, since gRPC would call bad bytes INTERNAL."""
        limit = Limit.REQUEST_SECONDS
        try:
            while True:
                with self._waiting_for(context, limit):
                    message = next(sent, None)
                if message is None:
                    return
                self._limits.check(Limit.MESSAGE_BYTES, len(message))
                yield kind.FromString(message)
                limit = Limit.STREAM_SECONDS
        except DecodeError:
            raise bad_request(f"the bytes sent are not a {kind.DESCRIPTOR.full_name}") from None
        except grpc.RpcError:
            raise CallerGoneError from None

    def write(self, replies: Iterator[Message], context: grpc.ServicerContext) -> Iterator[bytes]:
        for reply in replies:
            with self._waiting_for(context, Limit.STREAM_SECONDS):
                yield reply.SerializeToString()

    def cut_off(self) -> None:
        now = time.monotonic()
        for context, (since, limit) in self._waiting.copy().items():
            if now - since > self._limits[limit]:
                fields = {"peer": context.peer(), "limit": limit.name.lower()}
                _log.warning("cancelled a call whose caller had stalled", extra=fields)
                self._waiting.pop(context, None)
                context.cancel()

    @contextmanager
    def _waiting_for(self, context: grpc.ServicerContext, limit: Limit) -> Iterator[None]:
        self._waiting[context] = (time.monotonic(), limit)
        try:
            yield
        finally:
            self._waiting.pop(context, None)
