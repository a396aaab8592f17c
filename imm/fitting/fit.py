"""`imm.fit`, and the stepwise form of it that the page and the command line run."""

import operator
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import pandas as pd

from imm.data.reader import read
from imm.data.trials import Trials
from imm.design.participants import in_force
from imm.design.settings import Settings
from imm.errors import InputError
from imm.models.registry import AnyModel, name_of
from imm.models.similarity import Similarity, points_of
from imm.notebook import finish_in_view
from imm.progress import Steps
from imm.results.adequacy import predictive_check
from imm.results.result import Result
from imm.results.verdict import Pending


def fit_steps(
    trials: Trials, settings: Settings, executor: Executor | None = None
) -> Steps[Result]:
    """`fit` in short steps."""
    trials = trials.seen_by(settings.definition.uses_times)
    settings = in_force(trials, settings)
    if settings.method == "bayes":
        # The sampler needs scipy, which maximum likelihood does without.
        from imm.fitting.bayes.runs import bayes_steps

        result = yield from bayes_steps(trials, settings, executor)
    else:
        from imm.fitting.ml.maximise import ml_steps

        result = yield from ml_steps(trials, settings, executor)
    return replace(result, pending_check=Pending(partial(predictive_check, result, trials)))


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
    similarity: Similarity | None = None,
    collapse_form: str | None = None,
) -> Result:
    """Fit a model to trials, by maximum likelihood or by sampling its posterior.

    Parameters
    ----------
    trials : Trials or DataFrame
        A DataFrame goes through `imm.read`, with no options.
    model : str, Model or a subclass of Model
        A name in `imm.MODELS`, such as "imm" or "mixture3p", or your own model.
    formulas : str or list of str, optional
        How parameters vary, on their link scale: "c ~ 0 + set_size". The set size is categorical.
        Participant effects, such as "(1|ID)", need the method "bayes".
    by : str or list of str, optional
        Columns whose combinations are fitted separately, such as "ID".
    fix : str, list of str or mapping, optional
        Values to hold, on the natural scale: "s=2", or {"kappa[set_size=1]": 8} for one cell.
    method : {"ml", "bayes"}, default "ml"
        Maximum likelihood, or posterior sampling.
    seed : int, default 1
        The same seed gives the same numbers.
    executor : concurrent.futures.Executor, optional
        Shares out the groups, and changes no number.
    outlier_density : float, optional
        A constant density, in place of a diffusion model's estimated share of contaminants.
    priors : mapping of str to str, optional
        For the method "bayes", on the link scale: {"kappa": "normal(2, 0.5)"}.
    max_draws : int, default 10000
        The cap on each chain's draws.
    ignore_participants : bool, default False
        Treat pooled trials as one person's. Intervals are then too narrow for a sample of people.
    similarity : mapping or rows of pairs, optional
        For "tcc", a measured function in place of `kappa`: distances in degrees from 0 to 180,
        each with its similarity, such as {0: 1, 20: 0.5, 60: 0.15, 180: 0}.
    collapse_form : {"linear", "exponential", "hyperbolic"}, optional
        Lets a diffusion model's threshold shrink in this way, and estimates `collapse`.

    Returns
    -------
    Result
        A fit for each group of `by`. Read its `warnings` before you use its `estimates`.

    Raises
    ------
    InputError
        If the trials lack what the model needs, or the settings contradict each other.

    Examples
    --------
    >>> errors = imm.rmixture2p(2000, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors, "cue": ["early", "late"] * 1000}))
    >>> result = imm.fit(trials, "mixture2p", formulas="kappa ~ 0 + cue")
    >>> estimates = result.fits[0].estimates
    >>> "kappa[cue=late]" in estimates, round(estimates["p_mem"].estimate, 1)
    (True, 0.7)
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
        similarity=() if similarity is None else points_of(similarity),
        collapse_form=collapse_form,
    )
    checked = trials if isinstance(trials, Trials) else read(trials)
    return finish_in_view(fit_steps(checked, settings, executor))


def _texts(given: str | Iterable[str] | None, name: str) -> tuple[str, ...]:
    texts = () if given is None else (given,) if isinstance(given, str) else tuple(given)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{name} must be text, or a list of texts.")
    return texts
