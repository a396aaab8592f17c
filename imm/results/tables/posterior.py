"""The tables that are made from posteriors. A fit without one adds no rows to them."""

from collections.abc import Iterator

import pandas as pd

from imm.design.conditions import name_in
from imm.results import posterior_frames
from imm.results.estimate import WORDS, Estimate, Fit
from imm.results.fitted import MEDIANS, Fitted
from imm.results.posterior import Coefficient
from imm.results.posterior_frames import posterior_in
from imm.results.tables.entries import (
    FLAGGED,
    GROUP,
    INTERVAL,
    apart,
    estimate_entry,
    keys_of,
    level_columns,
    levels,
    words,
)
from imm.results.tables.table import Column, Entry, Record, Table, flag, interval, named, number


def contrasts(result: Fitted) -> Table | None:
    if not result.sampled:
        return None
    frame = result.contrasts
    records = (
        {"name": row["name"].replace("] - ", "] − "), "group": words(fit.group)}
        | {"chance": _chance(row["p_positive"]), **apart(_median(fit, row))}
        for fit in result.sampled
        for row in (
            posterior_frames.contrasts([fit], result.model) if len(result.fits) > 1 else frame
        ).to_dict("records")
    )
    difference = Column("estimate", "Difference"), INTERVAL, Column("chance", "P(above 0)")
    columns = Column("name", "Contrast"), GROUP, *difference
    return Table.of("contrasts", "Contrasts between conditions", columns, records, MEDIANS, frame)


def persons(result: Fitted) -> Table | None:
    if not (person := result.varies_by):
        return None
    found: dict[tuple[str, str], dict[str, Entry]] = {}
    for fit in result.sampled:
        for each in posterior_in(fit).persons:
            # A person's group or score is part of their row, or each would head its own column.
            own = result.traits.get(person, {}).get(each.person, {})
            between = {column: x for column, x in each.cell.items() if column in own}
            within = {column: x for column, x in each.cell.items() if column not in own}
            entries = found.setdefault((each.person, words({**fit.group, **between})), {})
            entries[name_in(each.parameter, within) if between else each.name] = _median(
                fit, vars(each)
            )
    records = [{**levels({person: who, "Group": at}), **e} for (who, at), e in found.items()]
    columns = *level_columns([person, "Group"]), *named(keys_of(records))
    caption = f"Estimates for each {person}"
    return Table.of("persons", caption, columns, records, MEDIANS, result.persons)


def coefficients(result: Fitted) -> Table:
    records = (
        vars(each)
        | {"name": name, "group": words(fit.group), "interval": interval(each.lower, each.upper)}
        | {"flagged": flag(WORDS["not_converged"] * (not each.converged))}
        for fit, name, each in _coefficients(result)
    )
    columns = (
        *(Column("name", "Coefficient"), GROUP, Column("mean", "Mean"), Column("sd", "SD")),
        *(INTERVAL, Column("ess", "ESS", ",.0f"), Column("rhat", "R-hat", ".3f"), FLAGGED),
    )
    caption, note = "Coefficients and diagnostics", "On the link scale, named as in brms."
    frame = posterior_frames.coefficients(result.sampled)
    return Table.of("coefficients", caption, columns, records, note, frame)


def priors(result: Fitted) -> Table:
    names: dict[str, dict[str, None]] = {}
    for _, name, each in _coefficients(result):
        if each.stated_prior:
            names.setdefault(each.stated_prior, {})[name] = None
    records = [{"prior": prior, "coefficients": ", ".join(of)} for prior, of in names.items()]
    columns = Column("prior", "Prior"), Column("coefficients", "Coefficients")
    return Table.of("priors", "Priors", columns, records, frame=pd.DataFrame(records))


def _coefficients(result: Fitted) -> Iterator[tuple[Fit, str, Coefficient]]:
    for fit in result.sampled:
        yield from ((fit, name, each) for name, each in posterior_in(fit).coefficients.items())


def _median(fit: Fit, row: Record) -> Entry:
    numbers = row["estimate"], row["lower"], row["upper"]
    return estimate_entry(Estimate("", {}, *numbers, "ok" if fit.converged else "not_converged"))


def _chance(share: float) -> str:
    """A share of draws is never certainty."""
    return "< 0.001" if share < 0.001 else "> 0.999" if share > 0.999 else number(share, ".3f")
