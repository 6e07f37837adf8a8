"""Listing a catalog's models, and restoring one."""

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import learning_pb2 as pb
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.contention import Attempts
from warmer_server.store.catalogs import edited
from warmer_server.store.v1.learning_pb2 import ModelRecord, StudyRecord, Tally
from warmer_server.store.v1.records_pb2 import CatalogRecord


def list_models(
    backend: Backend, caller: Caller, request: pb.ListModelsRequest
) -> pb.ListModelsResponse:
    head = backend.catalogs.head(request.catalog)
    store = backend.learning(head)
    models = restorable(head, store.study(), store.tally())
    return pb.ListModelsResponse(models=[describe(model, head) for model in models])


def restore_model(backend: Backend, caller: Caller, request: pb.RestoreModelRequest) -> pb.Model:
    attempts = Attempts("catalog", request.catalog)
    while True:
        attempts.begin()
        head = backend.catalogs.head(request.catalog)
        store = backend.learning(head)
        study, tally = store.study(), store.tally()
        model = numbered(restorable(head, study, tally), request.version)
        if model.description.version != request.version:
            message = (
                f"catalog {quoted(head.name)} has no model {request.version}; an erasure or a "
                "replacement drops every model, and otherwise ListModels gives those that are kept"
            )
            raise WarmerError(Reason.MODEL_NOT_FOUND, message)
        new = edited(head, model_blob=model.blob, model_version=request.version)
        # Or else a fit that was already due would take the restoration back within seconds.
        study.turnover, study.fit_time = tally.added + tally.removed, backend.now()
        if new == head or backend.catalogs.save(head, new, [store.saving(study)]):
            return describe(model, new)


def restorable(head: CatalogRecord, study: StudyRecord, tally: Tally) -> list[ModelRecord]:
    """None once the catalog has been replaced, or an erasure has taken out what they saw."""
    is_clean = tally.removed_at_erasure <= study.removed_before_models
    return list(study.models) if is_clean and study.upload == head.upload else []


def numbered(models: list[ModelRecord], version: int) -> ModelRecord:
    """That model; or if there is none, version 0, which is the catalog as it was given."""
    as_given = ModelRecord(through=-1)
    return next((model for model in models if model.description.version == version), as_given)


def describe(model: ModelRecord, head: CatalogRecord) -> pb.Model:
    description = pb.Model(live=model.description.version == head.model_version)
    description.MergeFrom(model.description)
    return description
