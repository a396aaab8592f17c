"""What `imm fit` does with its options."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import typer

from imm.cli.fit_files import Outputs
from imm.cli.terminal import show, until_interrupted
from imm.data.files import load
from imm.data.options import ReadOptions
from imm.data.reader import read
from imm.data.trials import Trials
from imm.design.settings import Settings
from imm.errors import InputError
from imm.fitting.all_models import fair_settings, skipped_lines
from imm.fitting.fit import fit_steps
from imm.models.registry import MODELS, model_named
from imm.models.similarity import Points, points_of
from imm.results.comparison import rankings
from imm.results.result import Result
from imm.results.tables.table import Table

INTERRUPTED = 130


def run(files: list[Path], given: Mapping[str, Any]) -> None:
    """Whatever can be refused is refused before the first fit starts."""
    everything = _wants_all(given)
    all_settings = [] if everything else _settings(given)
    save, out = (given[name] and Path(given[name]) for name in ("save", "out"))
    outputs = Outputs(save, out, given["axis"], given["width_mm"])
    inputs = [*files, *filter(None, [given["people"]])]
    outputs.check(list(map(Path, inputs)), [each.model for each in all_settings] or list(MODELS))
    options: Any = {name: given[name] for name in ReadOptions.__annotations__ if given[name] != ()}
    trials = read(files, **options)
    if given["axis"] is not None and given["axis"] not in trials.table:
        raise InputError(f"--axis names {given['axis']!r}, but there is no such column.")
    show([str(trials.report)], to_stderr=given["json"])
    skipped: dict[str, str] = {}
    if everything:
        all_settings, skipped = fair_settings(trials, given["by"] or None, given["formula"] or ())
    for settings in all_settings:
        settings.check(trials)
        if settings.method == "bayes":
            from imm.fitting.bayes.groups import groups_of

            groups_of(trials, settings)
    results, complete = _fit_all(trials, all_settings, everything)
    ranked = rankings(results) if complete and len(results) > 1 else []
    # Files come first, so that a closed pipe loses nothing. A full disk still leaves the tables.
    try:
        if results:
            outputs.write(trials, results, ranked, complete)
    finally:
        if given["json"] and results:
            saved = [result.to_json() for result in results]
            typer.echo(saved[0] if len(all_settings) == 1 else f"[{', '.join(saved)}]")
        for ranking in ranked:
            show([ranking.to_table()], to_stderr=given["json"])
        if skipped:
            show(skipped_lines(skipped), to_stderr=given["json"])
        # Of all the models, only the best of each kind is shown in full.
        best = {ranking["model"].iloc[0] for ranking in ranked}
        for result in sorted(results, key=lambda each: each.settings.model not in best):
            leads = not best or result.settings.model in best
            if given["json"] and (leads or not everything):
                show(result.heading, to_stderr=True)
            elif not given["json"] and (leads or given["details"] or not everything):
                show(_printed(result, leads, given["details"]))
    if not complete:
        raise typer.Exit(INTERRUPTED)


def _printed(result: Result, leads: bool, details: bool) -> list[str | Table]:
    """The answer and the tests come first, and single participants only on request."""
    tables = result.overview | (result.tables if details else {})
    if not (leads or details):
        tables = {name: tables[name] for name in ("summary", "estimates") if name in tables}
    answer = ["", textwrap.fill(result.answer, 100)] if leads and result.answer else []
    more = leads and len(tables) < len(result.tables)
    hint = ["", "For each participant's rows, pass --details or --out."] * more
    return [*result.heading, *answer, *tables.values(), *hint]


def _wants_all(given: Mapping[str, Any]) -> bool:
    if "all" not in given["model"]:
        return False
    own = ("fix", "prior", "similarity", "collapse_form", "outlier_density", "ignore_participants")
    if len(set(given["model"])) > 1 or given["method"] != "ml" or any(map(given.get, own)):
        raise InputError(
            "--model all fits by maximum likelihood, and of the model options takes only --by and "
            "--formula. For the others, name the models."
        )
    return True


def _settings(given: Mapping[str, Any]) -> list[Settings]:
    """Each model takes the formulas, fixes and priors of the parameters that it has."""
    models = [model_named(name) for name in dict.fromkeys(given["model"])]
    if len({model.uses_times for model in models}) > 1:
        raise InputError(
            "A model of errors alone cannot be ranked against one of errors and times. "
            "Fit them in separate commands."
        )
    if any("=" not in text for text in given["prior"] or ()):
        raise InputError('Write each prior as a name, = and a distribution: "kappa=normal(2, 1)".')
    similarity = _similarity(given["similarity"])
    measurable = [model for model in models if model.takes_similarity] or models
    known = "|".join({name for model in models for name in model.names})

    def own(option: str, names: Sequence[str]) -> tuple[str, ...]:
        texts = given[option] or ()
        about = [
            re.match(rf"\s*(?:(?:b|sd|cor|effects)_(?:.*?__)?)?({known})(?![^\W_])", text)
            for text in texts
        ]
        return tuple(t for t, one in zip(texts, about, strict=True) if not one or one[1] in names)

    common = ("method", "seed", "outlier_density", "collapse_form", "max_draws")
    return [
        Settings(
            model.name,
            formulas=own("formula", model.names),
            by=tuple(given["by"] or ()),
            fix=own("fix", model.names),
            priors={
                text.partition("=")[0].strip(): text.partition("=")[2]
                for text in own("prior", model.names)
            },
            **{name: given[name] for name in common if given[name] is not None},
            ignore_participants=given["ignore_participants"],
            similarity=similarity if model in measurable else (),
        )
        for model in models
    ]


def _similarity(given: str | None) -> Points:
    """Pairs as they were typed, or else the name of a file that has them."""
    if given is None:
        return ()
    return points_of(given if "=" in given else load([given], None)[0].text)


def _fit_all(
    trials: Trials, all_settings: list[Settings], announce: bool
) -> tuple[list[Result], bool]:
    results: list[Result] = []
    for settings in all_settings:
        result, complete = until_interrupted(fit_steps(trials, settings))
        results += [result] if result else []
        if not complete:
            kept = "The draws so far are kept" if result else f"No {settings.model} fit was kept"
            typer.echo(f"Stopped. {kept}.", err=True)
            return results, False
        if announce:
            aic, count = results[-1].statistics["aic"].sum(), len(all_settings)
            typer.echo(f"{len(results)} of {count}: {settings.model}, AIC {aic:,.1f}", err=True)
    return results, True
