"""`warmer demo`"""

import signal
import sys
from pathlib import Path
from urllib.parse import urlencode

import click

from warmer_server.cli.files.options import FileOptions, with_file_options
from warmer_server.cli.search import choices_option
from warmer_server.cli.server.http_flags import PICTURES


@click.command()
@click.argument(
    "path", required=False, metavar="[FILE | FOLDER]", type=click.Path(exists=True, path_type=Path)
)
@choices_option
@click.option(
    "--pictures",
    type=PICTURES,
    help="The folder where items' `image` paths start.  [default: FOLDER, or the one FILE is in]",
)
@with_file_options
def demo(path: Path | None, choices: int, pictures: Path | None, options: FileOptions) -> None:
    """Try Warmer in your browser, on colours or on your own items. It leaves nothing behind.

    With no terminal attached, a simulated person plays one search.
    """
    from rich.console import Console

    from warmer import WarmerError
    from warmer.testing import throwaway_server
    from warmer_server.cli.calls import printable
    from warmer_server.cli.files.reading import read_catalog
    from warmer_server.cli.play.colours import make_colours
    from warmer_server.cli.play.show import invite, perform

    # Closing the terminal, too, must clear the server's folder away.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))

    items = read_catalog(path, options) if path else make_colours()
    name = "demo" if path else "colours"
    is_attended = sys.stdin.isatty() and sys.stdout.isatty()
    flags = ["--http-port=0", "--page"] if is_attended else []
    if is_attended and path:
        flags.append(f"--pictures={pictures or (path if path.is_dir() else path.parent)}")
    try:
        with throwaway_server(*flags) as server, server.client() as client:
            count = items.upload(client, name).item_count
            click.echo(f"Serving {count:,} items as {name!r}, over gRPC at {server.address}.")
            if is_attended:
                page = f"{server.url}?{urlencode({'catalog': name, 'choices': choices})}"
                invite(Console(), page, lambda: client.start_search(name, choices=choices))
            else:
                perform(Console(), client, name, choices)
    except (WarmerError, RuntimeError) as error:
        raise click.ClickException(printable(error)) from None
