"""Keeps a catalog's log in step with its searches, and within its bounds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice

from warmer_server.service.backend import Backend
from warmer_server.service.contention import Attempts
from warmer_server.service.learning.lessons import lesson_of_search
from warmer_server.service.limits import Limit
from warmer_server.store.learning import LearningStore, size_of
from warmer_server.store.v1.learning_pb2 import Lesson
from warmer_server.store.v1.records_pb2 import CatalogRecord, OutboxEntry

_AT_ONCE = 200

Lessons = Mapping[str, Lesson | None]


def collect(backend: Backend) -> None:
    """Empties the outboxes into the logs.

    A search's lesson is worked out from its record as it now stands, and is stored under its id.
    So an entry that a crash left unacknowledged is harmless the second time.
    """
    outbox = backend.searches.outbox()
    while entries := list(islice(outbox, 10 * _AT_ONCE)):
        by_catalog: dict[tuple[str, str], list[OutboxEntry]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: entry.revision):
            by_catalog[entry.catalog, entry.incarnation].append(entry)
        for (name, incarnation), news in by_catalog.items():
            catalog = CatalogRecord(name=name, incarnation=incarnation)
            for start in range(0, len(news), _AT_ONCE):
                ids = [entry.search_id for entry in news[start : start + _AT_ONCE]]
                rewrite(backend, catalog, partial(_lessons_of, backend, incarnation, ids))
        backend.searches.acknowledge(entries)


def trim(backend: Backend, head: CatalogRecord) -> None:
    """Drops the comparisons that are past their retention, and the oldest of a log too long."""
    store = backend.learning(head)
    cutoff = backend.now() - head.settings.retention.ToMilliseconds()
    while names := store.parts_added_before(cutoff) or list(_excess(backend, store)):
        if not rewrite(backend, head, partial(dict.fromkeys, names)):
            return


def rewrite(backend: Backend, catalog: CatalogRecord, decide: Callable[[], Lessons]) -> bool:
    """Sets or removes the lessons that `decide` gives. False if the catalog has been deleted."""
    attempts = Attempts("the log of catalog", catalog.name)
    while backend.catalogs.latest(catalog):
        attempts.begin()
        if backend.learning(catalog).rewrite(decide):
            return True
    return False


def _lessons_of(backend: Backend, incarnation: str, search_ids: list[str]) -> Lessons:
    searches = (loaded.record for loaded in backend.searches.find_all(search_ids))
    # A request id can start a search again, in another catalog, once the first has been deleted.
    ours = {each.id: lesson_of_search(each) for each in searches if each.incarnation == incarnation}
    return dict.fromkeys(search_ids) | ours


def _excess(backend: Backend, store: LearningStore) -> Iterator[str]:
    """The names of the oldest few lessons that there is no room for."""
    excess = store.tally().size - backend.limits[Limit.LOG_PICKS]
    entries = islice(store.entries(), _AT_ONCE)
    while excess > 0 and (entry := next(entries, None)):
        excess -= size_of(entry.lesson)
        yield entry.name
