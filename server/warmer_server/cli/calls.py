"""What the commands that call a server share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from warmer_server.cli.server.flags import FILE, group, option

if TYPE_CHECKING:
    import grpc

_ADVICE = {
    "UNAVAILABLE": "\nIs `warmer serve` running? --address names another, and --tls must match it.",
    "BAD_KEY": "\nWARMER_API_KEY gives this command its key.",
}


@dataclass(frozen=True)
class Target:
    address: str
    tls: "bool | grpc.ChannelCredentials"
    api_key: str | None = field(repr=False)


@group(
    "target",
    option("--address", default="localhost:50051", metavar="HOST:PORT", help="The server."),
    option("--api-key", metavar="KEY", help="Prefer the variable: other users can see a flag."),
    option("--tls", is_flag=True, help="Use TLS. The next three flags imply it."),
    option("--ca-cert", type=FILE, help="Trust this authority instead of the usual ones."),
    option("--client-cert", type=FILE, help="The certificate to show, for mutual TLS."),
    option("--client-key", type=FILE, help="Its private key."),
)
def with_target(
    address: str,
    api_key: str | None,
    tls: bool,
    ca_cert: Path | None,
    client_cert: Path | None,
    client_key: Path | None,
) -> Target:
    if bool(client_cert) != bool(client_key):
        raise ValueError("mutual TLS needs both --client-cert and --client-key")
    if not (ca_cert or client_cert):
        return Target(address, tls, api_key)
    import grpc

    pems = (path.read_bytes() if path else None for path in (ca_cert, client_key, client_cert))
    return Target(address, grpc.ssl_channel_credentials(*pems), api_key)


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags that reach a server, and hands the command a client as its first argument."""

    @with_target
    @functools.wraps(command)
    def connected(target: Target, **arguments: Any) -> None:
        from warmer import Client, WarmerError

        try:
            with Client(target.address, api_key=target.api_key, tls=target.tls) as client:
                command(client, **arguments)
        except WarmerError as error:
            raise click.ClickException(printable(error) + _ADVICE.get(error.reason, "")) from None

    return connected


def printable(text: object) -> str:
    """Users' text, with nothing left in it that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
