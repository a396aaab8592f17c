"""In the worker: the reader's findings, as the page shows them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from imm.app.fit.records import Dataset, Factor, Reading
from imm.data import reader
from imm.data.damage import is_condition_with_gaps
from imm.data.deadline import deadline_question
from imm.data.doubts import TIMES
from imm.data.hashes import TrialHashes
from imm.data.options import LIST_ROLES, ROLES, Question, as_list, with_labels
from imm.data.trials import Trials
from imm.design.formula import quote
from imm.design.settings import lacks_colours, why_not
from imm.models.registry import MODELS
from imm.plots.catalogue import Figures
from imm.results.marks import on_offer
from imm.results.tables.table import Entry, Table, named

_MOST_LEVELS = 24
_FEWEST_TRIALS_A_GROUP = 10
_LONGEST_CELL = 40


def reading_of(inspected: reader.Inspection) -> Reading:
    rows = tuple(tuple(Entry(text[:_LONGEST_CELL]) for text in row) for row in inspected.first_rows)
    error = inspected.error
    question = error if isinstance(error, Question) else None
    return Reading(
        first_rows=Table("rows", "The first rows", named(inspected.columns), rows),
        options=inspected.report.options,
        dataset=None if inspected.trials is None else _dataset(inspected.trials),
        question=question and _for_the_page(question),
        error=with_labels(str(error)) if error and not question else "",
        file_columns=tuple(filter(None, [inspected.report.file_column])),
    )


def _for_the_page(question: Question) -> Question:
    return Question(with_labels(question.text), question.choices, question.preselected)


def _questions(trials: Trials) -> dict[str, Question]:
    waiting = {TIMES: deadline_question(trials)} | trials.report.open
    return {need: _for_the_page(q) for need, q in waiting.items() if isinstance(q, Question)}


def _marks(trials: Trials) -> dict[bool, dict[str, str]]:
    kinds = [False] if trials.responses.rt is None else [False, True]
    return {timed: on_offer(TrialHashes(trials, timed), trials.table.columns) for timed in kinds}


def _dataset(trials: Trials) -> Dataset:
    report, figures = trials.report, Figures(trials)
    reasons = {name: why_not(model, trials) for name, model in MODELS.items()}
    return Dataset(
        marks=_marks(trials),
        trials=len(trials),
        understood=tuple(map(with_labels, report.understood + report.withheld)),
        warnings=tuple(map(with_labels, report.warnings)),
        left_out=tuple(map(str, report.left_out)),
        cells=_cell_counts(report.cells),
        plots={name: figures.title(name) for name in figures.names},
        participant=trials.participant,
        set_size=trials.set_size_column,
        set_sizes=tuple(sorted(map(int, trials.table[trials.set_size_column].unique()))),
        factors={factor.column: factor for factor in _factors(trials)},
        unsupported={name: _cause(name, reason) for name, reason in reasons.items() if reason},
        has_colours=not lacks_colours(trials),
        questions=_questions(trials),
    )


def _cause(model: str, refusal: str) -> str:
    """The first sentence, without the model's name. The cure speaks of Python's arguments."""
    cause = refusal.partition(". ")[0].removeprefix(model).strip(" .")
    return f"{cause[0].upper()}{cause[1:]}."


def _cell_counts(cells: list[dict[str, Any]]) -> Table:
    """A row for each participant, and a column for each set size."""
    *people, set_size = cells[0]["cell"]
    sizes = sorted({cell["cell"][set_size] for cell in cells})
    counts: dict[object, dict[int, int]] = {}
    for cell in cells:
        who = cell["cell"][people[0]] if people else "Trials"
        counts.setdefault(who, {})[cell["cell"][set_size]] = cell["n"]
    rows = tuple(
        (Entry(str(who)), *(Entry(f"{row.get(size, 0):,}") for size in sizes))
        for who, row in counts.items()
    )
    header = (*(people or ["Count"]), *(f"Set size {size}" for size in sizes))
    return Table("cells", "Trials per cell", named(header), rows)


def _factors(trials: Trials) -> Iterable[Factor]:
    """The participant, the set size, and other columns with few values."""
    table, person, set_size = trials.table, trials.participant, trials.set_size_column
    options = trials.report.options
    measured = {name for role in ROLES | LIST_ROLES for name in as_list(options.get(role, []))}
    # Where no column is known to be the participant, one with many values may be.
    most = _MOST_LEVELS if person else max(_MOST_LEVELS, len(table) // _FEWEST_TRIALS_A_GROUP)
    known = [person, set_size] if person else [set_size]
    for name in [*known, *(c for c in table.columns if c not in {*measured, *known})]:
        column = table[name]
        levels = column.nunique()
        filled = column.notna().all() or is_condition_with_gaps(column)
        few = levels <= min(most, len(table) // 2) and filled
        if levels > 1 and (name in known or few):
            within = not person or bool((column.groupby(table[person]).nunique() > 1).any())
            yield Factor(name, _term(name, column, name in known), levels, within)


def _term(name: str, column: "pd.Series[Any]", categorical: bool) -> str:
    return quote(name) if categorical or column.dtype.kind not in "if" else f"factor({quote(name)})"
