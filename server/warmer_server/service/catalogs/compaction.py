"""Folds a catalog's changes into a new snapshot, so that neither its log nor its overlays grow."""

from warmer_server.engine.spaces import VectorSpace
from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.geometry import stored_geometry
from warmer_server.service.contention import Attempts
from warmer_server.store.catalogs import edited
from warmer_server.store.v1.records_pb2 import CatalogRecord

# A snapshot is rewritten once per fixed share of its items changed, so a change's cost is its own.
_SHARE = 0.02
_LEAST_ITEMS = 500


def is_due(head: CatalogRecord) -> bool:
    touched = head.latest.items_touched - head.snapshot.items_touched
    return touched >= max(_LEAST_ITEMS, _SHARE * head.item_count)


def compact(backend: Backend, name: str) -> None:
    view = backend.views.build(backend.catalogs.head(name))
    old = view.record
    with backend.blobs.staging(old) as stage:
        snapshot = {"snapshot": old.latest, "table_blob": stage(view.table.packed())}
        space = view.positions.space
        if old.dimensions and isinstance(space, VectorSpace) and len(space.changed):
            snapshot["geometry_blob"] = stage(stored_geometry(backend, view))
        backend.views.build(edited(old, **snapshot))
        attempts = Attempts("catalog", name)
        while True:
            attempts.begin()
            head = backend.catalogs.head(name)
            is_superseded = head.table_blob != old.table_blob
            new = edited(head, **snapshot, compact_time=backend.now())
            if is_superseded or backend.catalogs.save(head, new):
                return
