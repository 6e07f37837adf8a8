"""`warmer serve`"""

import os
import signal
import threading
from typing import TYPE_CHECKING, Any

import click

from warmer_server.cli.server.access_flags import with_access_flags
from warmer_server.cli.server.flags import PORT, cache_dir_option, group, option
from warmer_server.cli.server.http_flags import with_http_flags
from warmer_server.cli.server.logs import with_log_flags
from warmer_server.cli.server.scraping import with_metrics_flags
from warmer_server.cli.server.store_flags import accept_data_loss_option, with_store_flags

if TYPE_CHECKING:
    from warmer_server.service.limits import Limits

# More than this gains little, and a container often sees far more cores than it may use.
_MOST_DEFAULT_WORKERS = 4


@group(
    "limits",
    option("--limit", multiple=True, metavar="NAME=N", help="Change a limit. May be repeated."),
)
def _with_limit_flags(limit: list[str]) -> "Limits":
    from warmer_server.service.limits import Limits

    return Limits.parse(limit)


@click.command()
@option("--host", default="127.0.0.1", help="The address to listen on.")
@option("--port", default=50051, type=PORT, help="0 takes any free port.")
@option(
    "--workers",
    default=min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS),
    type=click.IntRange(1),
    help="Processes that serve calls; one for each core is best.",
)
@with_store_flags
@accept_data_loss_option
@cache_dir_option
@option("--cache-mb", default=8192, type=click.IntRange(1), help="The most that those may take.")
@option("--preload", multiple=True, metavar="NAME", help="Load this catalog before taking calls.")
@with_access_flags
@with_http_flags
@_with_limit_flags
@with_metrics_flags
@with_log_flags
@click.option("--stop-with-stdin", is_flag=True, hidden=True)
def serve(stop_with_stdin: bool, **flags: Any) -> None:
    """Run the service.

    API keys come from --keys-file, and from the variables WARMER_ADMIN_KEYS and
    WARMER_SEARCH_KEYS, each a list with commas between.
    """
    from warmer_server.cli.server.options import ServerOptions
    from warmer_server.cli.server.supervisor import supervise

    options = ServerOptions(**flags)
    options.logs.start()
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
