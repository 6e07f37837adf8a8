"""Erases respondents from a catalog's searches and log. It can be cut off and run again."""

from collections.abc import Mapping
from functools import partial

from warmer.v1 import search_pb2 as pb
from warmer_server.service.backend import Backend
from warmer_server.service.contention import Attempts
from warmer_server.service.learning import lessons, upkeep
from warmer_server.service.searches import states
from warmer_server.store.learning import LearningStore
from warmer_server.store.searches import Loaded
from warmer_server.store.v1.records_pb2 import CatalogRecord, SearchRecord


def erase(backend: Backend, head: CatalogRecord, erasures: Mapping[str, str]) -> None:
    store, respondents = backend.learning(head), set(erasures.values())
    for search in backend.searches.scan(head.incarnation):
        _erase_from_search(backend, search, respondents)
    upkeep.collect(backend)
    for entry in store.entries():
        if entry.batch and respondents.intersection(entry.lesson.respondents):
            upkeep.rewrite(backend, head, partial(_part_without, store, entry.name, respondents))
    if backend.catalogs.latest(head):
        store.finish_erasures(erasures)


def _erase_from_search(backend: Backend, loaded: Loaded | None, respondents: set[str]) -> None:
    attempts = Attempts("search")
    while loaded and respondents & states.respondents_of(search := loaded.record):
        attempts.begin()
        if _is_theirs_alone(search, respondents, backend.now()):
            is_done = backend.searches.delete(loaded)
        else:
            _take_out(search, respondents)
            is_done = backend.searches.save(loaded)
        loaded = None if is_done else backend.searches.find(search.id)


def _is_theirs_alone(search: SearchRecord, respondents: set[str], now: int) -> bool:
    """Then what was sought is about them too. But others may yet answer a search that is open."""
    voters = {vote.respondent for query in search.queries for vote in query.votes}
    if search.settings.respondent:
        return voters | {search.settings.respondent} <= respondents
    return voters <= respondents and states.state_at(search, now) not in states.WAITING


def _take_out(search: SearchRecord, respondents: set[str]) -> None:
    if search.settings.respondent in respondents:
        search.settings.respondent = ""
    for query in search.queries:
        for place in reversed(range(len(query.votes))):
            if query.votes[place].respondent in respondents:
                del query.votes[place]
    claims = (vote.found for vote in search.queries[-1].votes if vote.HasField("found"))
    if search.state == pb.SEARCH_STATE_FOUND and search.target not in claims:
        search.state = pb.SEARCH_STATE_GIVEN_UP
        search.ClearField("target")
        del search.guesses[:]


def _part_without(store: LearningStore, name: str, respondents: set[str]) -> upkeep.Lessons:
    """An emptied part stays, with its receipt, so that sending its batch again restores nothing."""
    [lesson] = store.lessons([name])
    return {} if lesson is None else {name: lessons.without(lesson, respondents)}
