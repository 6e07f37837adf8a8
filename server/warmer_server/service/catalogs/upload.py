"""Creating or replacing a catalog, whole or not at all."""

import secrets
from collections.abc import Iterator

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import catalog_pb2 as pb
from warmer_server.service import checks
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.batch import GEOMETRIES
from warmer_server.service.catalogs.settings import check_name, describe, settings_after
from warmer_server.service.catalogs.snapshots import Snapshot
from warmer_server.service.catalogs.spool import Spool
from warmer_server.service.contention import Attempts
from warmer_server.service.views.view import CatalogView
from warmer_server.store.v1.records_pb2 import CatalogRecord, ChangeMark

Header = pb.UploadCatalogRequest.Header


def upload_catalog(
    backend: Backend, caller: Caller, parts: Iterator[pb.UploadCatalogRequest]
) -> pb.Catalog:
    header = _header(parts)
    existing = backend.catalogs.find(header.name)
    if existing and _is_repeat(header, existing) and backend.catalogs.confirm(existing):
        return describe(existing)
    settings_after(existing, header.settings, backend.limits)
    metric = header.metric or (existing and existing.metric) or pb.METRIC_EUCLIDEAN
    with backend.disk.scratch_file() as file:
        spool = Spool(file, backend.limits, cosine=metric == pb.METRIC_COSINE)
        _receive(parts, spool)
        if spool.kind != "vectors" and header.metric == pb.METRIC_COSINE:
            raise checks.bad_request("the cosine metric needs vectors, and the upload has none")
        header.metric = metric if spool.kind == "vectors" else pb.METRIC_UNSPECIFIED
        attempts = Attempts("catalog", header.name)
        while True:
            attempts.begin()
            if published := _publish(backend, header, spool):
                return describe(published)


def _header(parts: Iterator[pb.UploadCatalogRequest]) -> Header:
    first = next(parts, None)
    if first is None or not first.HasField("header"):
        raise checks.bad_request("an upload must begin with its header")
    header = first.header
    check_name(header.name)
    header.request_id = checks.request_id(header.request_id)
    if header.metric not in pb.Metric.values():
        raise checks.bad_request(f"{header.metric} is not a metric")
    return header


def _is_repeat(header: Header, existing: CatalogRecord) -> bool:
    """Whether this very upload made the catalog. Raises if another did and it must stay."""
    if header.request_id and header.request_id == existing.upload_request_id:
        return True
    if not header.replace:
        message = f"catalog {quoted(header.name)} exists; ask to replace it, or use another name"
        raise WarmerError(Reason.CATALOG_EXISTS, message)
    return False


def _receive(parts: Iterator[pb.UploadCatalogRequest], spool: Spool) -> None:
    for part in parts:
        if part.commit:
            if next(parts, None) is not None:
                raise checks.bad_request("the commit must be the last message of an upload")
            spool.complete()
            return
        if not part.HasField("items"):
            raise checks.bad_request(
                "between its header and its commit, an upload holds only items"
            )
        spool.add(part.items)
    message = f"the upload broke off after {len(spool):,} items, with no commit; nothing changed"
    raise WarmerError(Reason.UPLOAD_INCOMPLETE, message)


def _publish(backend: Backend, header: Header, spool: Spool) -> CatalogRecord | None:
    """Stages the snapshot, indexes it, and swaps it in. None if its slots went out of date."""
    existing = backend.catalogs.find(header.name)
    if existing and _is_repeat(header, existing):
        return existing if backend.catalogs.confirm(existing) else None
    old = backend.views.current(header.name) if existing else None
    snapshot = Snapshot(backend, spool, old)
    new = CatalogRecord(
        name=header.name,
        incarnation=old.record.incarnation if old else secrets.token_hex(8),
        upload=secrets.token_hex(8),
        upload_request_id=header.request_id,
        geometry=GEOMETRIES[spool.kind],
        metric=header.metric,
        dimensions=spool.width if spool.kind == "vectors" else 0,
        item_count=len(spool),
        snapshot=ChangeMark(),
        latest=ChangeMark(),
        create_time=old.record.create_time if old else backend.now(),
    )
    with backend.blobs.staging(new) as stage:
        new.table_blob = stage(snapshot.table())
        new.geometry_blob = stage(snapshot.geometry(header.metric)) if spool.kind else ""
        backend.views.build(new)
        # Changes that came meanwhile are overwritten like the rest, unless they opened slots.
        latest = backend.views.current(header.name) if old else None
        if old and latest and not _has_same_slots(old, latest):
            return None
        before = latest.record if latest else None
        new.settings.CopyFrom(settings_after(before, header.settings, backend.limits))
        new.update_time = backend.now()
        return new if backend.catalogs.save(before, new) else None


def _has_same_slots(one: CatalogView, other: CatalogView) -> bool:
    is_same_catalog = one.record.incarnation == other.record.incarnation
    return is_same_catalog and len(one.table) == len(other.table)
