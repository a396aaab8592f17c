"""Known truth in, the default path, and bias, coverage and false alarms out.

python -m benchmarks.defaults [--runs N] [--method ml|bayes] [--model NAME] [--hazard TEXT]

Each file in `hazards/` says what its bias is. A row with ! has coverage under 90% or false alarms
over 8%, by more than its Monte Carlo error explains. Each model has its own seed, so the means at
the end rest on all their runs.
"""

import argparse
from functools import partial

import pandas as pd
from scipy import stats

import imm
from benchmarks.hazards import people, plans, set_size_one, stimulus, summaries, times, wheels

RUNS = {"ml": 200, "bayes": 30}


def cases(model, method):
    """Each hazard that applies, by name, as a function of the runs and a seed."""
    name, both = model.name, {"model": model.name, "method": method}
    found = {
        f"wheel {n}": partial(wheels.coarse_wheel, options=n, **both) for n in (8, 12, 36, 360)
    }
    # A posterior with kinks has no participant effects, and refuses these designs.
    kinked = map(model.parameter, model.kinks(pd.Series([2, 4]).to_numpy()))
    if method == "ml" or all(each.fixed is not None for each in kinked):
        free = [p for p in model.parameters if p.fixed is None and p.link == "log"]
        varying = max(free, key=lambda p: p.sharpens).name
        for hazard in (people.two_groups, people.differing_effects, people.uncentred_age):
            found[hazard.__name__] = partial(hazard, parameter=varying, **both)
    if model.uses_times:
        found |= {hazard.__name__: partial(hazard, **both) for hazard in times.HAZARDS}
    if name == "mixture3p":  # these choose their own models, so they run once
        own = (*set_size_one.HAZARDS, *summaries.HAZARDS, *stimulus.HAZARDS)
        found |= {hazard.__name__: partial(hazard, method=method) for hazard in own}
        if method == "ml":
            more = (people.rare_swaps, plans.ordinary, plans.at_a_bound, plans.without_a_limit)
            found |= {hazard.__name__: hazard for hazard in more}
    return found


def flagged(table, runs):
    uncovered = table["coverage"] * runs < stats.binom.ppf(0.01, runs, 0.9)
    alarming = table["false_alarms"] * runs > stats.binom.isf(0.01, runs, 0.08)
    return table.assign(flag=(uncovered | alarming).map({True: "!", False: ""}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--method", choices=RUNS, action="append")
    parser.add_argument("--model", choices=imm.MODELS, action="append")
    parser.add_argument("--hazard", default="")
    given = parser.parse_args()
    for method in given.method or RUNS:
        runs = given.runs or RUNS[method]
        tables = []
        for name in given.model or imm.MODELS:
            seed = list(imm.MODELS).index(name) + 1
            for hazard, simulate in cases(imm.MODELS[name], method).items():
                if given.hazard in hazard:
                    table = flagged(pd.DataFrame(simulate(runs, seed)), runs)
                    print(table.round(3).to_string(index=False, na_rep=""), flush=True)
                    tables.append(table)
        means = pd.concat(tables).groupby("hazard", sort=False)[["coverage", "false_alarms"]].mean()
        print(f"Means over models and parameters, {method}:", means.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
