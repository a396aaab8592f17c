"""A Python script that repeats an analysis and gives the same numbers."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from typing import Any

from imm.data.options import checked
from imm.data.selection import ranges_in
from imm.design.analysis import Analysis
from imm.design.settings import Settings
from imm.models.registry import OwnName
from imm.results.matching import require_same_trials
from imm.results.result import Result
from imm.results.saved_model import Described

_LINE = 88


def python_code(results: Result | Sequence[Result]) -> str:
    """A Python script that repeats an analysis and gives the same numbers.

    Parameters
    ----------
    results : Result or a sequence of them
        Fits of the same trials. The script compares those that can be compared.

    Returns
    -------
    str
        The script. It names the files as they were given to `imm.read`.

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> script = imm.python_code(imm.fit(trials, "mixture2p"))
    >>> "result = imm.fit(trials, 'mixture2p')" in script
    True
    """
    results = [results] if isinstance(results, Result) else results
    require_same_trials(results)
    selected = any("taken" in result.source for result in results)
    lines, read = [*["import numpy as np", ""] * selected, "import imm"], None
    names = ["result"] if len(results) == 1 else [f"result{n + 1}" for n in range(len(results))]
    for name, result in zip(names, results, strict=True):
        if result.source != read:
            read = result.source
            lines += ["", *_reading(read), *_selecting(read), "print(trials)"]
        *preparing, model = _model(result)
        arguments = ["trials", model, *_keywords(_changed(result.settings))]
        lines += ["", *preparing, _call(f"{name} = imm.fit", arguments)]
        # A fit that 0.1.0 saved has only the fingerprint of its responses.
        mark = f"{name}.marks.digest" if result.marks.used else "trials.fingerprint"
        lines += [
            f"if {mark} != {result.marks.digest or result.fingerprint!r}:",
            '    print("These are not the trials of the original fit.")',
            f"print({name})",
        ]
    for alike in _comparable(dict(zip(names, results, strict=True))):
        lines += ["", f"print(imm.compare([{', '.join(alike)}]).to_string())"]
    return "\n".join(lines) + "\n"


def _model(result: Result) -> list[str]:
    """Any lines that a user's model needs first, and then the argument of `imm.fit`."""
    name, kind = result.settings.model, type(result.model)
    if not isinstance(name, OwnName):
        return [repr(name)]
    if kind is Described or vars(result.model).keys() - {"names", "title"}:
        return [f"# Put your model {name} in place of YourModel.", "YourModel"]
    if kind.__module__ == "__main__" or kind.__qualname__ != kind.__name__:
        return [f"# Define the class {kind.__name__} here.", kind.__name__]
    return [f"from {kind.__module__} import {kind.__name__}", "", kind.__name__]


def _reading(source: Mapping[str, Any]) -> list[str]:
    # A saved fit may come from anyone: `checked` vouches for the names, and repr for the values.
    files, options = source["paths"], _keywords(checked(source["options"]))
    notes = []
    if "people" in source and not source["people"]["layout"]:
        notes.append("# The table of people came from a DataFrame: put it in place of its name.")
    if files:
        return [
            *notes,
            _call("trials = imm.read", [repr(files if files[1:] else files[0]), *options]),
        ]
    return [
        *notes,
        "# The trials came from a DataFrame: put it in place of the file's name.",
        _call("trials = imm.read", [repr("trials.csv"), *options]),
    ]


def _selecting(source: Mapping[str, Any]) -> list[str]:
    if "taken" not in source:
        return []
    ranges = ", ".join(f"{start}:{stop}" for start, stop in ranges_in(source["taken"]))
    rows = textwrap.wrap(ranges, _LINE, initial_indent="    ", subsequent_indent="    ")
    return ["selected = np.r_[", *rows, "]", "trials = trials.take(selected)"]


def _changed(settings: Settings) -> dict[str, Any]:
    """The arguments of `imm.fit` that differ from the defaults, and always a sampler's seed."""
    changed = {}
    for field in fields(Analysis)[1:]:
        value = getattr(settings, field.name)
        usual = {} if field.default is MISSING else field.default
        if value != usual or (field.name == "seed" and settings.method == "bayes"):
            changed[field.name] = list(value) if isinstance(value, tuple) else value
    return changed


def _comparable(results: Mapping[str, Result]) -> list[list[str]]:
    kinds: dict[object, list[str]] = {}
    for name, result in results.items():
        kinds.setdefault((result.settings.method, result.model.uses_times), []).append(name)
    return [names for names in kinds.values() if len(names) > 1]


def _keywords(arguments: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in arguments.items()]


def _call(function: str, arguments: Sequence[str]) -> str:
    short = f"{function}({', '.join(arguments)})"
    long = "\n".join([f"{function}(", *(f"    {argument}," for argument in arguments), ")"])
    return short if len(short) <= _LINE else long
