"""Reading, listing, configuring and deleting catalogs."""

from itertools import islice

from google.protobuf.empty_pb2 import Empty

from warmer.errors import quoted
from warmer.v1 import catalog_pb2 as pb
from warmer_server.service import paging
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.checks import bad_request, milliseconds
from warmer_server.service.contention import Attempts
from warmer_server.service.limits import Limit, Limits
from warmer_server.store.catalogs import edited
from warmer_server.store.v1.records_pb2 import CatalogRecord

_DEFAULT_RETENTION_SECONDS = 365 * 86_400
_LONGEST_NAME = 128


def get_catalog(backend: Backend, caller: Caller, request: pb.GetCatalogRequest) -> pb.Catalog:
    return describe(backend.catalogs.head(request.name))


def list_catalogs(
    backend: Backend, caller: Caller, request: pb.ListCatalogsRequest
) -> pb.ListCatalogsResponse:
    size = paging.page_size(request.page_size)
    start = paging.from_token(request.page_token, str, "")
    theirs = (head for head in backend.catalogs.heads(start) if caller.may_use(head.name))
    heads = list(islice(theirs, size + 1))
    return pb.ListCatalogsResponse(
        catalogs=map(describe, heads[:size]),
        next_page_token=paging.to_token(heads[size].name) if heads[size:] else "",
    )


def update_catalog(
    backend: Backend, caller: Caller, request: pb.UpdateCatalogRequest
) -> pb.Catalog:
    attempts = Attempts("catalog", request.name)
    while True:
        attempts.begin()
        old = backend.catalogs.head(request.name)
        settings = settings_after(old, request.settings, backend.limits)
        if settings == old.settings:
            return describe(old)
        new = edited(old, settings=settings, update_time=backend.now())
        if backend.catalogs.save(old, new):
            return describe(new)


def delete_catalog(backend: Backend, caller: Caller, request: pb.DeleteCatalogRequest) -> Empty:
    attempts = Attempts("catalog", request.name)
    head: CatalogRecord | None = backend.catalogs.head(request.name)
    while head and not backend.catalogs.delete(head, backend.now()):
        attempts.begin()
        head = backend.catalogs.find(request.name)
    return Empty()


def check_name(name: str) -> None:
    if not 1 <= len(name) <= _LONGEST_NAME or not name.isprintable() or name != name.strip():
        raise bad_request(
            f"a catalog's name must be 1 to {_LONGEST_NAME} printable characters, "
            f"with no space at either end, not {quoted(name)}"
        )


def settings_after(
    head: CatalogRecord | None, given: pb.CatalogSettings, limits: Limits
) -> pb.CatalogSettings:
    """The given settings, completed from the catalog's own or from the defaults."""
    limits.check(Limit.FIELDS, len(given.private_fields.names), "private_fields")
    for field in given.private_fields.names:
        limits.check(Limit.ID_BYTES, len(field.encode()), "private_fields")
    settings = pb.CatalogSettings(learn=True)
    settings.retention.FromSeconds(_DEFAULT_RETENTION_SECONDS)
    settings.private_fields.SetInParent()
    for source in (head.settings, given) if head else (given,):
        if source.HasField("learn"):
            settings.learn = source.learn
        if source.HasField("retention"):
            settings.retention.FromMilliseconds(milliseconds("retention", source.retention))
        if source.HasField("private_fields"):
            settings.private_fields.names[:] = source.private_fields.names
    return settings


def describe(head: CatalogRecord) -> pb.Catalog:
    catalog = pb.Catalog(
        name=head.name,
        item_count=head.item_count,
        geometry=head.geometry,
        dimensions=head.dimensions,
        metric=head.metric,
        settings=head.settings,
        revision=head.revision,
        model_version=head.model_version,
    )
    catalog.create_time.FromMilliseconds(head.create_time)
    catalog.update_time.FromMilliseconds(head.update_time)
    return catalog
