"""What the non-target columns are measured from. Swaps to non-targets give it away."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from imm.arrays import Floats
from imm.circular import wrap
from imm.data.options import Choice, Question
from imm.errors import InputError

FRAMES = {
    "target": "non-target minus target",
    "absolute": "the non-target itself, on the same scale as the target",
    "response": "response minus non-target",
    "reversed": "target minus non-target",
}
_LARGE_ERROR = np.radians(35)
_NEAR = np.radians(15)
_ENOUGH_TRIALS = 4000


def relative_colours(frame: str, columns: Floats, error: Floats, target: Floats | None) -> Floats:
    if frame == "absolute":
        if target is None:
            raise InputError("Absolute non-targets need a target column. Name it in `target`.")
        return wrap(columns - target[:, None])
    if frame == "response":
        return wrap(error[:, None] - columns)
    return wrap(columns if frame == "target" else -columns)


def find_frame(
    columns: Floats,
    error: Floats,
    target: Floats | None,
    assumed: str | None,
    given: Mapping[str, Any],
) -> str:
    """`assumed` is the frame that the file's layout implies, if it implies one."""
    if "frame" in given:
        return str(given["frame"])
    rows = np.flatnonzero((np.abs(error) > _LARGE_ERROR) & np.isfinite(columns[:, 0]))
    rows = rows[:: len(rows) // _ENOUGH_TRIALS + 1]
    some_targets = None if target is None else target[rows]
    frames = [frame for frame in FRAMES if frame != "absolute" or target is not None]
    evidence = {
        frame: _swap_evidence(
            error[rows], relative_colours(frame, columns[rows], error[rows], some_targets)
        )
        for frame in frames
    }
    best = max(frames, key=evidence.__getitem__)
    if assumed is None:
        rivals = max(score for frame, score in evidence.items() if frame != best)
        if best in ("target", "absolute") and evidence[best] > max(4, rivals + 3):
            return best
        reason = "The non-target columns could be absolute or relative."
    elif evidence[best] > max(4, evidence[assumed] + 3) or evidence[assumed] < -3.5:
        reason = (
            f"The non-target columns do not seem to hold {FRAMES[assumed]}: read that way, "
            "large errors miss the non-targets."
        )
    else:
        return assumed
    choices = [Choice(FRAMES[frame], {"frame": frame}) for frame in frames]
    raise Question(f"{reason} What frame are they in?", choices, frames.index(best))


def _swap_evidence(error: Floats, colours: Floats) -> float:
    """How far, in standard errors, large errors land on their own trial's non-targets more than
    on another trial's. A deficit counts only if it is gross, since colours can repel a little."""
    if len(error) < 10:
        return 0.0

    def hits(errors: Floats) -> int:
        return int(np.sum(np.abs(wrap(errors[:, None] - colours)) < _NEAR))

    shuffle = np.random.default_rng(0).permutation
    own, chance = hits(error), np.mean([hits(shuffle(error)) for _ in range(8)])
    return 0.0 if chance / 3 < own < chance else float((own - chance) / np.sqrt(chance + 1))
