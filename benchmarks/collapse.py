"""Collapsing thresholds: their cost beside a fixed threshold and beside JEAM, and their recovery.

Run as `python -m benchmarks.collapse [PYTHON]`. PYTHON is an interpreter that has jeam==0.1.0,
whose side takes about a minute. With `--recovery` it simulates and refits instead.
"""

import json
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import imm
from imm.models.likelihood import CellIndex
from imm.models.numerics.collapse import FORMS

TRUTH = {"threshold": 2.5, "ndt": 0.3, "drift": 2.0, "collapse": 0.6, "p_guess": 0.2}
PEOPLE, TRIALS = 6, 1000


def best(job, repeats=5):
    return min(timeit.repeat(job, number=1, repeat=repeats, timer=time.process_time))


def table_of(form, people=PEOPLE, trials=TRIALS, **changes):
    rt, error = imm.rcdm_mixture(people * trials, **TRUTH | changes, collapse_form=form, rng=1)
    return pd.DataFrame({"error": error, "rt": rt, "ID": np.arange(people).repeat(trials)})


def evaluation_seconds(trials, form, collapse):
    model = imm.MODELS["cdm_mixture"].with_collapse_form(form)
    cells = CellIndex(np.arange(PEOPLE).repeat(TRIALS), PEOPLE)
    likelihood = model.likelihood(trials.displays, trials.responses, cells)
    values = model.complete(TRUTH | {"collapse": collapse, "p_contaminant": 0.01})
    table = np.outer([*values.values()], np.ones(PEOPLE))
    return best(lambda: likelihood(table), 200)


def speed(python):
    for form in FORMS:
        table = table_of(form)
        trials, one = imm.read(table), imm.read(table[:TRIALS])
        kind = type(FORMS[form])
        solving = best(lambda kind=kind: kind().passage(np.ones(1), np.ones(1)), 3)
        fits = [
            best(lambda t=trials, f=each: imm.fit(t, "cdm_mixture", by="ID", collapse_form=f))
            for each in (None, form)
        ]
        # After the fits: in a fresh process the allocator's page faults would be timed instead.
        calls = [evaluation_seconds(trials, form, each) for each in (0, TRUTH["collapse"])]
        print(f"{form}: first use {solving:.3f} s")
        print(f"  likelihood and gradient: {calls[1] / calls[0]:.2f} times a fixed threshold's")
        print(f"  six fits with intervals: {fits[1]:.3f} s, {fits[1] / fits[0]:.2f} times")
        if python and form != "linear":
            ours = solving + best(lambda t=one, f=form: imm.fit(t, "cdm_mixture", collapse_form=f))
            script = Path(__file__).with_name("jeam_collapse.py")
            given = json.dumps({"form": form, **table[:TRIALS].to_dict("list")}).encode()
            peer = json.loads(subprocess.check_output([python, script], input=given))
            print(f"  one fit, first use included: {ours:.3f} s; JEAM: {peer}")
            print(f"  {peer['seconds'] / ours:.0f} times JEAM")


def recovery(people=100, trials=500):
    for form in FORMS:
        fits = imm.fit(table_of(form, people, trials), "cdm_mixture", by="ID", collapse_form=form)
        print(f"{form}: {sum(fit.converged for fit in fits.fits)} of {people} converged")
        for name, true in TRUTH.items():
            rows = fits.estimates.query("parameter == @name")
            bias = np.median([fit.estimates[name].estimate for fit in fits.fits]) / true - 1
            covered = ((rows["lower"] <= true) & (true <= rows["upper"])).mean()
            flagged = (rows["status"] != "ok").mean()
            print(f"  {name:10} median bias {bias:+.0%}, covers {covered:.0%}, flags {flagged:.0%}")
        level = imm.read(table_of(form, people, trials, collapse=0, threshold=1.5))
        fixed, free = (
            imm.fit(level, "cdm_mixture", by="ID", collapse_form=f) for f in (None, form)
        )
        wins = (free.statistics["aic"] < fixed.statistics["aic"]).mean()
        print(f"  with a fixed threshold as the truth, it wins by AIC in {wins:.0%}")


if __name__ == "__main__":
    recovery() if "--recovery" in sys.argv else speed(sys.argv[1] if sys.argv[1:] else None)
