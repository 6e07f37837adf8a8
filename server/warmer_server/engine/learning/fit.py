"""One fit, from a catalog's log to the verdict on whether its model should change."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from warmer_server.engine.arrays import Floats, Slots
from warmer_server.engine.learning import demand, gate
from warmer_server.engine.learning.choice import calibrate, gaps_between, gaps_in
from warmer_server.engine.learning.comparisons import Comparisons, Finds
from warmer_server.engine.learning.gate import Exposure, Gain
from warmer_server.engine.learning.model import Model
from warmer_server.engine.learning.placing import Site
from warmer_server.engine.learning.respondents import fair_weights, trust_of, voices
from warmer_server.engine.learning.tuning import Tuner
from warmer_server.engine.spaces import BlankSpace, Space, VectorSpace

_FEWEST_ROWS = 50


@dataclass(frozen=True, eq=False)
class Evidence:
    """A catalog as it was given, and all that has been answered about it."""

    space: Space
    demand: Floats
    comparisons: Comparisons
    finds: Finds


class Verdict(NamedTuple):
    """How the new positions and noise compare with the live ones, on the held-out picks."""

    gain: Gain = Gain()
    held_out: int = 0
    live_accuracy: float = 0.0
    new_accuracy: float = 0.0


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model | None = None
    """What should go live. None if nothing proved better than the live model."""
    exposure: Exposure = field(default_factory=Exposure)
    verdict: Verdict = field(default_factory=Verdict)
    demand_gain: Gain = field(default_factory=Gain)
    trust: dict[int, float] = field(default_factory=dict)
    """For each named respondent, the chance that they look before they click."""


def fit(evidence: Evidence, live: Model, exposure: Exposure, rng: np.random.Generator) -> Fit:
    """Learns afresh, and keeps each part that beats the live model's on searches new to both."""
    rows, finds = evidence.comparisons, evidence.finds
    groups, sizes = np.unique(np.concatenate([rows.group, finds.group]), return_counts=True)
    fresh = ~exposure.covers(groups)
    # Knowing nothing is easy to beat, so that takes fewer judges.
    is_blank = isinstance(evidence.space, BlankSpace) and not live.moves_items
    wanted = np.clip(sizes.sum() / (64 if is_blank else 16), 200, 8000)
    most = min(1, len(groups) / 4 / max(fresh.sum(), 1))
    spared = groups[fresh][gate.draw_groups(sizes[fresh], wanted, most, rng)]
    model, verdict, trust = live, Verdict(), dict[int, float]()

    held = np.isin(rows.group, spared)
    if len(np.unique(rows.group[~held])) >= gate.FEWEST_GROUPS and (~held).sum() >= _FEWEST_ROWS:
        new, trust = _fit_answers(evidence.space, rows[~held], rng)
        if held.any():
            verdict = _compare(evidence.space, live, new, rows[held], trust)
        if verdict.gain.is_clear:
            model = replace(model, layout=new.layout, noise=new.noise)

    held, weights = np.isin(finds.group, spared), demand.find_weights(finds, trust)
    popularity = demand.fit_popularity(evidence.demand, finds[~held], weights[~held])
    rises = demand.log_chances(Model(popularity=popularity).demand(evidence.demand), finds[held])
    rises -= demand.log_chances(live.demand(evidence.demand), finds[held])
    demand_gain = Gain.of(rises, weights[held], finds.group[held])
    if demand_gain.is_clear:
        model = replace(model, popularity=popularity)

    seen = Exposure(max(int(groups.max(initial=-1)), exposure.through), np.sort(spared))
    return Fit(None if model is live else model, seen, verdict, demand_gain, trust)


def _fit_answers(
    space: Space, rows: Comparisons, rng: np.random.Generator
) -> tuple[Model, dict[int, float]]:
    """The positions and noise that suit these picks best, and the trust that goes with them."""
    site = Site.of(space, rows, rng)
    tuner = Tuner(site.terrain, rows.renumbered(site.items), rng)
    tests, trust = rows[tuner.tests], tuner.crowd.named(rows)
    noise, given_score = calibrate(gaps_in(space, tests), tests.sizes, tuner.weights)
    if tuner.best.score > given_score:
        return Model(site.layout(tuner.members()), tuner.best.noise), trust
    return Model(noise=noise), trust


def _compare(
    space: Space, live: Model, new: Model, rows: Comparisons, trust: dict[int, float]
) -> Verdict:
    weights = fair_weights(trust_of(rows.respondent, trust), voices(rows.respondent, rows.group))
    old_gaps, new_gaps = _gaps(space, live, rows), _gaps(space, new, rows)
    rises = gate.log_chances(new_gaps, rows, new.noise) - gate.log_chances(
        old_gaps, rows, live.noise
    )
    return Verdict(
        Gain.of(rises, weights, rows.group),
        len(rows),
        gate.accuracy(old_gaps, weights),
        gate.accuracy(new_gaps, weights),
    )


def _gaps(space: Space, model: Model, rows: Comparisons) -> Floats:
    if not model.moves_items:
        return gaps_in(space, rows)
    items: Slots = np.flatnonzero(rows.appearances())
    points = model.place(space.points[items] if isinstance(space, VectorSpace) else None, items)
    return gaps_between(points, rows.renumbered(items), model.blur(items))
