"""Starts a server's processes, replaces any that die, and stops them in order."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from warmer_server.cli.server import children
from warmer_server.cli.server.options import ServerOptions
from warmer_server.cli.server.ports import address_of, claim_port
from warmer_server.cli.server.scraping import forget_gauges_of, serving_metrics
from warmer_server.service.settings import BackendSettings
from warmer_server.store.database import UnusableStoreError
from warmer_server.store.disk_cache import cache_folder
from warmer_server.store.embedded import EmbeddedStore, running
from warmer_server.store.vetting import vet

_log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.2
_EXIT_SECONDS = 25.0


class Child:
    def __init__(self, work: Callable[..., None], *arguments: Any) -> None:
        self._work = work
        self._arguments = arguments
        self._start()

    def wait_until_ready(self) -> None:
        try:
            self._ready.recv()
        except EOFError:
            raise click.ClickException("a worker failed to start; the cause is above") from None

    def revive(self) -> None:
        if (status := self.process.exitcode) is not None:
            _log.warning("%s ended with status %s; starting another", self.process.name, status)
            forget_gauges_of(self.process.pid)
            self._start()

    def _start(self) -> None:
        # gRPC does not survive a fork.
        context = multiprocessing.get_context("spawn")
        self._ready, tell = context.Pipe(duplex=False)
        arguments = (tell, *self._arguments)
        self.process = context.Process(target=self._work, args=arguments, name=self._work.__name__)
        self.process.start()
        tell.close()


def supervise(options: ServerOptions, stopping: threading.Event) -> None:
    # The processes already fill the cores, so threads inside BLAS would only fight them.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    with ExitStack() as cleanup:
        address = _claim(options, options.port, cleanup)
        http_address = _claim(options, options.http.port, cleanup) if options.http else ""
        try:
            embedded, url = _open_store(options, cleanup)
            cache = cleanup.enter_context(cache_folder(options.cache_dir))
            # Not in the cache, nor under TMPDIR: a socket's path has room for about 100 bytes.
            sockets = cleanup.enter_context(TemporaryDirectory(prefix="warmer-", dir="/tmp"))
        except (UnusableStoreError, OSError) as error:
            raise click.ClickException(str(error)) from None
        cleanup.enter_context(serving_metrics(options.metrics_address, cache))
        settings = BackendSettings(url, cache, options.cache_mb << 20, options.limits)
        addresses = children.Addresses(address, http_address, Path(sockets))
        family = [
            Child(children.run_worker, options, settings, addresses) for _ in range(options.workers)
        ]
        family.append(Child(children.run_jobs, options, settings))
        cleanup.callback(_stop_all, family)
        for child in family:
            child.wait_until_ready()
        where = f"its data in {options.store.data_dir}" if embedded else "its data in Redis"
        scheme = "https" if options.access.tls else "http"
        also = f" and {scheme}://{http_address}/" if http_address else ""
        click.echo(f"Warmer is listening on {address}{also} with {where}")
        while not stopping.wait(_CHECK_SECONDS):
            if embedded:
                embedded.revive()
            options.access.keys.refresh()  # So that no new worker inherits a revoked key.
            for child in family:
                child.revive()


def _claim(options: ServerOptions, port: int, cleanup: ExitStack) -> str:
    """Reserves a port for the workers. Nothing listens on it yet."""
    claim = cleanup.enter_context(claim_port(options.host, port))
    try:
        options.access.check_listening_on(claim.getsockname()[0])
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    return address_of(claim)


def _open_store(options: ServerOptions, cleanup: ExitStack) -> tuple[EmbeddedStore | None, str]:
    embedded, url = None, options.store.redis_url
    if url is None:
        embedded = cleanup.enter_context(running(options.store.data_dir))
        url = embedded.url
    vet(url, accept_data_loss=options.accept_data_loss)
    return embedded, url


def _stop_all(family: list[Child]) -> None:
    for child in family:
        child.process.terminate()
    for child in family:
        child.process.join(_EXIT_SECONDS)
        child.process.kill()
