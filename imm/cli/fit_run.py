"""What `imm fit` does with its options."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from imm.cli import fit_tables
from imm.cli.terminal import until_interrupted
from imm.data.options import ReadOptions
from imm.data.reader import read
from imm.data.trials import Trials
from imm.errors import InputError
from imm.fitting.comparison import compare
from imm.fitting.export import result_tables, safe_csv
from imm.fitting.fit import fit_steps
from imm.fitting.result import Result
from imm.fitting.settings import Settings
from imm.models.registry import model_named

INTERRUPTED = 130


def run(files: list[Path], given: Mapping[str, Any]) -> None:
    """Whatever can be refused is refused before the first fit starts."""
    all_settings = _settings(given)
    save, out = (given[name] and Path(given[name]) for name in ("save", "out"))
    _check_outputs(files, save, out, len(all_settings))
    options: Any = {name: given[name] for name in ReadOptions.__annotations__ if given[name] != ()}
    trials = read(files, **options)
    fit_tables.print_report(trials, to_stderr=given["json"])
    for settings in all_settings:
        settings.check(trials)
        if settings.method == "bayes":
            from imm.fitting.bayes.groups import groups_of

            groups_of(trials, settings)
    results, complete = _fit_all(trials, all_settings)
    if given["json"] and results:
        saved = [result.to_json() for result in results]
        typer.echo(saved[0] if len(all_settings) == 1 else f"[{', '.join(saved)}]")
    with _writing():
        if save and results:
            results[0].save(save)
        for result in results:
            if out:
                _write(trials, result, out / result.settings.model)
        for result in results:
            fit_tables.print_result(result, warnings_only=given["json"])
        if complete and len(results) > 1:
            ranking = compare(results)
            fit_tables.print_comparison(ranking, to_stderr=given["json"])
            if out:
                (out / "comparison.csv").write_bytes(safe_csv(ranking))
    if not complete:
        raise typer.Exit(INTERRUPTED)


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
    known = "|".join({name for model in models for name in model.names})

    def own(option: str, names: Sequence[str]) -> tuple[str, ...]:
        texts = given[option] or ()
        about = [
            re.match(rf"\s*(?:(?:b|sd|cor|effects)_(?:.*?__)?)?({known})(?![^\W_])", text)
            for text in texts
        ]
        return tuple(t for t, one in zip(texts, about, strict=True) if not one or one[1] in names)

    common = ("method", "seed", "outlier_density", "max_draws")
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
        )
        for model in models
    ]


def _check_outputs(files: list[Path], save: Path | None, out: Path | None, models: int) -> None:
    if save and models > 1:
        raise InputError("--save holds one model's fit. For several, use --out with a folder.")
    if save and (save.is_dir() or not save.parent.is_dir()):
        raise InputError(f"Cannot save to {save}. Name a file in a folder that exists.")
    if save and save.resolve() in [file.resolve() for file in files]:
        raise InputError(f"--save would overwrite the trials in {save}. Choose another name.")
    if out:
        with _writing():
            out.mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename}: {error.strerror}. Choose another place."
        ) from None


def _fit_all(trials: Trials, all_settings: list[Settings]) -> tuple[list[Result], bool]:
    results: list[Result] = []
    for settings in all_settings:
        result, complete = until_interrupted(fit_steps(trials, settings))
        results += [result] if result else []
        if not complete:
            kept = "The draws so far are kept" if result else f"No {settings.model} fit was kept"
            typer.echo(f"Stopped. {kept}.", err=True)
            return results, False
    return results, True


def _write(trials: Trials, result: Result, folder: Path) -> None:
    from imm.fitting.code import python_code
    from imm.fitting.r_code import bmm_code
    from imm.plots.catalogue import Figures
    from imm.plots.theme import figure_bytes

    folder.mkdir(exist_ok=True)
    result.save(folder / "fit.json")
    for name, table in result_tables(result).items():
        (folder / f"{name}.csv").write_bytes(safe_csv(table))
    (folder / "analysis.py").write_text(python_code(result), encoding="utf-8")
    (folder / "analysis.R").write_text(bmm_code(result), encoding="utf-8")
    figures = Figures(trials, result, seed=result.settings.seed)
    for name in figures.names:
        figure = figures.draw(name)
        for kind in ("png", "svg"):
            (folder / f"{name}.{kind}").write_bytes(figure_bytes(figure, kind))
    typer.echo(f"Wrote the fit, tables, figures and code to {folder}.", err=True)
