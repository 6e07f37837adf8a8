"""Offers the metrics of all of a server's processes to Prometheus."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from warmer_server.cli.server.flags import PORT, group, option

_log = logging.getLogger(__name__)

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


@group(
    "metrics_address",
    option("--metrics-port", type=PORT, help="Serve Prometheus metrics on this port."),
    option("--metrics-host", default="127.0.0.1", help="Where to. A scrape needs no API key."),
)
def with_metrics_flags(metrics_host: str, metrics_port: int | None) -> tuple[str, int] | None:
    return None if metrics_port is None else (metrics_host, metrics_port)


@contextmanager
def serving_metrics(address: tuple[str, int] | None, cache: Path) -> Iterator[None]:
    """Processes started inside this block count into files, which each scrape adds up."""
    os.environ.pop(_FOLDER_VARIABLE, None)
    if address is None:
        yield
        return
    from prometheus_client import CollectorRegistry, multiprocess, start_http_server

    (folder := cache / "metrics").mkdir()
    os.environ[_FOLDER_VARIABLE] = str(folder)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    host, port = address
    try:
        server, _ = start_http_server(port, host.strip("[]"), registry)
    except OSError as error:
        message = f"cannot serve metrics on {host}:{port}: {error.strerror}"
        raise click.ClickException(message) from None
    _log.info("serving metrics", extra={"host": host, "port": server.server_port})
    with server:
        try:
            yield
        finally:
            server.shutdown()


def forget_gauges_of(pid: int | None) -> None:
    """What a dead process counted stays in the totals, but it has no calls in flight."""
    if _FOLDER_VARIABLE in os.environ:
        from prometheus_client import multiprocess

        multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
