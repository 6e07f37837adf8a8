"""Faults under traffic, and then the history checked against the model."""

import random
from collections import Counter
from dataclasses import dataclass

from tests.faults import history
from tests.faults.traffic import Traffic
from tests.support.catalogs import make_cloud


@dataclass
class Verdict:
    answers: int
    """Different answers that were acknowledged."""
    faults: Counter
    outcomes: Counter
    violations: list[str]


def trial(rig, faults, *, seed, answers=0, between=20, pause=0.0):
    """Goes through the faults, shuffled, at least once and until enough answers are in.

    The seed fixes the order of the faults and what each person means to do, but not the timing.
    """
    rng, cloud, injected = random.Random(seed), make_cloud("trial", size=500), Counter()
    with rig.replicas[0].client() as client:
        cloud.upload(client)
    with Traffic([door.address for door in rig.doors], cloud, seed, pause) as traffic:
        traffic.wait_for(between)
        while not injected or len(traffic.acknowledged) < answers:
            for fault in rng.sample(faults, len(faults)):
                traffic.fault = fault.__name__
                fault(rig, rng)
                injected[fault.__name__] += 1
                traffic.wait_for(between)
                if len(injected) == len(faults) and len(traffic.acknowledged) >= answers:
                    break
    with rig.replicas[-1].client(timeout=120) as client:
        searches = [search.message for search in client.list_searches()]
        violations = list(history.violations(traffic.calls, map(history.stored, searches)))
        if searches:
            violations += _learning_violations(searches, client.learn(cloud.name))
    outcomes = Counter(call.outcome for call in traffic.calls)
    return Verdict(len(traffic.acknowledged), injected, outcomes, violations)


def _learning_violations(searches, report):
    """The learner's log must hold each finished search once, as it stands."""
    finished = [search for search in searches if search.HasField("result")]
    picks = sum(
        search.result.id not in screen.shown and bool(answer.closest)
        for search in finished
        for screen in search.history
        for answer in screen.answers
    )
    if (report.searches, report.picks) != (len(finished), picks):
        yield (
            f"miscounted: the log has {report.picks} picks from {report.searches} searches, "
            f"and should have {picks} from {len(finished)}"
        )
