"""What the HTTP port answers: calls, pictures and the page, each behind the door."""

from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from warmer_server.api.gate import Gate
from warmer_server.api.http.bridge import Bridge
from warmer_server.api.http.calls import Calls
from warmer_server.api.http.door import Door
from warmer_server.api.http.errors import REASON_HEADER
from warmer_server.api.http.pictures import picture
from warmer_server.api.http.settings import HttpSettings

_PAGE = Path(__file__).parent / "page"
_ERROR_HEADERS = (REASON_HEADER, "Grpc-Status", "Grpc-Message", "Grpc-Status-Details-Bin")


def make_app(gate: Gate, settings: HttpSettings) -> ASGIApp:
    bridge = Bridge(gate)
    calls = Calls(bridge)
    routes: list[BaseRoute] = [Route(calls.path + "/{method}", calls)]
    if settings.pictures:
        routes.append(Route("/picture", partial(picture, bridge, settings.pictures)))
    if settings.page:
        routes.append(Mount("/", StaticFiles(directory=_PAGE, html=True)))
    return CORSMiddleware(
        Door(Starlette(routes=routes), settings, has_keys=bool(gate.keys)),
        allow_origins=settings.cors_origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        expose_headers=_ERROR_HEADERS,
        max_age=7200,
    )
