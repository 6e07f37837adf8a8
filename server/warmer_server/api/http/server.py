"""Runs the HTTP side on a thread of a worker."""

import asyncio
import socket
import ssl
import threading
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from warmer_server.api.access import Tls
from warmer_server.api.gate import Gate
from warmer_server.api.grpc_server import DRAIN_SECONDS
from warmer_server.api.http.app import make_app
from warmer_server.api.http.settings import HttpSettings
from warmer_server.service.limits import Limit, Limits


class HttpServer(threading.Thread):
    """Listens once it is made, and serves from `start` until `drain`."""

    def __init__(self, gate: Gate, settings: HttpSettings, address: str, tls: Tls | None) -> None:
        super().__init__(name="http", daemon=True)
        limits = gate.backend.limits
        config = uvicorn.Config(
            make_app(gate, settings),
            http=_impatient(limits),
            ws="none",
            lifespan="off",
            limit_concurrency=limits[Limit.CONNECTIONS],
            timeout_graceful_shutdown=int(DRAIN_SECONDS),
            proxy_headers=False,  # Or a page could claim to have come over TLS.
            server_header=False,
            log_config=None,
            access_log=False,  # A picture's address holds a search's id.
            ssl_certfile=tls.cert if tls else None,
            ssl_keyfile=tls.key if tls else None,
            ssl_ca_certs=tls.client_ca if tls else None,
            ssl_cert_reqs=ssl.CERT_REQUIRED if tls and tls.client_ca else ssl.CERT_NONE,
        )
        config.load()  # Here, a fault stops the worker. On the thread it would go unnoticed.
        self._server = uvicorn.Server(config)
        self._listener = _listen(address)

    def run(self) -> None:
        self._server.run([self._listener])

    def drain(self) -> None:
        """Takes no more calls. The thread ends when those under way have finished."""
        self._server.should_exit = True


def _listen(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    is_ipv6 = host.startswith("[")
    listener = socket.create_server(
        (host.strip("[]"), int(port)),
        family=socket.AF_INET6 if is_ipv6 else socket.AF_INET,
        reuse_port=True,
        dualstack_ipv6=is_ipv6,
    )
    # Without this, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _impatient(limits: Limits) -> type[H11Protocol]:
    class Connection(H11Protocol):
        """Ends when its caller stalls. Left alone, uvicorn would wait for a request for ever."""

        _timer: asyncio.TimerHandle

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._await_request()

        def on_response_complete(self) -> None:
            self._timer.cancel()
            self._await_request()
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._timer.cancel()
            super().connection_lost(exc)

        def _await_request(self) -> None:
            self._timer = self.loop.call_later(limits[Limit.REQUEST_SECONDS], self._check)

        def _check(self) -> None:
            is_served = self.cycle and not (self.cycle.more_body or self.cycle.response_complete)
            if is_served or self.transport.get_write_buffer_size():
                self._timer = self.loop.call_later(
                    limits[Limit.STREAM_SECONDS], self.transport.abort
                )
            else:
                self.transport.abort()

    return Connection
