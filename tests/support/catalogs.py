"""A small catalog that tests know the truth about."""

from dataclasses import dataclass

import numpy as np

from warmer.people import EXACT
from warmer.testing import SimulatedPerson

COLOURS = ("red", "green", "blue")


@dataclass
class Cloud:
    name: str
    ids: list[str]
    vectors: np.ndarray
    metadata: list[dict]

    def upload(self, client, **options):
        given = {"ids": self.ids, "vectors": self.vectors, "metadata": self.metadata}
        return client.create_catalog(self.name, **given | options)

    def person(self, habits=EXACT, seed=0):
        return SimulatedPerson(self.ids, self.vectors, habits, seed=seed)


def make_cloud(name, size=300, dimensions=4, seed=0):
    return Cloud(
        name,
        ids=[f"item-{row}" for row in range(size)],
        vectors=np.random.default_rng(seed).normal(size=(size, dimensions)).astype(np.float32),
        metadata=[{"price": row, "colour": COLOURS[row % 3]} for row in range(size)],
    )


def shown(search):
    return [item.id for item in search.query.items]
