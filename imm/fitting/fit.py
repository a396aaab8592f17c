"""The one way to fit, for the page, the command line and Python."""

import operator
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor

import pandas as pd

from imm.data.reader import read
from imm.data.trials import Trials
from imm.design.participants import in_force
from imm.design.settings import Settings
from imm.errors import InputError
from imm.models.registry import AnyModel, name_of
from imm.progress import Steps, finish
from imm.results.result import Result


def fit_steps(
    trials: Trials, settings: Settings, executor: Executor | None = None
) -> Steps[Result]:
    """`fit` in short steps."""
    trials = trials.seen_by(settings.definition.uses_times)
    settings = in_force(trials, settings)
    if settings.method == "bayes":
        # The sampler needs scipy, which maximum likelihood does without.
        from imm.fitting.bayes.runs import bayes_steps

        return (yield from bayes_steps(trials, settings, executor))
    from imm.fitting.ml.maximise import ml_steps

    return (yield from ml_steps(trials, settings, executor))


def fit(
    trials: Trials | pd.DataFrame,
    model: AnyModel,
    formulas: str | Iterable[str] | None = None,
    by: str | Iterable[str] | None = None,
    fix: str | Iterable[str] | Mapping[str, float] | None = None,
    method: str = "ml",
    *,
    seed: int | None = None,
    executor: Executor | None = None,
    outlier_density: float | None = None,
    priors: Mapping[str, str] | None = None,
    max_draws: int = Settings.max_draws,
    ignore_participants: bool = False,
) -> Result:
    """Fit a model, separately for each combination of the `by` columns.

    `model` is a built-in name, or your own `Model` or its class.
    `formulas` are such as "c ~ 0 + set_size"; `fix` is such as ["s=2"] or {"kappa[set_size=1]": 8}.
    `method` is "ml" or "bayes". An `executor` shares out the groups, and changes no number.
    A fit of several people allows for their differences, unless `ignore_participants` is true.
    """
    if isinstance(fix, Mapping):
        fix = [f"{name}={value}" for name, value in fix.items()]
    settings = Settings(
        model=name_of(model),
        formulas=_texts(formulas, "formulas"),
        by=_texts(by, "by"),
        fix=_texts(fix, "fix"),
        method=method,
        seed=Settings.seed if seed is None else operator.index(seed),
        outlier_density=None if outlier_density is None else float(outlier_density),
        priors=dict(priors or {}),
        max_draws=operator.index(max_draws),
        ignore_participants=bool(ignore_participants),
    )
    checked = trials if isinstance(trials, Trials) else read(trials)
    return finish(fit_steps(checked, settings, executor))


def _texts(given: str | Iterable[str] | None, name: str) -> tuple[str, ...]:
    texts = () if given is None else (given,) if isinstance(given, str) else tuple(given)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{name} must be text, or a list of texts.")
    return texts
