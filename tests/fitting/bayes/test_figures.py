import numpy as np
import pytest

from imm.design.settings import Settings
from imm.errors import InputError
from imm.plots.catalogue import Figures
from imm.plots.posterior import trace_figure
from imm.plots.prior import PriorPredictive
from imm.plots.theme import DARK, figure_bytes


def test_a_posterior_is_drawn_without_its_trials(hierarchy):
    figures = Figures(result=hierarchy)
    for name in ("intervals", "trace", "prior_posterior"):
        assert figure_bytes(figures.draw(name, DARK, 330), "png", 1).startswith(b"\x89PNG")
        assert any(letter.isdigit() for letter in figures.describe(name))


def test_the_interval_figure_shows_the_tables_numbers(hierarchy):
    kappa = Figures(result=hierarchy).draw("intervals").axes[0]
    people, interval, _, median = (line.get_xdata() for line in kappa.lines[:4])
    each = hierarchy.fits[0].estimates["kappa[cond=a]"]
    assert [*interval, *median] == pytest.approx([each.lower, each.upper, each.estimate])
    assert len(people) == 5


def test_priors_are_drawn_as_densities_on_their_own_range(hierarchy):
    panels = Figures(result=hierarchy).draw("prior_posterior").axes
    sd, correlation = (panels[index].lines[0].get_xydata() for index in (3, 5))
    assert sd[0, 1] == pytest.approx(2 * 0.3676 / 2.5, rel=0.01)  # twice t(3)'s height at 0
    assert correlation[:, 1] == pytest.approx(np.full(len(correlation), 0.5))


def test_any_coefficient_can_be_traced(hierarchy):
    posterior = hierarchy.fits[0].posterior
    (axes,) = trace_figure(posterior, ["r_ID__kappa[2,condb]"]).axes
    assert len(axes.lines) == 4
    with pytest.raises(InputError, match="no coefficient"):
        trace_figure(posterior, ["nobody"])


@pytest.mark.filterwarnings("error")
def test_heavy_tailed_priors_still_give_a_predictive_figure(simulate):
    trials = simulate("cdm", {"threshold": 1.5, "ndt": 0.3, "drift": 2.0}, people=2)
    formulas = ("threshold ~ (1|ID)", "drift ~ (1 + cond|ID)", "ndt ~ (1|ID)")
    settings = Settings("cdm", formulas, method="bayes", priors={"sd": "cauchy(0, 10)"})
    check = PriorPredictive(trials, settings)
    assert f"the data have {np.median(trials.responses.rt):.3g}" in check.describe()
    assert figure_bytes(check.draw(), "svg").count(b'id="axes_') == 3
