"""Taking in a batch of comparisons, whole or not at all."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from warmer.errors import BadItemError, Reason, WarmerError
from warmer.v1 import learning_pb2 as pb
from warmer_server.service import checks
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.learning.lessons import UNTIMED, Answer, lesson_of_batch
from warmer_server.service.limits import Limit, Limits
from warmer_server.service.searches.settings import MOST_CHOICES
from warmer_server.service.views.table import ItemTable
from warmer_server.store.blobs import rewritten

# A batch is cut up in the same way however it was sent, so that its digest is the same.
_PART_ROWS = 2048
_MOST_IDS_HELD = 200_000


def add_comparisons(
    backend: Backend, caller: Caller, requests: Iterator[pb.AddComparisonsRequest]
) -> pb.AddComparisonsResponse:
    first = next(requests)
    request_id, total = checks.request_id(first.request_id), first.total or len(first.comparisons)
    backend.limits.check(Limit.LOG_PICKS, total, "the batch")
    head, view = backend.views.with_head(first.catalog)
    store, reader = backend.learning(head), _Reader(view.table, backend.limits)
    comparisons = chain.from_iterable(each.comparisons for each in chain([first], requests))
    with store.staging() as stage:
        parts, rows, picks, content = [], 0, 0, hashlib.sha256()
        while some := list(islice(comparisons, _PART_ROWS)):
            lesson = lesson_of_batch(reader.read(some, rows))
            backend.limits.check(Limit.LOG_PICKS, picks := picks + lesson.picks, "the batch")
            content.update(lesson.SerializeToString(deterministic=True))
            parts.append(stage(lesson, rows))
            rows += len(some)
        if rows != total:
            message = f"the batch has {rows:,} comparisons, not {total:,} (its total); none is kept"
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


class _Reader:
    """Checks comparisons, and turns their ids into slots."""

    def __init__(self, table: ItemTable, limits: Limits) -> None:
        self._table = table
        self._limits = limits
        self._slots: dict[str, int] = {}

    def read(self, comparisons: list[pb.Comparison], first_row: int) -> list[Answer]:
        named = [[comparison.anchor, *comparison.shown[:]] for comparison in comparisons]
        if len(self._slots) > _MOST_IDS_HELD:
            self._slots.clear()
        new = list(set(chain.from_iterable(named)).difference(self._slots))
        self._slots.update(zip(new, self._table.find(new), strict=True))
        rows = range(first_row, first_row + len(named))
        return list(map(self._answer, rows, named, comparisons))

    def _answer(self, row: int, ids: list[str], comparison: pb.Comparison) -> Answer:
        """`ids` holds the anchor, and then the items shown."""
        slots, closest = list(map(self._slots.__getitem__, ids)), comparison.closest[:]
        if -1 in slots:
            raise BadItemError(row, ids[slots.index(-1)], "the catalog has no such item")
        if len(set(slots)) < len(slots):
            raise BadItemError(row, _repeated(ids), "it is twice among the anchor and those shown")
        if not 2 <= len(ids) - 1 <= MOST_CHOICES:
            problem = f"a comparison shows 2 to {MOST_CHOICES} items, and this has {len(ids) - 1}"
            raise BadItemError(row, ids[0], problem)
        if not closest:
            raise BadItemError(row, ids[0], "the comparison names no closest item")
        if len(set(closest)) < len(closest):
            raise BadItemError(row, _repeated(closest), "it is picked twice")
        picks = []
        for item_id in closest:
            if item_id == ids[0] or item_id not in ids:
                raise BadItemError(row, item_id, "it is picked, but is not among the items shown")
            picks.append(self._slots[item_id])
        milliseconds = UNTIMED
        try:
            if respondent := comparison.respondent:
                self._limits.check(Limit.ID_BYTES, len(respondent.encode()), "respondent")
            if comparison.HasField("time_taken"):
                milliseconds = checks.milliseconds("time_taken", comparison.time_taken, least=0)
        except WarmerError as error:
            raise BadItemError(row, ids[0], error.message) from None
        return Answer(slots[0], slots[1:], picks, respondent, milliseconds)


def _repeated(ids: list[str]) -> str:
    return Counter(ids).most_common(1)[0][0]
