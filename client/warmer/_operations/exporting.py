"""The SDK's call that writes searches out as JSON Lines."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TextIO

from google.protobuf.timestamp_pb2 import Timestamp

from warmer._operations import Call, Operation
from warmer._operations.searches import listing_request
from warmer._wire.values import enum_words, from_json, from_timestamp
from warmer.v1 import search_pb2 as pb
from warmer.v1.search_pb2_grpc import SearchServiceStub

_STATES = enum_words(pb.SearchState.DESCRIPTOR)


def export_searches(
    catalog: str,
    file: TextIO,
    *,
    state: str | None = None,
    labels: Mapping[str, str] | None = None,
    respondent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Operation[int]:
    """Writes a line of JSON for each search that passes the filters, and gives their number.

    It holds a page at a time, so there may be any number of them.
    """
    if not hasattr(file, "write"):
        raise TypeError(f'file must be open for writing, as from open(path, "w"), not {file!r}')
    request, count = listing_request(catalog, state, labels, respondent, since, until), 0
    while True:
        page = yield Call(SearchServiceStub, "ListSearches", request)
        file.write("".join(json.dumps(_search(search)) + "\n" for search in page.searches))
        count += len(page.searches)
        if not page.next_page_token:
            return count
        request.page_token = page.next_page_token


def _search(search: pb.Search) -> dict[str, Any]:
    settings = search.settings
    return {
        "id": search.id,
        "catalog": search.catalog,
        "state": _STATES[search.state],
        "result": search.result.id or None,
        "screens": search.screens,
        "created": _time(search.create_time),
        "updated": _time(search.update_time),
        "labels": dict(search.labels),
        "metadata": from_json(search.metadata_json),
        "respondent": settings.respondent or None,
        "policy": settings.policy.name,
        "choices": settings.choices,
        "votes": settings.votes,
        "learn": settings.learn,
        "history": [
            {
                "shown": screen.shown[:],
                "created": _time(screen.create_time),
                "model_version": screen.model_version,
                "answers": [_answer(answer) for answer in screen.answers],
            }
            for screen in search.history
        ],
    }


def _answer(answer: pb.Answer) -> dict[str, Any]:
    is_timed = answer.HasField("time_taken")
    return {
        "closest": answer.closest[:],
        "found": answer.found or None,
        "skip": answer.skip,
        "respondent": answer.respondent or None,
        "seconds_taken": answer.time_taken.ToMilliseconds() / 1000 if is_timed else None,
        "created": _time(answer.create_time),
        "late": answer.late,
    }


def _time(timestamp: Timestamp) -> str:
    return from_timestamp(timestamp).isoformat(timespec="milliseconds")
