"""What a stored search's fields add up to."""

from warmer.errors import Reason, WarmerError
from warmer.v1 import search_pb2 as pb
from warmer_server.store.searches import expiry_of
from warmer_server.store.v1.records_pb2 import CatalogRecord, QueryRecord, SearchRecord, VoteRecord

WAITING = (pb.SEARCH_STATE_OPEN, pb.SEARCH_STATE_NO_CANDIDATES)


def name_of(state: pb.SearchState.ValueType) -> str:
    return pb.SearchState.Name(state).removeprefix("SEARCH_STATE_").lower()


def state_at(search: SearchRecord, now: int) -> pb.SearchState.ValueType:
    """Expiry takes no write, so that it needs no job and cannot race an answer."""
    is_expired = search.state == pb.SEARCH_STATE_OPEN and now >= expiry_of(search)
    return pb.SEARCH_STATE_EXPIRED if is_expired else search.state


def is_past_retention(search: SearchRecord, catalog: CatalogRecord, now: int) -> bool:
    is_old = now >= search.update_time + catalog.settings.retention.ToMilliseconds()
    return is_old and state_at(search, now) != pb.SEARCH_STATE_OPEN


def check_going(search: SearchRecord, now: int) -> None:
    """Raises unless the search is open, or only waits for a filter that some item passes."""
    if state_at(search, now) not in WAITING:
        raise ended(search, now)


def ended(search: SearchRecord, now: int) -> WarmerError:
    state = state_at(search, now)
    if state == pb.SEARCH_STATE_EXPIRED:
        idle = f"{search.settings.ttl.ToMilliseconds() / 1000:g} s"
        message = f"the search expired after {idle} without an answer; start a new one"
        return WarmerError(Reason.SEARCH_EXPIRED, message)
    words = name_of(state).replace("_", " ")
    return WarmerError(Reason.SEARCH_ENDED, f"the search has ended ({words})")


def open_query(search: SearchRecord) -> QueryRecord | None:
    return search.queries[-1] if search.state == pb.SEARCH_STATE_OPEN else None


def last_answered(search: SearchRecord) -> int | None:
    """The place of the query that an undo would take back."""
    recent = reversed(range(len(search.queries))[-2:])
    return next((place for place in recent if search.queries[place].votes), None)


def query_id_text(query_id: int) -> str:
    return f"{query_id:016x}"


def picks_of(vote: VoteRecord, query: QueryRecord) -> tuple[int, ...]:
    """A "found" that the majority did not share still says which shown item is closest."""
    is_claim = vote.HasField("found") and vote.found in query.shown
    return (vote.found,) if is_claim else tuple(vote.picks)


def respondents_of(search: SearchRecord) -> set[str]:
    voters = {vote.respondent for query in search.queries for vote in query.votes}
    return {search.settings.respondent, *voters} - {""}
