import numpy as np
import pandas as pd
import pytest

import imm
from imm.models.observations import Displays


@pytest.fixture(scope="session")
def experiment():
    """Makes a table of IMM trials in bmm's layout, for three people and two cues."""

    def table(set_sizes=(2, 4), trials=360):
        rng = np.random.default_rng(1)
        sizes = rng.choice(set_sizes, trials)
        absent = np.where(np.arange(1, max(set_sizes)) < sizes[:, None], 0, np.nan)
        colours, distances = (rng.uniform(low, 3.1, absent.shape) + absent for low in (-3.1, 0.3))
        values = {"c": 6, "a": 0.4, "s": 1.5, "kappa": 9}
        error = imm.MODELS["imm"].simulate(values, Displays(sizes, colours, distances), rng).error
        columns = {"ID": np.arange(trials) % 3 + 1, "cue": rng.choice(["early", "late"], trials)}
        columns |= {"set_size": sizes, "error": error}
        for prefix, block in (("col_nt", colours), ("dist_nt", distances)):
            columns |= {f"{prefix}{item}": column for item, column in enumerate(block.T, 1)}
        return pd.DataFrame(columns)

    return table
