"""What the benchmarks share: catalogs from files, simulated people, a server, and a table."""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from warmer.people import BLURRY, EXACT, SLOPPY
from warmer.testing import SimulatedPerson, throwaway_server

CAP = 200
"""A search that takes longer counts as this many screens."""

PEOPLE = {
    "exact": EXACT,
    "sloppy": SLOPPY,
    "blurry": BLURRY,
    "human": BLURRY,  # But they go by `perceived`, which the searcher never sees.
    "overlooking": replace(SLOPPY, overlook=0.1),
    "ranking": replace(BLURRY, picks=3),
}


@dataclass(frozen=True)
class Dataset:
    """An .npz file with `ids` and `vectors`, and perhaps `demand` and `perceived`."""

    name: str
    ids: list[str]
    vectors: np.ndarray
    demand: np.ndarray
    perceived: np.ndarray | None

    @classmethod
    def read(cls, path):
        with np.load(path) as arrays:
            ids = [str(item_id) for item_id in arrays["ids"]]
            demand = arrays.get("demand", np.ones(len(ids))).astype(np.float64)
            return cls(Path(path).stem, ids, arrays["vectors"], demand, arrays.get("perceived"))

    def upload(self, client, name=None, **options):
        given = {"ids": self.ids, "vectors": self.vectors, "demand": self.demand}
        client.create_catalog(name or self.name, **given | options)

    def seen_by(self, person):
        return self.perceived if person == "human" else self.vectors

    def person(self, person, seed):
        return SimulatedPerson(self.ids, self.seen_by(person), PEOPLE[person], seed=seed)

    def targets(self, count, seed):
        """Ids, drawn from the demand."""
        rng = np.random.default_rng(seed)
        rows = rng.choice(len(self.ids), count, p=self.demand / self.demand.sum())
        return [self.ids[row] for row in rows]


@contextmanager
def bench_server(*flags):
    """A real server. Its data goes to memory if it can, since a disk would only slow the run."""
    memory = Path("/dev/shm")
    with (
        tempfile.TemporaryDirectory(dir=memory if memory.is_dir() else None) as folder,
        throwaway_server(f"--data-dir={folder}", *flags) as server,
    ):
        yield server


def mean_and_error(values):
    return np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))


def with_error(values):
    return "{:.2f} ± {:.2f}".format(*mean_and_error(values))


def print_header(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
