"""Serves from a local folder the pictures that a search is showing, and no other file."""

import json
import os
from contextlib import suppress
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import items_pb2
from warmer.v1 import search_pb2 as pb
from warmer_server.api.http.bridge import Bridge
from warmer_server.api.http.calls import SERVICE
from warmer_server.api.http.errors import to_response

# SVG is left out, since it can hold scripts.
_MEDIA_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
}


async def picture(bridge: Bridge, folder: Path, request: Request) -> Response:
    """Answers `GET /picture?search=ID&item=ID` for whoever may read that search."""
    asked = pb.NextQueryRequest(search_id=request.query_params.get("search", ""))
    method, key = SERVICE.methods_by_name["NextQuery"], request.headers.get("authorization")
    try:
        search = await bridge.reply(method, key, iter([asked]))
        path = _file(folder, search, request.query_params.get("item", ""))
    except WarmerError as error:
        return to_response(error)
    return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix.lower()])


def _file(folder: Path, search: pb.Search, item_id: str) -> Path:
    shown: list[pb.Guess | items_pb2.Item] = [*search.query.items, *search.guesses, search.result]
    fields = next((item.metadata_json for item in shown if item.id == item_id), "")
    image = json.loads(fields or "{}").get("image")
    # Metadata may hold what is no path at all, or a loop of links.
    with suppress(TypeError, ValueError, OSError, RuntimeError):
        named = Path(os.path.normpath(folder / image))
        path = named.resolve()
        # A link that the operator put in the folder may lead out of it, but only to a picture.
        is_inside = named.is_relative_to(folder) or path.is_relative_to(folder)
        if is_inside and path.suffix.lower() in _MEDIA_TYPES and path.is_file():
            return path
    message = f"the search shows no item {quoted(item_id)} with a picture in the server's folder"
    raise WarmerError(Reason.ITEM_NOT_FOUND, message)
