import numpy as np
import pandas as pd
import pytest

import imm
from imm.data.trials import Trials
from imm.models.observations import Displays
from imm.models.registry import MODELS


def _simulate(model, values, people=1, each=120, seed=0):
    rng, count = np.random.default_rng(seed), people * each
    set_size = np.resize([1, 2, 4, 6], count)
    absent = np.where(np.arange(1, 6) < set_size[:, None], 0, np.nan)
    displays = Displays(
        set_size,
        rng.uniform(-np.pi, np.pi, absent.shape) + absent,
        rng.uniform(0.3, np.pi, absent.shape) + absent,
    )
    table = pd.DataFrame(
        {"ID": np.arange(people).repeat(each) + 1, "cond": np.resize([*"aaaabbbb"], count)}
    )
    given = values(table) if callable(values) else values
    return Trials.of(displays, MODELS[model].simulate(given, displays, rng), table)


@pytest.fixture(scope="session")
def simulate():
    """Trials at set sizes 1, 2, 4 and 6. `values` may be a function of the ID and cond table."""
    return _simulate


@pytest.fixture(scope="session")
def study():
    """Five people whose kappa is 4, 6, 8, 10 and 12 in condition a, and twice that in b."""

    def values(table):
        kappa = (2.0 + 2 * table["ID"]) * np.where(table["cond"] == "b", 2, 1)
        return {"kappa": kappa.to_numpy(), "p_mem": 0.85}

    return _simulate("mixture2p", values, people=5, each=400)


@pytest.fixture(scope="session")
def hierarchy(study):
    return imm.fit(study, "mixture2p", "kappa ~ cond + (1 + cond | ID)", method="bayes")
