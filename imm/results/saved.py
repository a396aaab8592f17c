"""The saved-fit format: strict JSON, with null for a number that is missing or infinite.

Every later release must read format 1. Add keys if need be, but never change what one means.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from imm import __version__
from imm.data.names import PARTICIPANT, matching
from imm.data.options import checked
from imm.data.project_file import is_project
from imm.data.selection import ranges_in
from imm.design.conditions import Cell, Level
from imm.design.settings import Settings
from imm.design.values import CellValues
from imm.errors import InputError
from imm.models.registry import OwnName
from imm.models.similarity import points_of
from imm.results.baselines import evident_baselines
from imm.results.estimate import WORDS, Estimate, Fit, Repeats
from imm.results.marks import Marks
from imm.results.posterior import Posterior
from imm.results.saved_model import described, description
from imm.results.traits import Traits
from imm.results.verdict import Pending, Verdict

FORMAT = 1
_START = re.compile(rb'\s*\{\s*"format":\s*\d+,\s*"version":')
_MOST_LEVELS_OF_A_CONDITION = 4

T = TypeVar("T")


def write(
    settings: Settings,
    fits: Sequence[Fit],
    fingerprint: str,
    source: Mapping[str, Any],
    participant: str | None,
    marks: Marks,
    traits: Traits,
    check: Verdict,
) -> str:
    document = {
        "format": FORMAT,
        "version": __version__,
        "settings": asdict(settings),
        "fits": [_write_fit(fit) for fit in fits],
        "participant": participant,
        "fingerprint": fingerprint,
        "source": source,
        "marks": asdict(marks),
        "traits": traits,
        "predictive_check": asdict(check),
    }
    if isinstance(settings.model, OwnName):
        document["model"] = description(settings.model.model)
    return json.dumps(_finite(document), indent=1, allow_nan=False)


def read(
    text: str | bytes,
) -> tuple[Settings, tuple[Fit, ...], str, dict[str, Any], str | None, Marks, Traits, Pending]:
    if isinstance(text, bytes) and is_project("", text):
        raise InputError("This is a project, not one fit. Open it with imm.load_project.")
    try:
        document = json.loads(text)
        if _typed(document["format"], int) > FORMAT:
            raise InputError(
                f"This fit was saved in format {document['format']}, and this release reads "
                f"format {FORMAT}. Update imm to open it."
            )
        if "model" in document:
            name = _typed(document["settings"]["model"], str)
            document["settings"]["model"] = described(name, document["model"])
        settings = _read_settings(document["settings"], document["participant"])
        settings = _with_held_outliers(settings, document["fits"][0]["cells"]["values"])
        fits = tuple(_read_fit(fit, settings) for fit in _typed(document["fits"], list))
        _require(document["format"] == FORMAT and len(fits) > 0)
        _require(all(fit.cells.levels.keys() == fits[0].cells.levels.keys() for fit in fits))
        _require(document["participant"] in (None, *settings.by))
        fingerprint, source = _typed(document["fingerprint"], str), _read_source(document["source"])
        marks = _read_marks(document.get("marks"), sum(fit.n for fit in fits))
        traits = {
            column: {person: _cell(cell) for person, cell in people.items()}
            for column, people in document.get("traits", {}).items()
        }
        said = document.get("predictive_check") or asdict(Verdict())
        check = Pending.of(Verdict(_typed(said["text"], str), _typed(said["misses"], bool)))
        person = _participant(document, fits)
        return settings, fits, fingerprint, source, person, marks, traits, check
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(
            "This is not a whole saved fit: it is cut short, damaged or another kind of file. "
            "Save the fit again, or open another copy."
        ) from None


def _participant(document: Mapping[str, Any], fits: Sequence[Fit]) -> str | None:
    """A file that does not count each fit's people may name a condition as the participant."""
    column: str | None = document["participant"]
    if column in (None, document["source"]["file_column"]) or fits[0].people is not None:
        return column
    many = len({fit.group[str(column)] for fit in fits}) > _MOST_LEVELS_OF_A_CONDITION
    return column if many or matching(PARTICIPANT, [str(column)]) else None


def refuse_to_replace_other_file(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(100)
        if start and not _START.match(start):
            raise InputError(f"{path} exists and is not a saved fit. Choose another name.")


def _read_marks(saved: Mapping[str, Any] | None, trials: int) -> Marks:
    if saved is None:
        return Marks()
    used = {name: _typed(mark, str) for name, mark in saved["used"].items()}
    marks = Marks(used, _typed(saved["table"], str), _typed(saved["order"], str))
    rows = marks.sorted_rows
    _require(not marks.table or (len(rows) >= trials and 0 <= rows.min() <= rows.max() < len(rows)))
    return marks


def _write_fit(fit: Fit) -> dict[str, Any]:
    names = ("group", "n", "loglik", "k", "aic", "aicc", "bic", "converged", "outliers", "warnings")
    return {
        **{name: getattr(fit, name) for name in names},
        "people": fit.people,
        "baselines": fit.baselines,
        "rescaled": fit.rescaled,
        "estimates": {name: vars(each) for name, each in fit.estimates.items()},
        "derived": {name: vars(each) for name, each in fit.derived.items()},
        "repeats": vars(fit.repeats),
        "effects": {name: vars(each) for name, each in fit.effects.items()},
        "cells": vars(fit.cells),
        **(fit.posterior.to_json() if fit.posterior else {}),
    }


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _read_settings(saved: Mapping[str, Any], participant: str | None) -> Settings:
    density = saved["outlier_density"]
    return Settings(
        model=saved["model"],
        formulas=_texts(saved["formulas"]),
        by=_texts(saved["by"]),
        fix=_texts(saved["fix"]),
        method=_typed(saved["method"], str),
        seed=_typed(saved["seed"], int),
        outlier_density=None if density is None else _number(density),
        priors={key: _typed(prior, str) for key, prior in saved["priors"].items()},
        max_draws=_typed(saved["max_draws"], int),
        bases={
            term: [list(map(_number, row)) for row in rows]
            for term, rows in saved.get("bases", {}).items()
        },
        # Without this key, a fit that was not made for each participant did not allow for them.
        ignore_participants=_typed(saved.get("ignore_participants", participant is None), bool),
        similarity=points_of(saved["similarity"]) if saved.get("similarity") else (),
        collapse_form=saved.get("collapse_form"),
    )


def _with_held_outliers(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """A Bayesian fit that knows no p_contaminant held p_outlier at 0.01, unless told otherwise."""
    unknown = map(settings.definition.parameter, settings.free.keys() - values.keys())
    held = [f"{p.replaced_by}=0.01" for p in unknown if p.replaced_by]
    return replace(settings, fix=(*settings.fix, *held)) if settings.method == "bayes" else settings


def _read_layout(saved: Mapping[str, Any]) -> dict[str, Any]:
    texts = ("sheet", "encoding", "separator", "decimal")
    _require(all(isinstance(saved[key], str | None) for key in texts))
    return {
        **saved,
        "columns": list(_texts(saved["columns"])),
        "skipped": _typed(saved["skipped"], int),
    }


def _read_source(saved: Mapping[str, Any]) -> dict[str, Any]:
    checked(saved["options"])
    for key in ("taken", "taken_responses"):
        ranges_in(saved.get(key, ""))
    _require(len(saved["files"]) == len(saved["paths"]) == len(saved["layouts"]))
    _require(0 < saved["largest_set_size"] <= 100_000)
    return {
        **saved,
        "files": list(_texts(saved["files"])),
        "paths": list(_texts(saved["paths"])),
        "options": _typed(saved["options"], dict),
        "layouts": list(map(_read_layout, _typed(saved["layouts"], list))),
        "file_column": None if saved["file_column"] is None else _typed(saved["file_column"], str),
        "set_size_column": _typed(saved["set_size_column"], str),
        "largest_set_size": _typed(saved["largest_set_size"], int),
        "text_columns": list(_texts(saved["text_columns"])),
    }


def _read_fit(saved: Mapping[str, Any], settings: Settings) -> Fit:
    fit = Fit(
        group={column: _level(saved["group"][column]) for column in settings.by},
        n=_typed(saved["n"], int),
        loglik=_number(saved["loglik"]),
        k=_typed(saved["k"], int),
        estimates=_read_estimates(saved["estimates"], settings),
        derived=_read_estimates(saved.get("derived", {}), settings),
        repeats=_read_repeats(saved.get("repeats")),
        effects=_read_estimates(saved["effects"], settings),
        rescaled=_typed(saved.get("rescaled", False), bool),
        cells=_read_cells(saved["cells"], settings),
        converged=_typed(saved["converged"], bool),
        outliers=None if saved["outliers"] is None else _count(saved["outliers"]),
        people=None if saved.get("people") is None else _count(saved["people"]),
        warnings=_texts(saved["warnings"]),
        posterior=Posterior.from_json(saved) if settings.method == "bayes" else None,
    )
    _require(0 < fit.n < 2**53 and 0 <= fit.k < 2**53 and len(fit.estimates) > 0)
    baselines = saved["baselines"] if "baselines" in saved else evident_baselines(fit, settings)
    _require(baselines.keys() <= fit.effects.keys())
    return replace(fit, baselines={name: _cell(cell) for name, cell in baselines.items()})


def _read_estimates(saved: Mapping[str, Any], settings: Settings) -> dict[str, Estimate]:
    estimates, names = {}, [each.name for each in settings.definition.quantities]
    for name, each in saved.items():
        _require(each["status"] in WORDS and each["parameter"] in names)
        end = math.inf if each["status"] in ("unlimited", "at_bound") else math.nan
        numbers = (
            _number(each["estimate"]),
            _number(each["lower"], -end),
            _number(each["upper"], end),
        )
        estimates[name] = Estimate(each["parameter"], _cell(each["cell"]), *numbers, each["status"])
    return estimates


def _read_repeats(saved: Mapping[str, Any] | None) -> Repeats:
    if not (saved and saved["blocks"]):
        return Repeats()
    blocks, kinds = (list(map(_count, saved[key])) for key in ("blocks", "kinds"))
    values = {name: [_number(x, math.inf) for x in each] for name, each in saved["values"].items()}
    _require(1 < len(set(blocks)) == len(blocks) <= 1000)
    _require(
        all(len(each) == len(blocks) for each in values.values()) and len(kinds) == len(blocks)
    )
    return Repeats(_count(saved["people"]), blocks, kinds, values)


def _read_cells(saved: Mapping[str, Any], settings: Settings) -> CellValues:
    levels = {name: list(map(_level, _typed(x, list))) for name, x in saved["levels"].items()}
    # A parameter that a later release adds is absent here, and had its fixed default.
    columns: dict[str, list[Any]] = saved["values"]
    count = max(map(len, columns.values()))
    values: dict[str, list[float]] = {}
    for p in settings.definition.parameters:
        usual = 0.0 if p.replaced_by else p.fixed
        absent = None if usual is None else [usual] * count
        null = math.inf if p.fixed == math.inf else math.nan  # such an option is off at infinity
        values[p.name] = [_number(x, null) for x in _typed(columns.get(p.name, absent), list)]
    _require(count > 0 and all(len(x) == count for t in (levels, values) for x in t.values()))
    return CellValues(levels, values)


def _cell(saved: Mapping[str, Any]) -> Cell:
    return {column: _level(level) for column, level in saved.items()}


def _level(value: Any) -> Level:
    return value if type(value) in (str, int) else _typed(value, float)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(_typed(text, str) for text in _typed(value, list))


def _number(value: Any, null: float = math.nan) -> float:
    return null if value is None else float(value) if type(value) is int else _typed(value, float)


def _count(value: Any) -> int:
    _require(0 <= _typed(value, int) < 2**31)
    return int(value)


def _typed(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(kind)
    return value


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
