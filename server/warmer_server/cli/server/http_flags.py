"""The flags that open a server to browsers and curl."""

import re
from pathlib import Path

import click

from warmer_server.api.http.settings import HttpSettings
from warmer_server.cli.server.flags import PORT, group, option

_USUAL_PORT = 8080
_NAME = r"[a-z0-9_.-]+"

PICTURES = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@group(
    "http",
    option(
        "--http-port",
        type=PORT,
        help=f"Serve searches over HTTP too. The next four flags imply {_USUAL_PORT}.",
    ),
    option("--page", is_flag=True, help="Offer a page to search on."),
    option("--pictures", type=PICTURES, help="The folder where items' `image` paths start."),
    option("--cors-origin", multiple=True, metavar="URL", help="Let this site's pages call."),
    option("--http-host", multiple=True, metavar="NAME", help="A name that the server goes by."),
)
def with_http_flags(
    http_port: int | None,
    page: bool,
    pictures: Path | None,
    cors_origin: list[str],
    http_host: list[str],
) -> HttpSettings | None:
    if http_port is None and not (page or pictures or cors_origin or http_host):
        return None
    return HttpSettings(
        port=_USUAL_PORT if http_port is None else http_port,
        cors_origins=tuple(map(_origin, cors_origin)),
        host_names=tuple(map(_host_name, http_host)),
        page=page,
        pictures=pictures,
    )


def _origin(given: str) -> str:
    """As a browser writes it: in lower case, with no path, and with no port if it is the usual."""
    origin = given.lower().removesuffix("/")
    if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://({_NAME}|\[[0-9a-f:]+\])(:\d+)?", origin):
        raise ValueError(
            f"--cors-origin takes one site, such as https://shop.example, not {given!r}; "
            "repeat it for others"
        )
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.split(":")[0], ""))


def _host_name(given: str) -> str:
    if not re.fullmatch(_NAME, given.lower()):
        raise ValueError(f"--http-host takes a name alone, such as warmer.internal, not {given!r}")
    return given.lower()
