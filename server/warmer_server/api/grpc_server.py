"""Serves the gate over gRPC, with health checks and reflection."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import grpc
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from warmer.errors import WarmerError
from warmer_server.api.access import Tls
from warmer_server.api.failures import to_status
from warmer_server.api.gate import Call, CallerGoneError, Gate
from warmer_server.api.intake import Intake
from warmer_server.api.lanes import Lane
from warmer_server.api.routes import ROUTES
from warmer_server.api.stalls import Stalls
from warmer_server.service.limits import Limit, Limits

DRAIN_SECONDS = 20.0

_METHODS = {f"/{s.full_name}/{method.name}": method for s in ROUTES for method in s.methods}
_SERVICES = [service.full_name for service in ROUTES]
_DISCOVERY_THREADS = 32
_BURST_CALLS = 10_000


class GrpcServer(grpc.ServerInterceptor):
    def __init__(self, gate: Gate, address: str, socket: Path, tls: Tls | None = None) -> None:
        limits = gate.backend.limits
        self._gate = gate
        self._stalls = Stalls(limits)
        self._health = health.HealthServicer()
        self._was_healthy: bool | None = None
        # Health and reflection have threads of their own, so that a busy server still looks alive.
        self._discovery = Lane(_DISCOVERY_THREADS, Limit.CALLS, Limits())
        self._server = grpc.server(self._discovery, interceptors=[self], options=_options(limits))
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [*_SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self._intake = Intake(_marker(self._server, socket))
        if tls:
            self._server.add_secure_port(address, _credentials(tls))
        else:
            self._server.add_insecure_port(address)

    def start(self) -> None:
        self._server.start()

    def report_health(self, is_healthy: bool) -> None:
        if is_healthy == self._was_healthy:
            return  # Each setting is sent to every watcher.
        self._was_healthy, reply = is_healthy, health_pb2.HealthCheckResponse
        for name in (health.OVERALL_HEALTH, *_SERVICES):
            self._health.set(name, reply.SERVING if is_healthy else reply.NOT_SERVING)

    def cut_off_stalls(self) -> None:
        self._stalls.cut_off()

    def drain(self) -> None:
        """Takes no more calls, and lets those under way finish."""
        self._health.enter_graceful_shutdown()
        stopped = self._server.stop(DRAIN_SECONDS)
        # A watch of the health never ends by itself, so only Warmer's own calls are waited for.
        while not (self._gate.is_idle or stopped.is_set()):
            time.sleep(0.05)
        self._server.stop(grace=1).wait()

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        """Runs on gRPC's one polling thread, so a refused call never waits in any queue."""
        try:
            if (method := _METHODS.get(handler_call_details.method)) is None:
                self._discovery.check_room()
                return continuation(handler_call_details)
            headers = dict(handler_call_details.invocation_metadata)
            call = self._gate.admit(method, headers.get("authorization"))
        except WarmerError as error:
            return grpc.stream_unary_rpc_method_handler(_on(_AT_ONCE, partial(_refuse, error)))
        # Every request is read as a stream, which on the wire it is, so that a stall can be seen.
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(_on(call.lane, partial(self._many, call)))
        return grpc.stream_unary_rpc_method_handler(_on(call.lane, partial(self._one, call)))

    def _one(self, call: Call, sent: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        self._intake.let_catch_up(call.lane)
        try:
            return call.reply(self._requests(call, sent, context)).SerializeToString()
        except (WarmerError, CallerGoneError) as error:
            _refuse(error, sent, context)

    def _many(self, call: Call, sent: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        try:
            replies = call.replies(self._requests(call, sent, context))
            yield from self._stalls.write(replies, context)
        except (WarmerError, CallerGoneError) as error:
            _refuse(error, sent, context)

    def _requests(self, call: Call, sent: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        return self._stalls.read(sent, context, GetMessageClass(call.method.input_type))


def _marker(server: grpc.Server, socket: Path) -> Callable[[float], None]:
    """A call of the server to itself, which waits in gRPC's queue behind all that came before."""
    address = f"unix:{socket}"
    server.add_insecure_port(address)
    call: Any = grpc.insecure_channel(address).unary_unary("/warmer/NoSuchMethod")

    def send(seconds: float) -> None:
        with suppress(grpc.RpcError):
            call(b"", timeout=seconds)

    return send


def _refuse(error: Exception, sent: Iterator[bytes], context: grpc.ServicerContext) -> NoReturn:
    if not isinstance(error, WarmerError):
        context.abort(grpc.StatusCode.CANCELLED, "the caller has gone")
    details = to_status(error).SerializeToString()
    context.set_trailing_metadata((("grpc-status-details-bin", details),))
    context.abort(error.code, error.message)


def _on(pool: ThreadPoolExecutor, behaviour: Any) -> Any:
    behaviour.experimental_thread_pool = pool
    return behaviour


class _AtOnce(ThreadPoolExecutor):
    """Runs work in the thread that submits it."""

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(work(*args, **kwargs))
        return future


_AT_ONCE = _AtOnce()


def _options(limits: Limits) -> list[tuple[str, int]]:
    amounts = {
        # Some way above the limit, so that a message that is a little over is told its name.
        "grpc.max_receive_message_length": 4 * limits[Limit.MESSAGE_BYTES],
        "grpc.max_allowed_incoming_connections": limits[Limit.CONNECTIONS],
        "grpc.server_handshake_timeout_ms": 1000 * limits[Limit.REQUEST_SECONDS],
        # gRPC cancels calls that it has no room to queue, so a burst must fit until it is refused.
        "grpc.server.max_pending_requests": _BURST_CALLS,
        "grpc.server.max_pending_requests_hard_limit": _BURST_CALLS,
        # So a call that waits holds 64 KB of its request. The probe would make that 4 MB.
        "grpc.http2.bdp_probe": 0,
        # A client looks for new replicas only when a connection ends. Its calls still finish.
        "grpc.max_connection_age_ms": 300_000,
    }
    return [(name, min(amount, 2**31 - 1)) for name, amount in amounts.items()]


def _credentials(tls: Tls) -> grpc.ServerCredentials:
    return grpc.ssl_server_credentials(
        [(tls.key.read_bytes(), tls.cert.read_bytes())],
        root_certificates=tls.client_ca.read_bytes() if tls.client_ca else None,
        require_client_auth=tls.client_ca is not None,
    )
