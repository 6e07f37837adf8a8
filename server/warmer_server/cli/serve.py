"""`warmer serve`"""

import logging
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import platformdirs
from click.core import ParameterSource

# More than this gains little, and a container often sees far more cores than it may use.
_MOST_DEFAULT_WORKERS = 4

_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


def _option(flag: str, **attributes: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A flag that is also an environment variable: --data-dir is WARMER_DATA_DIR."""
    variable = "WARMER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **attributes)


@click.command()
@_option("--host", default="127.0.0.1", help="The address to listen on.")
@_option("--port", default=50051, type=click.IntRange(0, 65535), help="0 takes any free port.")
@_option(
    "--workers",
    default=min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS),
    type=click.IntRange(1),
    help="Processes that serve calls; one for each core is best.",
)
@_option(
    "--data-dir",
    default=platformdirs.user_data_path("warmer"),
    type=_FOLDER,
    help="Where the embedded store keeps its data.",
)
@_option("--redis-url", metavar="URL", help="Use this Redis instead of the embedded store.")
@_option(
    "--cache-dir",
    default=platformdirs.user_cache_path("warmer"),
    type=_FOLDER,
    help="Where the workers share their copies of catalogs.",
)
@_option("--cache-mb", default=8192, type=click.IntRange(1), help="The most that those may take.")
@_option("--limit", multiple=True, metavar="NAME=N", help="Change a limit. May be repeated.")
@click.option("--stop-with-stdin", is_flag=True, hidden=True)
@click.pass_context
def serve(
    context: click.Context, /, cache_mb: int, limit: list[str], stop_with_stdin: bool, **flags: Any
) -> None:
    """Run the service."""
    from warmer_server.cli.server.supervisor import ServerOptions, supervise
    from warmer_server.service.limits import Limits

    if context.get_parameter_source("data_dir") == ParameterSource.COMMANDLINE:
        if context.get_parameter_source("redis_url") == ParameterSource.COMMANDLINE:
            raise click.UsageError("give --data-dir or --redis-url, not both")
        flags["redis_url"] = None  # A flag beats a variable.
    try:
        limits = Limits.parse(limit)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--limit") from None
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    options = ServerOptions(cache_bytes=cache_mb << 20, limits=limits, **flags)
    supervise(options, _stop_signal(watch_stdin=stop_with_stdin))


def _stop_signal(*, watch_stdin: bool) -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    def stop_at_end_of_stdin() -> None:
        """Ties the server to the program that started it, however that one ends."""
        while os.read(0, 1024):
            pass
        stopping.set()

    if watch_stdin:
        threading.Thread(target=stop_at_end_of_stdin, daemon=True).start()
    return stopping
