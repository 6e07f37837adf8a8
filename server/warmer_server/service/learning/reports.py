"""The engine's results, as the API gives them."""

import numpy as np

from warmer.v1 import learning_pb2 as pb
from warmer_server.engine.analysis.forecast import Estimate
from warmer_server.engine.learning.fit import Evidence, Fit
from warmer_server.engine.learning.model import Model
from warmer_server.service.learning.questions import USUAL_CHOICES


def of_fit(outcome: Fit, evidence: Evidence, cpu_seconds: float) -> pb.LearnReport:
    verdict, sizes = outcome.verdict, evidence.comparisons.sizes
    report = pb.LearnReport(
        changed=outcome.model is not None,
        picks=len(evidence.comparisons),
        searches=len(evidence.finds),
        held_out=verdict.held_out,
        accuracy_before=verdict.live_accuracy,
        accuracy_after=verdict.new_accuracy,
        gain=_estimate(*verdict.gain),
        demand_gain=_estimate(*outcome.demand_gain),
        # A ranking's later picks are made from fewer items than were shown.
        choices=int(np.quantile(sizes, 0.9, method="higher")) if len(sizes) else USUAL_CHOICES,
    )
    report.cpu_time.FromMilliseconds(int(1000 * cpu_seconds))
    return report


def add_screens(report: pb.LearnReport, before: Estimate, after: Estimate) -> None:
    before = before if report.changed else after
    report.screens_before.CopyFrom(_estimate(before.mean, before.standard_error))
    report.screens_after.CopyFrom(_estimate(after.mean, after.standard_error))


def of_model(model: Model, version: int, picks: int, now: int) -> pb.Model:
    description = pb.Model(
        version=version,
        picks=picks,
        dimensions=model.dimensions,
        sharpness=model.noise.sharpness if model.noise else None,
        lapse=model.noise.lapse if model.noise else None,
        learned_demand=float(model.popularity.shares.sum()) if model.popularity else 0,
    )
    description.create_time.FromMilliseconds(now)
    return description


def _estimate(mean: float, standard_error: float) -> pb.LearnReport.Estimate:
    return pb.LearnReport.Estimate(mean=mean, standard_error=standard_error)
