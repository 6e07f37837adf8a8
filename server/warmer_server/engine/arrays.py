"""Names for the arrays that the engine passes around."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]

Slots = NDArray[np.int64]
"""Items by their row in a catalog. An item keeps its slot for good, even once deleted."""

Arrays = Mapping[str, NDArray[Any]]
"""Named numeric arrays: the one form in which the engine's work is saved and shared."""
