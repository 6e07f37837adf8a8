"""Gives a new snapshot to each catalog that has changed enough since its last."""

from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.compaction import compact, is_due


def compact_catalogs(backend: Backend) -> None:
    for head in filter(is_due, backend.catalogs.heads()):
        with backend.database.lease(f"compact:{head.incarnation}") as is_ours:
            if is_ours:
                compact(backend, head.name)
