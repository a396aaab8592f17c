"""The Plan page's work, done in the worker."""

import pickle
from collections.abc import Mapping
from typing import Any

from imm.app.plan.state import PlanOutcome
from imm.export.spreadsheets import safe_csv
from imm.planning import stored, wording
from imm.planning.experiment import Experiment
from imm.planning.findings import Plan
from imm.planning.running import plan_steps
from imm.plots import planning
from imm.plots.theme import THEMES, figure_bytes
from imm.progress import Steps, presented


def warm_up() -> None:
    """Importing this module is the work."""


def run(design: Mapping[str, Any]) -> Steps[PlanOutcome]:
    return presented(plan_steps(Experiment(**design)), word)


def word(plan: Plan) -> PlanOutcome:
    counts = tuple(sorted(plan.estimates["trials"].unique().tolist()))
    tables = plan.tables
    alternatives = {
        key: f"{t.caption}. The table below has the numbers." for key, t in tables.items()
    }
    for trials in counts:
        if pairs := planning.strongest_pairs(plan, trials):
            listed = (f"{wording.short(a)} and {wording.short(b)} {r:.2f}" for a, b, r in pairs)
            alternatives[f"tradeoffs {trials}"] = f"Correlations of errors: {'; '.join(listed)}."
    if len(plan.design.trials) > 1:
        alternatives["precision"] = (
            "Errors by number of trials. The recovery table has the medians."
        )
    troubled = bool(plan.failures or plan.warnings) or not plan.complete
    code = wording.python_code(plan.design)
    return PlanOutcome(
        pickle.dumps(plan), plan.heading, troubled, code, counts, tables, alternatives
    )


def draw(packed: bytes, key: str, kind: str, theme: str, width: float, ratio: float) -> bytes:
    """`key` is a figure's name, followed by the trials and criterion that it takes."""
    name, *choices = key.split()
    arguments = (int(choice) if choice.isdigit() else choice for choice in choices)
    figure = getattr(planning, name)(pickle.loads(packed), *arguments, THEMES[theme], width)
    return figure_bytes(figure, kind, ratio)


def as_json(packed: bytes) -> bytes:
    return stored.to_json(pickle.loads(packed))


def reopen(content: bytes) -> PlanOutcome:
    return word(stored.from_json(content))


def csv(packed: bytes, name: str = "estimates") -> bytes:
    return safe_csv(pickle.loads(packed).frames[name])
