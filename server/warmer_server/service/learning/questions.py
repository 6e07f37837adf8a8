"""Handing out questions."""

from functools import cache

import numpy as np

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import learning_pb2 as pb
from warmer.v1.items_pb2 import Item
from warmer_server.engine.learning.questions import choose_questions
from warmer_server.service import checks, paging
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.searches.settings import MOST_CHOICES

USUAL_CHOICES = 8

_MOST_QUESTIONS = 10_000
# Each call asks about a fresh sample of a larger catalog, so that its cost does not grow.
_MOST_ITEMS = 50_000


def get_questions(
    backend: Backend, caller: Caller, request: pb.GetQuestionsRequest
) -> pb.GetQuestionsResponse:
    choices = request.choices if request.HasField("choices") else USUAL_CHOICES
    checks.check_range("count", request.count, 1, _MOST_QUESTIONS)
    checks.check_range("choices", choices, 2, MOST_CHOICES)
    view = backend.views.recent(request.catalog)
    items = np.flatnonzero(view.table.live)
    if len(items) < 3:
        message = (
            f"a question needs 3 items, and catalog {quoted(request.catalog)} has {len(items)}"
        )
        raise WarmerError(Reason.CATALOG_EMPTY, message)
    rng = np.random.default_rng(request.seed if request.HasField("seed") else None)
    if len(items) > _MOST_ITEMS:
        items = rng.choice(items, _MOST_ITEMS, replace=False, shuffle=False)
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
