"""Which parameters a design could not estimate with any number of trials."""

import numpy as np

from imm.models.likelihood import CellIndex
from imm.planning.experiment import Experiment
from imm.planning.simulation import simulate

_BLOCKS, _TRIALS = 60, 40
_FLAT = 1e-7


@np.errstate(all="ignore")
def inestimable(design: Experiment) -> tuple[str, ...]:
    """Those that move along a direction in which no trial's likelihood changes.

    Such directions are the null space of the scores, here of blocks of trials from the typical
    participant.
    """
    model, typical = design.true_model, design.typical_by_condition
    people = {name: np.tile([each[name] for each in typical], (_BLOCKS, 1)) for name in model.names}
    trials = simulate(design, model, people, _TRIALS, design.rng(4))
    index = np.arange(_BLOCKS * len(typical))
    cells = CellIndex(
        of_trial=index.repeat(_TRIALS),
        count=len(index),
        group=index // len(typical),
        free=frozenset(design.reported),
    )
    values = np.array([people[name].ravel() for name in model.names])
    slopes = model.likelihood(trials.displays, trials.responses, cells)(values)[1]
    slopes = np.nan_to_num(slopes * np.where(values, values, 1), posinf=0, neginf=0)
    owners, columns = [], []
    for name in design.reported:
        scores = slopes[model.names.index(name)].reshape(_BLOCKS, -1)
        if max(design.set_sizes) == 1 and all(
            each[name] == model.parameter(name).without_non_targets for each in typical
        ):
            scores = scores * 0  # a fit holds it at this very value, so it misleads no other
        own = scores.T if name in design.by_condition else [scores.sum(axis=1)]
        owners += [name] * len(own)
        columns += [each / max(np.linalg.norm(each), 1e-3) for each in own]
    _, sizes, directions = np.linalg.svd(np.transpose(columns), full_matrices=False)
    moves = np.linalg.norm(directions[sizes < _FLAT], axis=0) > 1e-3
    return tuple(dict.fromkeys(name for name, flat in zip(owners, moves, strict=True) if flat))
