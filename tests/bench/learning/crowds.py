"""Groups of simulated people, by name. All but the first two go by `perceived`."""

from dataclasses import dataclass

import numpy as np

from warmer import Comparison
from warmer.people import BLURRY, Person
from warmer.testing import SimulatedPerson

KINDS = ("exact", "blurry", "human", "gaussian", "personal")
SIZE = 50


@dataclass(frozen=True, kw_only=True)
class GaussianPerson(Person):
    """Misjudges every distance by the same absolute amount, which the answer model denies."""

    deviation: float

    def choose(self, distances, rng):
        return [int(np.argmin(distances + rng.normal(0, self.deviation, len(distances))))]


def crowd(dataset, kind, seed):
    """Named people of one kind."""
    rng = np.random.default_rng(seed)
    return {f"{kind}-{number}": _person(dataset, kind, rng) for number in range(SIZE)}


def _person(dataset, kind, rng):
    seed, seen, habits = int(rng.integers(1 << 62)), dataset.perceived, BLURRY
    if kind == "gaussian":
        typical_distance = np.sqrt(2 * seen.var(axis=0).sum())
        habits = GaussianPerson(deviation=0.15 * typical_distance)
    elif kind == "personal":
        seen = seen * rng.lognormal(0, 0.3, seen.shape[1])
    elif kind == "clicker":
        habits = Person(lapse=1)
    else:
        return dataset.person(kind, seed)
    return SimulatedPerson(dataset.ids, seen, habits, seed=seed)


def answers(dataset, anchors, screens, rng):
    """How the human person answers questions, which are given as rows of the dataset."""
    ids, seen = dataset.ids, dataset.perceived
    for anchor, rows in zip(anchors, screens, strict=True):
        (place,) = BLURRY.choose(np.linalg.norm(seen[rows] - seen[anchor], axis=1), rng)
        yield Comparison(ids[anchor], [ids[row] for row in rows], ids[rows[place]])


def random_answers(dataset, count, rng):
    """To questions of an anchor and eight other items, all drawn evenly."""
    rows = [rng.choice(len(dataset.ids), 9, replace=False) for _ in range(count)]
    return answers(dataset, [row[0] for row in rows], [row[1:] for row in rows], rng)
