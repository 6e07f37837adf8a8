"""Starting, reading, changing, ending and deleting a search."""

import hashlib
import secrets

from google.protobuf.empty_pb2 import Empty

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import search_pb2 as pb
from warmer.v1.items_pb2 import Condition
from warmer_server.service import checks, metrics
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.contention import Attempts
from warmer_server.service.searches import privacy, records, settings, states
from warmer_server.service.searches.answers import close_if_answered
from warmer_server.service.searches.replies import full_reply, reply
from warmer_server.service.searches.stepping import advance
from warmer_server.service.views.view import CatalogView
from warmer_server.store.searches import Loaded
from warmer_server.store.v1.records_pb2 import SearchRecord


def start_search(backend: Backend, caller: Caller, request: pb.StartSearchRequest) -> pb.Search:
    request.request_id = checks.request_id(request.request_id)
    # The request id decides the search's id, so a repeat finds the search with no other record.
    secret = f"{caller.key_id} {request.request_id or secrets.token_hex()}"
    search_id = hashlib.sha256(secret.encode()).hexdigest()[:32]
    digest = hashlib.sha256(request.SerializeToString(deterministic=True)).digest()[:16]
    attempts = Attempts("search")
    while True:
        attempts.begin()
        earlier = backend.searches.find(search_id)
        if earlier and (view := records.view_for(backend, earlier.record)):
            if earlier.record.request_digest != digest:
                message = "this request_id started a search with other settings; use a new UUID"
                raise WarmerError(Reason.REQUEST_ID_REUSED, message)
            if backend.searches.confirm(search_id, earlier.stored):
                return reply(earlier.record, view, backend.now())
            continue
        if earlier:
            backend.searches.delete(earlier)
        view, now = backend.views.recent(request.catalog), backend.now()
        search = SearchRecord(
            id=search_id,
            incarnation=view.record.incarnation,
            settings=settings.with_defaults(request, backend.limits),
            request_digest=digest,
            catalog_revision=view.record.revision,
            create_time=now,
            update_time=now,
        )
        settings.check_new(search.settings, view, backend.limits)
        privacy.check_may_filter(caller, view, request.where)
        backend.open_searches.make_room(view.record, now)
        advance(backend, view, search)
        if backend.searches.save(Loaded(search)):
            metrics.SEARCHES_STARTED.labels(request.catalog).inc()
            metrics.MODEL_VERSION.labels(request.catalog).set(view.record.model_version)
            records.count_change(search, before=pb.SEARCH_STATE_OPEN)
            return reply(search, view, now)


def next_query(backend: Backend, caller: Caller, request: pb.NextQueryRequest) -> pb.Search:
    loaded, view = records.load(backend, caller, request.search_id)
    return reply(loaded.record, view, backend.now())


def get_search(backend: Backend, caller: Caller, request: pb.GetSearchRequest) -> pb.Search:
    loaded, view = records.load(backend, caller, request.search_id)
    search = full_reply(loaded.record, view, backend.now())
    for condition in privacy.hidden_from(caller, view, search.settings.where):
        search.settings.where.remove(condition)
    return search


def update_search(backend: Backend, caller: Caller, request: pb.UpdateSearchRequest) -> pb.Search:
    settings.check_filters(request.where.conditions, request.exclude.ids, backend.limits)

    def edit(search: SearchRecord, view: CatalogView) -> bool:
        now = backend.now()
        is_stranded = search.state == pb.SEARCH_STATE_NO_CANDIDATES
        privacy.check_may_filter(caller, view, request.where.conditions)
        kept = privacy.hidden_from(caller, view, search.settings.where)
        changes_screens = _set_screen_settings(search.settings, request, kept)
        changes_votes = request.HasField("votes") and request.votes != search.settings.votes
        if not (changes_screens or changes_votes or is_stranded):
            return False
        states.check_going(search, now)
        if changes_votes:
            search.settings.votes = request.votes
        settings.check_changeable(search.settings, view, backend.limits)
        query = states.open_query(search)
        if query and close_if_answered(backend, view, search):
            return True
        if changes_screens or is_stranded:
            # A query that has some of its votes stays in the history, so that they are kept.
            if query and not query.votes:
                del search.queries[-1]
            advance(backend, view, search)
        return True

    return records.change(backend, caller, request.search_id, edit)


def _set_screen_settings(
    current: pb.StartSearchRequest, request: pb.UpdateSearchRequest, kept: list[Condition]
) -> bool:
    """Sets what decides a screen, and says whether any of it changed."""
    before = (list(current.where), list(current.exclude), current.choices)
    where = [*kept, *request.where.conditions] if request.HasField("where") else before[0]
    exclude = list(request.exclude.ids) if request.HasField("exclude") else before[1]
    choices = request.choices if request.HasField("choices") else before[2]
    if (where, exclude, choices) == before:
        return False
    changed = pb.StartSearchRequest(where=where, exclude=exclude, choices=choices)
    del current.where[:], current.exclude[:]
    current.MergeFrom(changed)
    return True


def end_search(backend: Backend, caller: Caller, request: pb.EndSearchRequest) -> pb.Search:
    def edit(search: SearchRecord, view: CatalogView) -> bool:
        state = states.state_at(search, backend.now())
        named = request.target
        target = privacy.slot_of_target(caller, view, search, named) if named else None
        if search.HasField("target"):
            if target not in (None, search.target):
                known = quoted(view.table.id_of(search.target))
                raise WarmerError(Reason.SEARCH_ENDED, f"the search has ended, with target {known}")
            return False
        gives_up = state in states.WAITING
        if gives_up:
            search.state = pb.SEARCH_STATE_GIVEN_UP
        if target is not None:
            search.target = target
        return gives_up or target is not None

    return records.change(backend, caller, request.search_id, edit)


def delete_search(backend: Backend, caller: Caller, request: pb.DeleteSearchRequest) -> Empty:
    attempts = Attempts("search")
    loaded: Loaded | None = records.load(backend, caller, request.search_id)[0]
    while loaded and not backend.searches.delete(loaded):
        attempts.begin()
        loaded = backend.searches.find(request.search_id)
    return Empty()
