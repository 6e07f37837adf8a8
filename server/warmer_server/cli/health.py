"""`warmer health`"""

from pathlib import Path
from typing import Any

import click

from warmer_server.cli.calls import Target, with_target
from warmer_server.cli.server import pulse
from warmer_server.cli.server.flags import cache_dir_option

_TIMEOUT_SECONDS = 3.0


@click.command()
@click.option(
    "--local",
    is_flag=True,
    help="Check the server that uses this machine's --cache-dir, whatever its port and TLS.",
)
@cache_dir_option
@with_target
def health(target: Target, local: bool, cache_dir: Path) -> None:
    """Exit with 0 if the server can serve calls, and with 1 if not."""
    if not local:
        _ask(target)
    elif not pulse.is_beating(cache_dir):
        raise click.ClickException(f"no healthy server is using {cache_dir}")
    click.echo("healthy")


def _ask(target: Target) -> None:
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    from warmer._transport import open_channel

    with open_channel(grpc, target.address, target.tls) as channel:
        stub: Any = health_pb2_grpc.HealthStub(channel)
        try:
            reply = stub.Check(health_pb2.HealthCheckRequest(), timeout=_TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            message = f"no answer from {target.address}: {error.details()}"
            raise click.ClickException(message) from None
    if reply.status != reply.SERVING:
        raise click.ClickException(f"{target.address} cannot use Redis, or is stopping")
