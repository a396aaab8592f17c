"""Fits as tables in a terminal."""

from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd
from rich.console import Console
from rich.text import Text

from imm.cli.terminal import console, printable, table
from imm.data.trials import Trials
from imm.design.conditions import label
from imm.results.baselines import scale_of
from imm.results.estimate import Estimate
from imm.results.posterior import AT_MEANS
from imm.results.result import Result
from imm.results.summary import ABOUT, in_brief

Row: TypeAlias = Sequence[str | Text]

_MOST_ROWS = 200
_HEADINGS = {
    "loglik": "log-lik",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "ess": "ESS",
    "rhat": "R-hat",
    "circular_sd": "circ. SD (deg)",
    "degrees": "bias (deg)",
}
_DEGREES = ("circular_sd", "degrees")
_STYLES = {"ess": ".0f", "rhat": ".3f", "weight": ".3f", "p_positive": ".3f"} | dict.fromkeys(
    ["loglik", "aic", "aicc", "bic", "delta", "elpd", "elpd_diff", "se_diff"], ".2f"
)


def print_report(trials: Trials, to_stderr: bool) -> None:
    console(to_stderr).print(printable(str(trials.report)))


def print_result(result: Result, warnings_only: bool) -> None:
    screen = console(stderr=warnings_only)
    method = "posterior medians" if result.settings.method == "bayes" else "maximum likelihood"
    title = f"{result.model.title} ({result.settings.model})"
    _heading(screen, ", ".join(filter(None, [title, method, result.pooling])))
    for formula in result.settings.formulas:
        screen.print(printable(formula))
    for warning in result.warnings:
        screen.print(printable(f"! {warning}", "yellow"))
    if warnings_only:
        return
    _estimates(screen, result)
    if any(fit.effects for fit in result.fits):
        rows: list[Row] = [
            [
                *map(str, fit.group.values()),
                name,
                label(fit.baselines.get(name, {})),
                scale_of(result.model, each.parameter),
                _worded(each),
            ]
            for fit in result.fits
            for name, each in fit.effects.items()
        ]
        header = [*result.settings.by, "effect", "baseline", "scale", "estimate [95% interval]"]
        _print(screen, "Slopes and contrasts", header, rows, len(header))
    if result.settings.method == "bayes":
        _posterior(screen, result)
    _frame(screen, "Fit", result.statistics, len(result.settings.by))
    if len(result.fits) > 1 and result.participant:
        _summary(screen, result)


def print_comparison(ranking: pd.DataFrame, to_stderr: bool) -> None:
    _frame(console(to_stderr), "Comparison, best first", ranking, 1)


def _estimates(screen: Console, result: Result) -> None:
    numbers, rows = result.estimates, list[Row]()
    shown = [name for name in _DEGREES if f"{name}_lower" in numbers]
    degrees = iter(numbers[shown].to_numpy().tolist())
    for fit in result.fits:
        group = [str(level) for level in fit.group.values()]
        for name, each in fit.estimates.items():
            rows.append([*group, name, _worded(each), *(_number(x, ".1f") for x in next(degrees))])
            group = [""] * len(group)
    header = [*result.settings.by, "parameter", "estimate [95% interval]"]
    _print(screen, "Estimates", header + [_HEADINGS[name] for name in shown], rows, len(header))
    if result.units:
        screen.print(result.units)


def _summary(screen: Console, result: Result) -> None:
    shown = in_brief(result.summary, [c for c in result.settings.by if c != result.participant])
    _frame(screen, f"Summary over {result.participant}", shown, len(result.settings.by) + 1)
    screen.print(f"{ABOUT} {result.units}".strip())


def _posterior(screen: Console, result: Result) -> None:
    """Each person's estimates are long, and left to --out."""
    coefficients, contrasts = result.coefficients, result.contrasts
    labels = len(result.settings.by) + 1
    if len(contrasts):
        _frame(screen, "Contrasts", contrasts.drop(columns="parameter"), labels)
    population = coefficients[coefficients["prior"].notna()]
    shown = population.drop(columns=["prior", "centred"])
    _frame(screen, "Coefficients, link scale", shown, labels)
    stated = population["prior"].mask(population["centred"], population["prior"] + f" {AT_MEANS}")
    priors = population.groupby(stated, sort=False)["name"].unique().map(", ".join)
    _frame(screen, "Priors", priors.rename("coefficients").reset_index(), 2)


def _worded(estimate: Estimate) -> Text:
    styles = {"ok": "", "fixed": "dim", "not_estimable": "dim"}
    return printable(str(estimate), styles.get(estimate.status, "yellow"))


def _number(value: object, style: str) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else format(value, style).replace("inf", "no limit")
    return {"True": "yes", "False": "no"}.get(str(value), str(value))


def _frame(screen: Console, title: str, frame: pd.DataFrame, labels: int) -> None:
    styles = [_STYLES.get(name, ".4g") for name in frame.columns]
    rows = [
        [*map(str, row[:labels]), *map(_number, row[labels:], styles[labels:])]
        for row in frame.itertuples(index=False, name=None)
    ]
    own = [_HEADINGS.get(name, name.replace("_", " ")) for name in frame.columns[labels:]]
    _print(screen, title, [*frame.columns[:labels], *own], rows, labels)


def _print(
    screen: Console,
    title: str,
    header: list[str],
    rows: Sequence[Row],
    labels: int,
) -> None:
    _heading(screen, title)
    screen.print(table(header, rows[:_MOST_ROWS], labels))
    if len(rows) > _MOST_ROWS:
        screen.print(f"{len(rows) - _MOST_ROWS:,} more rows: --out writes them all as CSV.")


def _heading(screen: Console, title: str) -> None:
    screen.print(printable(f"\n{title}", "bold"))
