"""Loading a search together with its catalog, and changing it in one step."""

from collections.abc import Callable

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import search_pb2 as pb
from warmer_server.service import metrics
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.contention import Attempts
from warmer_server.service.searches import states
from warmer_server.service.searches.replies import reply
from warmer_server.service.views.view import CatalogView
from warmer_server.store.searches import Loaded
from warmer_server.store.v1.records_pb2 import SearchRecord

Edit = Callable[[SearchRecord, CatalogView], bool]
"""Changes a search in place and returns True, or returns False if there is nothing to do."""

# A caller acts on these, so a failover must not leave them untrue.
_BY_STATE = (
    Reason.QUERY_NOT_FOUND,
    Reason.ANSWER_CONFLICT,
    Reason.NOT_LAST_ANSWER,
    Reason.SEARCH_ENDED,
    Reason.SEARCH_EXPIRED,
)


def load(backend: Backend, caller: Caller, search_id: str) -> tuple[Loaded, CatalogView]:
    """A search in a catalog that the key may not use is as good as absent."""
    loaded = backend.searches.find(search_id)
    if not (loaded or backend.searches.confirm(search_id, None)):
        loaded = backend.searches.find(search_id)
    is_theirs = loaded and caller.may_use(loaded.record.settings.catalog)
    if loaded and is_theirs and (view := view_for(backend, loaded.record)):
        return loaded, view
    message = f"there is no search {quoted(search_id)}; it or its catalog may have been deleted"
    raise WarmerError(Reason.SEARCH_NOT_FOUND, message)


def view_for(backend: Backend, search: SearchRecord) -> CatalogView | None:
    """The search's catalog; or None if the search only waits to be cleaned away."""
    try:
        view = backend.views.recent(search.settings.catalog, search.catalog_revision)
    except WarmerError as error:
        if error.reason == Reason.CATALOG_NOT_FOUND:
            return None
        raise
    is_orphan = view.record.incarnation != search.incarnation
    return (
        None if is_orphan or states.is_past_retention(search, view.record, backend.now()) else view
    )


def change(backend: Backend, caller: Caller, search_id: str, edit: Edit) -> pb.Search:
    """Applies an edit. If another call gets in first, the edit runs again on what that one left."""
    attempts = Attempts("search")
    while True:
        attempts.begin()
        loaded, view = load(backend, caller, search_id)
        search, now = loaded.record, backend.now()
        state = states.state_at(search, now)
        try:
            is_changed = edit(search, view)
        except WarmerError as refusal:
            if refusal.reason in _BY_STATE and not backend.searches.confirm(
                search_id, loaded.stored
            ):
                continue
            raise
        if not is_changed:
            if backend.searches.confirm(search_id, loaded.stored):
                return reply(search, view, now)
            continue
        # A late vote or a named target must not bring an expired search back to life.
        if state == pb.SEARCH_STATE_EXPIRED and search.state == pb.SEARCH_STATE_OPEN:
            search.state = state
        search.update_time = now
        search.catalog_revision = view.record.revision
        if backend.searches.save(loaded):
            count_change(search, before=state)
            return reply(search, view, now)


def count_change(search: SearchRecord, before: pb.SearchState.ValueType) -> None:
    """A counter cannot fall, so an end that is taken back is counted apart."""
    if search.state == before:
        return
    if before not in states.WAITING:
        metrics.SEARCHES_REOPENED.labels(search.settings.catalog, states.name_of(before)).inc()
    if search.state not in states.WAITING:
        ended = metrics.SEARCH_SCREENS.labels(search.settings.catalog, states.name_of(search.state))
        ended.observe(len(search.queries))
