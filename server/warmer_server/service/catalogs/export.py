"""Reading a catalog's items back."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import catalog_pb2 as pb
from warmer.v1.items_pb2 import Items, Vectors
from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.spaces import VectorSpace
from warmer_server.service import paging
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.geometry import stored_geometry
from warmer_server.service.catalogs.settings import describe
from warmer_server.service.views.table import ItemTable
from warmer_server.service.views.view import CatalogView
from warmer_server.store.chunked import Chunked

Encoder = Callable[[Floats], Items]
"""Makes a batch that holds only the geometry of some rows."""


def list_items(
    backend: Backend, caller: Caller, request: pb.ListItemsRequest
) -> pb.ListItemsResponse:
    size = paging.page_size(request.page_size)
    start = max(0, paging.from_token(request.page_token, int, 0))
    table = backend.views.with_head(request.catalog)[1].table
    live = (
        slot for run in table.runs(start) for slot in np.flatnonzero(table.live[run]) + run.start
    )
    slots = np.fromiter(islice(live, size + 1), np.int64)
    items = _fitting(table, slots[:size])
    rest = slots[len(items.ids) :].tolist()
    return pb.ListItemsResponse(
        items=items, next_page_token=paging.to_token(rest[0]) if rest else ""
    )


def export_catalog(
    backend: Backend, caller: Caller, request: pb.ExportCatalogRequest
) -> Iterator[pb.ExportCatalogResponse]:
    view = backend.views.current(request.name)
    rows, encode = _geometry(backend, view, learned=request.learned)
    yield pb.ExportCatalogResponse(catalog=describe(view.record))
    for run, chunk in rows.numbered():
        slots = np.flatnonzero(view.table.live[run]) + run.start
        while len(slots):
            items = _fitting(view.table, slots)
            taken, slots = np.split(slots, [len(items.ids)])
            items.MergeFrom(encode(chunk[taken - run.start]))
            yield pb.ExportCatalogResponse(items=items)


def _fitting(table: ItemTable, slots: Slots) -> Items:
    """As many of the items, from the first on, as fit one message."""
    ids: list[str] = []
    texts: list[str] = []
    size = 0
    for slot in slots.tolist():
        ids.append(table.id_of(slot))
        texts.append(table.metadata_of(slot))
        size += 16 + len(ids[-1].encode()) + len(texts[-1].encode())
        if size > paging.PAGE_BYTES:
            break
    return Items(ids=ids, metadata_json=texts, demand=table.demand[slots[: len(ids)]].tolist())


def _geometry(backend: Backend, view: CatalogView, *, learned: bool) -> tuple[Chunked, Encoder]:
    head, space, live = view.record, view.positions.space, view.table.live
    if learned and view.model.moves_items and isinstance(space, VectorSpace):
        return Chunked.of(space.points), lambda rows: Items(vectors=_vectors(rows))
    if learned and head.geometry != pb.GEOMETRY_VECTORS:
        message = f"catalog {quoted(head.name)} was given no vectors, and has learned none yet"
        raise WarmerError(Reason.NOTHING_LEARNED, message)
    if head.geometry == pb.GEOMETRY_NONE:
        return Chunked.of(live), lambda rows: Items()
    stored = stored_geometry(backend, view)["rows"]
    if head.geometry == pb.GEOMETRY_DISTANCES:
        return stored, lambda rows: Items(distances=_vectors(rows[:, live]))
    if head.geometry == pb.GEOMETRY_RANKINGS:
        return stored, lambda rows: Items(rankings=_rankings(rows[:, live]))
    origin = view.positions.origin.tolist() if view.positions.origin.any() else None
    return stored, lambda rows: Items(vectors=_vectors(rows, origin))


def _vectors(rows: Floats, origin: list[float] | None = None) -> Vectors:
    return Vectors(dimensions=rows.shape[1], values=rows.astype("<f4").tobytes(), origin=origin)


def _rankings(ranks: Floats) -> bytes:
    return np.argsort(ranks, axis=1)[:, 1:].astype("<u4").tobytes()
