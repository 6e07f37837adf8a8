"""What the supervisor's child processes do. Each imports its work only once it is running."""

import gc
import multiprocessing
import os
import shutil
import signal
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from warmer_server.cli.server import pulse
from warmer_server.cli.server.options import ServerOptions
from warmer_server.service.settings import BackendSettings

_UPKEEP_SECONDS = 1.0


class Addresses(NamedTuple):
    grpc: str
    http: str
    socket_folder: Path


def run_worker(
    ready: Connection, options: ServerOptions, settings: BackendSettings, addresses: Addresses
) -> None:
    stopping = _settle_in(options, addresses.socket_folder)
    from warmer_server.api.gate import Gate
    from warmer_server.api.grpc_server import GrpcServer
    from warmer_server.service.backend import Backend

    gc.freeze()  # Or each full collection halts every call for 0.1 s, to walk the imported code.
    gate = Gate(Backend(settings), options.access.keys)
    gate.backend.views.preload(options.preload)
    socket = addresses.socket_folder / str(os.getpid())
    server = GrpcServer(gate, addresses.grpc, socket, options.access.tls)

    def keep_up() -> None:
        gate.keys.refresh()
        server.cut_off_stalls()
        gate.backend.memo.drop_idle()
        is_healthy = gate.check_health()
        server.report_health(is_healthy)
        pulse.beat(settings.cache_folder, is_healthy)

    keep_up()
    server.start()
    http = None
    if options.http:
        from warmer_server.api.http.server import HttpServer

        http = HttpServer(gate, options.http, addresses.http, options.access.tls)
        http.start()
    ready.send(True)
    while not stopping.wait(_UPKEEP_SECONDS):
        keep_up()
    pulse.beat(settings.cache_folder, is_healthy=False)
    if http:
        http.drain()
    server.drain()
    if http:
        http.join()


def run_jobs(ready: Connection, options: ServerOptions, settings: BackendSettings) -> None:
    stopping = _settle_in(options)
    ready.send(True)
    # Calls come first, and no job is due in the first moments.
    os.nice(10)
    if not stopping.wait(1):
        from warmer_server.jobs.schedule import start_jobs
        from warmer_server.service.backend import Backend

        start_jobs(Backend(settings), stopping)
        stopping.wait()
    os._exit(0)  # A job may be in the middle of native code, and is safe to cut off.


def _settle_in(options: ServerOptions, *litter: Path) -> threading.Event:
    """Gives an event that is set when the supervisor asks this process to stop."""
    options.logs.start()
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    # Ctrl-C reaches every process of the terminal, but the supervisor decides the order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_supervisor, args=litter, daemon=True).start()
    return stopping


def _die_with_supervisor(*litter: Path) -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        for folder in litter:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)
