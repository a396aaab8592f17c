"""The table of a comparison."""

import pandas as pd

from imm.results.tables.entries import FLAGGED
from imm.results.tables.estimates import SCORES
from imm.results.tables.render import as_html, as_text
from imm.results.tables.table import Column, Table, flag, named

_LOO = {"elpd": "elpd", "se": "SE", "p_loo": "Effective parameters"}
_LOO |= {"elpd_diff": "Difference", "se_diff": "SE of it"}
_BRIDGE = {"log_marginal": "log marginal likelihood", "log_bf": "log BF"}
_BRIDGE |= {"log_bf_error": "Its error", "probability": "Probability"}
_ABOUT_BRIDGE = (
    " log BF is the natural log of the Bayes factor against the most probable model, by bridge "
    "sampling, with its Monte Carlo SE. It depends on every prior. Probabilities assume that the "
    "models were equally likely beforehand."
)
_DOUBTS = {"not_converged": "did not converge", "unreliable_trials": "trials unreliable"}
_ABOUT_LOO = "Higher elpd is better. A difference of under twice its SE decides nothing."
_ABOUT_SUMS = (
    "Summed over the fits; lower is better. “Best for” counts the groups in which a model wins, "
    "and models that tie share the group."
)


class Comparison(pd.DataFrame):
    """A DataFrame of ranked models that shows itself with headings and notes."""

    def to_table(self) -> Table:
        names = SCORES | {"bridge": "marginal likelihood"}
        criterion = names.get(self.attrs.get("criterion", ""), "LOO")
        columns = [
            *(Column("model", "Model"), Column("k", "Parameters")),
            *(Column(key, heading, ",.1f") for key, heading in (SCORES | _LOO).items()),
            *(Column(key, heading, ",.2f") for key, heading in _BRIDGE.items()),
            *(Column("delta", f"Δ{criterion}", ",.1f"), Column("weight", "Weight", ".2f")),
            *(Column("best_for", "Best for", ".1f"), FLAGGED),
        ]
        known = {*_DOUBTS, "log_marginal_error", *(column.key for column in columns)}
        added = [name for name in self.columns if name not in known]
        records = self.astype(dict.fromkeys(added, str)).to_dict("records")
        for row in records:
            doubts = (f"{row[name]:,} {what}" for name, what in _DOUBTS.items() if row.get(name))
            row["flagged"] = flag(", ".join(doubts))
        caption = f"Comparison, best first by {criterion}"
        note = _ABOUT_LOO if "elpd" in self else _ABOUT_SUMS
        note += _ABOUT_BRIDGE * any(pd.notna(row.get("log_bf")) for row in records)
        return Table.of("comparison", caption, [*columns, *named(added)], records, note, self)

    def __repr__(self) -> str:
        return as_text([self.to_table()])

    def _repr_html_(self) -> str:
        return as_html([self.to_table()])
