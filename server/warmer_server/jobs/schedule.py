"""Runs the background jobs. Every replica does, and each job is safe to run twice at once."""

import logging
import threading
from collections.abc import Callable

from warmer_server.jobs import cleaning, compacting, learning
from warmer_server.service.backend import Backend
from warmer_server.store.topologies import REDIS_ERRORS

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_RUNS: dict[Callable[[Backend], None], float] = {
    compacting.compact_catalogs: 2,
    compacting.trim_logs: 60,
    learning.collect_lessons: 1,
    learning.fit_when_asked: 1,
    learning.fit_catalogs: 2,
    learning.trim_lessons: 60,
    cleaning.empty_trash: 5,
    cleaning.enforce_retention: 60,
    cleaning.sweep_cache: 60,
}


def start_jobs(backend: Backend, stopping: threading.Event) -> None:
    """Gives each job a thread, so that a long one delays no other. Any may be cut off midway."""

    def repeat(job: Callable[[Backend], None], seconds: float) -> None:
        while not stopping.wait(seconds):
            try:
                job(backend)
            except REDIS_ERRORS as error:
                _log.warning("%s is waiting for Redis: %s", job.__name__, error)
            except Exception:
                _log.exception("%s failed, and will run again", job.__name__)

    for job, seconds in _SECONDS_BETWEEN_RUNS.items():
        threading.Thread(target=repeat, args=(job, seconds), daemon=True).start()
