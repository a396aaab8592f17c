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
_ABOUT_POOLED = (
    "Lower is better. The criteria take everybody's trials as one person's, so they favour any "
    "term that picks up differences between people, and give no weights. To ask about an effect, "
    "read its test. To choose a model, fit each participant."
)
_ABOUT_PEOPLE = (
    "Lower is better. Δ is the difference from the first model, summed and per person. “Wins” "
    "counts the people whom a model fits best, with ties shared. “Exceedance” is the protected "
    "probability that it is the most common model among people: all near {chance:.2f} decides "
    "nothing."
)


class Comparison(pd.DataFrame):
    """A DataFrame of ranked models that shows itself with headings and notes."""

    @property
    def by_person(self) -> pd.DataFrame:
        """A row per participant, with each model's difference from the first. Empty without any."""
        return pd.DataFrame(self.attrs.get("by_person", {}))

    def to_table(self) -> Table:
        names = SCORES | {"bridge": "marginal likelihood"}
        criterion = names.get(self.attrs.get("criterion", ""), "LOO")
        delta, by_person = Column("delta", f"Δ{criterion}", ",.1f"), "pxp" in self
        # A weight from sums treats everyone as one person, and is then nearly always 1.
        summed = delta, Column("weight", "Weight", ".2f"), Column("best_for", "Best for", ".1f")
        pooled = self.attrs.get("pooled", False)
        over_people = (
            *(delta, Column("mean_delta", "Per person", ",.1f"), Column("sd_delta", "SD", ",.1f")),
            *(Column("wins", "Wins", ".3g"), Column("pxp", "Exceedance", ".2f")),
        )
        columns = [
            Column("model", "Model"),
            *(over_people if by_person else ()),
            Column("formulas", "Formulas"),
            Column("k", "Parameters"),
            *(Column(key, heading, ",.1f") for key, heading in (SCORES | _LOO).items()),
            *(Column(key, heading, ",.2f") for key, heading in _BRIDGE.items()),
            *(() if by_person else summed[:1] if pooled else summed),
            FLAGGED,
        ]
        known = {*_DOUBTS, "log_marginal_error", "frequency"}
        known |= {column.key for column in (*columns, *summed, *over_people)}
        added = [name for name in self.columns if name not in known]
        plain = pd.DataFrame(self)  # pandas would copy `attrs` in depth for every column
        records = plain.astype(dict.fromkeys(added, str)).to_dict("records")
        for row in records:
            doubts = (f"{row[name]:,} {what}" for name, what in _DOUBTS.items() if row.get(name))
            row["flagged"] = flag(", ".join(doubts))
        caption = f"Comparison{' of pooled fits' * pooled}, best first by {criterion}"
        note = _ABOUT_LOO if "elpd" in self else _ABOUT_SUMS
        if pooled:
            note = _ABOUT_POOLED
        if by_person:
            note = _ABOUT_PEOPLE.format(chance=1 / max(len(self.by_person.columns) - 1, 1))
        note += _ABOUT_BRIDGE * any(pd.notna(row.get("log_bf")) for row in records)
        return Table.of("comparison", caption, [*columns, *named(added)], records, note, plain)

    def __repr__(self) -> str:
        return as_text([self.to_table()])

    def _repr_html_(self) -> str:
        return as_html([self.to_table()])
