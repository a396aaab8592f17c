import pickle
import signal
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import imm
from imm.app.handoffs import ModelSetting
from imm.app.html import text_of
from imm.app.plan import state as change
from imm.app.plan.state import PlanState
from imm.app.plan.view import view
from imm.app.plan.worker import tasks
from imm.cli import app
from imm.planning import running
from imm.planning.experiment import Experiment
from imm.progress import finish

SMALL = "--trials 50 --trials 100 --participants 4 --experiments 2"


def edited(**form):
    state = PlanState()
    for name, value in form.items():
        state = change.edit(state, name.replace("__", ":"), value)
    return state


def test_the_command_prints_and_writes_what_python_finds(tmp_path):
    options = "--model mixture2p --true kappa=8 --condition-b kappa=12 --rival sdm --spread 0.2"
    done = CliRunner().invoke(app, ["plan", *f"{options} {SMALL}".split(), "--out", str(tmp_path)])
    for words in (
        "80 fits; none failed",
        "kappa (B)",
        "paired t test",
        "Winner by AIC with 100 trials",
    ):
        assert words in done.stdout
    design = {"trials": [50, 100], "participants": 4, "experiments": 2, "spread": 0.2}
    plan = imm.plan("mixture2p", {"kappa": 8}, condition_b={"kappa": 12}, **design)
    assert pd.read_csv(tmp_path / "recovery.csv").rmse.tolist() == pytest.approx(
        list(plan.recovery().rmse)
    )
    assert len(list(tmp_path.glob("*.png"))) == 5


def test_the_command_takes_the_truth_from_a_saved_fit(tmp_path):
    fit = imm.fit(pd.DataFrame({"error": imm.rmixture2p(200, rng=1), "set_size": 1}), "mixture2p")
    fit.save(tmp_path / "fit.json")
    done = CliRunner().invoke(
        app, ["plan", "--from-fit", str(tmp_path / "fit.json"), "--spread", "0", *SMALL.split()]
    )
    assert f" {fit.fits[0].estimates['kappa'].estimate:.3g} " in done.stdout


def test_an_interrupted_command_reports_what_is_done(monkeypatch):
    def interrupted(design, pool, real=running.plan_steps):
        for progress in real(design):
            if progress.partial:
                signal.raise_signal(signal.SIGINT)
            yield progress

    monkeypatch.setattr(running, "plan_steps", interrupted)
    done = CliRunner().invoke(app, ["plan", "--model", "mixture2p", *SMALL.split()])
    assert (done.exit_code, done.stdout[:22]) == (130, "Incomplete: 8 of 16 fi")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "either --model"),
        ("--model imm --true s", "such as s=3"),
        ("--model imm --spread x", "a number"),
    ],
)
def test_the_command_refuses_what_it_cannot_read(options, words):
    assert words in str(CliRunner().invoke(app, ["plan", *options.split()]).exception)


@pytest.mark.parametrize("model", imm.MODELS)
def test_each_models_form_is_a_design(model):
    design, faults = change.read_form(edited(differs="s", rival__sdm="on", model=model))
    assert not faults
    assert Experiment(**design).model == model


def test_fields_that_cannot_be_read_are_marked_and_stop_the_run():
    state = change.start(edited(trials="100, many", true__s="nan", participants=""))
    assert set(change.read_form(state)[1]) == {"trials", "true:s", "participants"}
    assert state.progress is None
    assert "Give whole numbers" in text_of(view(state))


def test_a_setting_from_another_page_becomes_the_truth():
    setting = ModelSetting("imm_abc", {"c": 2.5, "b": 0.5, "p_outlier": 0.01}, set_size=5)
    design = Experiment(**change.read_form(change.adopt(edited(differs="s"), setting))[0])
    assert (design.typical["c"], design.held["b"], design.set_sizes) == (2.5, 0.5, [5])


@pytest.mark.parametrize(
    "form",
    [
        {"differs": "s", "rival__sdm": "on", "layout": "spaced"},
        {"set_sizes": "1", "spread": "0", "trials": "10"},
        {"model": "mixture3p", "true__p_nt": "0", "true__kappa": "0"},
        {"model": "cdm_mixture", "true__ndt": "0", "participants": "1", "experiments": "1"},
    ],
    ids=["everything", "nothing to estimate", "zeros", "one fit"],
)
def test_every_figure_of_a_report_is_drawn(form):
    state = edited(**{"trials": "40, 80", "participants": "3", "experiments": "2"} | form)
    design = change.read_form(state)[0]
    report = finish(tasks.run(design))
    for key in {key.split()[0]: key for key in report.alternatives}.values():
        assert tasks.draw(report.packed, key, "png", "dark", 306, 1).startswith(b"\x89PNG")
    state = change.receive(state, design, report, seconds=60)
    assert "nan" not in text_of(view(state)).split()
    assert state.unsaved
    assert not state.outdated
    assert change.edit(state, "seed", "2").outdated


def test_the_page_reads_a_report_without_pandas():
    report = finish(tasks.run({"model": "sdm", "experiments": 1}))
    check = "import pickle, sys; pickle.load(sys.stdin.buffer); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], input=pickle.dumps(report)).returncode == 0
