"""Serves the routes over gRPC, with health checks and reflection."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from warmer_server.api.failures import explain, to_status
from warmer_server.api.routes import ROUTES, UseCase
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend

_THREADS = 32
_DRAIN_SECONDS = 20.0
_HEALTH_SECONDS = 1.0


class GrpcServer:
    def __init__(self, backend: Backend, address: str) -> None:
        self._backend = backend
        self._health = health.HealthServicer()
        self._server = grpc.server(ThreadPoolExecutor(_THREADS))
        for service, use_cases in ROUTES.items():
            handlers = {m.name: self._handler(m, use_cases[m.name]) for m in service.methods}
            self._server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(service.full_name, handlers)]
            )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [service.full_name for service in ROUTES]
        self._checked_names = [health.OVERALL_HEALTH, *names]
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self._server.add_insecure_port(address)

    def start(self) -> None:
        self._check_health()
        self._server.start()

    def serve_until(self, stopping: threading.Event) -> None:
        """Keeps the health status up with Redis, and at the end lets the calls under way finish."""
        while not stopping.wait(_HEALTH_SECONDS):
            self._check_health()
        self._health.enter_graceful_shutdown()
        self._server.stop(_DRAIN_SECONDS).wait()

    def _check_health(self) -> None:
        reply = health_pb2.HealthCheckResponse
        status = reply.SERVING if self._backend.database.is_reachable() else reply.NOT_SERVING
        for name in self._checked_names:
            self._health.set(name, status)

    def _handler(self, method: MethodDescriptor, use_case: UseCase) -> Any:
        def reply(request: Any, context: grpc.ServicerContext) -> Any:
            with _reported(context):
                return use_case(self._backend, Caller(), request)

        def replies(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with _reported(context):
                yield from use_case(self._backend, Caller(), request)

        codec = (
            GetMessageClass(method.input_type).FromString,
            GetMessageClass(method.output_type).SerializeToString,
        )
        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(replies, *codec)
        if method.client_streaming:
            return grpc.stream_unary_rpc_method_handler(reply, *codec)
        return grpc.unary_unary_rpc_method_handler(reply, *codec)


@contextmanager
def _reported(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError:
        raise  # The caller has gone, so there is nobody to tell.
    except Exception as failure:
        error = explain(failure)
        details = to_status(error).SerializeToString()
        context.set_trailing_metadata((("grpc-status-details-bin", details),))
        context.abort(error.code, error.message)
