"""Hands Connect and gRPC-Web calls to the gate."""

from typing import Any

from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from warmer.v1 import search_pb2
from warmer_server.api.gate import Gate
from warmer_server.api.http.bridge import Bridge
from warmer_server.api.http.codecs import Binary, Body, Json
from warmer_server.api.http.errors import reported
from warmer_server.service.limits import Limit

SERVICE = search_pb2.DESCRIPTOR.services_by_name["SearchService"]

Context = RequestContext[Any, Any]


class Calls(ConnectASGIApplication[Gate]):
    def __init__(self, bridge: Bridge) -> None:
        gate, limits = bridge.gate, bridge.gate.backend.limits
        endpoints = {f"{self.path}/{m.name}": _endpoint(bridge, m) for m in SERVICE.methods}
        super().__init__(
            service=gate,
            endpoints=lambda _: endpoints,
            interceptors=[_EarlyRefusal(gate)],
            # As over gRPC, a message that is a little over the limit is told its name.
            read_max_bytes=4 * limits[Limit.MESSAGE_BYTES],
            codecs=[Binary(limits), Json(limits)],
        )

    @property
    def path(self) -> str:
        return f"/{SERVICE.full_name}"


def _endpoint(bridge: Bridge, method: MethodDescriptor) -> Any:
    async def reply(body: Body, context: Context) -> Any:
        with reported(context):
            return await bridge.reply(method, _key(context), body.requests, body.size)

    info: MethodInfo[Any, Any] = MethodInfo(
        name=method.name,
        service_name=SERVICE.full_name,
        input=GetMessageClass(method.input_type),
        output=GetMessageClass(method.output_type),
        idempotency_level=IdempotencyLevel.UNKNOWN,  # So no GET, which any page can send.
        stream_type=StreamType.UNARY,
    )
    return Endpoint.unary(info, reply)


def _key(context: Context) -> str | None:
    return context.request_headers.get("authorization")


class _EarlyRefusal:
    """Asks the gate before the body is read, so that a caller with no key takes no memory."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    async def on_start(self, ctx: Context) -> None:
        with reported(ctx):
            self._gate.admit(SERVICE.methods_by_name[ctx.method.name], _key(ctx))

    async def on_end(self, token: None, ctx: Context, error: Exception | None, /) -> None:
        pass
