"""A search that can be moved on: each move, then its blocking and its awaited form."""

from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec

from warmer._operations import Operation, searches
from warmer._transport import AwaitingTransport, BlockingTransport
from warmer._wire.values import id_texts
from warmer.errors import Reason, WarmerError
from warmer.snapshot import SearchSnapshot
from warmer.types import Id, Ids, Seconds, State, Where
from warmer.v1 import search_pb2 as pb

Arguments = ParamSpec("Arguments")


def _pick(
    search: SearchSnapshot,
    *ids: Id | Ids,
    respondent: str | None = None,
    time_taken: Seconds | None = None,
) -> Operation[pb.Search]:
    """Says which shown item is closest to the target, or ranks several, closest first."""
    closest = [text for given in ids for text in id_texts(given)]
    return _answer(search, closest=closest, respondent=respondent, time_taken=time_taken)


def _found(
    search: SearchSnapshot,
    id: Id,
    *,
    respondent: str | None = None,
    time_taken: Seconds | None = None,
) -> Operation[pb.Search]:
    """Says that this is the target."""
    return _answer(search, found=id, respondent=respondent, time_taken=time_taken)


def _skip(
    search: SearchSnapshot, *, respondent: str | None = None, time_taken: Seconds | None = None
) -> Operation[pb.Search]:
    """Asks for other items, and says nothing about these."""
    return _answer(search, skip=True, respondent=respondent, time_taken=time_taken)


def _answer(search: SearchSnapshot, **answer: Any) -> Operation[pb.Search]:
    if search.done:
        reason = Reason.SEARCH_EXPIRED if search.state == State.EXPIRED else Reason.SEARCH_ENDED
        raise WarmerError(reason, f"the search has ended ({search.state}), so no query is open")
    return searches.submit_answer(search.id, search.message.query.id, **answer)


def _undo(search: SearchSnapshot) -> Operation[pb.Search]:
    """Takes back the last answer, even a mistaken `found`."""
    if not search.message.last_answered_query_id:
        raise WarmerError(Reason.NOT_LAST_ANSWER, "the search has no answer to take back")
    return searches.undo_answer(search.id, search.message.last_answered_query_id)


def _update(
    search: SearchSnapshot,
    *,
    where: Where | None = None,
    exclude: Id | Ids | None = None,
    choices: int | None = None,
    votes: int | None = None,
) -> Operation[pb.Search]:
    """Replaces the settings that are given, and keeps the answers. `where={}` drops the filter."""
    return searches.update_search(
        search.id, where=where, exclude=exclude, choices=choices, votes=votes
    )


def _end(search: SearchSnapshot, target: Id | None = None) -> Operation[pb.Search]:
    """Gives up. Name the target if the person reached it another way: the catalog learns."""
    return searches.end_search(search.id, target=target)


def _refresh(search: SearchSnapshot) -> Operation[pb.Search]:
    """Catches up with answers that were given elsewhere."""
    return searches.next_query(search.id)


def _blocking(
    move: Callable[Concatenate[SearchSnapshot, Arguments], Operation[pb.Search]],
) -> Callable[Concatenate["Search", Arguments], "Search"]:
    @wraps(move)
    def method(self: "Search", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> "Search":
        self.message = self._transport.run(partial(move, self, *args, **kwargs))
        return self

    return method


def _awaiting(
    move: Callable[Concatenate[SearchSnapshot, Arguments], Operation[pb.Search]],
) -> Callable[Concatenate["AsyncSearch", Arguments], Coroutine[Any, Any, "AsyncSearch"]]:
    @wraps(move)
    async def method(
        self: "AsyncSearch", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> "AsyncSearch":
        self.message = await self._transport.run(partial(move, self, *args, **kwargs))
        return self

    return method


class Search(SearchSnapshot):
    """A search that its methods move on, in place."""

    def __init__(self, message: pb.Search, transport: BlockingTransport) -> None:
        super().__init__(message)
        self._transport = transport

    pick = _blocking(_pick)
    found = _blocking(_found)
    skip = _blocking(_skip)
    undo = _blocking(_undo)
    update = _blocking(_update)
    end = _blocking(_end)
    refresh = _blocking(_refresh)


class AsyncSearch(SearchSnapshot):
    """A `Search` whose methods are awaited."""

    def __init__(self, message: pb.Search, transport: AwaitingTransport) -> None:
        super().__init__(message)
        self._transport = transport

    pick = _awaiting(_pick)
    found = _awaiting(_found)
    skip = _awaiting(_skip)
    undo = _awaiting(_undo)
    update = _awaiting(_update)
    end = _awaiting(_end)
    refresh = _awaiting(_refresh)
