"""Gives a new snapshot to each catalog that has changed enough since its last."""

from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.compaction import compact, is_due

# Time for a replica that is serving a catalog to follow its last changes.
_SETTLING_MILLISECONDS = 60_000


def compact_catalogs(backend: Backend) -> None:
    for head in filter(is_due, backend.catalogs.heads()):
        with backend.database.lease(f"compact:{head.incarnation}") as is_ours:
            if is_ours:
                compact(backend, head.name)


def trim_logs(backend: Backend) -> None:
    for head in backend.catalogs.heads():
        if head.snapshot.number and backend.now() > head.compact_time + _SETTLING_MILLISECONDS:
            backend.catalogs.trim_log(head)
