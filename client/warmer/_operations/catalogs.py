"""The SDK's calls on catalogs and their items."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from warmer._operations import Call, Operation, all_pages
from warmer._wire.items import Columns, id_batches
from warmer._wire.values import (
    enum_words,
    from_json_column,
    from_timestamp,
    id_texts,
    to_duration,
    to_enum,
)
from warmer._wire.vectors import from_vectors
from warmer.types import Catalog, CatalogData, Id, Ids, Metadata, Seconds, StoredItem
from warmer.v1 import catalog_pb2 as pb
from warmer.v1.catalog_pb2_grpc import CatalogServiceStub

_call = partial(Call, CatalogServiceStub)


def create_catalog(
    name: str,
    *,
    ids: Ids,
    vectors: ArrayLike | None = None,
    distances: ArrayLike | None = None,
    rankings: Iterable[Ids] | None = None,
    metric: Literal["euclidean", "cosine"] | None = None,
    demand: ArrayLike | None = None,
    metadata: Iterable[Metadata | None] | None = None,
    private_fields: Iterable[str] | None = None,
    learn: bool | None = None,
    retention: Seconds | None = None,
    replace: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Operation[Catalog]:
    """Uploads a catalog, which appears whole or not at all, ready to search.

    Give one of `vectors`, `distances` and `rankings`, or none. On `replace`, a setting that is left
    out keeps its value, so that private fields stay private.

    Args:
        rankings: For each item, the others, most similar first: ids, or row numbers if the ids
            are text.
        metric: "euclidean" by default.
        demand: How often each item is the target, on any scale.
        private_fields: Metadata fields that searches can filter on, but never show.
        learn: Whether the catalog learns from its searches. True by default.
        retention: How long a search is kept after its last change. 365 days by default.
        replace: Replace the catalog if it exists, matching items by id.
        progress: Told how many items have been sent so far.
    """
    columns = Columns(
        ids,
        vectors=vectors,
        distances=distances,
        rankings=rankings,
        demand=demand,
        metadata=metadata,
    )
    header = pb.UploadCatalogRequest.Header(
        name=name,
        metric=to_enum(pb.Metric.DESCRIPTOR, metric),
        settings=_settings(learn, retention, private_fields),
        replace=replace,
        request_id=str(uuid.uuid4()),
    )

    def parts() -> Iterator[pb.UploadCatalogRequest]:
        yield pb.UploadCatalogRequest(header=header)
        for first_row, items in columns.batches():
            yield pb.UploadCatalogRequest(items=items)
            if progress:
                progress(first_row + len(items.ids))
        yield pb.UploadCatalogRequest(commit=True)

    return _catalog((yield _call("UploadCatalog", parts, slow=True)))


def get_catalog(name: str) -> Operation[Catalog]:
    return _catalog((yield _call("GetCatalog", pb.GetCatalogRequest(name=name))))


def list_catalogs() -> Operation[list[Catalog]]:
    pages = yield from all_pages(CatalogServiceStub, "ListCatalogs", pb.ListCatalogsRequest())
    return [_catalog(catalog) for page in pages for catalog in page.catalogs]


def update_catalog(
    name: str,
    *,
    learn: bool | None = None,
    retention: Seconds | None = None,
    private_fields: Iterable[str] | None = None,
) -> Operation[Catalog]:
    """Changes the settings that are given."""
    settings = _settings(learn, retention, private_fields)
    request = pb.UpdateCatalogRequest(name=name, settings=settings)
    return _catalog((yield _call("UpdateCatalog", request)))


def export_catalog(name: str, *, learned: bool = False) -> Operation[CatalogData]:
    """Downloads a catalog. With `learned`, the vectors are the positions that searches now use."""
    request = pb.ExportCatalogRequest(name=name, learned=learned)
    replies = yield _call("ExportCatalog", request, slow=True)
    batches = [reply.items for reply in replies if reply.HasField("items")]
    ids = [item_id for batch in batches for item_id in batch.ids]
    geometry = {}
    if (kind := batches[0].WhichOneof("geometry") if batches else None) == "rankings":
        ranked = np.frombuffer(b"".join(batch.rankings for batch in batches), "<u4")
        geometry[kind] = ranked.reshape(len(ids), len(ids) - 1)
    elif kind:
        geometry[kind] = np.concatenate([from_vectors(getattr(batch, kind)) for batch in batches])
    return CatalogData(
        catalog=_catalog(replies[0].catalog),
        ids=ids,
        demand=np.array([weight for batch in batches for weight in batch.demand]),
        metadata=[fields for batch in batches for fields in from_json_column(batch.metadata_json)],
        **geometry,
    )


def delete_catalog(name: str) -> Operation[None]:
    """Deletes a catalog, with its searches and all that it has learned."""
    yield _call("DeleteCatalog", pb.DeleteCatalogRequest(name=name), deletes=True)


def upsert_items(
    catalog: str,
    *,
    ids: Ids,
    vectors: ArrayLike | None = None,
    demand: ArrayLike | None = None,
    metadata: Iterable[Metadata | None] | None = None,
) -> Operation[Catalog]:
    """Adds items or changes them, while searches run. If any is bad, none is written.

    What is left out stays as it is. Metadata is merged field by field, and None removes a field.
    """
    columns = Columns(ids, vectors=vectors, demand=demand, metadata=metadata)
    requests = [
        pb.UpsertItemsRequest(catalog=catalog, items=items, first_row=first_row)
        for first_row, items in columns.batches()
    ] or [pb.UpsertItemsRequest(catalog=catalog)]
    # The first batch is checked as it is written, so only those after it need a trial.
    for request in requests[1:]:
        request.validate_only = True
        yield _call("UpsertItems", request)
    for request in requests:
        request.validate_only = False
        reply = yield _call("UpsertItems", request)
    return _catalog(reply)


def list_items(catalog: str) -> Operation[list[StoredItem]]:
    """Every item with its demand and metadata, but without its vector."""
    request = pb.ListItemsRequest(catalog=catalog, page_size=1000)
    pages = yield from all_pages(CatalogServiceStub, "ListItems", request)
    return [
        item
        for items in (page.items for page in pages)
        for item in map(StoredItem, items.ids, from_json_column(items.metadata_json), items.demand)
    ]


def delete_items(catalog: str, ids: Id | Ids) -> Operation[Catalog]:
    """Takes items off every new screen. What was answered about them still counts."""
    for batch in id_batches(ids):
        reply = yield _call("DeleteItems", pb.DeleteItemsRequest(catalog=catalog, ids=batch))
    return _catalog(reply)


def _settings(
    learn: bool | None, retention: Seconds | None, private_fields: Iterable[str] | None
) -> pb.CatalogSettings:
    private = None if private_fields is None else pb.FieldNames(names=id_texts(private_fields))
    return pb.CatalogSettings(learn=learn, retention=to_duration(retention), private_fields=private)


def _catalog(catalog: pb.Catalog) -> Catalog:
    return Catalog(
        name=catalog.name,
        item_count=catalog.item_count,
        geometry=enum_words(pb.Geometry.DESCRIPTOR)[catalog.geometry],
        dimensions=catalog.dimensions,
        metric=enum_words(pb.Metric.DESCRIPTOR).get(catalog.metric),
        learn=catalog.settings.learn,
        retention=catalog.settings.retention.ToTimedelta(),
        private_fields=list(catalog.settings.private_fields.names),
        revision=catalog.revision,
        model_version=catalog.model_version,
        created=from_timestamp(catalog.create_time),
        updated=from_timestamp(catalog.update_time),
    )
