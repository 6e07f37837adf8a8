"""Keeps other sites' pages out. They run in the user's browser, and so can reach loopback."""

import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from warmer.errors import Reason, WarmerError, quoted
from warmer_server.api.http.errors import to_response
from warmer_server.api.http.settings import HttpSettings
from warmer_server.service.checks import bad_request

# A page can send none of these to another site without asking first, by CORS.
_CONTENT_TYPES = (
    "application/json",
    "application/proto",
    "application/grpc-web",
    "application/grpc-web+proto",
    "application/grpc-web+json",
)

_REPLY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src * data: blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Door:
    def __init__(self, app: ASGIApp, settings: HttpSettings, *, has_keys: bool) -> None:
        self._app = app
        self._settings = settings
        self._has_keys = has_keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_REPLY_HEADERS)
            await send(message)

        app = self._app
        try:
            self._check(scope, Headers(scope=scope))
        except WarmerError as error:
            app = to_response(error)
        await app(scope, receive, send_with_headers)

    def _check(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = re.sub(r":\d+$", "", host)
        # A site can point its own name at this server (DNS rebinding). TLS or a key stops it too.
        is_proof = self._has_keys or scope["scheme"] == "https"
        if not (is_proof or _is_fixed(name) or name in self._settings.host_names):
            message = f"this server does not go by {quoted(name)}; --http-host adds a name"
            raise WarmerError(Reason.NOT_ALLOWED, message)

        origin = headers.get("origin", f"http://{host}")
        if origin not in (f"http://{host}", f"https://{host}", *self._settings.cors_origins):
            message = f"pages from {quoted(origin)} may not call; --cors-origin lets a site in"
            raise WarmerError(Reason.NOT_ALLOWED, message)

        content_type = headers.get("content-type", "").partition(";")[0].strip()
        if scope["method"] == "POST" and content_type.lower() not in _CONTENT_TYPES:
            known = ", ".join(_CONTENT_TYPES)
            raise bad_request(f"the Content-Type is {quoted(content_type)}; send one of {known}")


def _is_fixed(name: str) -> bool:
    """Whether no DNS server has a say in where this name leads."""
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return name == "localhost"
    return True
