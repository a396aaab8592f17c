"""Intervals for the height of a curve whose width is estimated too, as in serial dependence.

At a height of 0 the width is free to fit the noise, so a profile interval would exclude 0 in one
fit in five. By Davies's (1987) bound over the range of widths, 5% false alarms need a likelihood
ratio of 6.6 in place of 3.84. That is asked only of 0: well away from it the width is determined.
"""

import numpy as np

from imm.arrays import Floats
from imm.fitting.ml.objective import Space
from imm.fitting.ml.profile import DROP
from imm.fitting.ml.quantities import Quantities

_WIDER = np.sqrt(6.6 / (2 * DROP))


def allowing_for_widths(
    space: Space, quantities: Quantities, points: Floats, intervals: Floats
) -> Floats:
    """`intervals` are (group, quantity, end). Those that cannot exclude 0 come to cover it."""
    design = space.design
    heights = [name for name, width in design.model.widths.items() if width in design.matrices]
    if not heights:
        return intervals
    estimates = quantities.all_at(points, space.everyone)[0].T[..., None]
    wider = estimates + (intervals - estimates) * _WIDER
    doubtful = (intervals * estimates > 0) & (wider * estimates < 0)
    return np.where(doubtful & np.isin(quantities.owners, heights)[:, None], wider, intervals)
