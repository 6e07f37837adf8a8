"""Runs operations over a gRPC channel, by blocking or by awaiting."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.message import Message

from warmer._operations import Call, Operation, Result
from warmer._retries import Attempts
from warmer.errors import Reason, WarmerError

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # A connection for each client, so that several clients reach several workers.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


def open_channel(module: Any, address: str, tls: bool | grpc.ChannelCredentials) -> Any:
    """A channel of `grpc` or of `grpc.aio`."""
    if not tls:
        return module.insecure_channel(address, _CHANNEL_OPTIONS)
    credentials = grpc.ssl_channel_credentials() if tls is True else tls
    if not isinstance(credentials, grpc.ChannelCredentials):
        message = "tls must be True, False or grpc.ssl_channel_credentials(...)"
        raise WarmerError(Reason.BAD_REQUEST, message)
    return module.secure_channel(address, credentials, _CHANNEL_OPTIONS)


def _bearer(api_key: str) -> str:
    """Checked here, since gRPC's own complaint about a header would quote it."""
    if not (isinstance(api_key, str) and re.fullmatch(r"\s*[!-~]+\s*", api_key)):
        raise WarmerError(Reason.BAD_KEY, "api_key must be ASCII text, with no space in it")
    return f"Bearer {api_key.strip()}"


class _Transport:
    _grpc: Any
    """The module whose channels this transport uses."""

    def __init__(
        self,
        address: str,
        api_key: str | None,
        timeout: float,
        tls: bool | grpc.ChannelCredentials,
    ) -> None:
        self._address = address
        self._timeout = timeout
        self._metadata = (("authorization", _bearer(api_key)),) if api_key else None
        self._stubs: dict[type[Any], Any] = {}
        self.channel = open_channel(self._grpc, address, tls)

    def _method(self, call: Call) -> Any:
        if call.stub not in self._stubs:
            self._stubs[call.stub] = call.stub(self.channel)
        return getattr(self._stubs[call.stub], call.method)


class BlockingTransport(_Transport):
    _grpc = grpc

    def run(self, start: Callable[[], Operation[Result]]) -> Result:
        with _checked_arguments():
            operation = start()
            call = next(operation)
        try:
            while True:
                call = operation.send(self._send(call))
        except StopIteration as finished:
            result: Result = finished.value
            return result

    def _send(self, call: Call) -> Any:
        method = self._method(call)
        attempts = Attempts(call, self._timeout, self._address)
        while True:
            try:
                with _request_of(call) as request:
                    reply = method(request, timeout=attempts.time_left, metadata=self._metadata)
                    if isinstance(method, grpc.UnaryStreamMultiCallable):
                        return [_watched(call, message) for message in reply]
                    return reply
            except grpc.RpcError as failure:
                if (pause := attempts.pause_after(failure)) is None:
                    return None
                time.sleep(pause)


class AwaitingTransport(_Transport):
    _grpc = grpc.aio

    async def run(self, start: Callable[[], Operation[Result]]) -> Result:
        with _checked_arguments():
            operation = start()
            call = next(operation)
        try:
            while True:
                call = operation.send(await self._send(call))
        except StopIteration as finished:
            result: Result = finished.value
            return result

    async def _send(self, call: Call) -> Any:
        method = self._method(call)
        attempts = Attempts(call, self._timeout, self._address)
        while True:
            try:
                with _request_of(call) as request:
                    reply = method(request, timeout=attempts.time_left, metadata=self._metadata)
                    if isinstance(method, grpc.aio.UnaryStreamMultiCallable):
                        return [_watched(call, message) async for message in reply]
                    return await reply
            except grpc.RpcError as failure:
                if (pause := attempts.pause_after(failure)) is None:
                    return None
                await asyncio.sleep(pause)


def _watched(call: Call, message: Message) -> Message:
    if call.watch:
        call.watch(message)
    return message


@contextmanager
def _checked_arguments() -> Iterator[None]:
    """Whatever fails before the first call is sent was an argument that no message can hold."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise WarmerError(Reason.BAD_REQUEST, f"bad argument: {error}") from error


@contextmanager
def _request_of(call: Call) -> Iterator[Any]:
    """The request to send. If making a stream of them fails, that is what the caller hears.

    gRPC would log the error and report only a cancelled call. Here the stream just ends, short of
    its commit, and the server drops it.
    """
    if isinstance(call.request, Message):
        yield call.request
        return
    failures: list[Exception] = []

    def guarded(requests: Iterator[Message]) -> Iterator[Message]:
        try:
            yield from requests
        except Exception as failure:
            failures.append(failure)

    try:
        yield guarded(call.request())
    finally:
        if failures:
            raise failures[0] from None
