"""Turns vectors as users give them into points that float32 arithmetic can work with."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from warmer_server.engine.arrays import Floats

# Keeps the square of any distance finite in float32, however far out a later item lands.
_REACH = 1e15


@dataclass(frozen=True, eq=False)
class Frame:
    """A shift and a scale that put a cloud at the origin, with a typical radius of 1.

    Every policy is scale-free, so this changes no answer. It only keeps values near 1e20 from
    overflowing, values near 1e-20 from vanishing, and a distant cloud from cancelling.
    """

    cosine: bool
    center: NDArray[np.float64]
    radius: float

    @classmethod
    def around(cls, sample: NDArray[Any], *, cosine: bool = False) -> Self:
        """Fits the frame to some of a catalog's vectors, by medians, to ignore outliers."""
        cloud = _directions(sample) if cosine else sample.astype(np.float64)
        center = np.median(cloud, axis=0)
        radii = np.linalg.norm(cloud - center, axis=1)
        return cls(cosine, center, float(np.median(radii[radii > 0])) if radii.any() else 1.0)

    def place(self, vectors: NDArray[Any]) -> Floats:
        points = (_directions(vectors) if self.cosine else vectors) - self.center
        points /= self.radius
        return np.ascontiguousarray(points.clip(-_REACH, _REACH, out=points), np.float32)


def _directions(vectors: NDArray[Any]) -> NDArray[np.float64]:
    wide = vectors.astype(np.float64)
    lengths = np.linalg.norm(wide, axis=1, keepdims=True)
    wide /= np.where(lengths > 0, lengths, 1)
    return wide
