"""The respondents as the last fit judged them."""

from bisect import bisect_left

import numpy as np
from cachetools.func import ttl_cache

from warmer.errors import WarmerError
from warmer.v1 import learning_pb2 as pb
from warmer_server.engine.arrays import Arrays
from warmer_server.service import paging
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.learning.lessons import UNTIMED, Log
from warmer_server.service.views.texts import Texts, pack_texts
from warmer_server.store.v1.records_pb2 import CatalogRecord


def list_respondents(
    backend: Backend, caller: Caller, request: pb.ListRespondentsRequest
) -> pb.ListRespondentsResponse:
    size = paging.page_size(request.page_size)
    after = paging.from_token(request.page_token, tuple[float, str], (-1.0, ""))
    head, page = backend.catalogs.head(request.catalog), pb.ListRespondentsResponse()
    if not head.roster_blob:
        return page
    names, roster = _roster(backend, head.name, head.incarnation, head.roster_blob)

    def place(row: int) -> tuple[float, str]:
        return float(roster["reliability"][row]), names[row]

    rows = roster["order"][bisect_left(roster["order"], after, key=place) :][: size + 1].tolist()
    for row in rows[:size]:
        respondent = page.respondents.add(
            id=names[row], reliability=roster["reliability"][row], picks=int(roster["picks"][row])
        )
        if (median := int(roster["median"][row])) != UNTIMED:
            respondent.median_time_taken.FromMilliseconds(median)
    page.next_page_token = paging.to_token(place(rows[size])) if rows[size:] else ""
    return page


def reliability_of(backend: Backend, head: CatalogRecord, respondent: str) -> float:
    """Strangers get the benefit of the doubt."""
    try:
        names, roster = _roster(backend, head.name, head.incarnation, head.roster_blob)
    except WarmerError:
        return 1.0  # The roster has just been superseded, which must not fail an answer.
    row = bisect_left(names, respondent)
    is_known = row < len(names) and names[row] == respondent
    return float(roster["reliability"][row]) if is_known else 1.0


def pack_roster(log: Log, trust: dict[int, float]) -> Arrays:
    """A row for each respondent, in order of name. The arrays are part of the stored format."""
    codes = sorted(range(len(log.respondents)), key=log.respondents.__getitem__)
    who = log.comparisons.respondent
    reliability = np.array([trust.get(code, 1.0) for code in codes])
    timed = (who >= 0) & (log.milliseconds != UNTIMED)
    times = log.milliseconds[timed][np.lexsort((log.milliseconds[timed], who[timed]))]
    counts = np.bincount(who[timed], minlength=len(codes))
    middles = np.where(counts, counts.cumsum() - (counts + 1) // 2, -1)
    return {
        **pack_texts("name", [log.respondents[code] for code in codes]),
        "reliability": reliability,
        "picks": np.bincount(who[who >= 0], minlength=len(codes))[codes],
        "median": np.append(times, UNTIMED)[middles][codes],
        "order": np.argsort(reliability, kind="stable"),
    }


@ttl_cache(maxsize=256, ttl=120)
def _roster(backend: Backend, name: str, incarnation: str, blob: str) -> tuple[Texts, Arrays]:
    catalog = CatalogRecord(name=name, incarnation=incarnation)
    arrays = backend.disk.get([blob], "whole", lambda: backend.blobs.read(catalog, blob))
    return Texts(arrays, "name"), arrays
