import numpy as np
import pandas as pd
import pytest

import imm
from benchmarks.synthetic import random_displays
from imm.data.trials import Trials
from imm.models.registry import MODELS


def _simulate(model, values, people=1, each=120, seed=0):
    rng, count = np.random.default_rng(seed), people * each
    displays = random_displays(np.resize([1, 2, 4, 6], count), rng)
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
