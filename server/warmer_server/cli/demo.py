"""`warmer demo`"""

import click

from warmer_server.cli.search import choices_option


@click.command()
@choices_option
def demo(choices: int) -> None:
    """Try Warmer on a catalog of colours, with a server that leaves nothing behind.

    With no terminal attached, a simulated person plays one search.
    """
    import random
    import sys

    from rich.console import Console
    from rich.text import Text

    from warmer import Item
    from warmer.people import BLURRY
    from warmer.testing import SimulatedPerson, throwaway_server
    from warmer_server.cli.play.colours import make_colours
    from warmer_server.cli.play.screens import describe
    from warmer_server.cli.play.terminal import converse, simulate

    console = Console()
    colours = make_colours()
    with throwaway_server() as server, server.client() as client:
        client.create_catalog("colours", **vars(colours))
        console.print(Text(f"Serving {len(colours.ids):,} colours over gRPC at {server.address}."))
        search = client.start_search("colours", choices=choices)
        if sys.stdin.isatty() and sys.stdout.isatty():
            console.print("Think of a colour, and pick the closest until you see it.")
            converse(console, search)
        else:
            row = random.randrange(len(colours.ids))
            target = Item(colours.ids[row], colours.metadata[row])
            console.print("A simulated person has in mind:", describe(console, target))
            person = SimulatedPerson(colours.ids, colours.vectors, BLURRY, seed=None)
            simulate(console, search, person, target.id)
