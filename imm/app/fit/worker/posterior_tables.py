"""In the worker: the tables that only a Bayesian fit has, as the page shows them."""

from collections.abc import Iterator, Sequence
from typing import Any

from imm.app.fit.records import Cell, Table
from imm.app.fit.worker.cells import decimals, estimate_cell, interval, number, words
from imm.results.estimate import WORDS, Estimate, Fit
from imm.results.posterior_frames import contrasts, posterior_in

MEDIANS = "Posterior medians on the natural scale, with 95% credible intervals."


def posterior_tables(fits: Sequence[Fit]) -> Iterator[Table]:
    return (make(fits) for make in (_contrasts, _persons, _coefficients))


def diagnostics(fits: Sequence[Fit]) -> str:
    """What a paper reports of the sampling."""
    posteriors = [posterior_in(fit) for fit in fits]
    every = [each for posterior in posteriors for each in posterior.coefficients.values()]
    ess, rhat = min(each.ess for each in every), max(each.rhat for each in every)
    divergences = sum(posterior.divergences for posterior in posteriors)
    return f"Least ESS {int(ess):,}; largest R-hat {rhat:.3f}; divergences {divergences:,}."


def _median(fit: Fit, estimate: Any, lower: Any, upper: Any) -> Cell:
    status: Any = "ok" if fit.converged else "not_converged"
    return estimate_cell(Estimate("", {}, estimate, lower, upper, status))


def _chance(share: float) -> str:
    """A share of draws is never certainty."""
    return "< 0.001" if share < 0.001 else "> 0.999" if share > 0.999 else decimals(share, 3)


def _contrasts(fits: Sequence[Fit]) -> Table:
    rows = []
    for fit in fits:
        for row in contrasts([fit]).to_dict("records"):
            value = _median(fit, row["estimate"], row["lower"], row["upper"])
            names = Cell(row["name"].replace("] - ", "] − ")), Cell(words(fit.group))
            chance = Cell(_chance(row["p_positive"]))
            rows.append((*names, value._replace(detail=""), Cell(value.detail), chance))
    header = ("Contrast", "Group", "Difference", "95% interval", "P(above 0)")
    return Table("contrasts", "Contrasts between conditions", header, tuple(rows), MEDIANS)


def _persons(fits: Sequence[Fit]) -> Table:
    found: dict[tuple[str, str], dict[str, Cell]] = {}
    for fit in fits:
        for each in posterior_in(fit).persons:
            cells = found.setdefault((each.person, words(fit.group)), {})
            cells[each.name] = _median(fit, each.estimate, each.lower, each.upper)
    names = list(dict.fromkeys(name for cells in found.values() for name in cells))
    rows = tuple(
        (*map(Cell, who), *(cells.get(name, Cell("")) for name in names))
        for who, cells in found.items()
    )
    person = posterior_in(fits[0]).person_column or ""
    return Table(
        "persons", f"Estimates for each {person}", (person, "Group", *names), rows, MEDIANS
    )


def _coefficients(fits: Sequence[Fit]) -> Table:
    rows = tuple(
        (
            Cell(name),
            Cell(words(fit.group)),
            *map(Cell, (number(each.mean), number(each.sd), interval(each.lower, each.upper))),
            *map(Cell, (decimals(each.ess, 0), decimals(each.rhat, 3), each.stated_prior or "")),
            Cell("") if each.converged else Cell(WORDS["not_converged"], flagged=True),
        )
        for fit in fits
        for name, each in posterior_in(fit).coefficients.items()
    )
    header = ("Coefficient", "Group", "Mean", "SD", "95% interval", "ESS", "R-hat", "Prior")
    caption, note = "Coefficients and diagnostics", "On the link scale, named as in brms."
    return Table("coefficients", caption, (*header, "Flagged"), rows, note)
