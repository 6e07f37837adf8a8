"""Clears away what nobody can reach any more."""

from warmer_server.service.backend import Backend
from warmer_server.service.searches.states import is_past_retention
from warmer_server.store.catalogs import blobs_of
from warmer_server.store.searches import position
from warmer_server.store.v1.records_pb2 import CatalogRecord

# A call that was under way when its catalog was deleted can still write. So the trash is emptied
# again and again, until any such call must have ended.
_STRAGGLER_MILLISECONDS = 30_000


def empty_trash(backend: Backend) -> None:
    """Removes the searches and keys of deleted catalogs."""
    for deleted, since in backend.catalogs.trash():
        # The deletion may have died between the trash and the head.
        if not backend.catalogs.latest(deleted):
            for search in backend.searches.scan(deleted.incarnation):
                backend.searches.delete(search)
            backend.catalogs.purge(deleted)
        if backend.now() > since + _STRAGGLER_MILLISECONDS:
            backend.catalogs.forget(deleted)


def enforce_retention(backend: Backend) -> None:
    for head in backend.catalogs.heads():
        delete_old_searches(backend, head)


def delete_old_searches(backend: Backend, head: CatalogRecord) -> None:
    now = backend.now()
    cutoff = position(now - head.settings.retention.ToMilliseconds() + 1)
    for search in backend.searches.scan(head.incarnation, before=cutoff):
        if is_past_retention(search.record, head, now):
            backend.searches.delete(search)


def sweep_cache(backend: Backend) -> None:
    backend.disk.sweep({blob for head in backend.catalogs.heads() for blob in blobs_of(head)})
