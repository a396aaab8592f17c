"""The table of the diffusion tutorial."""

import pandas as pd

from imm.results.criteria import criteria
from imm.results.result import Result
from imm.results.tables.entries import estimate_entry
from imm.results.tables.table import Column, Table


def per_person(result: Result) -> pd.DataFrame:
    """A fit as a wide table, as in the diffusion tutorial.

    Parameters
    ----------
    result : Result
        A maximum-likelihood fit, usually by participant.

    Returns
    -------
    DataFrame
        A row per group: its estimates, negative log-likelihood, AIC, BIC and outliers.

    Examples
    --------
    >>> from imm.fitting.tutorial import per_person
    >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
    >>> list(per_person(imm.fit(trials, "mixture2p", by="ID")))
    ['ID', 'kappa', 'p_mem', 'NLL', 'AIC', 'BIC', 'outliers']
    """
    return pd.DataFrame(
        {
            **fit.group,
            **{name: e.estimate for name, e in fit.estimates.items() if e.status != "fixed"},
            "NLL": -fit.loglik,
            "AIC": fit.aic,
            "BIC": scores["bic"],
            "outliers": fit.outliers,
        }
        for fit, scores in zip(result.fits, criteria(result.fits, result.participant), strict=True)
    )


def tutorial_table(result: Result) -> Table:
    frame = per_person(result)
    records = (
        row
        | {column: str(level) for column, level in fit.group.items()}
        | {name: estimate_entry(e)._replace(detail="") for name, e in fit.estimates.items()}
        for fit, row in zip(result.fits, frame.to_dict("records"), strict=True)
    )
    columns = (Column(name, name, ",.2f" * (name != "outliers")) for name in frame.columns)
    note = "NLL is the negative log-likelihood. Intervals are among the tables below."
    return Table.of("tutorial", "The tutorial's table", columns, records, note, frame)
