"""The Plan page's state and its transitions."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from imm.app.handoffs import ModelSetting
from imm.data.project_file import file_name
from imm.display import MAX_SET_SIZE
from imm.models.model import Model
from imm.models.parameter import Parameter
from imm.models.registry import MODELS
from imm.results.tables.table import Table

_START = {
    "model": "imm",
    "set_sizes": "2, 4, 6",
    "layout": "random",
    "spacing": "0.5",
    "trials": "100, 200, 400",
    "participants": "10, 15, 20",
    "groups": "within",
    "spread": "0.3",
    "experiments": "20",
    "seed": "1",
    "effect_spread": "0",
    "analysis": "usual",
    "criterion": "aic",
    "collapse_form": "linear",
}
# The IMM's values are near those fitted to the data of Oberauer & Lin (2017).
_START_TRUTH = {"true:c": "5", "true:a": "0.6", "true:s": "5", "true:kappa": "9"}
_LONG_SECONDS = 20
# "10,500" is one count. "50,100" and "20,100,200" are lists: no count may be that large.
_THOUSANDS = re.compile(
    r"(?<![\d,])([1-4]?\d|50(?=,000)),(\d{3})(?!,?\d)|(?<!\d)(\d+),(0\d\d)(?!\d)"
)


@dataclass(frozen=True)
class PlanOutcome:
    """A plan as the worker words it. Only the worker can open `packed`, to draw from it."""

    packed: bytes
    summary: str
    troubled: bool  # incomplete, or with failed fits or warnings
    code: str
    trials: tuple[int, ...]
    tables: Mapping[str, Table]  # by "recovery 100", "confusion 100 aic" or "power"
    alternatives: Mapping[str, str]  # to the figures, likewise


@dataclass(frozen=True)
class PlanState:
    form: Mapping[str, str] = field(default_factory=lambda: _START | _START_TRUTH)
    progress: tuple[float, str] | None = None
    report: PlanOutcome | None = None
    reported: Mapping[str, Any] | None = None  # the design of the report
    error: str = ""
    note: str = ""
    unsaved: bool = False

    @property
    def model(self) -> Model:
        return MODELS[self.form["model"]]

    @property
    def parameters(self) -> list[Parameter]:
        return [p for p in self.model.parameters if not p.nuisance]

    @property
    def differs(self) -> str:
        """The parameter that differs between conditions, if any."""
        return self.form.get("differs", "")

    @property
    def between(self) -> bool:
        return bool(self.differs) and self.form["groups"] == "between"

    @property
    def possible_rivals(self) -> list[str]:
        alike = (m for m in MODELS.values() if m.uses_times == self.model.uses_times)
        return [model.name for model in alike if model is not self.model]

    @property
    def shown_trials(self) -> int:
        counts = self.report.trials if self.report else (0,)
        return next((n for n in counts if str(n) == self.form.get("shown")), counts[-1])

    @property
    def outdated(self) -> bool:
        return self.report is not None and self.reported != read_form(self)[0]

    @property
    def stem(self) -> str:
        """How the names of the downloads start."""
        return file_name(self.text("name").strip() or "plan")

    def text(self, name: str) -> str:
        if name not in self.form and name.startswith("true:"):
            return _shown(self.model.parameter(name.removeprefix("true:")).start, 4)
        return self.form.get(name, "")


def edit(state: PlanState, name: str, value: str) -> PlanState:
    form = {**state.form, name: value}
    if name == "model":
        # A name such as c can mean something else in another model.
        form = {k: v for k, v in form.items() if not k.startswith(("true:", "differs"))}
        form["spread"] = _START["spread"] if "=" in form["spread"] else form["spread"]
        form |= _START_TRUTH if MODELS[value].relative else {}
    if name == "differs":
        form["condition_b"] = state.text(f"true:{value}") if value else ""
    return replace(state, form=form, error="")


def adopt(state: PlanState, setting: ModelSetting) -> PlanState:
    """Take the truth from the explorer or from a fit."""
    state = edit(state, "model", setting.model)
    values = {p.name: setting.values.get(p.name, p.start) for p in state.parameters}
    form = {**state.form, **{f"true:{name}": _shown(value, 6) for name, value in values.items()}}
    estimated = [p.name for p in state.parameters if values[p.name] != p.fixed]
    spreads = [f"{name}={sd:g}" for name, sd in setting.spread.items() if name in estimated]
    form["spread"] = ", ".join(spreads) or form["spread"]
    form["collapse_form"] = setting.collapse_form or "linear"
    return replace(state, form=form | {"set_sizes": _set_sizes(setting)})


def _set_sizes(setting: ModelSetting) -> str:
    """The one that the values are for, or else those of the trials, or else the usual ones."""
    if setting.set_size:
        return str(setting.set_size)
    shown = set(setting.observed.displays.set_size.tolist()) if setting.observed else set()
    return ", ".join(str(n) for n in sorted(shown) if n <= MAX_SET_SIZE) or _START["set_sizes"]


def _number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def _number_or_off(text: str) -> float:
    return math.inf if text.strip().lower() in ("off", "") else _number(text)


def _shown(value: float, digits: int) -> str:
    return "off" if value == math.inf else f"{value:.{digits}g}"


def _spread(text: str) -> float | dict[str, float]:
    if "=" not in text:
        return _number(text)
    pairs = (each.split("=") for each in text.split(","))
    return {name.strip(): _number(value) for name, value in pairs}


def _wholes(text: str) -> list[int]:
    joined = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)
    return [int(part) for part in joined.replace(",", " ").split() or [""]]


def _whole(text: str) -> int:
    (number,) = _wholes(text)
    return number


_CURES: dict[Callable[[str], Any], str] = {
    _number: "Give a number, such as 0.5.",
    _number_or_off: "Give a number, or off.",
    _spread: "Give a number, or one for each parameter, such as kappa=0.3, c=0.5.",
    _whole: "Give a whole number.",
    _wholes: "Give whole numbers, with commas between them.",
}


def read_form(state: PlanState) -> tuple[dict[str, Any], dict[str, str]]:
    """The arguments of the design, and the cure for each field that cannot be read."""
    faults = {}

    def read(name: str, parse: Callable[[str], Any] = _number) -> Any:
        try:
            return parse(state.text(name))
        except ValueError:
            faults[name] = _CURES[parse]

    truth = {
        p: read(f"true:{p.name}", _number_or_off if p.fixed == math.inf else _number)
        for p in state.parameters
    }
    design = {
        "model": state.model.name,
        "truth": {p.name: value for p, value in truth.items() if value != p.fixed},
        "layout": state.form["layout"],
        "spread": read("spread", _spread),
        "rivals": [name for name in state.possible_rivals if state.form.get(f"rival:{name}")],
        **{name: read(name, _wholes) for name in ("set_sizes", "trials", "participants")},
        **{name: read(name, _whole) for name in ("experiments", "seed")},
    }
    if design["truth"].get("collapse"):
        design["collapse_form"] = state.text("collapse_form") or "linear"
    if design["layout"] == "spaced":
        design |= {"layout": "even", "spacing": read("spacing")}
    if state.differs:
        design["condition_b"] = {state.differs: read("condition_b")}
    if state.between:
        design["between"] = True
    elif state.differs:
        design["effect_spread"] = read("effect_spread")
        design["analysis"] = state.form["analysis"]
    return design, faults


def start(state: PlanState) -> PlanState:
    if read_form(state)[1]:
        return replace(state, error="Mend the marked fields first.")
    return replace(state, progress=(0.0, "Starting"), error="", note="")


def advance(state: PlanState, fraction: float, message: str) -> PlanState:
    return replace(state, progress=(fraction, message))


def receive(
    state: PlanState, design: Mapping[str, Any], report: PlanOutcome | None, seconds: float
) -> PlanState:
    """Earlier results stay until there are new ones to show."""
    if report is None:
        return state
    return replace(state, report=report, reported=design, unsaved=seconds > _LONG_SECONDS)


def cancelled_early(state: PlanState) -> PlanState:
    earlier = " The results below are from the run before." * bool(state.report)
    return replace(state, note=f"Cancelled before the first results.{earlier}")


def stop(state: PlanState, error: str = "") -> PlanState:
    return replace(state, progress=None, error=error)
