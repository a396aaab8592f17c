from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import imm
from imm.planning import portions, running, wording
from imm.planning.experiment import Experiment
from imm.planning.plan import design_of, local_cores
from imm.planning.simulation import draw_displays, draw_people, simulate
from imm.progress import finish, restated

TRUTH = {"kappa": 8, "p_mem": 0.7}
EVERYTHING = Experiment(
    model="mixture2p",
    truth=TRUTH,
    trials=(60, 1500),
    participants=5,
    experiments=4,
    condition_b={"kappa": 10},
    rivals=["sdm"],
)


@pytest.fixture(scope="module")
def alone():
    return finish(running.plan_steps(EVERYTHING))


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.estimates, other.estimates, check_exact=True)
    pd.testing.assert_frame_equal(one.choices, other.choices)


def test_errors_match_the_information_bound_and_intervals_cover():
    plan = imm.plan(
        "mixture2p", TRUTH, trials=[400, 1600], spread=0, participants=300, experiments=1
    )
    x = np.linspace(-np.pi, np.pi, 2000, endpoint=False)
    peak = stats.vonmises.pdf(x, 8)
    slopes = np.array(
        [0.7 * peak * (np.cos(x) - special.i1(8) / special.i0(8)), peak - 0.5 / np.pi]
    )
    information = slopes / (0.7 * peak + 0.15 / np.pi) @ slopes.T * (x[1] - x[0])
    per_trial = dict(zip(TRUTH, np.diag(np.linalg.inv(information)) ** 0.5, strict=True))
    for row in plan.recovery().itertuples():
        sd = per_trial[row.parameter] / row.trials**0.5
        assert row.rmse == pytest.approx(sd, rel=0.15)
        assert row.median_error == pytest.approx(0.6745 * sd, rel=0.25)
        assert abs(row.bias) < 0.3 * sd
        assert row.coverage == pytest.approx(0.95, abs=0.04)
    expected = -information[0, 1] / np.sqrt(information[0, 0] * information[1, 1])
    assert plan.tradeoffs().loc["kappa", "p_mem"] == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("p_mem_b", [0.7, 0.76])
def test_power_is_that_of_the_noncentral_t(p_mem_b):
    """So precise a memory is never taken for a guess, which makes p_mem a binomial share."""
    design = {"trials": 100, "participants": 8, "experiments": 200, "spread": 0}
    plan = imm.plan(
        "mixture2p", {"kappa": 2e4, "p_mem": 0.7}, condition_b={"p_mem": p_mem_b}, **design
    )
    sd = np.sqrt((0.21 + p_mem_b * (1 - p_mem_b)) / 100)
    t, edge = stats.nct(7, (p_mem_b - 0.7) / sd * 8**0.5), stats.t.isf(0.025, 7)
    found = plan.power().set_index("test").loc["t"]
    assert found.power == pytest.approx(t.sf(edge) + t.cdf(-edge), abs=3 * found.se + 0.01)
    assert found.lower < found.power < found.upper
    assert found.se == pytest.approx(np.sqrt(found.power * (1 - found.power) / 200), rel=0.2)


def test_models_are_told_apart_with_enough_trials():
    plan = imm.plan(
        "mixture3p", {"p_mem": 0.6, "p_nt": 0.25}, trials=600, experiments=2, rivals="mixture2p"
    )
    table = plan.confusion("bic").set_index("generator")
    assert table.loc["mixture3p", "mixture3p"] > 0.9
    assert table.loc["mixture2p", "mixture2p"] > 0.9
    assert list(table.participants) == [40, 40]


def test_threads_and_processes_give_the_same_numbers(alone):
    with ThreadPoolExecutor(3) as threads, local_cores() as processes:
        for executor in threads, processes:
            assert_same(finish(running.plan_steps(EVERYTHING, executor)), alone)
    other = finish(running.plan_steps(replace(EVERYTHING, seed=2, rivals=[])))
    assert not np.isin(other.estimates["true"], alone.estimates["true"]).any()


def test_a_long_job_moves_to_the_pool_midway(alone, monkeypatch):
    monkeypatch.setattr(running, "_WORTH_A_POOL_SECONDS", 0)
    with ThreadPoolExecutor(2) as threads:
        unused = [threads]
        assert_same(finish(running.plan_steps(EVERYTHING, pool=unused.pop)), alone)
    assert not unused


def test_a_dask_cluster_plans_and_fits_with_the_same_numbers(alone):
    from distributed import Client, LocalCluster

    people = {name: np.full((4, 1), value) for name, value in EVERYTHING.typical.items()}
    trials = simulate(EVERYTHING, EVERYTHING.true_model, people, 200, np.random.default_rng(1))
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:

        def alive(_progress):
            assert client.nthreads(), "the cluster has lost its workers, and would wait for ever"

        assert_same(finish(running.plan_steps(EVERYTHING, client.get_executor()), alive), alone)
        shared = imm.fit(trials, "mixture2p", by="person", executor=client.get_executor())
    assert shared == imm.fit(trials, "mixture2p", by="person")


def test_results_build_up_and_a_stopped_plan_keeps_them(alone):
    steps = running.plan_steps(EVERYTHING)
    partials = []
    while len(partials) < 40 and (progress := next(steps)).fraction < 0.7:
        if progress.partial and (not partials or progress.fraction > partials[-1][0]):
            partials.append((progress.fraction, progress.partial()))
    steps.close()
    assert len(partials) > 3
    for _, plan in partials:
        assert not plan.complete
        assert plan.heading.startswith("Incomplete")
        assert len(plan.estimates.merge(alone.estimates)) == len(plan.estimates)
        assert "recovered 1500" in plan.tables
        assert (plan.power().experiments <= 4).all()


def test_failed_fits_are_counted_and_never_dropped(monkeypatch):
    def failing(trials, settings, real=portions.fit_steps):
        result = yield from restated(real(trials, settings), lambda progress: progress)
        fits = [replace(fit, converged=fit.group.get("person") != 1) for fit in result.fits]
        return replace(result, fits=tuple(fits))

    monkeypatch.setattr(portions, "fit_steps", failing)
    plan = finish(running.plan_steps(replace(EVERYTHING, trials=300, condition_b={"kappa": 40})))
    assert (plan.fits, plan.failures) == (100, 5)
    assert "5 failed" in plan.heading
    table = plan.recovery()
    assert set(zip(table.fits, table.failed, strict=True)) == {(20, 1)}
    assert table.coverage.max() <= 19 / 20
    assert plan.power().iloc[0][["experiments", "failed", "power"]].tolist() == [4, 1, 0.75]
    assert plan.confusion().failed.tolist() == [1 / 20] * 2


@pytest.mark.parametrize("model", imm.MODELS)
def test_every_model_can_be_planned(model):
    plan = imm.plan(model, trials=300, participants=4, experiments=1)
    assert plan.complete
    assert plan.failures == 0
    assert plan.recovery().coverage.mean() >= 0.7


def test_people_vary_by_the_stated_spreads():
    design = Experiment(
        model="mixture3p",
        truth={"p_mem": 0.6, "p_nt": 0.1},
        spread={"kappa": 0.5, "p_mem": 0.2},
        condition_b={"kappa": 3},
        effect_spread=0.1,
        experiments=1000,
    )
    typical = [design.typical, design.typical | {"kappa": 3}]
    people = draw_people(design, design.true_model, typical, design.rng())
    odds = np.log(people["p_mem"] / (1 - people["p_mem"] - people["p_nt"]))
    assert (odds.mean(), odds.std()) == pytest.approx((np.log(2), 0.2), abs=0.01)
    log_kappa = np.log(people["kappa"])
    assert log_kappa.mean(axis=1).std() == pytest.approx(0.5, abs=0.01)
    assert (np.diff(log_kappa).mean(), np.diff(log_kappa).std()) == pytest.approx(
        (np.log(3) - 2, 0.1), abs=0.01
    )


@given(st.sampled_from(["even", "random", "square"]), st.sets(st.integers(1, 8), min_size=1))
def test_displays_hold_just_their_items(layout, sizes):
    design = Experiment(model="imm", layout=layout, set_sizes=sorted(sizes))
    displays = draw_displays(
        np.repeat(design.set_sizes, 5), design.rng(), design.layout, design.spacing
    )
    shown = np.arange(1, max(sizes)) < displays.set_size[:, None]
    assert (np.isfinite(displays.colours) == shown).all()
    assert ((displays.distances > 0.4) == shown).all()


def test_with_a_spacing_any_item_of_the_row_is_cued():
    design = Experiment(model="imm", spacing=0.5, set_sizes=3)
    distances = draw_displays(
        np.full(100, 3), design.rng(), design.layout, design.spacing
    ).distances
    assert set(map(tuple, np.sort(distances).round(9))) == {(0.5, 0.5), (0.5, 1.0)}


def test_a_fit_gives_the_truth():
    trials = pd.DataFrame({"error": imm.rmixture2p(900, rng=1), "ID": np.arange(900) % 3})
    trials["set_size"] = 2 + np.arange(900) % 2
    fit = imm.fit(trials, "mixture2p", "p_mem ~ 0 + set_size", by="ID")
    with pytest.raises(imm.InputError, match="no single value of p_mem"):
        design_of(fit, {})
    kappa = fit.estimates.query("parameter == 'kappa'").estimate.median()
    assert design_of(fit, {"p_mem": 0.5}).typical == {"kappa": kappa, "p_mem": 0.5, "bias": 0}


def test_the_generated_code_repeats_the_plan(alone):
    exec(wording.python_code(EVERYTHING), scope := {})
    assert_same(scope["plan"], alone)


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({"truth": {"q": 1}}, "no parameter 'q'"),
        ({"truth": {"s": float("nan")}}, "s must be a number"),
        ({"model": "cdm", "truth": {"p_outlier": 0.01}}, "no outliers"),
        ({"truth": {"b": 0}}, "b sets the scale"),
        ({"trials": [5]}, "trials in whole numbers from 10"),
        ({"trials": [100, 100]}, "once"),
        ({"set_sizes": [9]}, "from 1 to 8"),
        ({"participants": 2.5}, "whole numbers"),
        ({"experiments": 100_000}, "the limit is 500,000"),
        ({"experiments": 2000, "trials": 50_000}, "2,000,000,000 trials in all"),
        ({"spacing": 2.0}, "at most 1.05 radians"),
        ({"spacing": 0.5, "layout": "square"}, "even layout"),
        ({"spread": -1}, "from 0 to 3"),
        ({"spread": {"b": 1}}, "estimated parameter"),
        ({"condition_b": {"s": 1, "c": 1}}, "one parameter"),
        ({"condition_b": {"s": 1}, "participants": 1}, "at least 2"),
        ({"rivals": ["cdm"]}, "cannot be compared"),
        ({"rivals": ["imm"]}, "leave out the true model"),
    ],
)
def test_a_design_that_cannot_run_is_refused(design, words):
    with pytest.raises(imm.InputError, match=words):
        imm.plan(**{"model": "imm"} | design)
