"""Runs operations over a gRPC channel, by blocking or by awaiting."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.message import Message

from warmer._forks import delaying_forks
from warmer._operations import Call, Operation, Result
from warmer._retries import Attempts
from warmer.errors import Reason, WarmerError

_Loop = asyncio.AbstractEventLoop | None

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
    return module.secure_channel(address, credentials, _CHANNEL_OPTIONS)


def _bearer(api_key: str) -> str:
    """Checked here, since gRPC's own complaint about a header would quote it."""
    if not (isinstance(api_key, str) and re.fullmatch(r"\s*[!-~]+\s*", api_key)):
        raise WarmerError(Reason.BAD_KEY, "api_key must be ASCII text, with no space in it")
    return f"Bearer {api_key.strip()}"


class _Connection:
    def __init__(self, channel: Any) -> None:
        self.channel = channel
        self._stubs: dict[type[Any], Any] = {}

    def method(self, call: Call) -> Any:
        if call.stub not in self._stubs:
            self._stubs[call.stub] = call.stub(self.channel)
        return getattr(self._stubs[call.stub], call.method)


class _Transport:
    """A channel is good for one process and one event loop, so each opens its own as it calls.

    A forked child keeps its parent's untouched, since even dropping one would reach into gRPC.
    """

    def __init__(
        self,
        address: str,
        api_key: str | None,
        timeout: float,
        tls: bool | grpc.ChannelCredentials,
    ) -> None:
        if tls and not isinstance(tls, bool | grpc.ChannelCredentials):
            message = "tls must be True, False or grpc.ssl_channel_credentials(...)"
            raise WarmerError(Reason.BAD_REQUEST, message)
        self._address = address
        self._tls = tls
        self._timeout = timeout
        self._metadata = (("authorization", _bearer(api_key)),) if api_key else None
        self._by_process: dict[int, dict[_Loop, _Connection]] = {}

    @property
    def _connections(self) -> dict[_Loop, _Connection]:
        return self._by_process.setdefault(os.getpid(), {})

    def _method(self, call: Call, loop: _Loop = None) -> Any:
        if (connection := self._connections.get(loop)) is None:
            channel = open_channel(grpc.aio if loop else grpc, self._address, self._tls)
            connection = self._connections.setdefault(loop, _Connection(channel))
        return connection.method(call)


class BlockingTransport(_Transport):
    def close(self) -> None:
        if connection := self._connections.pop(None, None):
            with delaying_forks():
                connection.channel.close()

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
        attempts = Attempts(call, self._timeout, self._address)
        while True:
            try:
                with delaying_forks(), _request_of(call) as request:
                    method = self._method(call)
                    reply = method(request, timeout=attempts.time_left, metadata=self._metadata)
                    if isinstance(method, grpc.UnaryStreamMultiCallable):
                        return [_watched(call, message) for message in reply]
                    return reply
            except grpc.RpcError as failure:
                if (pause := attempts.pause_after(failure)) is None:
                    return None
                time.sleep(pause)


class AwaitingTransport(_Transport):
    async def close(self) -> None:
        await self._close(asyncio.get_running_loop())
        await self._close_ended()

    async def _close_ended(self) -> None:
        """Some frameworks make a loop for each request, and each would leave a connection."""
        for loop in list(self._connections):
            if loop and loop.is_closed():
                await self._close(loop)

    async def _close(self, loop: _Loop) -> None:
        if connection := self._connections.pop(loop, None):
            await connection.channel.close()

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
        if (loop := asyncio.get_running_loop()) not in self._connections:
            await self._close_ended()
        attempts = Attempts(call, self._timeout, self._address)
        while True:
            try:
                with _request_of(call) as request:
                    method = self._method(call, loop)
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
