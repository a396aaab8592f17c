"""Bayes factors by simulation from the prior, and individual differences by known truth.

    python -m benchmarks.evidence [--fits 200] [--only NAME]

Half of the data sets have an effect, drawn from its prior. If the Bayes factors are right, the
probability of an effect that they give is calibrated, and one of 1 / k or less for the truth comes
in at most 1 / k of the data sets (Schad et al. 2022).
"""

import argparse
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pandas as pd
from scipy import special

import imm
from imm.data.trials import Trials
from imm.models.observations import Displays
from imm.models.registry import MODELS

CORRELATION = 0.47


def trials_of(table, kappa, p_mem, rng):
    displays = Displays(np.full(len(table), 4), np.empty((len(table), 0)))
    responses = MODELS["mixture2p"].simulate({"kappa": kappa, "p_mem": p_mem}, displays, rng)
    return Trials.of(displays, responses, table)


def from_prior(rng, people, bridge=True):
    """Whether three levels differ, and the log BF10 of the term's test and of the two models."""
    each = 150 if people == 1 else 45
    person, level = np.arange(people).repeat(each), np.resize([0, 1, 2], people * each)
    has_effect, cells = rng.random() < 0.5, rng.normal(0, 0.5**0.5, 3)
    own = rng.normal(0, abs(rng.normal(0, 0.5)) * (people > 1), people)
    kappa = np.exp(rng.normal(2) + own[person] + has_effect * (cells - cells.mean())[level])
    table = pd.DataFrame({"ID": person, "cue": np.array([*"abc"])[level]})
    trials = trials_of(table, kappa, special.expit(rng.logistic()), rng)
    varying, priors = (" + (1|ID)", {"sd": "normal(0, 0.5)"}) if people > 1 else ("", {})
    full, *null = (
        imm.fit(
            trials, "mixture2p", formula + varying, method="bayes", priors=priors, max_draws=250
        )
        for formula in ["kappa ~ cue", "kappa ~ 1"][: 1 + bridge]
    )
    test = full.tests.iloc[0]
    row = {"effect": has_effect, "term": np.log(test["bf10"]), "is_bound": test["is_bound"]}
    if bridge:
        logs = imm.compare({"full": full, "null": null[0]}, "bridge").set_index("model")["log_bf"]
        row["bridge"] = logs["full"] - logs["null"]
    return row


def calibration(table, column):
    """`z` is the number of effects against the number that the Bayes factors expect."""
    chance, for_truth = special.expit(table[column]), table[column] * (2 * table["effect"] - 1)
    return {
        "z": (table["effect"] - chance).sum() / np.sqrt((chance * (1 - chance)).sum()),
        "misled_by_3": (for_truth < -np.log(3)).mean(),
        "misled_by_10": (for_truth < -np.log(10)).mean(),
    }


def people_who_differ(rng, people=60, each=80, correlation=CORRELATION):
    """Trials whose log kappa correlates with a score and with logit p_mem, and the true values."""
    z = rng.standard_normal((3, people))
    score, other = correlation * z[0] + np.sqrt(1 - correlation**2) * z[1:]
    truth = pd.DataFrame({"kappa": 2.1 + 0.3 * z[0], "p_mem": special.expit(1.4 + 0.6 * other)})
    person = np.arange(people).repeat(each)
    table = pd.DataFrame({"ID": person, "score": score[person]})
    own = truth.to_numpy()[person].T
    return trials_of(table, np.exp(own[0]), own[1], rng), truth


def individual(rng, method):
    """Estimates, with intervals, of the correlation with the score and of the reliabilities."""
    trials, truth = people_who_differ(rng)
    formulas = [f"{name} ~ scale(score) + (1|p|ID)" for name in truth]
    asked = {"by": "ID"} if method == "ml" else {"formulas": formulas, "max_draws": 250}
    result = imm.fit(trials, "mixture2p", method=method, **asked)
    found = result.correlations.set_index("name").loc["kappa"]
    row = {"correlation": found["correlation"], "observed": found["observed"]}
    row["covered"] = found["lower"] < CORRELATION < found["upper"]
    persons = result.persons.pivot(index="ID", columns="parameter", values="estimate")
    persons["kappa"] = np.log(persons["kappa"])
    if method == "bayes":
        persons["p_mem"], truth["p_mem"] = (special.logit(x["p_mem"]) for x in (persons, truth))
    for name in truth:
        row[f"reliability_{name}"] = result.reliability.set_index("name").loc[name, "reliability"]
        row[f"r2_with_truth_{name}"] = np.corrcoef(persons[name], truth[name])[0, 1] ** 2
    return row


def across_parameters(rng):
    """The correlation of kappa and p_mem: in the model, and of independent effects' estimates."""
    trials, truth = people_who_differ(rng, each=150)
    joint, apart = (
        imm.fit(
            trials, "mixture2p", [f"{x} ~ 1 + {term}" for x in truth], method="bayes", max_draws=250
        )
        for term in ("(1|p|ID)", "(1|ID)")
    )
    found = joint.coefficients.set_index("name").loc["cor_ID__kappa_Intercept__p_mem_Intercept"]
    persons = apart.persons.pivot(index="ID", columns="parameter", values="estimate")
    return {
        "correlation": found["mean"],
        "covered": found["lower"] < CORRELATION < found["upper"],
        "in_sample": np.corrcoef(truth["kappa"], special.logit(truth["p_mem"]))[0, 1],
        "independent": persons["kappa"].corr(persons["p_mem"]),
    }


STUDIES = {
    "flat": lambda rng: from_prior(rng, 1),
    "hierarchical": lambda rng: from_prior(rng, 8),
    "by_person": lambda rng: individual(rng, "ml"),
    "score": lambda rng: individual(rng, "bayes"),
    "across_parameters": across_parameters,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=200)
    parser.add_argument("--only", choices=STUDIES)
    given = parser.parse_args()
    for name in [given.only] if given.only else STUDIES:
        rng = np.random.default_rng(1)
        table = pd.DataFrame(STUDIES[name](rng) for _ in range(given.fits))
        print(f"{name}, {given.fits} data sets")
        if "bridge" not in table:
            print(table.mean().round(3).to_string(), flush=True)
            continue
        print(pd.DataFrame({x: calibration(table, x) for x in ("term", "bridge")}).round(3))
        gap, bound = table["term"] - table["bridge"], table["is_bound"]
        print(f"The two logs differ by {gap[~bound].mean():.3f}, SD {gap[~bound].std():.3f}")
        print(f"{bound.sum()} bounds, of which {(gap[bound] > 0).sum()} are too high", flush=True)


if __name__ == "__main__":
    main()
