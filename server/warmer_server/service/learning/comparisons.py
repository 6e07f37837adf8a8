"""Handing out questions, and taking comparisons in."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, islice

import numpy as np

from warmer.errors import BadItemError, Reason, WarmerError, quoted
from warmer.v1 import learning_pb2 as pb
from warmer.v1.items_pb2 import Item
from warmer_server.engine.learning.questions import choose_questions
from warmer_server.service import checks, paging
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.learning.lessons import UNTIMED, Answer, lesson_of_batch
from warmer_server.service.learning.reports import USUAL_CHOICES
from warmer_server.service.limits import Limit, Limits
from warmer_server.store.blobs import rewritten

_MOST_QUESTIONS = 10_000
_MOST_CHOICES = 16
_PART_ROWS = 2048


def get_questions(
    backend: Backend, caller: Caller, request: pb.GetQuestionsRequest
) -> pb.GetQuestionsResponse:
    choices = request.choices if request.HasField("choices") else USUAL_CHOICES
    checks.check_range("count", request.count, 1, _MOST_QUESTIONS)
    checks.check_range("choices", choices, 2, _MOST_CHOICES)
    view = backend.views.recent(request.catalog)
    items = np.flatnonzero(view.table.live)
    if len(items) < 3:
        message = (
            f"a question needs 3 items, and catalog {quoted(request.catalog)} has {len(items)}"
        )
        raise WarmerError(Reason.CATALOG_EMPTY, message)
    rng = np.random.default_rng(request.seed if request.HasField("seed") else None)
    choices = min(choices, len(items) - 1)
    anchors, screens = choose_questions(view.positions.space, items, request.count, choices, rng)

    @cache
    def item(slot: int) -> Item:
        return Item(id=view.table.id_of(slot), metadata_json=view.public_metadata(slot))

    reply, size = pb.GetQuestionsResponse(), 0
    for anchor, shown in zip(anchors.tolist(), screens.tolist(), strict=True):
        size += reply.questions.add(anchor=item(anchor), items=map(item, shown)).ByteSize()
        if size > paging.PAGE_BYTES:
            break
    return reply


def add_comparisons(
    backend: Backend, caller: Caller, requests: Iterator[pb.AddComparisonsRequest]
) -> pb.AddComparisonsResponse:
    if (first := next(requests, None)) is None:
        raise checks.bad_request("a batch needs a first message, which names its catalog")
    request_id, total = checks.request_id(first.request_id), first.total or len(first.comparisons)
    backend.limits.check(Limit.LOG_PICKS, total, "the batch")
    head, view = backend.views.with_head(first.catalog)
    store = backend.learning(head)
    comparisons = chain.from_iterable(each.comparisons for each in chain([first], requests))
    read = partial(_answer, cache(view.table.slot_of), backend.limits)
    answers = (read(row, comparison) for row, comparison in enumerate(comparisons))
    with store.staging() as stage:
        parts, rows, content = [], 0, hashlib.sha256()
        while some := list(islice(answers, _PART_ROWS)):
            lesson = lesson_of_batch(some)
            content.update(lesson.SerializeToString(deterministic=True))
            parts.append(stage(lesson, rows))
            rows += len(some)
            backend.limits.check(Limit.LOG_PICKS, sum(part.size for part in parts), "the batch")
        if rows != total:
            message = (
                f"the batch has {rows:,} comparisons, not {total:,} (its total); none was kept"
            )
            raise WarmerError(Reason.UPLOAD_INCOMPLETE, message)
        batch, digest = request_id or content.hexdigest()[:32], content.digest()[:16]
        if not backend.catalogs.latest(head):
            raise rewritten(head)
        if not rows or store.add_batch(batch, digest, parts, rows, backend.now()):
            return pb.AddComparisonsResponse(added=rows)
    if store.has_batch(batch, digest):
        return pb.AddComparisonsResponse(added=0)
    if store.has_receipt(batch):
        message = "this request_id came before with other comparisons; use a new UUID"
        raise WarmerError(Reason.REQUEST_ID_REUSED, message)
    raise rewritten(head)


def _answer(
    slot_of: Callable[[str], int | None], limits: Limits, row: int, comparison: pb.Comparison
) -> Answer:
    ids, closest = [comparison.anchor, *comparison.shown], comparison.closest[:]
    slots = dict(zip(ids, map(slot_of, ids), strict=True))
    if None in slots.values():
        unknown = next(item_id for item_id in ids if slots[item_id] is None)
        raise BadItemError(row, unknown, "the catalog has no such item")
    if len(slots) < len(ids):
        raise BadItemError(row, _repeated(ids), "it is twice among the anchor and the items shown")
    if not 2 <= len(ids) - 1 <= _MOST_CHOICES:
        problem = f"a comparison shows 2 to {_MOST_CHOICES} items, and this has {len(ids) - 1}"
        raise BadItemError(row, ids[0], problem)
    if not closest:
        raise BadItemError(row, ids[0], "the comparison names no closest item")
    if len(set(closest)) < len(closest):
        raise BadItemError(row, _repeated(closest), "it is picked twice")
    for item_id in closest:
        if item_id not in slots or item_id == ids[0]:
            raise BadItemError(row, item_id, "it is picked, but is not among the items shown")
    milliseconds = UNTIMED
    try:
        if respondent := comparison.respondent:
            limits.check(Limit.ID_BYTES, len(respondent.encode()), "respondent")
        if comparison.HasField("time_taken"):
            milliseconds = checks.milliseconds("time_taken", comparison.time_taken, least=0)
    except WarmerError as error:
        raise BadItemError(row, ids[0], error.message) from None
    anchor, *shown = slots.values()
    return Answer(anchor, shown, [slots[i] for i in closest], respondent, milliseconds)  # type: ignore[arg-type, misc]


def _repeated(ids: list[str]) -> str:
    seen: set[str] = set()
    return next(item_id for item_id in ids if item_id in seen or seen.add(item_id))  # type: ignore[func-returns-value]
