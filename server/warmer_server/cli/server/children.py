"""What the supervisor's child processes do. Each imports its work only once it is running."""

import logging
import multiprocessing
import os
import signal
import threading
from multiprocessing.connection import Connection

from warmer_server.service.settings import BackendSettings


def run_worker(ready: Connection, settings: BackendSettings, address: str) -> None:
    stopping = _settle_in()
    from warmer_server.api.grpc_server import GrpcServer
    from warmer_server.service.backend import Backend

    server = GrpcServer(Backend(settings), address)
    server.start()
    ready.send(True)
    server.serve_until(stopping)


def run_jobs(ready: Connection, settings: BackendSettings) -> None:
    stopping = _settle_in()
    ready.send(True)
    # Calls come first, and no job is due in the first moments.
    os.nice(10)
    if not stopping.wait(1):
        from warmer_server.jobs.schedule import start_jobs
        from warmer_server.service.backend import Backend

        start_jobs(Backend(settings), stopping)
        stopping.wait()
    os._exit(0)  # A job may be in the middle of native code, and is safe to cut off.


def _settle_in() -> threading.Event:
    """Gives an event that is set when the supervisor asks this process to stop."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    # Ctrl-C reaches every process of the terminal, but the supervisor decides the order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_supervisor, daemon=True).start()
    return stopping


def _die_with_supervisor() -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)
