"""False alarms of the tests of effects, and the coverage of derived quantities' intervals.

    python benchmarks/effects.py [people] [pooled] [derived]

For tests by participant, many people are fitted once, and experiments are samples of them.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import imm
from imm.planning.simulation import draw_displays

rng = np.random.default_rng(1)


def simulated(model, people, cells, trials, truth, set_sizes=(4,)):
    """People differ by 0.3 in log kappa and 0.5 in log-odds. No condition has an effect."""
    person = np.arange(people).repeat(cells * trials)
    size = np.resize(np.array(set_sizes), len(person))
    displays = draw_displays(size, rng)
    values = dict(truth)
    if "p_mem" in truth:
        values["kappa"] = truth["kappa"] * np.exp(rng.normal(0, 0.3, people))[person]
        odds = {n: truth[n] * np.exp(rng.normal(0, 0.5, people)) for n in truth if "p_" in n}
        whole = 1 - sum(truth[n] for n in odds) + sum(odds.values())
        values |= {name: (each / whole)[person] for name, each in odds.items()}
    table = pd.DataFrame({"ID": person, "cell": np.arange(len(person)) // trials % cells})
    responses = imm.MODELS[model].simulate(values, displays, rng)
    return imm.Trials.of(displays, responses, table), values


def report(label, tests):
    rates = pd.concat(tests).assign(p=lambda t: t["p"] < 0.05).groupby(["term", "parameter"])["p"]
    for term, each in rates.mean().groupby("term"):
        print(
            f"{label}, {term}:", *(f"{name} {x:.1%}" for (_, name), x in each.items()), flush=True
        )


def people(experiments=500):
    for model, truth, cells, groups in [
        ("mixture2p", {"kappa": 8, "p_mem": 0.97}, 2, (20,)),
        ("mixture3p", {"kappa": 8, "p_mem": 0.95, "p_nt": 0.03}, 3, (8, 16)),
        ("mixture2p", {"kappa": 4, "p_mem": 0.4}, 2, (20,)),
    ]:
        trials, _ = simulated(model, 1000, cells, 40, truth)
        result, tests = imm.fit(trials, model, by=["ID", "cell"]), []
        for _ in range(experiments):
            chosen = rng.choice(1000, sum(groups), replace=False)
            fits = tuple(result.fits[i * cells + c] for i in chosen for c in range(cells))
            labels = np.repeat(["a", "b"][: len(groups)], groups)
            traits = {str(i): {"group": str(g)} for i, g in zip(chosen, labels, strict=True)}
            tests.append(replace(result, fits=fits, traits={"ID": traits}).tests)
        report(f"{model} {truth}, {groups} people", tests)


def pooled(experiments=200):
    for p_mem in (0.97, 0.7):
        tests = []
        for _ in range(experiments):
            trials, _ = simulated("mixture2p", 16, 2, 40, {"kappa": 8, "p_mem": p_mem})
            trials.table["group"] = trials.table["ID"] < 6
            formulas = [f"{name} ~ group * factor(cell)" for name in ("kappa", "p_mem")]
            tests.append(imm.fit(trials, "mixture2p", formulas).tests)
        report(f"pooled, p_mem {p_mem}", tests)


def derived(count=400):
    for model, truth, trials, set_sizes in [
        ("mixture3p", {"kappa": 8, "p_mem": 0.9, "p_nt": 0.07}, 60, (4,)),
        ("mixture3p", {"kappa": 4, "p_mem": 0.5, "p_nt": 0.2}, 100, (4,)),
        ("imm", {"c": 5, "a": 0.4, "s": 3, "kappa": 8}, 300, (1, 3, 6)),
        ("imm", {"c": 20, "a": 0.05, "s": 5, "kappa": 8}, 90, (1, 3, 6)),
    ]:
        data, values = simulated(model, count, 1, trials, truth, set_sizes)
        true = pd.DataFrame(imm.MODELS[model].derive(values, data.displays))
        keys = ["ID", "set_size"][: 1 + (len(set_sizes) > 1)]
        true = true.join(data.table[keys]).groupby(keys).mean().rename_axis(columns="parameter")
        rows = imm.fit(data, model, by="ID").estimates.merge(true.stack().reset_index(name="true"))
        rows["covered"] = rows["true"].between(rows["lower"], rows["upper"])
        shares = rows.groupby(["parameter", *keys[1:]])["covered"].mean()
        print(model, truth, *(f"{name} {x:.0%}" for name, x in shares.items()), flush=True)


if __name__ == "__main__":
    for job in (people, pooled, derived):
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            job()
