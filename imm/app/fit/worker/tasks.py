"""The worker's side of the Fit page. It holds trials and results under the page's keys.

A task that answers a `Request` takes the key of the trials (or ""), the keys of the fits, and
then the request's own arguments.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Literal, TypeAlias

from matplotlib.figure import Figure

from imm.app.fit.keeping import Facet
from imm.app.fit.records import (
    Example,
    Files,
    Outcome,
    PriorField,
    Reading,
    files_name,
)
from imm.app.fit.worker import ahead, examples
from imm.app.fit.worker.chosen_values import Places
from imm.app.fit.worker.facets import count_kept, facets_of
from imm.app.fit.worker.readings import reading_of
from imm.app.handoffs import ModelSetting
from imm.data import reader
from imm.data.keep import Candidates
from imm.data.trials import Trials
from imm.design.analysis import Analysis
from imm.design.participants import in_force
from imm.design.settings import Settings
from imm.export import spreadsheets
from imm.export.bmm_script import bmm_code
from imm.export.python_script import python_code
from imm.export.report import report as html_report
from imm.export.spreadsheets import result_tables, safe_csv
from imm.fitting.fit import fit_steps
from imm.fitting.tutorial import per_person, tutorial_table
from imm.plots.catalogue import Figures
from imm.plots.diffusion import mixture_picture
from imm.plots.paper import for_paper
from imm.plots.rivals import Rivals
from imm.plots.theme import THEMES, Theme, figure_bytes
from imm.progress import Progress, Steps, presented
from imm.results.comparison import compare
from imm.results.description import description_tables
from imm.results.matching import difference, identity_of
from imm.results.result import Result
from imm.results.tables.entries import words
from imm.results.tables.ranking import Comparison
from imm.results.tables.table import Table
from imm.tutorial import PICTURE_TEXT

Keys: TypeAlias = tuple[str, ...]
# Kind, theme, width and pixel ratio. With the theme "paper", the width is in millimetres.
Look: TypeAlias = tuple[Literal["png", "svg", "pdf"], str, float, float]

_trials: dict[str, Trials] = {}
_candidates: dict[str, Candidates] = {}  # the trials before the rules that choose among them
_results: dict[str, Result] = {}


def start() -> None:
    """Calling this imports what reading needs."""


def warm_up() -> Steps[None]:
    """Load what the first plot and fit need, in steps that give way to the user's first file."""
    table = b"error,set_size\n0.1,1\n-0.2,1\n0.3,1\n3,1\n"
    trials = reader.read([("trials.csv", table)], unit="radians", period=360)
    _drawn(partial(Figures(trials).draw, "around_target"), ("png", "light", 330, 1))
    yield Progress(0, "Loading formulas")
    yield from fit_steps(trials, Settings("mixture2p", ("kappa ~ 0 + set_size",)))


def example(name: str) -> tuple[Example, Files]:
    return {"simulated": examples.simulated, "tutorial": examples.tutorial}[name]()


def read(key: str, files: Files, given: Mapping[str, Any]) -> Reading:
    inspected = reader.inspect(list(files), **given)
    reading = reading_of(inspected)
    if inspected.trials is None or reading.dataset is None:
        return reading
    trials = _trials[key] = inspected.trials
    if inspected.candidates is not None:
        _candidates[key] = inspected.candidates
    own = frozenset(name for name, result in _results.items() if _unmarked_fit_of(result, trials))
    return replace(reading, dataset=replace(reading.dataset, unmarked_fits=own))


def reopen(key: str, saved: bytes) -> Outcome:
    result = Result.from_json(saved)
    own = frozenset(name for name, trials in _trials.items() if _unmarked_fit_of(result, trials))
    return replace(_keep(key, result, saved), trials_keys=own)


def _unmarked_fit_of(result: Result, trials: Trials) -> bool:
    """The page can match other fits by their hashes. One of 0.1.0 needs the trials themselves."""
    return not result.marks.used and not difference(result, trials)


def forget(keys: Iterable[str]) -> None:
    for key in keys:
        _candidates.pop(key, None)
        if _trials.pop(key, None) or _results.pop(key, None):
            _figures.cache_clear()
            _rivals.cache_clear()


def facets(data: str, _fits: Keys) -> dict[str, Facet]:
    return facets_of(_candidates[data], _trials[data].report)


def kept_count(data: str, _fits: Keys, rules: str) -> str:
    return count_kept(_candidates[data], rules, _trials[data].report.options)


def check(data: str, _fits: Keys, analysis: Analysis) -> tuple[str, ...]:
    """The formulas in force. Raises `InputError` now if the fit would."""
    if analysis.method == "bayes":
        priors(data, (), analysis)
    return in_force(_trials[data], Settings.of(analysis)).formulas


def priors(data: str, _fits: Keys, analysis: Analysis) -> tuple[PriorField, ...]:
    # The sampler's modules need scipy, which the first report should not wait for.
    from imm.fitting.bayes.groups import priors_in_force

    rows = priors_in_force(_trials[data], Settings.of(analysis)).to_dict("records")
    return tuple(PriorField(row["key"], row["label"], row["default"]) for row in rows)


def expect(data: str, _fits: Keys, *analyses: Analysis) -> None:
    """These fits will be asked for next, in this order."""
    ahead.expect(_trials.get(data), analyses)


def fit(data: str, _fits: Keys, analysis: Analysis, key: str) -> Steps[Outcome]:
    steps = ahead.fitted(_trials[data], analysis)
    return presented(steps, lambda result: replace(_keep(key, result), analysis=analysis))


def _keep(key: str, result: Result, saved: bytes | None = None) -> Outcome:
    analysis, places = Analysis.of(result.settings), Places(result)
    first = [tutorial_table(result)] if analysis == examples.TUTORIAL else []
    outcome = Outcome(
        key=key,
        analysis=analysis,
        formulas=result.settings.formulas,
        pooling=result.pooling,
        identity=identity_of(result),
        trials=sum(each.n for each in result.fits),
        files=files_name(result.source["files"]) or "a DataFrame",
        options=result.source["options"],
        incomplete=result.incomplete,
        warnings=tuple(result.warnings),
        tables=(*first, *result.tables.values()),
        groups=tuple(words(each.group) for each in result.fits),
        people=places.people,
        conditions=places.conditions,
        answer=result.answer,
        saved=saved or result.to_json().encode(),
        check=result.predictive_check,
    )
    _results[key] = result
    return outcome


def _ranked(fits: Keys, labels: Iterable[str]) -> Comparison:
    return compare({label: _results[key] for key, label in zip(fits, labels, strict=True)})


def comparison(_data: str, fits: Keys, *labels: str) -> Table:
    return _ranked(fits, labels).to_table()


def comparison_csv(_data: str, fits: Keys, *labels: str) -> bytes:
    return safe_csv(_ranked(fits, labels))


def description(data: str, _fits: Keys, *by: str) -> dict[str, tuple[Table, bytes]]:
    """By name, each table with its CSV file."""
    tables = description_tables(_trials[data], by)
    return {each.name: (replace(each, data={}), spreadsheets.table_csv(each)) for each in tables}


def table_csv(_data: str, fits: Keys, name: str) -> bytes:
    result = _results[fits[0]]
    return safe_csv(per_person(result) if name == "tutorial" else result_tables(result)[name])


def code(_data: str, fits: Keys, *_labels: str) -> dict[str, str]:
    results = [_results[key] for key in fits]
    return {"Python": python_code(results), "R, with bmm": bmm_code(results)}


def model_setting(data: str, fits: Keys, person: int, condition: int) -> tuple[ModelSetting, str]:
    return Places(_results[fits[0]]).setting(person, condition, _trials.get(data))


@lru_cache(maxsize=3)
def _figures(data: str, fits: Keys, group: int | None) -> Figures:
    """Kept, because each simulates its predictions once for all its plots and sizes."""
    return Figures(_trials.get(data), _results[fits[0]] if fits else None, group)


def plots(data: str, fits: Keys, group: int | None) -> dict[str, str]:
    figures = _figures(data, fits, group)
    return {name: figures.title(name) for name in figures.names}


def picture(data: str, fits: Keys, name: str, group: int | None, look: Look) -> tuple[bytes, str]:
    """The picture, and its text alternative."""
    figures = _figures(data, fits, group)
    return _drawn(partial(figures.draw, name), look), figures.describe(name)


@lru_cache(maxsize=1)
def _rivals(data: str, fits: Keys, labels: tuple[str, ...]) -> Rivals:
    return Rivals(_trials[data], dict(zip(labels, map(_results.__getitem__, fits), strict=True)))


def models_picture(data: str, fits: Keys, labels: tuple[str, ...], look: Look) -> tuple[bytes, str]:
    rivals = _rivals(data, fits, labels)
    return _drawn(rivals.draw, look), rivals.describe()


def axes(data: str, fits: Keys) -> tuple[list[str], str]:
    """The factors that can go on the axis, and the figure's caption."""
    figures = _figures(data, fits, None)
    return figures.factors, figures.caption("conditions")


def _known_axis(data: str, fits: Keys, axis: str | None) -> str | None:
    """The user may have picked it for another fit."""
    return axis if axis in _figures(data, fits[:1], None).factors else None


def conditions_picture(data: str, fits: Keys, axis: str | None, look: Look) -> tuple[bytes, str]:
    figures = Figures(result=_results[fits[0]], axis=_known_axis(data, fits, axis))
    return _drawn(partial(figures.draw, "conditions"), look), figures.describe("conditions")


def report(data: str, fits: Keys, labels: tuple[str, ...], axis: str | None) -> bytes:
    results = {label: _results[key] for key, label in zip(fits, labels, strict=True)}
    page = html_report(results, _trials.get(data), axis=_known_axis(data, fits, axis))
    return page.encode(errors="replace")


def prior_picture(data: str, _fits: Keys, analysis: Analysis, look: Look) -> tuple[bytes, str]:
    from imm.plots.prior import PriorPredictive

    predictive = PriorPredictive(_trials[data], Settings.of(analysis))
    return _drawn(predictive.draw, look), predictive.describe()


def tutorial_picture(_data: str, _fits: Keys, look: Look) -> tuple[bytes, str]:
    return _drawn(mixture_picture, look), PICTURE_TEXT


def _drawn(draw: Callable[[Theme, float], Figure], look: Look) -> bytes:
    kind, theme, width, pixel_ratio = look
    if theme == "paper":
        return figure_bytes(for_paper(partial(draw, THEMES["light"]), width), kind, pixel_ratio)
    return figure_bytes(draw(THEMES[theme], width), kind, pixel_ratio)
