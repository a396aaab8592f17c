"""The result of a plan: every simulated fit, and the tables that summarise them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from imm.errors import InputError
from imm.planning import wording
from imm.planning.estimable import inestimable
from imm.planning.experiment import Experiment
from imm.planning.power import power_table, standard_error
from imm.results.tables.render import as_html, as_text
from imm.results.tables.table import Table

FAILED = "failed"


@dataclass(frozen=True, repr=False)
class Plan:
    """What `imm.plan` found: every simulated fit, and the tables that summarise them.

    Attributes
    ----------
    design : Experiment
        What was simulated.
    estimates : DataFrame
        A row per parameter of each fit: the truth, the estimate, its interval and its status.
    choices : DataFrame
        A row per contest between the model and its rivals.
    fits, failures : int
        The number of fits that are done, and of those that did not converge.

    Examples
    --------
    >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
    >>> plan.fits, len(plan.estimates)
    (6, 12)
    """

    design: Experiment
    estimates: pd.DataFrame
    choices: pd.DataFrame
    fits: int
    failures: int

    def __repr__(self) -> str:
        return as_text([self.heading, *self.tables.values()])

    def _repr_html_(self) -> str:
        return as_html([self.heading, *self.tables.values()])

    @property
    def heading(self) -> str:
        """What was simulated, how many people it takes, how it was fitted, and the warnings.

        Returns
        -------
        str

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> plan.analysis in plan.heading
        True
        """
        design = self.design
        count = wording.incomplete(self.fits, design) or f"{self.fits:,} fits"
        failures = f"{self.failures:,} failed" if self.failures else "none failed"
        form = f", {design.collapse_form or 'linear'} collapse" * bool(
            design.typical.get("collapse")
        )
        head = f"{count}; {failures}. True model: {design.model}{form}. Seed: {design.seed}."
        answer = wording.people_needed(self.power(), design) if design.condition_b else ""
        return " ".join(filter(None, [head, answer, self.analysis, *self.warnings]))

    @property
    def tables(self) -> dict[str, Table]:
        """By the name of the figure that each goes with, followed by its trials and criterion.

        Returns
        -------
        dict of str to Table

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> len(plan.tables)  # recovery, at one number of trials
        1
        """
        found = [wording.recovery(rows) for _, rows in self.recovery().groupby("trials")]
        if self.design.condition_b:
            found.insert(0, wording.power(self.power(), self.design))
        winners = (*self.design.candidates, FAILED)
        for criterion in ("aic", "bic") if len(self.choices) else ():
            for _, rows in self.confusion(criterion).groupby("trials"):
                found.append(wording.confusion(rows, self.design, winners, criterion))
        return {table.name: table for table in found}

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """Every table in full, by the name of its file.

        Returns
        -------
        dict of str to DataFrame
            Until the plan is complete, each has a first column, `incomplete`, that says so.

        Examples
        --------
        >>> list(imm.plan("mixture2p", trials=100, participants=6, experiments=1).frames)
        ['estimates', 'recovery', 'tradeoffs']
        """
        tradeoffs = {count: self.tradeoffs(count) for count in self.estimates["trials"].unique()}
        found = {
            "estimates": self.estimates.copy(),
            "recovery": self.recovery(),
            "tradeoffs": pd.concat(tradeoffs, names=["trials", "parameter"]).reset_index(),
        }
        if self.design.condition_b:
            found["power"] = self.power()
        if len(self.choices):
            found |= {f"confusion-{name}": self.confusion(name) for name in ("aic", "bic")}
        for frame in () if self.complete else found.values():
            frame.insert(0, "incomplete", wording.incomplete(self.fits, self.design))
        return found

    @property
    def complete(self) -> bool:
        """Whether every fit is done.

        Returns
        -------
        bool
            False for the plan so far, as `watch` sees it.

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> plan.complete
        True
        """
        return self.fits == self.design.fits

    @property
    def analysis(self) -> str:
        """How each simulated participant was fitted, in words.

        Returns
        -------
        str

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> plan.analysis
        'Each participant is fitted by maximum likelihood. Set sizes share their values.'
        """
        design = self.design
        text = "Each participant is fitted by maximum likelihood"
        if design.between:
            text += ", and does one of the two conditions"
        elif design.by_condition:
            shared = [name for name in design.reported if name not in design.by_condition]
            text += f", with {', '.join(design.by_condition)} estimated in each condition"
            text += f" and {', '.join(shared)} shared between them" * bool(shared)
        return text + "." + " Set sizes share their values." * (len(design.set_sizes) > 1)

    @cached_property
    def inestimable(self) -> tuple[str, ...]:
        """The parameters that no number of these trials could estimate at the true values.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> plan = imm.plan("mixture3p", set_sizes=1, trials=50, participants=2, experiments=1)
        >>> "p_nt" in plan.inestimable
        True
        """
        return inestimable(self.design)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What this design cannot do, however many trials it has.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> imm.plan("mixture3p", set_sizes=1, trials=50, participants=2, experiments=1).warnings
        ('This design cannot estimate ...',)
        """
        found = []
        if self.inestimable:
            found.append(
                f"This design cannot estimate {', '.join(self.inestimable)} at these true values, "
                "with any number of trials: other values fit just as well. "
                "Change the set sizes or the places of the items, or plan a simpler model."
            )
        return tuple(found)

    def at(self, trials: int | None = None) -> pd.DataFrame:
        """The estimates at one number of trials.

        Parameters
        ----------
        trials : int, optional
            One of the plan's numbers of trials. By default, the largest that has results.

        Returns
        -------
        DataFrame
            Those rows of `estimates`.

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> len(plan.at(100))
        12
        """
        done = sorted(self.estimates["trials"].unique().tolist())
        if trials is not None and trials not in done:
            raise InputError(f"This plan has results for {done} trials, not {trials}.")
        return self.estimates[self.estimates["trials"] == (trials or done[-1])]

    def recovery(self) -> pd.DataFrame:
        """Errors on the natural scale. Estimates at a bound count; a failed fit never covers.

        Returns
        -------
        DataFrame
            A row per parameter and number of trials, with `bias`, `rmse`, the median and 90th
            percentile of the absolute error (`median_error`, `error_90`), the intervals'
            `coverage`, and the rank `correlation` with the truth.

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> plan.recovery().set_index("parameter")[["bias", "rmse", "coverage"]].shape
        (2, 3)
        """
        rows = self.estimates
        error = rows["estimate"] - rows["true"]
        covered = rows["true"].between(rows["lower"], rows["upper"]) & ~rows["failed"]
        groups = rows.assign(error=error, size=error.abs(), square=error**2, covered=covered)
        grouped = groups.groupby(["parameter", "trials"], observed=True)
        table = grouped.agg(
            fits=("true", "size"),
            true=("true", "median"),
            bias=("error", "mean"),
            rmse=("square", "mean"),
            median_bias=("error", "median"),
            median_error=("size", "median"),
            coverage=("covered", "mean"),
            flagged=("flagged", "sum"),
            failed=("failed", "sum"),
        )
        table["rmse"] **= 0.5
        table.insert(6, "error_90", grouped["size"].quantile(0.9))
        table.insert(8, "coverage_se", standard_error(table["coverage"], table["fits"]))
        ranks = grouped[["true", "estimate"]].corr("spearman")
        table.insert(9, "correlation", ranks.xs("true", level=2)["estimate"])
        table = table.reset_index()
        names = [label.partition("[")[0] for label in table["parameter"]]
        return table.assign(estimable=[name not in self.inestimable for name in names])

    def errors(self, trials: int | None = None) -> pd.DataFrame:
        """How far each estimate lies from its truth.

        Parameters
        ----------
        trials : int, optional
            One of the plan's numbers of trials. By default, the largest that has results.

        Returns
        -------
        DataFrame
            A row per fit and a column per parameter: estimate over truth where `is_ratio`, and
            else estimate minus truth.

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> plan.errors().shape
        (6, 2)
        """
        rows = self.at(trials)
        ratios = rows["parameter"].map(self.is_ratio).astype(bool)
        error = (rows["estimate"] / rows["true"]).where(ratios, rows["estimate"] - rows["true"])
        wide = rows.assign(error=error).set_index(["experiment", "participant", "parameter"])
        return pd.DataFrame(wide["error"].unstack())

    def is_ratio(self, label: str) -> bool:
        """Whether `errors` gives a parameter's errors as ratios.

        Parameters
        ----------
        label : str
            A parameter, with or without its condition.

        Returns
        -------
        bool
            True if it has a log link and its truth is not 0.

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> plan.is_ratio("kappa"), plan.is_ratio("p_mem")
        (True, False)
        """
        name = label.partition("[")[0]
        values = self.design.typical[name], self.design.condition_b.get(name, 1)
        return self.design.true_model.parameter(name).link == "log" and all(values)

    def tradeoffs(self, trials: int | None = None) -> pd.DataFrame:
        """Rank correlations between the parameters' errors.

        Parameters
        ----------
        trials : int, optional
            One of the plan's numbers of trials. By default, the largest that has results.

        Returns
        -------
        DataFrame
            A row and a column per parameter.

        Examples
        --------
        >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
        >>> list(plan.tradeoffs())
        ['kappa', 'p_mem']
        """
        return self.errors(trials).corr("spearman")

    def power(self) -> pd.DataFrame:
        """How often the test of `Result.tests` finds the difference, two-sided at 5%.

        Estimates at a bound or without a limit take part, and `flagged` is their share. An
        experiment with a failed fit counts as a miss. Where a test cannot be made, its power is
        NaN and `note` says why.

        Returns
        -------
        DataFrame
            A row per number of `trials` and of `participants`, with the `power`, its Monte Carlo
            `se` and its 95% interval from `lower` to `upper`.

        Examples
        --------
        >>> design = {"trials": 100, "participants": [4, 8], "experiments": 1}
        >>> plan = imm.plan("mixture2p", condition_b={"kappa": 12}, **design)
        >>> plan.power()[["participants", "experiments"]].to_numpy().tolist()
        [[4, 2], [8, 1]]
        """
        if not self.design.condition_b:
            raise InputError("Power needs a difference. Give a value for condition B.")
        return self._power.copy()

    @cached_property
    def _power(self) -> pd.DataFrame:
        return power_table(self.design, self.estimates, self.inestimable)

    def confusion(self, criterion: str = "aic") -> pd.DataFrame:
        """The share of participants from each true model that each model wins, by AIC or BIC.

        Parameters
        ----------
        criterion : {"aic", "bic"}, default "aic"
            What picks the winner.

        Returns
        -------
        DataFrame
            A row per number of trials and true model (`generator`), and a column per winner.

        Examples
        --------
        >>> plan = imm.plan("mixture2p", rivals="sdm", trials=100, participants=2, experiments=1)
        >>> list(plan.confusion("bic"))
        ['trials', 'generator', 'mixture2p', 'sdm', 'failed', 'participants']
        """
        if not self.design.rivals:
            raise InputError("Model recovery needs rivals. Name at least one other model.")
        if criterion not in ("aic", "bic"):
            raise InputError("The criterion must be aic or bic.")
        grouped = self.choices.groupby(["trials", "generator"], observed=True)[criterion]
        counts = grouped.value_counts().unstack(fill_value=0)
        counts = counts.reindex(columns=[*self.design.candidates, FAILED], fill_value=0)
        table = counts.div(grouped.size(), axis=0).assign(participants=grouped.size())
        return table.rename_axis(columns=None).reset_index()
