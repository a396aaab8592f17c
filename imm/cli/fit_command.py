"""`imm fit`: from files of trials to estimates, a comparison and exports."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from imm.models.registry import MODELS


def _option(panel: str, takes: str, help: str) -> Any:
    return Option(help=help, metavar=takes, rich_help_panel=panel, show_default=False)


_model, _reading, _output = (partial(_option, panel) for panel in ("Model", "Reading", "Output"))
_column, _columns = partial(_option, "Columns", "COLUMN"), partial(_option, "Columns", "COLUMNS")
Text = str | None
Many = list[str] | None


def fit(
    context: typer.Context,
    files: Annotated[
        list[Path], Argument(metavar="FILE", help="CSV, text, .xlsx, .mat, R or JSON files.")
    ],
    model: Annotated[
        list[str], _model("NAME", f"{', '.join(MODELS)}. Repeat to compare, or give all.")
    ],
    by: Annotated[
        Many, _model("COLUMN", "Fit each level of this column separately. Repeatable.")
    ] = None,
    formula: Annotated[
        Many, _model("TEXT", 'Such as "c ~ 0 + set_size + (1|ID)". Repeatable.')
    ] = None,
    fix: Annotated[
        Many, _model("TEXT", 'Such as "s=2" or "kappa\\[set_size=4]=8". Repeatable.')
    ] = None,
    method: Annotated[str, _model("NAME", "ml (the default) or bayes.")] = "ml",
    prior: Annotated[Many, _model("TEXT", 'Such as "kappa=normal(2, 0.5)". Repeatable.')] = None,
    max_draws: Annotated[int | None, _model("N", "The cap on each chain's draws.")] = None,
    seed: Annotated[int | None, _model("N", "For sampling and predictions. By default 1.")] = None,
    ignore_participants: Annotated[
        bool,
        Option(
            "--ignore-participants",
            help="Treat pooled trials as one person's. Intervals are then too narrow for a sample.",
            rich_help_panel="Model",
        ),
    ] = False,
    collapse_form: Annotated[
        Text, _model("NAME", "A collapsing threshold: linear, exponential or hyperbolic.")
    ] = None,
    outlier_density: Annotated[
        float | None, _model("X", "A constant density, in place of the fitted contaminants.")
    ] = None,
    similarity: Annotated[
        Text, _model("TEXT", 'For tcc, in degrees: "0=1,20=0.5,180=0", or a file of two columns.')
    ] = None,
    error: Annotated[Text, _column("Response minus target. A name, or a position from 1.")] = None,
    response: Annotated[Text, _column("The response on the wheel.")] = None,
    target: Annotated[Text, _column("The target on the wheel.")] = None,
    set_size: Annotated[Text, _column("The number of items.")] = None,
    rt: Annotated[Text, _column('The response time, or "" to read none.')] = None,
    participant: Annotated[Text, _column("Who gave the response.")] = None,
    non_targets: Annotated[Many, _columns('Their colours: "nt1,nt2" or "lure*".')] = None,
    items: Annotated[Many, _columns("All items' colours, the target's included.")] = None,
    probed: Annotated[Text, _column("Which of --items was the target.")] = None,
    probed_from: Annotated[int | None, _reading("N", "The first item's number: 0 or 1.")] = None,
    distances: Annotated[Many, _columns("The non-targets' distances from the cue.")] = None,
    positions: Annotated[Many, _columns("The items' places as angles, target first.")] = None,
    x: Annotated[Many, _columns("The items' x positions, target first.")] = None,
    y: Annotated[Many, _columns("The items' y positions, target first.")] = None,
    unit: Annotated[Text, _reading("NAME", "radians or degrees.")] = None,
    period: Annotated[
        float | None, _reading("X", "360, 180 for orientations, or a full turn such as 1 or 100.")
    ] = None,
    non_target_period: Annotated[
        float | None, _reading("X", "The non-targets' period, if it differs.")
    ] = None,
    frame: Annotated[
        Text, _reading("NAME", "Of non-targets: target, absolute, response, reversed.")
    ] = None,
    missing: Annotated[Many, _reading("CODE", "A code for no value, or none. Repeatable.")] = None,
    rt_unit: Annotated[Text, _reading("NAME", "seconds or milliseconds.")] = None,
    drop_bad_times: Annotated[
        bool | None,
        Option(
            "--drop-bad-times",
            help="Leave out trials with no time above 0.",
            rich_help_panel="Reading",
        ),
    ] = None,
    deadline: Annotated[
        float | None, _reading("SECONDS", "When a trial without a time timed out.")
    ] = None,
    distance_unit: Annotated[
        Text, _reading("NAME", "degrees, or plain to use them as they are.")
    ] = None,
    position_period: Annotated[float | None, _reading("X", "A full circle in --positions.")] = None,
    sheet: Annotated[Text, _reading("NAME", "The sheet, or the variable, with the trials.")] = None,
    separator: Annotated[Text, _reading("SIGN", '",", ";", "|", tab or space.')] = None,
    decimal: Annotated[Text, _reading("SIGN", '"." or ",".')] = None,
    header_line: Annotated[int | None, _reading("N", "The header's line, or 0 for none.")] = None,
    keep: Annotated[
        Many, _reading("RULE", "Such as \"phase == 'test' and rt < 3\". Repeatable.")
    ] = None,
    constant_set_size: Annotated[int | None, _reading("N", "The set size of every trial.")] = None,
    join_rows: Annotated[
        bool | None,
        Option(
            help="A trial is spread over several rows.",
            rich_help_panel="Reading",
            show_default=False,
        ),
    ] = None,
    number_in: Annotated[Many, _columns("Take the number from a text, as in hue_220.png.")] = None,
    number_place: Annotated[int | None, _reading("N", "Which of that text's numbers.")] = None,
    people: Annotated[
        Text, _reading("FILE", "A table with a row for each person, to join by ID.")
    ] = None,
    json: Annotated[
        bool, Option("--json", help="Print the saved fit, not tables.", rich_help_panel="Output")
    ] = False,
    save: Annotated[Path | None, _output("FILE", "Save the fit in this JSON file.")] = None,
    out: Annotated[
        Path | None, _output("DIR", "A folder for the fit, a report, CSV, figures and code.")
    ] = None,
    axis: Annotated[Text, _output("COLUMN", "The factor on the axis of the figure.")] = None,
    width_mm: Annotated[float | None, _output("MM", "The printed width of the figures.")] = None,
    details: Annotated[
        bool,
        Option(
            "--details", help="Print every table, and each person's rows.", rich_help_panel="Output"
        ),
    ] = False,
) -> None:
    """Fit models to files of trials.

    What the files do not settle stops the command with the option to pass.
    Ctrl-C stops a Bayesian fit and keeps its draws, marked as incomplete.
    """
    from imm.cli.fit_run import run

    run(files, context.params)
