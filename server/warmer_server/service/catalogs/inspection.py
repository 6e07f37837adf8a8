"""Telling how many screens a catalog will take, and why."""

from collections.abc import Iterator
from typing import Any

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import inspection_pb2 as pb
from warmer_server.engine.analysis.progress import retold
from warmer_server.engine.analysis.report import inspect
from warmer_server.engine.policies.auto import Auto
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend


def inspect_catalog(
    backend: Backend, caller: Caller, request: pb.InspectCatalogRequest
) -> Iterator[pb.InspectCatalogResponse]:
    view = backend.views.current(request.name)
    if (pool := view.pool(where=(), exclude=())) is None:
        message = f"catalog {quoted(request.name)} has no items to inspect; add some first"
        raise WarmerError(Reason.CATALOG_EMPTY, message)
    work = inspect(view.positions.space, pool, view.positions.prepared(Auto()))
    report = yield from retold(work, lambda now: pb.InspectCatalogResponse(progress=_fields(now)))
    inspection = pb.Inspection(model_version=view.record.model_version, **_fields(report))
    yield pb.InspectCatalogResponse(inspection=inspection)


def _fields(value: Any) -> Any:
    """The engine's named tuples have the contract's field names, and messages take dicts."""
    if isinstance(value, list):
        return [_fields(entry) for entry in value]
    if hasattr(value, "_asdict"):
        return {name: _fields(field) for name, field in value._asdict().items()}
    return value
