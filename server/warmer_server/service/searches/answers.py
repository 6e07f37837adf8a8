"""Answering a query, and taking an answer back."""

from collections import Counter

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import search_pb2 as pb
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.checks import bad_request, milliseconds
from warmer_server.service.learning.roster import reliability_of
from warmer_server.service.limits import Limit
from warmer_server.service.searches import privacy, records, states
from warmer_server.service.searches.stepping import advance
from warmer_server.service.views.view import CatalogView
from warmer_server.store.v1.records_pb2 import QueryRecord, SearchRecord, VoteRecord

# Enough that a delayed repeat of an undo still finds its query here.
_UNDOS_REMEMBERED = 64
# Whoever is less reliable than this has a say in a majority only among others like them.
_DOUBTED = 0.5
_FULL_SAY = 1000


def submit_answer(backend: Backend, caller: Caller, request: pb.SubmitAnswerRequest) -> pb.Search:
    if bool(request.closest) + bool(request.found) + request.skip != 1:
        raise bad_request("an answer needs exactly one of closest, found and skip")
    backend.limits.check(Limit.ID_BYTES, len(request.respondent.encode()), "respondent")

    def edit(search: SearchRecord, view: CatalogView) -> bool:
        now = backend.now()
        place = _place_of(search, request.query_id)
        query = search.queries[place]
        vote = _vote(request, search, query, view)
        if request.found:
            vote.found = privacy.slot_of_target(caller, view, search, request.found)
        if _is_repeat(vote, query):
            return False
        if search.settings.votes > 1 and not vote.respondent:
            raise bad_request("this search takes several votes, so an answer needs its respondent")
        is_going = states.state_at(search, now) == pb.SEARCH_STATE_OPEN
        vote.late = not (is_going and place == len(search.queries) - 1)
        if vote.late and not is_going and not query.votes:
            raise states.ended(search, now)
        backend.limits.check(Limit.VOTES, len(query.votes) + 1)
        backend.limits.check(Limit.SEARCH_BYTES, search.ByteSize())
        vote.create_time = now
        _set_trust(backend, view, search, vote)
        query.votes.append(vote)
        if not vote.late:
            close_if_answered(backend, view, search)
        return True

    return records.change(backend, caller, request.search_id, edit)


def close_if_answered(backend: Backend, view: CatalogView, search: SearchRecord) -> bool:
    """Moves past the open query if it has a majority for one target, or all of its votes."""
    votes, needed = search.queries[-1].votes, search.settings.votes
    claims: Counter[int] = Counter()
    total = _FULL_SAY * max(0, needed - len(votes))
    for vote in votes:
        total += (say := 1 if vote.HasField("trust") and vote.trust < _DOUBTED else _FULL_SAY)
        if vote.HasField("found"):
            claims[vote.found] += say
    for target, say in claims.most_common(1):
        if 2 * say > total:
            search.state, search.target = pb.SEARCH_STATE_FOUND, target
            del search.guesses[:]
            search.guesses.add(slot=target, probability=1)
            return True
    if is_answered := len(votes) >= needed:
        advance(backend, view, search)
    return is_answered


def undo_answer(backend: Backend, caller: Caller, request: pb.UndoAnswerRequest) -> pb.Search:
    def edit(search: SearchRecord, view: CatalogView) -> bool:
        if request.query_id in map(states.query_id_text, search.undone):
            return False
        now = backend.now()
        place = _place_of(search, request.query_id)
        if states.state_at(search, now) in (pb.SEARCH_STATE_EXPIRED, pb.SEARCH_STATE_GIVEN_UP):
            raise states.ended(search, now)
        if place != states.last_answered(search):
            why = "is not the last one answered" if search.queries[place].votes else "has no answer"
            message = f"query {request.query_id} {why}; undo last_answered_query_id"
            raise WarmerError(Reason.NOT_LAST_ANSWER, message)
        undone = QueryRecord()
        undone.CopyFrom(search.queries[place])
        del search.queries[place:]
        search.undone[:] = [*search.undone, undone.id][-_UNDOS_REMEMBERED:]
        search.ClearField("target")
        advance(backend, view, search, undone)
        return True

    return records.change(backend, caller, request.search_id, edit)


def _place_of(search: SearchRecord, query_id: str) -> int:
    for place in reversed(range(len(search.queries))):
        if states.query_id_text(search.queries[place].id) == query_id:
            return place
    message = (
        f"the search has no query {quoted(query_id)}; an undo or an update may have withdrawn it, "
        "and NextQuery gives the open one"
    )
    raise WarmerError(Reason.QUERY_NOT_FOUND, message)


def _vote(
    request: pb.SubmitAnswerRequest, search: SearchRecord, query: QueryRecord, view: CatalogView
) -> VoteRecord:
    vote = VoteRecord(respondent=request.respondent or search.settings.respondent)
    if request.HasField("time_taken"):
        vote.milliseconds_taken = milliseconds("time_taken", request.time_taken, least=0)
    shown = {view.table.id_of(slot): slot for slot in query.shown}
    for item_id in request.closest:
        if item_id not in shown:
            message = f"item {quoted(item_id)} is not on the screen of query {request.query_id}"
            raise WarmerError(Reason.NOT_ON_SCREEN, message)
        if shown[item_id] in vote.picks:
            raise bad_request(f"closest names item {quoted(item_id)} twice")
        vote.picks.append(shown[item_id])
    return vote


def _set_trust(backend: Backend, view: CatalogView, search: SearchRecord, vote: VoteRecord) -> None:
    """Only among other voices. Whoever searches alone is judged by that search's own answers."""
    if not (vote.respondent and view.record.roster_blob):
        return
    if search.settings.votes > 1 or states.respondents_of(search) - {vote.respondent}:
        vote.trust = reliability_of(backend, view.record, vote.respondent)


def _is_repeat(vote: VoteRecord, query: QueryRecord) -> bool:
    """Whether this respondent has given this answer before. Raises if they gave another."""
    for earlier in query.votes:
        if earlier.respondent == vote.respondent:
            if _content(earlier) == _content(vote):
                return True
            by = f" by {quoted(vote.respondent)}" if vote.respondent else ""
            message = f"the query was already answered differently{by}; undo that answer first"
            raise WarmerError(Reason.ANSWER_CONFLICT, message)
    return False


def _content(vote: VoteRecord) -> tuple[list[int], int | None]:
    return list(vote.picks), vote.found if vote.HasField("found") else None
