"""A catalog that needs no download, and whose items anyone can picture.

Its vectors are in OKLab (Björn Ottosson, 2020), where distance follows how unlike colours look.
"""

import math
from bisect import bisect
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warmer import Catalog, Client

# About two just-noticeable differences, so that neighbours can be told apart.
_SPACING = 0.038

_LAB_TO_CONES = np.array(
    [
        [1.0, 0.3963377774, 0.2158037573],
        [1.0, -0.1055613458, -0.0638541728],
        [1.0, -0.0894841775, -1.2914855480],
    ]
)
_CONES_TO_RGB = np.array(
    [
        [4.0767416621, -3.3077115913, 0.2309699292],
        [-1.2684380046, 2.6097574011, -0.3413193965],
        [-0.0041960863, -0.7034186147, 1.7076147010],
    ]
)

# Each word holds from its number up to the next.
_LIGHTNESS = {0.0: "very dark", 0.35: "dark", 0.52: "", 0.72: "light", 0.87: "very light"}
_CHROMA = {0.0: "greyish", 0.06: "soft", 0.12: "", 0.19: "vivid"}
_HUE = {
    0.0: "rose",
    15: "red",
    42: "orange",
    80: "yellow",
    115: "green",
    170: "teal",
    215: "blue",
    280: "violet",
    310: "purple",
    335: "pink",
}
# These two go by other names unless they are light.
_SHADED = {"orange": "brown", "yellow": "olive"}
_SHADED_BELOW = 0.65


@dataclass(frozen=True)
class Colours:
    ids: list[str]
    vectors: NDArray[np.float64]
    metadata: list[dict[str, str]]

    def upload(self, client: Client, name: str) -> Catalog:
        return client.create_catalog(name, **vars(self))


def make_colours() -> Colours:
    """The points of an even grid that a screen can show."""
    lightness, tint = np.arange(1, 0.15, -_SPACING), np.arange(-9, 10) * _SPACING
    lab = np.stack(np.meshgrid(lightness, tint, tint), axis=-1).reshape(-1, 3)
    linear = ((lab @ _LAB_TO_CONES.T) ** 3 @ _CONES_TO_RGB.T).round(6)
    showable = ((linear >= 0) & (linear <= 1)).all(axis=1)
    lab, linear = lab[showable], linear[showable]
    rgb = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    ids = ["#" + row.tobytes().hex() for row in np.rint(255 * rgb).astype(np.uint8)]
    metadata = [{"label": _name(*at), "color": code} for code, at in zip(ids, lab, strict=True)]
    return Colours(ids, lab, metadata)


def _name(lightness: float, a: float, b: float) -> str:
    hue = _word(_HUE, math.degrees(math.atan2(b, a)) % 360)
    if lightness < _SHADED_BELOW:
        hue = _SHADED.get(hue, hue)
    tint = [_word(_CHROMA, math.hypot(a, b)), hue] if a or b else ["grey"]
    return " ".join(filter(None, [_word(_LIGHTNESS, lightness), *tint]))


def _word(scale: dict[float, str], value: float) -> str:
    return list(scale.values())[bisect(list(scale), value) - 1]
