"""`imm.compare_all`: every model that the trials support, each with its fair default formulas."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass

import pandas as pd

from imm.data.doubts import TIMES
from imm.data.options import Question, as_list
from imm.data.reader import read
from imm.data.trials import Trials
from imm.design.formula import parse_formula
from imm.design.settings import Settings, why_not
from imm.errors import InputError
from imm.fitting.fit import fit_steps
from imm.models.registry import MODELS, AnyModel, model_named, name_of
from imm.progress import finish
from imm.results.adequacy import fair_terms
from imm.results.comparison import CRITERIA, rankings
from imm.results.result import Result
from imm.results.tables.ranking import Comparison
from imm.results.tables.render import as_html, as_text
from imm.results.tables.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class AllModels:
    """What `imm.compare_all` found. Print it for the ranking.

    Attributes
    ----------
    results : dict of str to Result
        Each model's fit, best first.
    ranking : DataFrame
        The models of errors alone, as `imm.compare` ranks them.
    timed_ranking : DataFrame or None
        The models of errors and times, which explain other data and so have their own ranking.
    skipped : dict of str to str
        By model, why it was not fitted.
    """

    results: Mapping[str, Result]
    ranking: Comparison
    timed_ranking: Comparison | None
    skipped: Mapping[str, str]

    @property
    def _parts(self) -> list[str | Table]:
        parts: list[str | Table] = []
        for ranking in (self.ranking, self.timed_ranking):
            if ranking is not None:
                best = ranking["model"].iloc[0]
                parts += [ranking.to_table(), f"{best}: {self.results[best].predictive_check}"]
        return [*parts, *skipped_lines(self.skipped)]

    def __repr__(self) -> str:
        return as_text(self._parts)

    def _repr_html_(self) -> str:
        return as_html(self._parts)


def skipped_lines(skipped: Mapping[str, str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        names.setdefault(reason.removeprefix(f"{name} "), []).append(name)
    return [f"Not fitted: {', '.join(some)}: {reason}" for reason, some in names.items()]


def fair_settings(
    trials: Trials,
    by: Iterable[str] | None = None,
    formulas: Iterable[str] = (),
    models: Iterable[AnyModel] = MODELS,
) -> tuple[list[Settings], dict[str, str]]:
    """The analyses to run, and by model why the others cannot be."""
    # A ranking without swaps, for want of an answer, would mislead. Times have their own.
    for need, question in trials.report.open.items():
        if need != TIMES and isinstance(question, Question):
            raise question
    groups = tuple(filter(None, [trials.participant]) if by is None else by)
    terms, own = fair_terms(trials), {parse_formula(text).parameter: text for text in formulas}
    definitions = {name: model_named(name) for name in map(name_of, models)}
    if unknown := own.keys() - {name for model in definitions.values() for name in model.names}:
        raise InputError(f"No model has a parameter {min(unknown)!r}. Correct its formula.")
    chosen, skipped = [], {}
    for name, model in definitions.items():
        if reason := why_not(model, trials):
            skipped[name] = reason.partition(" Name the")[0]
        elif terms.adds_nothing(model):
            skipped[name] = "repeats a simpler model when there are no non-targets."
        else:
            written = terms.power_laws(model) | terms.swaps(model)
            written |= {each: text for each, text in own.items() if each in model.names}
            settings = Settings(name, tuple(written.values()), groups)
            try:
                settings.check(trials)
                chosen.append(settings)
            except Question as question:
                skipped[name] = str(question)
    if not chosen:
        raise InputError(" ".join(["No model can be fitted.", *skipped_lines(skipped)]))
    return chosen, skipped


def compare_all(
    trials: Trials | pd.DataFrame,
    by: str | Iterable[str] | None = None,
    formulas: str | Iterable[str] = (),
    criterion: str = "aic",
    *,
    models: Iterable[AnyModel] | None = None,
    executor: Executor | None = None,
    watch: Callable[[Result], object] | None = None,
) -> AllModels:
    """Fit every model that the trials support by maximum likelihood, and rank them.

    Each model gets default formulas that give it a fair account of set size and of swaps.

    Parameters
    ----------
    trials : Trials or DataFrame
        A DataFrame goes through `imm.read`, with no options.
    by : str or list of str, optional
        Columns whose combinations are fitted separately. By default the participant.
    formulas : str or list of str, optional
        Each takes the place of the default for its parameter, in every model that has it.
    criterion : {"aic", "aicc", "bic"}, default "aic"
        What ranks the models, and stands for their evidence in each participant.
    models : list of str or Model, optional
        By default all of `imm.MODELS`. Your own models may be among them.
    executor : concurrent.futures.Executor, optional
        Shares out the groups, and changes no number.
    watch : callable, optional
        Called with each model's result as it finishes.

    Returns
    -------
    AllModels
        Print it, or take its `ranking` and its `results`.

    Raises
    ------
    Question
        If the reader has an open question about set sizes, non-targets or distances.

    Examples
    --------
    >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2] * 300}))
    >>> found = imm.compare_all(trials, models=["ep", "mixture2p", "imm"])
    >>> list(found.results), list(found.skipped)
    (['mixture2p', 'ep'], ['imm'])
    """
    if criterion not in CRITERIA:
        raise InputError(f"There is no criterion {criterion!r}. Use one of {', '.join(CRITERIA)}.")
    checked = trials if isinstance(trials, Trials) else read(trials)
    groups = None if by is None else as_list(by)
    wanted = MODELS if models is None else as_list(models)
    chosen, skipped = fair_settings(checked, groups, as_list(formulas), wanted)
    results = {}
    for settings in chosen:
        results[settings.model] = finish(fit_steps(checked, settings, executor))
        if watch:
            watch(results[settings.model])
    first, *timed = ranked = rankings(list(results.values()), criterion)
    in_order = {name: results[name] for ranking in ranked for name in ranking["model"]}
    return AllModels(in_order, first, timed[0] if timed else None, skipped)
