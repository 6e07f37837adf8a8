"""Which use case serves each RPC. A use case takes the backend, the caller and the request."""

from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf.descriptor import ServiceDescriptor

from warmer.v1 import catalog_pb2, learning_pb2, search_pb2
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.catalogs import changes, export, inspection, settings, upload
from warmer_server.service.learning import comparisons, models, questions, requests, roster
from warmer_server.service.searches import answers, lifecycle, listing

UseCase = Callable[[Backend, Caller, Any], Any]

ROUTES: Mapping[ServiceDescriptor, Mapping[str, UseCase]] = {
    search_pb2.DESCRIPTOR.services_by_name["SearchService"]: {
        "StartSearch": lifecycle.start_search,
        "NextQuery": lifecycle.next_query,
        "SubmitAnswer": answers.submit_answer,
        "UndoAnswer": answers.undo_answer,
        "UpdateSearch": lifecycle.update_search,
        "EndSearch": lifecycle.end_search,
        "GetSearch": lifecycle.get_search,
        "ListSearches": listing.list_searches,
        "DeleteSearch": lifecycle.delete_search,
    },
    catalog_pb2.DESCRIPTOR.services_by_name["CatalogService"]: {
        "UploadCatalog": upload.upload_catalog,
        "GetCatalog": settings.get_catalog,
        "ListCatalogs": settings.list_catalogs,
        "UpdateCatalog": settings.update_catalog,
        "ExportCatalog": export.export_catalog,
        "InspectCatalog": inspection.inspect_catalog,
        "DeleteCatalog": settings.delete_catalog,
        "UpsertItems": changes.upsert_items,
        "ListItems": export.list_items,
        "DeleteItems": changes.delete_items,
    },
    learning_pb2.DESCRIPTOR.services_by_name["LearningService"]: {
        "GetQuestions": questions.get_questions,
        "AddComparisons": comparisons.add_comparisons,
        "Learn": requests.learn,
        "ListModels": models.list_models,
        "RestoreModel": models.restore_model,
        "ListRespondents": roster.list_respondents,
        "DeleteRespondent": requests.delete_respondent,
    },
}
