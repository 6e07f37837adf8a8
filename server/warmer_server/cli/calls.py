"""What the commands that call a server share."""

import functools
from collections.abc import Callable
from typing import Any

import click


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags that reach a server, and hands the command a client as its first argument."""

    @click.option(
        "--address",
        default="localhost:50051",
        envvar="WARMER_ADDRESS",
        metavar="HOST:PORT",
        show_default=True,
        show_envvar=True,
        help="The server.",
    )
    @functools.wraps(command)
    def connected(address: str, **arguments: Any) -> None:
        from warmer import Client, WarmerError

        try:
            with Client(address) as client:
                command(client, **arguments)
        except WarmerError as error:
            is_down = error.reason == "UNAVAILABLE"
            advice = "\nIs `warmer serve` running? --address names another." if is_down else ""
            raise click.ClickException(f"{error}{advice}") from None

    return connected


def printable(text: object) -> str:
    """Users' text, with nothing left in it that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
