"""What each call asks of a key. An RPC that is not listed here needs an admin key."""

from typing import Any

from warmer.errors import Reason, WarmerError
from warmer_server.service.access import Caller

_ON_ONE_SEARCH = frozenset(
    {"NextQuery", "SubmitAnswer", "UndoAnswer", "UpdateSearch", "EndSearch", "GetSearch"}
)
FOR_SEARCH_KEYS = _ON_ONE_SEARCH | {"StartSearch"}

# These need not name a catalog, because their use cases keep to the caller's own.
_SELF_LIMITING = _ON_ONE_SEARCH | {"DeleteSearch", "ListSearches", "ListCatalogs"}

_READING = ("Get", "List", "Inspect")


def is_audited(method: str) -> bool:
    """Whether it is an admin's call that changes or exports something."""
    return method not in FOR_SEARCH_KEYS and not method.startswith(_READING)


def check_role(caller: Caller, method: str) -> None:
    if not caller.is_admin and method not in FOR_SEARCH_KEYS:
        message = f"{method} needs an admin key, and this is a search key"
        raise WarmerError(Reason.NOT_ALLOWED, message)


def check_catalog(caller: Caller, method: str, catalog: str) -> None:
    if catalog or method not in _SELF_LIMITING:
        caller.check_may_use(catalog)


def catalog_named(request: Any) -> str:
    """The catalog that a request, or the first of a stream, is about. Empty if it names none."""
    holder = getattr(request, "header", request)
    return str(getattr(holder, "catalog" if hasattr(holder, "catalog") else "name", ""))
