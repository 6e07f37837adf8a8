"""`warmer search`"""

from typing import TYPE_CHECKING

import click

from warmer_server.cli.calls import with_client

if TYPE_CHECKING:
    from warmer import Client

choices_option = click.option(
    "--choices",
    default=8,
    type=click.IntRange(2, 16),
    show_default=True,
    help="Items on each screen.",
)


@click.command()
@click.argument("name")
@choices_option
@click.option("--no-learn", is_flag=True, help="Keep this search out of what the catalog learns.")
@with_client
def search(client: "Client", name: str, choices: int, no_learn: bool) -> None:
    """Search a catalog by hand, in the terminal."""
    from rich.console import Console

    from warmer_server.cli.play.terminal import converse

    converse(Console(), client.start_search(name, choices=choices, learn=not no_learn))
