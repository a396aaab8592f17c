"""The Fit page's state and its transitions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from imm.app.fit import choices as choosing
from imm.app.fit import keeping
from imm.app.fit.choices import Choices
from imm.app.fit.mapping import typed_options
from imm.app.fit.records import Dataset, Failure, Outcome, Request, Upload
from imm.data.doubts import COLOURS, DISTANCES, SET_SIZE, TIMES, needs_of
from imm.data.options import Question
from imm.data.project_file import file_name, told_apart
from imm.design.analysis import Analysis
from imm.design.fair import FairTerms
from imm.errors import InputError
from imm.models.registry import MODELS, OwnName, model_named

# A quicker fit is as easily run again as saved.
LONG_FIT_SECONDS = 10
_RESPONSES = ("error", "response")
_OTHER_TRIALS = "other trials, or another reading of them"


@dataclass(frozen=True)
class Running:
    label: str
    fraction: float = 0.0
    message: str = "Starting"


@dataclass(frozen=True)
class FitState:
    loaded: Upload | None = None
    pending: Upload | None = None  # stopped at a question or an error; `loaded` stays meanwhile
    reading: str = ""  # what is being opened
    data_error: str = ""
    corrections: Mapping[str, str] = field(default_factory=dict)  # typed, and not yet applied
    choice: int | None = None  # among the question's

    choices: Choices = field(default_factory=Choices)
    wants_all: bool = False  # Compare all was pressed, and waits for an answer
    run: Running | None = None
    run_notes: tuple[str, ...] = ()
    run_errors: tuple[str, ...] = ()

    fits: tuple[Outcome, ...] = ()
    shown: str = ""
    unsaved: frozenset[str] = frozenset()
    project_name: str = ""

    answers: Mapping[Request, Any] = field(default_factory=dict)  # the worker's
    picks: Mapping[str, str] = field(default_factory=dict)  # plot, group, page of a table
    unfolded: frozenset[str] = frozenset()

    @property
    def data(self) -> Dataset | None:
        return self.loaded.reading.dataset if self.loaded else None

    @property
    def in_form(self) -> Upload | None:
        """The files that the question and the corrections are about."""
        return self.pending or self.loaded

    @property
    def question(self) -> Question | None:
        """The reader's, or else the one that a ticked model needs answered."""
        if self.pending or self.data is None:
            return self.pending.reading.question if self.pending else None
        needs = [SET_SIZE, COLOURS, DISTANCES] * self.wants_all
        for model in self.choices.models(self.data):
            stated = self.choices.formulas(self.data, model) + self.choices.fixes(model)
            needs += needs_of(model, swaps=any(text.startswith("swap") for text in stated))
        return next(filter(None, map(self.data.questions.get, needs)), None)

    @property
    def rules(self) -> str:
        """For keeping trials, as the controls show them."""
        return self.corrections.get("keep", self._rules_in_force)

    @property
    def _rules_in_force(self) -> str:
        return str(self.loaded.reading.options.get("keep", "")) if self.loaded else ""

    @property
    def new_rules(self) -> bool:
        return keeping.understood(self.rules) != keeping.understood(self._rules_in_force)

    @property
    def facets_request(self) -> Request:
        return Request("facets", self.loaded.key if self.loaded else "")

    @property
    def fit(self) -> Outcome | None:
        return next((fit for fit in self.fits if fit.key == self.shown), None)

    def has_trials_of(self, fit: Outcome) -> bool:
        if self.loaded is None or self.data is None:
            return False
        if not fit.identity.used:
            return fit.key in self.data.unmarked_fits or self.loaded.key in fit.trials_keys
        return fit.identity.is_among(
            self.data.marks.get(model_named(fit.analysis.model).uses_times, {})
        )

    def labels(self) -> dict[str, str]:
        """A short name for each fit, by its key."""
        names = [
            f.name.strip() or f.analysis.model + ", Bayesian" * (f.analysis.method == "bayes")
            for f in self.fits
        ]
        named = zip(self.fits, told_apart(names), strict=True)
        return {fit.key: name + ", incomplete" * fit.incomplete for fit, name in named}

    def stem(self, fit: Outcome) -> str:
        """How the names of a fit's downloads start."""
        return file_name(self.labels().get(fit.key, fit.analysis.model))

    @property
    def project_stem(self) -> str:
        return file_name(self.project_name.strip() or "project")

    def rivals(self, fit: Outcome) -> tuple[Outcome, ...]:
        """This fit, and those that it can be ranked against."""
        unranked = self.unranked(fit)
        return tuple(other for other in self.fits if other.key not in unranked)

    def unranked(self, fit: Outcome) -> dict[str, str]:
        """By key, why a fit is not among its rivals, which must also agree with one another."""
        ranked, reasons = [fit], {}
        for other in sorted(self.fits, key=self.has_trials_of)[::-1]:  # of the loaded trials first
            if other.key == fit.key:
                continue
            reason = next(filter(None, (why_not_ranked(each, other) for each in ranked)), "")
            unmarked = not (fit.identity.used and other.identity.used)
            if not reason and unmarked and self.has_trials_of(fit) != self.has_trials_of(other):
                reason = _OTHER_TRIALS
            if reason:
                reasons[other.key] = reason
            else:
                ranked.append(other)
        return reasons

    def plan(self) -> tuple[list[Analysis], str]:
        """What the Fit button would run, or why it cannot."""
        if self.question and not self.pending:
            return [], "Answer the question above first."
        if self.new_rules and not self.pending:
            return [], "The choice of trials has changed. Press Keep these trials first."
        try:
            return choosing.analyses(self.choices, self.data) if self.data else [], ""
        except InputError as error:
            return [], str(error)

    def all_analyses(self) -> list[Analysis]:
        """What Compare all would run: the models of errors alone, then any of times."""
        if (data := self.data) is None:
            return []
        terms = FairTerms(data.set_size, data.set_sizes, data.has_colours)
        person = [data.participant] if data.participant in data.factors else []
        by = tuple(dict.fromkeys(filter(None, [*person, *self.choices.by(data)])))
        return [
            terms.analysis(model, by)
            for name, model in sorted(MODELS.items(), key=lambda each: each[1].uses_times)
            if name not in data.unsupported and not terms.adds_nothing(model)
            if not (model.uses_times and TIMES in data.questions)
        ]

    def pick(self, name: str, allowed: Mapping[str, str]) -> str:
        """The user's pick while it is among those allowed, and else the first of them."""
        picked = self.picks.get(name, "")
        return picked if picked in allowed else next(iter(allowed), "")

    @property
    def has_unsaved_work(self) -> bool:
        return self.run is not None or bool(self.unsaved)


def why_not_ranked(fit: Outcome, other: Outcome) -> str:
    if model_named(other.analysis.model).uses_times != model_named(fit.analysis.model).uses_times:
        return "a likelihood of errors alone cannot be set against one of errors and times"
    if other.identity.difference(fit.identity):
        return _OTHER_TRIALS
    if other.analysis.method != fit.analysis.method:
        return "AIC and LOO are different measures"
    return "an incomplete fit is not ranked" if other.incomplete or fit.incomplete else ""


def start_reading(state: FitState, what: str) -> FitState:
    return replace(state, reading=what, data_error="")


def refuse_files(state: FitState, reason: str) -> FitState:
    return replace(state, reading="", data_error=reason)


def receive_upload(state: FitState, upload: Upload) -> FitState:
    """Only a complete reading replaces the loaded trials."""
    state = replace(state, reading="", data_error="", corrections={}, choice=None)
    data = upload.reading.dataset
    if data is None:
        return fold(replace(state, pending=upload), "mapping", _needs_mapping(upload))
    keep = state.data is not None and _same_design(state.data, data)
    return replace(
        state,
        loaded=upload,
        pending=None,
        choices=state.choices if keep else choosing.preselect(data),
        answers={asked: answer for asked, answer in state.answers.items() if not asked.data},
        run_errors=(),
        run_notes=(),
    )


def _needs_mapping(upload: Upload) -> bool:
    """Whether the user must name the columns, or take back something that they chose."""
    reading = upload.reading
    if reading.question is None:
        return bool(upload.given)
    return "error" in reading.options and not (
        reading.options["error"] or reading.options["response"]
    )


def _same_design(old: Dataset, new: Dataset) -> bool:
    return list(old.factors) == list(new.factors) and old.unsupported == new.unsupported


def dismiss_pending(state: FitState) -> FitState:
    return replace(state, pending=None, data_error="", corrections={}, choice=None)


def options_to_try(state: FitState, answering: bool) -> dict[str, Any]:
    """Only what the user has chosen: the reader checks nothing that it is told."""
    upload = state.in_form
    if upload is None:
        return {}
    options = dict(upload.given)
    typed = typed_options(state.corrections)
    if answering and (question := state.question):
        answer = question.choices[question.preselected if state.choice is None else state.choice]
        # What the user has filled in themselves prevails over an answer that was only preselected.
        mapped = any(map(typed.get, _RESPONSES)) and answer.options.keys() & _RESPONSES
        if state.choice is not None or not mapped:
            options |= answer.options
    options |= typed
    return {name: value for name, value in options.items() if value is not None}


def edit(state: FitState, name: str, value: str) -> FitState:
    kind, _, rest = name.partition(":")
    if kind == "read":
        return replace(state, corrections={**state.corrections, rest: value})
    if kind == "keep":
        rules = keeping.edited(state.rules, state.answers[state.facets_request], rest, value)
        return edit(edit(state, f"pick:{name}", value), "read:keep", rules)
    if kind == "pick":
        return replace(state, picks={**state.picks, rest: value})
    if name == "choice":
        return replace(state, choice=int(value))
    if name == "project-name":
        return replace(state, project_name=value)
    if name == "fit-name":
        fits = (replace(fit, name=value) if fit is state.fit else fit for fit in state.fits)
        return replace(state, fits=tuple(fits))
    if name == "shown":
        return replace(state, shown=value)
    choices = state.choices.edit(name, value)
    return replace(state, choices=choices, wants_all=False, run_errors=(), run_notes=())


def fold(state: FitState, name: str, is_open: bool) -> FitState:
    return replace(state, unfolded=state.unfolded | {name} if is_open else state.unfolded - {name})


def adopt(state: FitState, analysis: Analysis) -> FitState:
    if not state.data or isinstance(analysis.model, OwnName):
        return state
    return replace(state, choices=choosing.adopt(analysis, state.data))


def start_tutorial(state: FitState, analysis: Analysis) -> FitState:
    """With the first rows in view, and the tutorial's own plot in front."""
    return edit(fold(adopt(state, analysis), "rows", True), "pick:plot", "means")


def receive_fit(state: FitState, fit: Outcome, seconds: float = 0) -> FitState:
    """A fit replaces an earlier run of the same analysis, unless that one got further."""

    def is_superseded(old: Outcome) -> bool:
        # A fit of 0.1.0 cannot prove that its trials are another fit's.
        marked = bool(fit.identity.used) and old.identity.used == fit.identity.used
        same = (marked or old.saved == fit.saved) and same_analysis(old.analysis, fit.analysis)
        return same and (old.incomplete or not fit.incomplete)

    for old in filter(is_superseded, state.fits):
        state, fit = remove_fit(state, old.key), replace(fit, name=fit.name or old.name)
    unsaved = state.unsaved | {fit.key} if seconds >= LONG_FIT_SECONDS else state.unsaved
    return replace(state, fits=(*state.fits, fit), shown=fit.key, unsaved=unsaved)


def receive_saved_fit(state: FitState, fit: Outcome) -> FitState:
    state = receive_fit(state, fit)
    return adopt(state, fit.analysis) if state.has_trials_of(fit) else state


def fail_run(state: FitState, analysis: Analysis, reason: str, worker_failed: bool) -> FitState:
    safe = " Your data and finished fits are kept." * worker_failed
    error = f"{analysis.model} was not fitted. {reason}{safe}"
    return replace(state, run_errors=(*state.run_errors, error))


def note_cancelled(state: FitState, kept: Outcome | None) -> FitState:
    detail = " The draws so far are kept, marked as incomplete." * bool(kept and kept.incomplete)
    return replace(state, run_notes=(f"Cancelled.{detail}",))


def same_analysis(one: Analysis, other: Analysis) -> bool:
    def plain(analysis: Analysis) -> Analysis:
        usual = {f"{p.name} ~ 1" for p in model_named(analysis.model).parameters if p.fixed is None}
        formulas, fix = tuple(sorted({*analysis.formulas} - usual)), tuple(sorted(analysis.fix))
        # The page has no control for ignoring participants, so it could never restore that.
        by = tuple(sorted(analysis.by))
        return replace(analysis, formulas=formulas, fix=fix, by=by, ignore_participants=False)

    return plain(one) == plain(other)


def remove_fit(state: FitState, key: str) -> FitState:
    fits = tuple(fit for fit in state.fits if fit.key != key)
    return replace(
        state,
        fits=fits,
        shown=state.shown if state.shown != key else fits[-1].key if fits else "",
        unsaved=state.unsaved - {key},
        answers={asked: a for asked, a in state.answers.items() if key not in asked.fits},
    )


def mark_saved(state: FitState, key: str) -> FitState:
    return replace(state, unsaved=state.unsaved - {key})


def receive_answer(state: FitState, request: Request, answer: object) -> FitState:
    return replace(state, answers={**state.answers, request: answer})


def forget_failures(state: FitState) -> FitState:
    """What is no longer answered is asked again."""
    kept = {asked: a for asked, a in state.answers.items() if not isinstance(a, Failure)}
    return replace(state, answers=kept)
