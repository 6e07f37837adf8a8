"""Listing searches."""

from collections.abc import Iterator

from google.protobuf.timestamp_pb2 import Timestamp

from warmer.v1 import search_pb2 as pb
from warmer_server.service import paging
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.checks import bad_request
from warmer_server.service.searches import records, states
from warmer_server.service.searches.replies import full_reply
from warmer_server.service.views.view import CatalogView
from warmer_server.store.searches import position
from warmer_server.store.v1.records_pb2 import SearchRecord

# Bounds the work of one call when few searches pass the filters.
_MOST_SCANNED = 5000


def list_searches(
    backend: Backend, caller: Caller, request: pb.ListSearchesRequest
) -> pb.ListSearchesResponse:
    size, now = paging.page_size(request.page_size), backend.now()
    if request.state not in pb.SearchState.values():
        raise bad_request(f"{request.state} is not a state")
    page, page_bytes, view, last = pb.ListSearchesResponse(), 0, None, ("", "")
    for scanned, search in enumerate(_in_order(backend, caller, request)):
        if len(page.searches) == size or page_bytes > paging.PAGE_BYTES or scanned == _MOST_SCANNED:
            page.next_page_token = paging.to_token(last)
            break
        last = (search.settings.catalog, position(search.create_time, search.id))
        if not _passes(search, request, now):
            continue
        if not (view and _can_describe(view, search, now)):
            view = records.view_for(backend, search)
        if view:
            page.searches.append(full_reply(search, view, now))
            page_bytes += page.searches[-1].ByteSize()
    return page


def _in_order(
    backend: Backend, caller: Caller, request: pb.ListSearchesRequest
) -> Iterator[SearchRecord]:
    last_catalog, last_position = paging.from_token(request.page_token, tuple[str, str], ("", ""))
    start = _position(request.start_time)
    end = _position(request.end_time) if request.HasField("end_time") else None
    store = backend.catalogs
    heads = [store.head(request.catalog)] if request.catalog else store.heads(last_catalog)
    for head in (head for head in heads if caller.may_use(head.name)):
        after = max(start, last_position) if head.name == last_catalog else start
        for loaded in backend.searches.scan(head.incarnation, after, end):
            yield loaded.record


def _position(time: Timestamp) -> str:
    return position(min(time.seconds * 1000 + time.nanos // 1_000_000, 10**14))


def _passes(search: SearchRecord, request: pb.ListSearchesRequest, now: int) -> bool:
    labels = search.settings.labels
    return (
        request.state in (pb.SEARCH_STATE_UNSPECIFIED, states.state_at(search, now))
        and all(labels.get(name) == value for name, value in request.labels.items())
        and (not request.respondent or request.respondent in states.respondents_of(search))
    )


def _can_describe(view: CatalogView, search: SearchRecord, now: int) -> bool:
    """Spares a look at the catalog's head for each search of the page."""
    head = view.record
    is_recent = head.incarnation == search.incarnation and head.revision >= search.catalog_revision
    return is_recent and not states.is_past_retention(search, head, now)
