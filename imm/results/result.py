"""The fits of one model, with the settings that gave them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from imm.arrays import Floats, Ints
from imm.data.trials import Trials
from imm.design.conditions import combinations, label
from imm.design.settings import Settings
from imm.errors import InputError
from imm.models.registry import AnyModel, model_named, name_of
from imm.results import contamination, saved
from imm.results.baselines import named_apart
from imm.results.estimate import Fit
from imm.results.finishing import WIDE, finished
from imm.results.fitted import Fitted
from imm.results.marks import Marks
from imm.results.pooling import pooling
from imm.results.saved_model import require_same
from imm.results.sentences import Sentences
from imm.results.tables.catalogue import BUILDERS
from imm.results.tables.render import as_html, as_text
from imm.results.tables.table import Table
from imm.results.traits import traits_in
from imm.results.verdict import Pending, Verdict
from imm.writing import write_whole

# Saved fits have no other sign that whole groups are missing, so this text cannot change.
STOPPED = "Incomplete: the run was stopped"

_EXPLANATIONS = {
    "at_bound": "{names} ended at a bound in {fits}. The interval is one-sided there.",
    "unlimited": "The data do not limit {names} in {fits}. Report the interval, not the value.",
    "imprecise": (
        f"The interval of {{names}} spans a factor of {WIDE} or more in {{fits}}. Report the "
        "interval, not the value."
    ),
    "prior_tail": (
        "Only the prior limits {names} on one side in {fits}: more extreme values fit about as "
        "well, so another prior would move the estimate and that end of its interval."
    ),
    "not_estimable": (
        "Some values of {names} cannot be estimated in {fits}. That takes non-targets, "
        "which set size 1 lacks, or more varied displays."
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Fitted):
    """The fits of one model, as `imm.fit` and `imm.load` return them.

    Print it for an overview, and read its `warnings` before you use its tables.

    Attributes
    ----------
    settings : Settings
        What was asked for: the model, formulas, groups, fixed values and method.
    fits : tuple of Fit
        One per group of `by`, each with its `group`, `n`, `loglik` and `estimates`.
    fingerprint : str
        That of the trials.
    source : mapping
        How the trials were read.
    participant : str or None
        The column of `by` that summaries run over.
    marks : Marks
        Digests by which other trials are told from those that were fitted.
    traits : mapping
        The person-level columns, such as a group, for tables of participants.
    pending_check : Pending
        What `predictive_check` runs, when it is first asked for.

    Examples
    --------
    >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
    >>> result = imm.fit(trials, "mixture2p", by="ID")
    >>> [fit.group for fit in result.fits]
    [{'ID': 1}, {'ID': 2}, {'ID': 3}]
    """

    pending_check: Pending = field(default_factory=Pending)

    @classmethod
    def of(cls, trials: Trials, settings: Settings, fits: Sequence[Fit]) -> "Result":
        """Gather the fits of all groups. `imm.fit` ends with this.

        Parameters
        ----------
        trials : Trials
            All the trials that were fitted.
        settings : Settings
            Those that gave the fits.
        fits : sequence of Fit
            One per group.

        Returns
        -------
        Result

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> result = imm.fit(trials, "mixture2p")
        >>> imm.Result.of(trials, result.settings, result.fits).loglik == result.loglik
        True
        """
        person = trials.participant if trials.participant in settings.by else None
        return cls(
            settings,
            named_apart([finished(fit, settings.definition, trials.period) for fit in fits]),
            trials.fingerprint,
            trials.source,
            person,
            Marks.of(trials, settings),
            traits_in(trials, fits[0].person_column or person),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_json() == other.to_json()

    def __repr__(self) -> str:
        return as_text([*self.heading, *self.tables.values()])

    def _repr_html_(self) -> str:
        return as_html([*self.heading, *self.tables.values()])

    @property
    def heading(self) -> list[str]:
        """The lines above the tables: what was fitted and how, the formulas and the warnings.

        Returns
        -------
        list of str

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "cue": ["early", "late"] * 100}))
        >>> "kappa ~ 0 + cue" in imm.fit(trials, "mixture2p", "kappa ~ 0 + cue").heading
        True
        """
        method = "Bayesian" if self.sampled else "maximum likelihood"
        title = filter(None, [f"{self.model.title} ({self.settings.model})", method, self.pooling])
        size = f"{sum(fit.n for fit in self.fits):,} trials, log-likelihood {self.loglik:.2f}"
        warnings = (f"! {warning}" for warning in self.warnings)
        return [
            f"{', '.join(title)}: {size}",
            *self.settings.variants,
            *self.settings.formulas,
            *warnings,
            *(["! " * check.misses + check.text] if (check := self.predictive_check).text else []),
        ]

    @property
    def predictive_check(self) -> Verdict:
        """Whether data simulated from the fit resemble the real ones, in a sentence or two.

        Returns
        -------
        Verdict
            `misses` is True if they do not, and `text` says where, by how much, and what to try.

        Examples
        --------
        >>> trials = imm.read(pd.DataFrame({"error": imm.rmixture2p(500, p_mem=0.7, rng=1)}))
        >>> imm.fit(trials, "mixture2p", fix="p_mem=0.95").predictive_check.misses
        True
        """
        return self.pending_check.verdict

    @property
    def tables(self) -> dict[str, Table]:
        """Every table that this result has, by name, as it is shown. The headline is first.

        Returns
        -------
        dict of str to Table

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> "estimates" in imm.fit(trials, "mixture2p").tables
        True
        """
        return dict(self._tables)

    @cached_property
    def _tables(self) -> dict[str, Table]:
        built = (build(self) for build in BUILDERS)
        return {table.name: table for table in built if table and table.rows}

    @property
    def overview(self) -> dict[str, Table]:
        """The tables that are not about single participants, with any tests first.

        Returns
        -------
        dict of str to Table

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> result = imm.fit(imm.read(pd.DataFrame({"error": errors})), "mixture2p")
        >>> list(result.overview)
        ['estimates', 'statistics']
        """
        personal = ("estimates", "effects", "statistics", "coefficients") * self.is_by_person
        names = [name for name in self._tables if name not in (*personal, "persons")]
        return {name: self._tables[name] for name in sorted(names, key=lambda n: n != "tests")}

    @property
    def answer(self) -> str:
        """What differs between the conditions, and by how much.

        Returns
        -------
        str
            A few sentences, or "" for a fit that has no tests.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> result = imm.fit(imm.read(pd.DataFrame({"error": errors})), "mixture2p")
        >>> result.answer
        ''
        """
        return Sentences(self._tables, bool(self.sampled)).answer

    @property
    def paragraphs(self) -> list[str]:
        """The results in APA style, with the numbers of `tables`.

        Returns
        -------
        list of str
            A paragraph for each quantity that was tested, and one of the other estimates.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> result = imm.fit(imm.read(pd.DataFrame({"error": errors})), "mixture2p")
        >>> result.paragraphs[0][:27]
        'For kappa, the estimate was'
        """
        return Sentences(self._tables, bool(self.sampled)).paragraphs

    @property
    def pooling(self) -> str:
        """How a fit of several participants treats them. Empty if each fit is one person's.

        Returns
        -------
        str

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> imm.fit(trials, "mixture2p", by="ID").pooling
        ''
        """
        return pooling(self.settings, self.fits)

    @property
    def incomplete(self) -> bool:
        """Whether the run was stopped, within one group's fit or before another's.

        Returns
        -------
        bool

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").incomplete
        False
        """
        cut_short = any(fit.posterior and fit.posterior.incomplete for fit in self.fits)
        return cut_short or any(text.startswith(STOPPED) for text in self.fits[0].warnings)

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before using the numbers, pooled over the groups.

        Returns
        -------
        list of str

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=1, rng=1)  # nobody guesses
        >>> imm.fit(imm.read(pd.DataFrame({"error": errors}), period=360), "mixture2p").warnings
        ['p_mem ended at a bound in this fit. The interval is one-sided there.']
        """
        own = Counter(warning for fit in self.fits for warning in fit.warnings)
        found = [
            text if count == len(self.fits) else f"In {count} of {len(self.fits)} fits: {text}"
            for text, count in own.items()
        ]
        if failed := [fit for fit in self.fits if not fit.has_values]:
            found.insert(0, f"The search did not converge in {self._which(failed)}.")
        found.sort(key=lambda text: not text.endswith(contamination.WARNINGS))
        for status, sentence in _EXPLANATIONS.items():
            flagged = [(fit, names) for fit in self.fits if (names := self._flagged(fit, status))]
            if flagged:
                listed = ", ".join(dict.fromkeys(name for _, names in flagged for name in names))
                which = self._which([fit for fit, _ in flagged])
                found.append(sentence.format(names=listed, fits=which))
        return found

    def _flagged(self, fit: Fit, status: str) -> list[str]:
        return [
            each.parameter
            for each in fit.estimates.values()
            if each.status == status and not self.model.parameter(each.parameter).nuisance
        ]

    def _which(self, fits: Sequence[Fit]) -> str:
        if len(self.fits) == 1:
            return "this fit"
        some = "; ".join(label(fit.group) for fit in fits[:3]) + ("; …" if len(fits) > 3 else "")
        return f"{len(fits)} of {len(self.fits)} fits ({some})"

    def fit_of(self, trials: Trials) -> Ints:
        """Which fit covers each trial.

        Parameters
        ----------
        trials : Trials
            With the columns of `by`.

        Returns
        -------
        array of int
            Each trial's index into `fits`, or -1.

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> imm.fit(trials, "mixture2p", by="ID").fit_of(trials)[:4].tolist()
        [0, 1, 2, 0]
        """
        index, groups = combinations(trials.table, self.settings.by)
        known = {frozenset(fit.group.items()): i for i, fit in enumerate(self.fits)}
        return np.array([known.get(frozenset(group.items()), -1) for group in groups])[index]

    def values(self, trials: Trials) -> dict[str, Floats]:
        """Every parameter's value in each trial.

        Parameters
        ----------
        trials : Trials
            With the columns that the fit used.

        Returns
        -------
        dict of str to array
            On the natural scale. NaN where no converged fit covers the trial.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "cue": ["early", "late"] * 100}))
        >>> imm.fit(trials, "mixture2p", "kappa ~ 0 + cue").values(trials)["kappa"].shape
        (200,)
        """
        columns = list(dict.fromkeys([*self.settings.by, *self.fits[0].cells.levels]))
        index, cells = combinations(trials.table, columns)
        known = {}
        for fit in self.fits:
            rows = zip(*(fit.cells.values[name] for name in self.model.names), strict=True)
            for i, row in enumerate(rows if fit.has_values else ()):
                cell = {**fit.group, **{c: levels[i] for c, levels in fit.cells.levels.items()}}
                known[frozenset(cell.items())] = row
        missing = [np.nan] * len(self.model.names)
        table = np.array([known.get(frozenset(cell.items()), missing) for cell in cells])
        values = dict(zip(self.model.names, table[index].T, strict=True))
        return self.as_fitted(values, trials.displays.set_size)

    def as_fitted(self, values: dict[str, Floats], set_size: Ints) -> dict[str, Floats]:
        """Values at these set sizes with which the model predicts what this fit did.

        Parameters
        ----------
        values : dict of str to array
            Each parameter's value in each trial.
        set_size : array of int
            Each trial's set size.

        Returns
        -------
        dict of str to array
            The same values, unless a fit saved by 0.1.0 treated set size 1 differently.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").as_fitted({"kappa": np.array([8.0])}, np.array([1]))
        {'kappa': array([8.])}
        """
        if self.fits[0].rescaled:
            return values
        swaps = (p.name for p in self.model.parameters if p.is_swap_share and p.name in values)
        return values | {name: values[name] * (set_size > 1) for name in swaps}

    def to_json(self) -> str:
        """The saved-fit format.

        Returns
        -------
        str
            A JSON object with `format`, `settings` and `fits`. It holds no trials.

        Examples
        --------
        >>> import json
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> json.loads(imm.fit(trials, "mixture2p").to_json())["fits"][0]["n"]
        200
        """
        return saved.write(
            self.settings,
            self.fits,
            self.fingerprint,
            self.source,
            self.participant,
            self.marks,
            self.traits,
            self.predictive_check,
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> "Result":
        """Reopen a saved fit from its text. This never imports or runs code.

        Parameters
        ----------
        text : str or bytes
            As `to_json` gives it.

        Returns
        -------
        Result

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> result = imm.fit(trials, "mixture2p")
        >>> imm.Result.from_json(result.to_json()) == result
        True
        """
        return cls(*saved.read(text))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the saved fit, whole or not at all. It replaces no file but another saved fit.

        Parameters
        ----------
        path : str or path
            The JSON file to write, which `imm.load` reopens.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").save("fit.json")
        """
        saved.refuse_to_replace_other_file(Path(path))
        write_whole(Path(path), self.to_json().encode())


def load(path: str | PathLike[str], model: AnyModel | None = None) -> Result:
    """Reopen a saved fit. This never imports or runs code.

    Parameters
    ----------
    path : str or path
        A file from `Result.save`, the page or the command line.
    model : Model or its class, optional
        Your own model, if the fit is of one. Tables do without it, but predictions need it.

    Returns
    -------
    Result

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> result = imm.fit(trials, "mixture2p")
    >>> result.save("fit.json")
    >>> imm.load("fit.json") == result
    True
    """
    try:
        result = Result.from_json(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    if model is None:
        return result
    name = name_of(model)
    require_same(result.model, model_named(name))
    return replace(result, settings=replace(result.settings, model=name))
