"""Changing a catalog's items while searches run."""

from collections.abc import Callable
from functools import partial

from warmer.v1 import catalog_pb2 as pb
from warmer_server.service import metadata
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.batch import GEOMETRIES, Batch
from warmer_server.service.catalogs.settings import describe
from warmer_server.service.checks import bad_request, check_range
from warmer_server.service.contention import Attempts
from warmer_server.service.limits import Limit, Limits
from warmer_server.service.views.table import ItemTable
from warmer_server.service.views.view import CatalogView
from warmer_server.store.catalogs import edited
from warmer_server.store.v1.records_pb2 import Change


def upsert_items(backend: Backend, caller: Caller, request: pb.UpsertItemsRequest) -> pb.Catalog:
    check_range("first_row", request.first_row, 0, backend.limits[Limit.ITEMS])
    batch = Batch(request.items, request.first_row, backend.limits)
    if not batch.ids and request.items.ByteSize():
        raise bad_request("the items have no ids")
    if request.validate_only:
        head, view = backend.views.with_head(request.catalog)
        _upsert(batch, backend.limits, view)
        return describe(head)
    return _apply(backend, request.catalog, partial(_upsert, batch, backend.limits))


def delete_items(backend: Backend, caller: Caller, request: pb.DeleteItemsRequest) -> pb.Catalog:
    def deletion(view: CatalogView) -> Change:
        slots = set(view.slots_of(request.ids))
        return Change(slots=sorted(slot for slot in slots if view.table.live[slot]), deleted=True)

    return _apply(backend, request.catalog, deletion)


def _apply(backend: Backend, name: str, change_for: Callable[[CatalogView], Change]) -> pb.Catalog:
    attempts = Attempts("catalog", name)
    while True:
        attempts.begin()
        head, view = backend.views.with_head(name)
        change = change_for(view)
        if not change.slots:
            if backend.catalogs.confirm(head):
                return describe(head)
            continue
        were_live = sum(_is_live(view.table, slot) for slot in change.slots)
        are_live = 0 if change.deleted else len(change.slots)
        count = head.item_count - were_live + are_live
        new = edited(head, item_count=count, update_time=backend.now())
        if backend.catalogs.append(head, new, change):
            return describe(new)


def _upsert(batch: Batch, limits: Limits, view: CatalogView) -> Change:
    """Fills in what the batch leaves out. An item that was deleted starts afresh, in its slot."""
    table, change = view.table, Change()
    for item_id, slot in zip(batch.ids, table.find(batch.ids), strict=True):
        if slot < 0:
            slot = len(table) + len(change.new_ids)
            change.new_ids.append(item_id)
        change.slots.append(slot)
    limits.check(Limit.ITEMS, len(table) + len(change.new_ids))
    change.vectors = _vectors(batch, view, list(change.slots))
    has_newcomers = not all(_is_live(table, slot) for slot in change.slots)
    if batch.metadata or has_newcomers:
        updates = batch.metadata or [""] * len(batch.ids)
        for row, (slot, update) in enumerate(zip(change.slots, updates, strict=True)):
            text = metadata.merged(table.metadata_of(slot) if _is_live(table, slot) else "", update)
            batch.check_size(row, Limit.METADATA_BYTES, text)
            change.metadata_json.append(text)
    if len(batch.demand):
        change.demand.extend(batch.demand.tolist())
    elif has_newcomers:
        mean = table.mean_demand()
        change.demand.extend(table.demand[s] if _is_live(table, s) else mean for s in change.slots)
    return change


def _vectors(batch: Batch, view: CatalogView, slots: list[int]) -> bytes:
    head, table = view.record, view.table
    has_vectors = head.geometry == pb.GEOMETRY_VECTORS
    if batch.kind == "vectors" and has_vectors:
        is_cosine = head.metric == pb.METRIC_COSINE
        return batch.vectors(head.dimensions, view.positions.origin, cosine=is_cosine).tobytes()
    given = next(kind or "ids only" for kind, code in GEOMETRIES.items() if code == head.geometry)
    if batch.kind:
        raise batch.fault(0, f"a catalog of {given} takes no {batch.kind} in an upsert; replace it")
    for row, slot in enumerate(slots):
        if has_vectors and not _is_live(table, slot):
            raise batch.fault(row, "the item is new, so it needs a vector")
        if head.geometry_blob and not (slot < len(table) and table.placed[slot]):
            raise batch.fault(row, f"a catalog of {given} gets new items only by being replaced")
    return b""


def _is_live(table: ItemTable, slot: int) -> bool:
    return slot < len(table) and bool(table.live[slot])
