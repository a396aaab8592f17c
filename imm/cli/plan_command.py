"""`imm plan`: simulate an experiment, refit it, and report what it could tell."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from imm.cli.terminal import show, until_interrupted
from imm.errors import InputError
from imm.writing import RunFolder, place_for_stopped_run

if TYPE_CHECKING:
    from imm.planning.experiment import Experiment
    from imm.planning.findings import Plan

Many = list[str] | None
_FILES = [
    *(f"{n}.csv" for n in ("estimates", "recovery", "tradeoffs", "power")),
    *(f"confusion-{criterion}.csv" for criterion in ("aic", "bic")),
    *(f"{n}.png" for n in ("recovered", "precision", "tradeoffs", "power", "confusion")),
]


def plan(
    model: Annotated[str | None, Option(help="The true model, such as imm or mixture3p.")] = None,
    true: Annotated[Many, Option(help="A true value, such as s=3. Repeat for each.")] = None,
    collapse_form: Annotated[
        str | None,
        Option(help="Of a true collapse: linear (the default), exponential or hyperbolic."),
    ] = None,
    from_fit: Annotated[
        Path | None,
        Option(help="Take the model, the truth and any spread from a saved fit."),
    ] = None,
    set_size: Annotated[
        list[int] | None, Option(help="Repeat for each. By default 2, 4 and 6.")
    ] = None,
    layout: Annotated[str | None, Option(help="random (the default), even or square.")] = None,
    spacing: Annotated[
        float | None, Option(help="Radians between neighbours, in the even layout.")
    ] = None,
    trials: Annotated[
        list[int] | None,
        Option(
            help="Per participant and condition. Repeat to compare. By default 100, 200 and 400."
        ),
    ] = None,
    participants: Annotated[
        list[int] | None,
        Option(help="In each experiment or group. Repeat for a curve. By default 20."),
    ] = None,
    spread: Annotated[
        Many,
        Option(help="Link-scale SD between participants: 0.3 (the default), or s=0.5 for each."),
    ] = None,
    experiments: Annotated[int | None, Option(help="How many to simulate. By default 20.")] = None,
    condition_b: Annotated[
        str | None, Option(help="For power: a value in a second condition, such as kappa=8.")
    ] = None,
    between: Annotated[
        bool, Option("--between", help="Give each condition its own participants.")
    ] = False,
    effect_spread: Annotated[float | None, Option(help="Link-scale SD of that difference.")] = None,
    analysis: Annotated[
        str | None,
        Option(
            help="What else is estimated in each condition: usual (as on the Fit page; "
            "the default), separate (everything) or shared (nothing)."
        ),
    ] = None,
    rival: Annotated[Many, Option(help="For model recovery: another model. Repeatable.")] = None,
    seed: Annotated[int | None, Option(help="By default 1.")] = None,
    out: Annotated[
        Path | None, Option(file_okay=False, help="A folder for CSV tables and figures.")
    ] = None,
) -> None:
    """Simulate an experiment and refit it: recovery, power and model recovery.

    Ctrl-C stops early and reports what is done.
    """
    from imm.planning.plan import design_of
    from imm.results.result import load

    if (model is None) == (from_fit is None):
        raise InputError("Give either --model or --from-fit.")
    given: dict[str, Any] = {
        "set_sizes": set_size,
        "layout": layout,
        "spacing": spacing,
        "trials": trials,
        "participants": participants,
        "spread": _spread(spread) if spread else None,
        "experiments": experiments,
        "condition_b": _values([condition_b]) if condition_b else None,
        "between": between,
        "effect_spread": effect_spread,
        "analysis": analysis,
        "rivals": rival,
        "seed": seed,
        "collapse_form": collapse_form,
    }
    source = load(from_fit) if from_fit else str(model)
    stated = {name: value for name, value in given.items() if value is not None}
    design = design_of(source, _values(true or []), **stated)
    if out:
        RunFolder(out, "plan").check(_FILES, [from_fit] if from_fit else [])
    found = _run(design)
    try:
        if out:
            beside = not found.complete and any(out.iterdir())
            out = place_for_stopped_run(out.resolve()) if beside else out
            RunFolder(out, "plan").write(_files(found))
            typer.echo(f"Wrote the tables and figures to {out}.", err=True)
    finally:
        show([found.heading, *found.tables.values()])
    if not found.complete:
        raise typer.Exit(130)


def _values(texts: list[str]) -> dict[str, float]:
    try:
        return {name.strip(): float(value) for name, value in (text.split("=") for text in texts)}
    except ValueError:
        raise InputError(f"Write each of {texts} as a name and a number, such as s=3.") from None


def _spread(texts: list[str]) -> float | dict[str, float]:
    if len(texts) == 1 and "=" not in texts[0]:
        return _values([f"spread={texts[0]}"])["spread"]
    return _values(texts)


def _run(design: "Experiment") -> "Plan":
    from imm.planning.plan import local_cores
    from imm.planning.running import plan_steps

    found, _ = until_interrupted(plan_steps(design, pool=local_cores))
    if found is None:
        raise typer.Exit(130)
    return found


def _files(plan: "Plan") -> dict[str, bytes]:
    from imm.export.spreadsheets import safe_csv
    from imm.plots import planning
    from imm.plots.theme import figure_bytes

    figures: list[Callable[..., Any]] = [planning.recovered, planning.precision, planning.tradeoffs]
    if plan.design.condition_b:
        figures.append(planning.power)
    if len(plan.choices):
        figures.append(planning.confusion)
    files = {f"{name}.csv": safe_csv(table) for name, table in plan.frames.items()}
    return files | {f"{draw.__name__}.png": figure_bytes(draw(plan)) for draw in figures}
