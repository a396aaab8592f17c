"""The colour wheel: a circle of one lightness and chroma in Oklab (Ottosson, 2020)."""

import math
from functools import cache

# The strongest colours at which the whole circle stays inside sRGB.
_LIGHTNESS, _CHROMA = 0.75, 0.126
_TARGET_HUE = math.radians(250)

_TO_CONES = (
    (0.3963377774, 0.2158037573),
    (-0.1055613458, -0.0638541728),
    (-0.0894841775, -1.291485548),
)
_TO_RGB = (
    (4.0767416621, -3.3077115913, 0.2309699292),
    (-1.2684380046, 2.6097574011, -0.3413193965),
    (-0.0041960863, -0.7034186147, 1.707614701),
)

INK_ON_HUES = "#10151d"


def hue(angle: float) -> str:
    """The colour at an angle from the target's, as #rrggbb."""
    return _hue(round(math.degrees(angle)) % 360)


@cache
def _hue(degrees: int) -> str:
    angle = _TARGET_HUE + math.radians(degrees)
    a, b = _CHROMA * math.cos(angle), _CHROMA * math.sin(angle)
    cones = [(_LIGHTNESS + by_a * a + by_b * b) ** 3 for by_a, by_b in _TO_CONES]
    linear = (sum(w * cone for w, cone in zip(row, cones, strict=True)) for row in _TO_RGB)
    return "#" + "".join(f"{round(255 * _encoded(channel)):02x}" for channel in linear)


def _encoded(linear: float) -> float:
    return 12.92 * linear if linear <= 0.0031308 else 1.055 * linear ** (1 / 2.4) - 0.055
