"""What keeps a catalog's private fields from a search key.

Leaving them out of replies is not enough: a filter on one tells its value, a comparison at a time.
So only an admin may set such a filter, and a search key can neither read it nor get around it.
"""

from collections.abc import Iterable

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1.items_pb2 import Condition
from warmer_server.service.access import Caller
from warmer_server.service.views.view import CatalogView
from warmer_server.store.v1.records_pb2 import SearchRecord


def hidden_from(caller: Caller, view: CatalogView, where: Iterable[Condition]) -> list[Condition]:
    private = view.record.settings.private_fields.names
    return [] if caller.is_admin else [c for c in where if c.field in private]


def check_may_filter(caller: Caller, view: CatalogView, where: Iterable[Condition]) -> None:
    for condition in hidden_from(caller, view, where):
        message = f"{quoted(condition.field)} is private, so filtering on it needs an admin key"
        raise WarmerError(Reason.NOT_ALLOWED, message)


def slot_of_target(caller: Caller, view: CatalogView, search: SearchRecord, item_id: str) -> int:
    """Naming a target gives its metadata, so an item that a hidden filter keeps out is unknown."""
    [slot] = view.slots_of([item_id])
    hidden = hidden_from(caller, view, search.settings.where)
    is_known = search.HasField("target") and search.target == slot
    if hidden and not is_known and not any(slot in query.shown for query in search.queries):
        pool = view.pool(hidden, ())
        if pool is None or not pool.allowed[slot]:
            raise view.no_item(item_id)
    return slot
