"""Runs a catalog's fit, and saves its outcome in one step with the catalog's head."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from warmer.errors import WarmerError
from warmer.v1 import learning_pb2 as pb
from warmer_server.engine.learning.fit import Evidence, fit
from warmer_server.engine.learning.gate import Exposure
from warmer_server.engine.learning.model import Model
from warmer_server.engine.learning.outlook import expected_screens
from warmer_server.service.backend import Backend
from warmer_server.service.contention import Attempts
from warmer_server.service.learning import models, reports
from warmer_server.service.learning.lessons import Log
from warmer_server.service.learning.roster import pack_roster
from warmer_server.service.views.sources import Sources
from warmer_server.service.views.view import CatalogView
from warmer_server.store.blobs import blob_key
from warmer_server.store.catalogs import edited
from warmer_server.store.chunked import Bundle
from warmer_server.store.v1.learning_pb2 import ModelRecord, StudyRecord, Tally
from warmer_server.store.v1.records_pb2 import CatalogRecord

_log = logging.getLogger(__name__)

_MODELS_KEPT = 10
# A fit that raises, or takes its process down with it, is not tried for ever.
_MOST_ATTEMPTS = 3


@dataclass
class _State:
    """The two records that a fit changes."""

    head: CatalogRecord
    study: StudyRecord


def refit(backend: Backend, head: CatalogRecord, tally: Tally) -> None:
    """Serves the calls that `tally` counts, with a log that holds at least what it counts.

    Nothing changes until the very end, and then only if nobody else has changed the models.
    """
    store = backend.learning(head)
    tally.attempts, old = store.count("attempts"), store.study()
    draft = _without_unusable_models(head, old, tally)
    has_lost_model = draft.head.model_version != head.model_version
    is_asked = tally.learn_calls > old.tally.learn_calls
    with backend.blobs.staging(head) as stage:
        if old.inputs == _inputs(head, tally) and not has_lost_model:
            draft.study.report.changed, draft.study.report.up_to_date = False, True
        elif tally.attempts - old.tally.attempts > _MOST_ATTEMPTS:
            _log.error("giving up on a fit", extra={"catalog": head.name})
            draft.study.ClearField("report")
            _note_fit(backend, draft.study, inputs="")
        elif head.settings.learn or is_asked or has_lost_model:
            _fit(backend, draft, stage)
        else:
            live = models.numbered(list(draft.study.models), head.model_version)
            draft.study.report.CopyFrom(pb.LearnReport(model=models.describe(live, head)))
            draft.study.inputs = ""
        _save(backend, _State(head, old), draft)


def _without_unusable_models(head: CatalogRecord, old: StudyRecord, tally: Tally) -> _State:
    draft = _State(edited(head), StudyRecord())
    draft.study.CopyFrom(old)
    if old.upload != head.upload:
        draft.study.upload, draft.study.turnover = head.upload, 0
    draft.study.tally.CopyFrom(tally)
    draft.study.tally.erasures.clear()
    if not models.restorable(head, old, tally):
        del draft.study.models[:]
        draft.study.removed_before_models = tally.removed
        draft.head.model_blob, draft.head.model_version = "", 0
    if tally.removed_at_erasure > old.tally.removed:
        draft.head.roster_blob = ""
    return draft


def _inputs(head: CatalogRecord, tally: Tally) -> str:
    return f"{head.upload} {head.latest.number} {head.model_version} {tally.added} {tally.removed}"


def _fit(backend: Backend, draft: _State, stage: Callable[[Bundle], str]) -> None:
    head, study, began = draft.head, draft.study, time.thread_time()
    log = Log.of(backend.learning(head).entries())
    given = _as_given(backend, head)
    comparisons, finds = log.about(given.table.placed, given.table.live)
    evidence = Evidence(given.positions.space, given.everything.demand, comparisons, finds)
    record = models.numbered(list(study.models), head.model_version)
    before = after = _load(backend, head)
    exposure = Exposure(record.through, np.array(record.spared, np.int64))
    rng = np.random.default_rng([study.tally.added, study.tally.removed])

    outcome = fit(evidence, before, exposure, rng)

    report = reports.of_fit(outcome, evidence, time.thread_time() - began)
    head.roster_blob = stage(pack_roster(log, outcome.trust)) if log.respondents else ""
    if outcome.model is not None:
        after = outcome.model
        study.last_version += 1
        record = ModelRecord(
            description=reports.of_model(after, study.last_version, report.picks, backend.now()),
            blob=stage(after.to_arrays()),
            through=outcome.exposure.through,
            spared=outcome.exposure.spared.tolist(),
        )
        study.models.insert(0, record)
        del study.models[_MODELS_KEPT:]
        head.model_blob, head.model_version = record.blob, study.last_version
        _index_ahead(backend, head)
    if head.model_version and head.item_count:
        screens = expected_screens(evidence, given.table.live, before, after, report.choices, rng)
        reports.add_screens(report, *screens)
    report.model.CopyFrom(models.describe(record, head))
    study.report.CopyFrom(report)
    study.cpu_milliseconds = int(1000 * (time.thread_time() - began))
    _note_fit(backend, study, _inputs(head, study.tally))


def _note_fit(backend: Backend, study: StudyRecord, inputs: str) -> None:
    study.inputs, study.fit_time = inputs, backend.now()
    study.turnover = study.tally.added + study.tally.removed


def _index_ahead(backend: Backend, fitted: CatalogRecord) -> None:
    """Spares this server's workers the wait. The snapshot may have changed during the fit."""
    with suppress(WarmerError):
        if (head := backend.catalogs.head(fitted.name)).upload == fitted.upload:
            backend.views.build(edited(head, model_blob=fitted.model_blob))


def _as_given(backend: Backend, head: CatalogRecord) -> CatalogView:
    """With no model, and with no index, which a fit does not need."""
    head = edited(head, model_blob="", model_version=0)
    view = CatalogView.of_snapshot(Sources(backend.blobs, backend.disk), head)
    return view.after(backend.catalogs.changes_since_snapshot(head), head)


def _load(backend: Backend, head: CatalogRecord) -> Model:
    arrays = backend.blobs.read(head, head.model_blob) if head.model_blob else {}
    return Model.from_arrays({name: array.whole() for name, array in arrays.items()})


def _save(backend: Backend, old: _State, draft: _State) -> None:
    store, attempts = backend.learning(draft.head), Attempts("catalog", draft.head.name)
    dropped = {model.blob for model in old.study.models} - {
        model.blob for model in draft.study.models
    }
    commands = [store.saving(draft.study), *(("UNLINK", blob_key(draft.head, b)) for b in dropped)]
    learned = {n: getattr(draft.head, n) for n in ("model_blob", "model_version", "roster_blob")}
    while True:
        attempts.begin()
        head = backend.catalogs.head(draft.head.name)
        # After a replacement, a restoration or another's fit, the verdict is out of date.
        is_same = (head.upload, head.model_version) == (old.head.upload, old.head.model_version)
        if not is_same or store.study() != old.study:
            return
        if backend.catalogs.save(head, edited(head, **learned), commands):
            return
