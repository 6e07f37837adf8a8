"""The SDK's calls on searches. Each gives the reply as it came; the client wraps it."""

import uuid
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Literal

from google.protobuf.message import Message
from numpy.typing import ArrayLike

from warmer._operations import Call, Operation, all_pages
from warmer._wire.settings import to_conditions, to_hint, to_policy
from warmer._wire.values import id_text, id_texts, to_duration, to_enum, to_json, to_timestamp
from warmer.snapshot import SearchSnapshot
from warmer.types import Id, Ids, Metadata, Policy, Seconds, Where
from warmer.v1 import search_pb2 as pb
from warmer.v1.search_pb2_grpc import SearchServiceStub

_call = partial(Call, SearchServiceStub)


def start_search(
    catalog: str,
    *,
    choices: int = 2,
    policy: str | Policy = "auto",
    goal: Literal["find", "nearest"] = "find",
    where: Where | None = None,
    exclude: Id | Ids | None = None,
    hint: Id | Ids | ArrayLike | None = None,
    votes: int = 1,
    max_screens: int | None = None,
    ttl: Seconds | None = None,
    seed: int | None = None,
    labels: Mapping[str, str] | None = None,
    metadata: Metadata | None = None,
    respondent: str | None = None,
    request_id: str | uuid.UUID | None = None,
    learn: bool = True,
) -> Operation[pb.Search]:
    """Opens a search, with its first query.

    Args:
        choices: Items on each screen, from 2 to 16.
        goal: "nearest" if the target is not in the catalog.
        where: Tests on metadata, such as `{"colour": ["red", "pink"], "price": {"lt": 50}}`.
        hint: Where to look first: a vector of floats, or ids of items like the target.
        votes: How many different respondents must answer each query.
        ttl: How long the search may sit idle before it expires. 24 hours by default.
        labels: For `list_searches` to filter by.
        metadata: Comes back with every reply, for the frontend to show.
        request_id: A random UUID. Whoever repeats it gets the same search.
        learn: False keeps test traffic out of learning.
    """
    request = pb.StartSearchRequest(
        catalog=catalog,
        choices=choices,
        policy=to_policy(policy),
        goal=to_enum(pb.Goal.DESCRIPTOR, goal),
        where=to_conditions(where or {}),
        exclude=id_texts(exclude),
        hint=to_hint(hint),
        votes=votes,
        max_screens=max_screens,
        ttl=to_duration(ttl),
        seed=seed,
        labels=labels,
        metadata_json=to_json(metadata),
        respondent=_text(respondent),
        request_id=str(request_id or uuid.uuid4()),
        learn=learn,
    )
    return _search("StartSearch", request)


def next_query(search_id: str) -> Operation[pb.Search]:
    """The search as it stands, without its history."""
    return _search("NextQuery", pb.NextQueryRequest(search_id=search_id))


def get_search(search_id: str) -> Operation[pb.Search]:
    """Resumes a search from any process. It comes with its history."""
    return _search("GetSearch", pb.GetSearchRequest(search_id=search_id))


def submit_answer(
    search_id: str,
    query_id: str,
    *,
    closest: Id | Ids | None = None,
    found: Id | None = None,
    skip: bool = False,
    respondent: str | None = None,
    time_taken: Seconds | None = None,
) -> Operation[pb.Search]:
    """Answers a query with one of `closest`, `found` and `skip`. Sent twice, it counts once."""
    request = pb.SubmitAnswerRequest(
        search_id=search_id,
        query_id=query_id,
        closest=id_texts(closest),
        found=_text(found),
        skip=skip,
        respondent=_text(respondent),
        time_taken=to_duration(time_taken),
    )
    return _search("SubmitAnswer", request)


def undo_answer(search_id: str, query_id: str) -> Operation[pb.Search]:
    """Takes back the answer to `query_id`, which must be the last one answered."""
    return _search("UndoAnswer", pb.UndoAnswerRequest(search_id=search_id, query_id=query_id))


def update_search(
    search_id: str,
    *,
    where: Where | None = None,
    exclude: Id | Ids | None = None,
    choices: int | None = None,
    votes: int | None = None,
) -> Operation[pb.Search]:
    """Replaces the settings that are given, and keeps the answers. `where={}` drops the filter."""
    update = pb.UpdateSearchRequest
    request = update(
        search_id=search_id,
        where=None if where is None else update.Conditions(conditions=to_conditions(where)),
        exclude=None if exclude is None else update.Ids(ids=id_texts(exclude)),
        choices=choices,
        votes=votes,
    )
    return _search("UpdateSearch", request)


def end_search(search_id: str, *, target: Id | None = None) -> Operation[pb.Search]:
    """Gives up. Name the target if the person reached it another way: the catalog learns."""
    return _search("EndSearch", pb.EndSearchRequest(search_id=search_id, target=_text(target)))


def list_searches(
    catalog: str | None = None,
    *,
    state: str | None = None,
    labels: Mapping[str, str] | None = None,
    respondent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Operation[list[SearchSnapshot]]:
    """The searches that pass every filter given, with their history: by catalog, oldest first."""
    request = listing_request(catalog, state, labels, respondent, since, until)
    pages = yield from all_pages(SearchServiceStub, "ListSearches", request)
    return [SearchSnapshot(search) for page in pages for search in page.searches]


def listing_request(
    catalog: str | None,
    state: str | None,
    labels: Mapping[str, str] | None,
    respondent: str | None,
    since: datetime | None,
    until: datetime | None,
) -> pb.ListSearchesRequest:
    return pb.ListSearchesRequest(
        catalog=catalog or "",
        state=to_enum(pb.SearchState.DESCRIPTOR, state),
        labels=labels,
        respondent=_text(respondent),
        start_time=to_timestamp(since),
        end_time=to_timestamp(until),
        page_size=1000,
    )


def delete_search(search_id: str) -> Operation[None]:
    """Deletes a search, and takes its answers out of all later learning."""
    yield _call("DeleteSearch", pb.DeleteSearchRequest(search_id=search_id), deletes=True)


def _search(method: str, request: Message) -> Operation[pb.Search]:
    search: pb.Search = yield _call(method, request)
    return search


def _text(optional_id: Id | None) -> str:
    return "" if optional_id is None else id_text(optional_id)
