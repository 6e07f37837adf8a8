"""Fits each catalog as its answers accumulate, and at once when a caller asks."""

import logging

from warmer_server.jobs.cleaning import delete_old_searches
from warmer_server.service.backend import Backend
from warmer_server.service.learning import erasure, fitting, models, upkeep
from warmer_server.store.learning import nudges
from warmer_server.store.topologies import REDIS_ERRORS
from warmer_server.store.v1.records_pb2 import CatalogRecord

_log = logging.getLogger(__name__)

# The log must change by a share of its size, so all fits together cost a few times the last one.
_SHARE = 0.4
_FEWEST_PICKS = 200
# How many times its own cost a fit is followed by rest: after such a change, and after any.
_SHORT_REST = 4
_LONG_REST = 100
_LEAST_LONG_REST_MILLISECONDS = 600_000


def collect_lessons(backend: Backend) -> None:
    # A look first, so that an idle server writes nothing.
    if next(backend.searches.outbox(), None):
        with backend.database.lease("collect") as is_ours:
            if is_ours:
                upkeep.collect(backend)


def fit_when_asked(backend: Backend) -> None:
    for name in nudges(backend.database):
        if head := backend.catalogs.find(name):
            _fit_if_due(backend, head)


def fit_catalogs(backend: Backend) -> None:
    for head in backend.catalogs.heads():
        _fit_if_due(backend, head)


def trim_lessons(backend: Backend) -> None:
    for head in backend.catalogs.heads():
        upkeep.trim(backend, head)


def fit_now(backend: Backend, head: CatalogRecord) -> None:
    """Brings the log up to date, so that a call made before now is served in full, and fits."""
    store = backend.learning(head)
    asked = store.tally()
    delete_old_searches(backend, head)
    upkeep.collect(backend)
    upkeep.trim(backend, head)
    if asked.erasures:
        erasure.erase(backend, head, asked.erasures)
    tally = store.tally()
    tally.learn_calls, tally.erase_calls = asked.learn_calls, asked.erase_calls
    if latest := backend.catalogs.latest(head):
        fitting.refit(backend, latest, tally)


def is_due(backend: Backend, head: CatalogRecord) -> bool:
    store = backend.learning(head)
    if not (now := store.tally()).ByteSize():
        return False
    study = store.study()
    then = study.tally
    is_asked = now.learn_calls > then.learn_calls or now.erase_calls > then.erase_calls
    if is_asked or now.erasures or now.removed_at_erasure > then.removed_at_erasure:
        return True
    if study.models and not models.restorable(head, study, now):
        return True
    if not head.settings.learn:
        return False
    turnover = now.added + now.removed - (study.turnover if study.upload == head.upload else 0)
    rest, cost = backend.now() - max(study.fit_time, head.create_time), study.cpu_milliseconds
    if turnover >= max(_FEWEST_PICKS, _SHARE * then.size):
        return rest >= _SHORT_REST * cost
    return turnover > 0 and rest >= max(_LONG_REST * cost, _LEAST_LONG_REST_MILLISECONDS)


def _fit_if_due(backend: Backend, head: CatalogRecord) -> None:
    """One catalog's failure must not hold up the others."""
    try:
        if is_due(backend, head):
            with backend.database.lease(f"fit:{head.incarnation}") as is_ours:
                # Look again: another replica may have just fitted, or a call come during our fit.
                while is_ours and (latest := backend.catalogs.latest(head)):
                    if not is_due(backend, latest):
                        break
                    fit_now(backend, latest)
    except REDIS_ERRORS:
        raise
    except Exception:
        if backend.catalogs.latest(head):
            _log.exception("a fit failed", extra={"catalog": head.name})
