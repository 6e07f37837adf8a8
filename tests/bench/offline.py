"""Runs policies on the engine alone, which is far cheaper than through a server."""

import numpy as np

from tests.bench.harness import CAP, PEOPLE
from warmer_server.engine.analysis.simulation import play, screens_until
from warmer_server.engine.frame import Frame
from warmer_server.engine.policies import POLICIES
from warmer_server.engine.policy import Hunt, Pool
from warmer_server.engine.spaces import VectorSpace

ONE_PICK_PEOPLE = ["exact", "sloppy", "blurry", "human"]


def vector_space(dataset):
    sample = dataset.vectors[:: 1 + len(dataset.vectors) // 20_000]
    return VectorSpace(Frame.around(sample).place(dataset.vectors))


def target_rows(dataset, count, seed):
    rows = {item_id: row for row, item_id in enumerate(dataset.ids)}
    return [rows[item_id] for item_id in dataset.targets(count, seed)]


def trials(dataset, person, targets, seed):
    """For each target: itself, a respondent who has it in mind, and the searcher's randomness."""
    seen = dataset.seen_by(person)
    for number, target in enumerate(targets):
        whim, rng = np.random.default_rng([seed, number]).spawn(2)

        def respondent(shown, target=target, whim=whim):
            distances = np.linalg.norm(seen[list(shown)] - seen[target], axis=1)
            return [shown[place] for place in PEOPLE[person].choose(distances, whim)]

        yield target, respondent, rng


class Searcher:
    """One of our policies, with its default settings, ready to search a space."""

    def __init__(self, name, space, demand):
        self.policy, self.space = POLICIES[name](), space
        self.prepared = self.policy.prepare(space)
        self.pool = Pool(np.ones(len(space), bool), demand.astype(np.float32))

    def screens(self, trials, choices, cap=CAP):
        hunt = Hunt(self.space, self.pool, choices, history=())
        return [
            screens_until(target, play(self.policy, self.prepared, hunt, respondent, rng), cap)
            for target, respondent, rng in trials
        ]
