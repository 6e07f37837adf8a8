"""The SDK's calls on what a catalog learns."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from warmer._operations import Call, Operation, all_pages
from warmer._wire.comparisons import to_batches
from warmer._wire.values import from_json, from_timestamp, id_text
from warmer.types import (
    Comparison,
    Estimate,
    Id,
    Item,
    LearnReport,
    Model,
    Question,
    Respondent,
)
from warmer.v1 import items_pb2
from warmer.v1 import learning_pb2 as pb
from warmer.v1.learning_pb2_grpc import LearningServiceStub

_call = partial(Call, LearningServiceStub)

_QUESTIONS_A_CALL = 10_000


def get_questions(
    catalog: str, count: int = 100, *, choices: int = 8, seed: int | None = None
) -> Operation[list[Question]]:
    """Questions of "which of these is closest to this one?", chosen for what they would teach.

    Nothing is kept about them, so answers may come back at any time, in any order, or never.
    """
    questions: list[Question] = []
    while not questions or len(questions) < count:
        request = pb.GetQuestionsRequest(
            catalog=catalog,
            count=min(count - len(questions), _QUESTIONS_A_CALL),
            choices=choices,
            # Far apart, so that the later calls of one seed repeat no call of a neighbouring one.
            seed=None if seed is None else seed ^ (len(questions) << 32),
        )
        reply = yield _call("GetQuestions", request)
        questions += (Question(_item(q.anchor), list(map(_item, q.items))) for q in reply.questions)
    return questions


def add_comparisons(
    catalog: str,
    comparisons: Iterable[Comparison | Mapping[str, Any] | Sequence[Id]],
    *,
    request_id: str | uuid.UUID | None = None,
) -> Operation[int]:
    """Adds a batch to what the catalog learns from. If any comparison is bad, none is kept.

    Args:
        comparisons: Each is a `Comparison`, a mapping with its fields, or the three ids
            `(anchor, closer, farther)`.
        request_id: A random UUID. Without one, batches with the same content are the same batch.

    Returns:
        How many were added: 0 if the batch had been added before.
    """
    rows = comparisons.tolist() if isinstance(comparisons, np.ndarray) else list(comparisons)
    first = pb.AddComparisonsRequest(
        catalog=catalog, total=len(rows), request_id=str(request_id or "")
    )

    def requests() -> Iterator[pb.AddComparisonsRequest]:
        yield first
        yield from to_batches(rows)

    added: int = (yield _call("AddComparisons", requests, slow=True)).added
    return added


def learn(catalog: str) -> Operation[LearnReport]:
    """Fits now, and waits. A model goes live only if it beats the live one on unseen answers."""
    replies = yield _call("Learn", pb.LearnRequest(catalog=catalog), slow=True)
    return _report(replies[-1].report)


def list_models(catalog: str) -> Operation[list[Model]]:
    """The models that can be restored, newest first."""
    reply = yield _call("ListModels", pb.ListModelsRequest(catalog=catalog))
    return [_model(model) for model in reply.models]


def restore_model(catalog: str, version: int) -> Operation[Model]:
    """Makes an earlier model the live one. Version 0 is the catalog as it was given."""
    request = pb.RestoreModelRequest(catalog=catalog, version=version)
    return _model((yield _call("RestoreModel", request)))


def list_respondents(catalog: str) -> Operation[list[Respondent]]:
    """The named respondents as of the last fit, least reliable first."""
    request = pb.ListRespondentsRequest(catalog=catalog, page_size=1000)
    pages = yield from all_pages(LearningServiceStub, "ListRespondents", request)
    return [_respondent(respondent) for page in pages for respondent in page.respondents]


def delete_respondent(catalog: str, respondent: Id) -> Operation[LearnReport]:
    """Erases their answers, drops the models that may have seen them, fits anew, and waits."""
    request = pb.DeleteRespondentRequest(catalog=catalog, respondent=id_text(respondent))
    replies = yield _call("DeleteRespondent", request, slow=True)
    return _report(replies[-1].report)


def _item(item: items_pb2.Item) -> Item:
    return Item(item.id, from_json(item.metadata_json))


def _report(report: pb.LearnReport) -> LearnReport:
    has_screens = report.HasField("screens_after")
    return LearnReport(
        changed=report.changed,
        up_to_date=report.up_to_date,
        model=_model(report.model),
        picks=report.picks,
        searches=report.searches,
        held_out=report.held_out,
        accuracy_before=report.accuracy_before if report.held_out else None,
        accuracy_after=report.accuracy_after if report.held_out else None,
        gain=_estimate(report.gain),
        demand_gain=_estimate(report.demand_gain),
        screens_before=_estimate(report.screens_before) if has_screens else None,
        screens_after=_estimate(report.screens_after) if has_screens else None,
        choices=report.choices,
        cpu_time=report.cpu_time.ToTimedelta(),
    )


def _estimate(estimate: pb.LearnReport.Estimate) -> Estimate:
    return Estimate(estimate.mean, estimate.standard_error)


def _model(model: pb.Model) -> Model:
    return Model(
        version=model.version,
        live=model.live,
        created=from_timestamp(model.create_time) if model.version else None,
        picks=model.picks,
        dimensions=model.dimensions,
        sharpness=model.sharpness if model.HasField("sharpness") else None,
        lapse=model.lapse if model.HasField("lapse") else None,
        learned_demand=model.learned_demand,
    )


def _respondent(respondent: pb.Respondent) -> Respondent:
    is_timed = respondent.HasField("median_time_taken")
    median = respondent.median_time_taken.ToTimedelta() if is_timed else None
    return Respondent(respondent.id, respondent.reliability, respondent.picks, median)
