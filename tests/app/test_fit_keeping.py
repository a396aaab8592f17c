"""Ticks and ranges on the Fit page."""

import numpy as np
import pandas as pd

from imm.app.fit import state as change
from tests.app.fit_driver import answered, as_file, load, page_text


def test_ticks_and_ranges_count_live_and_can_be_taken_back():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "id": np.repeat(["007", "7", "9"], 40),
            "phase": np.tile(["practice", "test", "test", "test"], 30),
            "error": rng.vonmises(0, 1, 120),
            "rt": rng.uniform(0.3, 4, 120),
        }
    )
    state = answered(change.fold(load(as_file(table)), "keep", True))
    assert "120 of 120 trials." in page_text(state)
    for control, value in [("0:phase", ""), ("1:id", ""), ("to:rt", "3.0")]:
        state = change.edit(state, f"keep:{control}", value)
    assert state.rules == "phase == 'test' and id != '7' and rt <= 3"
    count = len(table.query(state.rules))
    assert f"{count} of 120 trials." in page_text(state)
    assert state.plan()[0] == []  # a fit would not be of the trials that are ticked

    state = answered(load(as_file(table), change.options_to_try(state, False), state))
    assert state.data.trials == count
    assert state.plan()[0]
    for control, value in [("0:phase", "on"), ("1:id", "on"), ("to:rt", "")]:
        state = change.edit(state, f"keep:{control}", value)
    assert load(as_file(table), change.options_to_try(state, False), state).data.trials == 120
