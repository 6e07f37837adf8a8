"""Claims a port for one server's workers."""

import errno
import socket
import time

import click

# The workers of a server that was killed take a moment to exit.
_PATIENCE_SECONDS = 3.0


def claim_port(host: str, port: int) -> socket.socket:
    """Binds a free port, and then lets this server's workers bind it too.

    gRPC shares ports by default, so a second server would silently take half of the calls.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return _bound(host, port)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise click.ClickException(
                    f"cannot listen on {host}:{port}: {error.strerror}; choose another host or port"
                ) from None
            time.sleep(0.05)


def address_of(claim: socket.socket) -> str:
    host, port, *_ = claim.getsockname()
    return f"[{host}]:{port}" if claim.family == socket.AF_INET6 else f"{host}:{port}"


def _bound(host: str, port: int) -> socket.socket:
    family, *_, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
    claim = socket.socket(family)
    try:
        # Only for the bind, so that the closed connections of an earlier run are no obstacle.
        claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        claim.bind(address)
    except OSError:
        claim.close()
        raise
    claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return claim
