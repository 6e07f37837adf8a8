"""A small catalog whose vectors are misleading, and simulated people who see it otherwise."""

from dataclasses import dataclass

import numpy as np

from warmer import Comparison
from warmer.people import Person
from warmer.testing import SimulatedPerson

CAREFUL = Person(sharpness=20, lapse=0.02)


@dataclass
class World:
    name: str
    ids: list[str]
    vectors: np.ndarray
    """People heed only the first two dimensions, which are the narrowest."""

    @property
    def perceived(self):
        return self.vectors[:, :2]

    def upload(self, client, **options):
        """With automatic fits off, so that a test decides when each happens."""
        given = {"ids": self.ids, "vectors": self.vectors, "learn": False}
        return client.create_catalog(self.name, **given | options)

    def person(self, seed=0):
        return SimulatedPerson(self.ids, self.perceived, CAREFUL, seed=seed)

    def search(self, client, target, **options):
        """Plays a search to its end."""
        search = client.start_search(self.name, **{"choices": 4, "seed": target} | options)
        return self.person(seed=target).play(search, self.ids[target])

    def comparisons(self, count, seed=0, respondents=(None,), habits=CAREFUL):
        """Answers to random questions of four items, which the respondents take in turn."""
        rng, answers = np.random.default_rng(seed), []
        for row in range(count):
            anchor, *items = rng.choice(len(self.ids), 5, replace=False)
            distances = np.linalg.norm(self.perceived[items] - self.perceived[anchor], axis=1)
            shown = [self.ids[item] for item in items]
            closest = [shown[place] for place in habits.choose(distances, rng)]
            who = respondents[row % len(respondents)]
            answers.append(Comparison(self.ids[anchor], shown, closest, who))
        return answers

    def agreement(self, catalog_data):
        """How often an export's vectors put a triplet in the order that people see."""
        rows = [catalog_data.ids.index(item_id) for item_id in self.ids]
        a, b, c = np.random.default_rng(0).integers(len(rows), size=(3, 3000))

        def order(points):
            distances = np.linalg.norm(points[[b, c]] - points[a], axis=2)
            return distances[0] < distances[1]

        return np.mean(order(catalog_data.vectors[rows]) == order(self.perceived))


def make_world(name, size=60):
    vectors = np.random.default_rng(0).normal(size=(size, 6)) * [1, 1, 2, 2, 2, 2]
    return World(name, [f"item-{row}" for row in range(size)], vectors.astype(np.float32))
