"""The Plan page's hand-overs, counts and stored results."""

import pickle

import pandas as pd
import pytest

from imm.app.explore import game
from imm.app.handoffs import ModelSetting
from imm.app.html import text_of
from imm.app.plan import state as change
from imm.app.plan.state import PlanState
from imm.app.plan.view import view
from imm.app.plan.worker import tasks
from imm.progress import finish
from tests.app.test_explore_state import played


def test_a_hand_over_brings_its_own_set_sizes():
    earlier = change.adopt(PlanState(), ModelSetting("sdm", {}, 7))
    assert earlier.form["set_sizes"] == "7"
    observed = game.as_observed(played([0.1], set_size=3))
    assert change.adopt(earlier, ModelSetting("imm", {}, None, observed)).form["set_sizes"] == "3"
    assert change.adopt(earlier, ModelSetting("imm", {})).form["set_sizes"] == "2, 4, 6"


@pytest.mark.parametrize(
    "text, counts",
    [
        ("10,500", [10_500]),
        ("500, 1,000, 10,500", [500, 1000, 10_500]),
        ("500,1,000", [500, 1000]),
        ("50,000", [50_000]),
        ("10, 500", [10, 500]),
        ("50,100", [50, 100]),
        ("20,100,200", [20, 100, 200]),
        ("100,200", [100, 200]),
    ],
)
def test_a_comma_may_mark_thousands(text, counts):
    assert change.read_form(change.edit(PlanState(), "trials", text))[0]["trials"] == counts


def test_the_form_says_how_it_read_such_a_comma():
    assert "Read as 10500." in text_of(view(change.edit(PlanState(), "trials", "10,500")))


def test_a_plan_that_is_cancelled_early_says_so_until_the_next_run():
    state = change.stop(change.cancelled_early(change.start(PlanState())))
    assert "Cancelled before the first results" in text_of(view(state))
    assert "Cancelled" not in text_of(view(change.stop(change.start(state))))


@pytest.mark.parametrize("more", [{}, {"rivals": ["sdm"], "condition_b": {"kappa": 12}}])
def test_a_stored_plan_is_the_same_plan(more):
    design = {"model": "mixture2p", "trials": [10, 30], "participants": 3, "experiments": 1}
    report = finish(tasks.run(design | more))
    again = tasks.reopen(tasks.as_json(report.packed))
    one, other = (pickle.loads(each.packed) for each in (report, again))
    pd.testing.assert_frame_equal(one.estimates, other.estimates, check_exact=True)
    assert (repr(one), report.code) == (repr(other), again.code)


def test_downloads_take_the_users_name():
    assert change.edit(PlanState(), "name", "pilot: 2/3").stem == "pilot-2-3"
