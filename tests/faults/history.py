"""What clients were told, and the small model that it must fit.

The model: a query is open, then answered, then perhaps undone, and never goes back. A call that
was acknowledged took effect, one that was refused did not, and one that was cut short may have.
Since every call names its query, that settles what each search must hold in the end.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

OK = "OK"
CUT_SHORT = {
    *("UNAVAILABLE", "DEADLINE_EXCEEDED"),
    *("STORE_UNAVAILABLE", "STORE_FULL", "CATALOG_LOADING", "CONTENDED", "OVERLOADED"),
}
# Right only for a call that raced another.
REFUSALS = {"ANSWER_CONFLICT", "QUERY_NOT_FOUND", "NOT_LAST_ANSWER", "SEARCH_ENDED"}


@dataclass(frozen=True)
class Start:
    request_id: str


@dataclass(frozen=True)
class Answer:
    query_id: str
    respondent: str
    closest: tuple[str, ...] = ()
    found: str = ""


@dataclass(frozen=True)
class Undo:
    query_id: str


@dataclass(frozen=True)
class Screen:
    query_id: str
    number: int
    shown: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    """One try at an operation, and what came back."""

    request_id: str
    """Of the search that it is about."""
    operation: Start | Answer | Undo
    outcome: str
    raced: bool = False
    screen: Screen | None = None
    fault: str = ""
    """The latest to have begun when the call ended."""


@dataclass(frozen=True)
class Stored:
    """A search as it is read back in the end."""

    request_id: str
    screens: list[Screen]
    answers: list[Answer]


def stored(search):
    """From a `warmer.v1.Search` with its history."""
    return Stored(
        search.labels["request"],
        [Screen(s.query_id, n, tuple(s.shown)) for n, s in enumerate(search.history, 1)],
        [
            Answer(screen.query_id, answer.respondent, tuple(answer.closest), answer.found)
            for screen in search.history
            for answer in screen.answers
        ],
    )


def violations(calls, searches):
    """Every way in which the calls and the stored searches break the model, as sentences."""
    calls_about, copies_of = defaultdict(list), defaultdict(list)
    for call in calls:
        calls_about[call.request_id].append(call)
    for search in searches:
        copies_of[search.request_id].append(search)
    for request_id in calls_about | copies_of:
        yield from _violations_in_one(request_id, calls_about[request_id], copies_of[request_id])


def _violations_in_one(request_id, calls, copies):
    done = {call.operation: call.fault for call in calls if call.outcome == OK}
    maybe_done = {call.operation for call in calls if call.outcome not in REFUSALS}
    answers = [answer for search in copies for answer in search.answers]
    screens = [screen for search in copies for screen in search.screens]

    if Start(request_id) in done and not copies:
        yield f"lost: the search of request {request_id}"
    if len(copies) > 1:
        yield f"doubled: the search of request {request_id}"
    for operation, fault in done.items():
        match operation:
            case Answer(query_id) if operation not in answers and Undo(query_id) not in maybe_done:
                yield f"lost: {operation}, after {fault}"
            case Undo(query_id) if any(screen.query_id == query_id for screen in screens):
                yield f"lost: {operation}, after {fault}"
    for (query_id, who), count in Counter((a.query_id, a.respondent) for a in answers).items():
        if count > 1:
            yield f"doubled: the answer of {who} to query {query_id}"
    for answer in set(answers) - maybe_done:
        yield f"invented: {answer}"

    told = {call.screen for call in calls if call.screen}
    for query_id, count in Counter(screen.query_id for screen in told.union(screens)).items():
        if count > 1:
            yield f"changed: the items or the place of query {query_id}"
    for call in calls:
        if not _has_a_right_status(call):
            yield f"wrong status: {call.outcome} for {call.operation}, after {call.fault}"


def _has_a_right_status(call):
    if call.outcome == "CANCELLED":  # gRPC's own, for a call that arrives just as a server stops.
        return call.fault == "terminate_server"
    return call.outcome in {OK, *CUT_SHORT, *(REFUSALS if call.raced else ())}
