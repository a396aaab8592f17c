"""What `imm fit` writes with --save and --out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import typer

from imm.data.trials import Trials
from imm.errors import InputError
from imm.export.spreadsheets import result_tables, safe_csv
from imm.results.result import Result
from imm.results.saved import refuse_to_replace_other_file
from imm.writing import RunFolder, place_for_stopped_run, writing

_TABLES = "estimates statistics effects summary coefficients persons contrasts draws tests means"
_PICTURES = ("png", "svg", "pdf")
_REPORT = "report.html"
_COMPARISONS = ("comparison", "comparison_with_times")


@dataclass(frozen=True)
class Outputs:
    save: Path | None
    out: Path | None
    axis: str | None = None
    width_mm: float | None = None

    def check(self, inputs: list[Path], models: Sequence[str]) -> None:
        if self.width_mm is not None:
            from imm.plots.paper import check_width

            check_width(self.width_mm)
        if save := self.save:
            if len(models) > 1:
                raise InputError(
                    "--save holds one model's fit. For several, use --out with a folder."
                )
            if save.is_dir() or not save.parent.is_dir():
                raise InputError(f"Cannot save to {save}. Name a file in a folder that exists.")
            if save.resolve() in [file.resolve() for file in inputs]:
                raise InputError(
                    f"--save would overwrite the trials in {save}. Choose another name."
                )
            with writing(save):
                refuse_to_replace_other_file(save)
        if self.out:
            earlier = RunFolder(self.out, "fit").check(_possible_names(models), inputs)
            if others := sorted({Path(name).parent.name for name in earlier} - {"", *models}):
                raise InputError(
                    f"{self.out} holds an earlier run with {', '.join(others)}, which this run "
                    "would not replace. Name another folder, or delete that run."
                )

    def write(
        self, trials: Trials, results: list[Result], ranked: Sequence[pd.DataFrame], complete: bool
    ) -> None:
        try:
            if out := self.out:
                if not complete and any(out.iterdir()):
                    out = place_for_stopped_run(out.resolve())
                files = {
                    f"{result.settings.model}/{name}": content
                    for result in results
                    for name, content in _files(trials, result, self.axis, self.width_mm)
                }
                for stem, ranking in zip(_COMPARISONS, ranked, strict=False):
                    files |= _comparison_files(stem, trials, results, ranking)
                files[_REPORT] = _report(trials, results, ranked, self.axis)
                RunFolder(out, "fit").write(files)
                typer.echo(f"Wrote the report, fit, tables, figures and code to {out}.", err=True)
        finally:
            if self.save:
                save = self.save if complete else place_for_stopped_run(self.save)
                with writing(save):
                    results[0].save(save)
                if save != self.save:
                    typer.echo(f"Saved the incomplete fit as {save}.", err=True)


def _possible_names(models: Sequence[str]) -> list[str]:
    from imm.plots.catalogue import PLOTS

    names = ["fit.json", "analysis.py", "analysis.R", *(f"{name}.csv" for name in _TABLES.split())]
    names += [f"{plot.name}.{kind}" for plot in PLOTS for kind in _PICTURES]
    shared = [f"{stem}.{kind}" for stem in _COMPARISONS for kind in ("csv", *_PICTURES)]
    return [_REPORT, *shared, *(f"{model}/{name}" for model in models for name in names)]


def _comparison_files(
    stem: str, trials: Trials, results: list[Result], ranking: pd.DataFrame
) -> dict[str, bytes]:
    from imm.plots.rivals import comparison_figure
    from imm.plots.theme import figure_bytes

    files = {f"{stem}.csv": safe_csv(ranking)}
    named = {each.settings.model: each for each in results if any(f.has_values for f in each.fits)}
    if best := {name: named[name] for name in ranking["model"] if name in named}:
        figure = comparison_figure(trials, best)
        files |= {f"{stem}.{kind}": figure_bytes(figure, kind) for kind in _PICTURES}
    return files


def _axis_of(result: Result, axis: str | None) -> str | None:
    """One of several models may not depend on the factor."""
    from imm.plots.catalogue import Figures

    return axis if axis in Figures(result=result).factors else None


def _report(
    trials: Trials, results: list[Result], ranked: Sequence[pd.DataFrame], axis: str | None
) -> bytes:
    """Of the best model, beside those that it was ranked against."""
    from imm.export.report import report

    named = {each.settings.model: each for each in results}
    fits = [named[name] for name in ranked[0]["model"]] if ranked else results[:1]
    return report(fits, trials, axis=_axis_of(fits[0], axis)).encode(errors="replace")


def _files(
    trials: Trials, result: Result, axis: str | None, width_mm: float | None
) -> Iterator[tuple[str, bytes]]:
    from imm.export.bmm_script import bmm_code
    from imm.export.python_script import python_code
    from imm.plots.catalogue import Figures
    from imm.plots.paper import PRINT_RATIO
    from imm.plots.theme import figure_bytes

    yield "fit.json", result.to_json().encode()
    for name, table in result_tables(result).items():
        yield f"{name}.csv", safe_csv(table)
    yield "analysis.py", python_code(result).encode()
    yield "analysis.R", bmm_code(result).encode()
    figures = Figures(trials, result, seed=result.settings.seed, axis=_axis_of(result, axis))
    for name in figures.names:
        figure = figures.draw(name, width_mm=width_mm)
        for kind in _PICTURES:
            yield f"{name}.{kind}", figure_bytes(figure, kind, PRINT_RATIO if width_mm else 3)
