"""A made-up shop of any size, for measuring speed and memory, never screens."""

import numpy as np

from tests.bench.harness import Dataset

COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "black", "white")
BRANDS = 5000

_CLUSTERS = 500
_TRUE_DIMENSIONS = 16


def made_up_items(count, dimensions, seed=0):
    """Clusters that, like embeddings, fill far fewer dimensions than they have."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((_CLUSTERS, _TRUE_DIMENSIONS), np.float32)
    points = centres[rng.integers(_CLUSTERS, size=count)]
    points += 0.5 * rng.standard_normal(points.shape, np.float32)
    vectors = points @ rng.standard_normal((_TRUE_DIMENSIONS, dimensions), np.float32)
    ids = [f"sku-{row:08}" for row in range(count)]
    return Dataset(f"shop-{count}x{dimensions}", ids, vectors, 1 + rng.pareto(2, count), None)


def made_up_metadata(count, seed=0):
    """About 100 bytes an item."""
    draws = np.random.default_rng(seed).integers(
        [len(COLOURS), BRANDS, 100_000, 10], size=(count, 4)
    )
    return [
        {
            "title": f"Article number {row}",
            "colour": COLOURS[colour],
            "brand": f"brand-{brand}",
            "price": cents / 100,
            "in_stock": stock > 0,
        }
        for row, (colour, brand, cents, stock) in enumerate(draws.tolist())
    ]
