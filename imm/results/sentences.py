"""A result in sentences, in APA style. Every number is the text of a cell of its tables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from imm.results.effects.findings import ALPHA
from imm.results.estimate import WORDS
from imm.results.tables.table import Entry, Table

_EVIDENCE = 3  # a Bayes factor beyond this, or its inverse, counts as evidence
_MOST_IN_ANSWER, _MOST_LISTED = 3, 4


@dataclass(frozen=True)
class Row:
    """A row of a table: its cells as they are shown, and the data behind them."""

    cells: Mapping[str, Entry]
    data: Mapping[str, Any]

    def __getitem__(self, key: str) -> str:
        return self.cells[key].text if key in self.cells else ""

    def detail(self, key: str) -> str:
        return self.cells[key].detail if key in self.cells else ""


def rows_of(table: Table | None) -> list[Row]:
    """A row has `data` only in a table that shows every row of its data."""
    if table is None:
        return []
    keys = [column.key for column in table.columns]
    data = {key: values for key, values in table.data.items() if len(values) == len(table.rows)}
    return [
        Row(dict(zip(keys, row, strict=True)), {key: values[at] for key, values in data.items()})
        for at, row in enumerate(table.rows)
    ]


def listed(words: list[str]) -> str:
    return " and ".join(words) if len(words) < 3 else f"{', '.join(words[:-1])}, and {words[-1]}"


def _no_zero(text: str) -> str:
    """APA drops the zero of a statistic that cannot exceed 1."""
    return re.sub(r"(?<![\d.])0\.", ".", text)


def _equals(name: str, text: str) -> str:
    return f"{name} {text}" if text.startswith(("<", ">")) else f"{name} = {text}"


class Sentences:
    def __init__(self, tables: Mapping[str, Table], bayesian: bool) -> None:
        self._tables, self._bayesian = tables, bayesian
        self._tests = rows_of(tables.get("tests"))
        self._means = rows_of(tables.get("means"))
        # Where most estimates ran off, a mean only shows where the search stopped.
        overall = rows_of(tables.get("summary") or tables.get("estimates"))
        self._unlimited = {r["parameter"] for r in overall if r["estimate"] == WORDS["unlimited"]}
        self._interval = "95% CrI" if bayesian else "95% CI"

    @property
    def answer(self) -> str:
        """What differs and by how much, or "" for a fit that has no tests."""
        planned = [t for t in self._tests if self._has_result(t) and not t.data.get("exploratory")]
        if not planned:
            return ""
        found = [test for test in planned if self._is_found(test)]
        if not found:
            return self._nothing_found(planned)
        # A circular SD only restates its concentration.
        first = [t for t in found if not t["parameter"].startswith("circular_sd")] or found
        first.sort(key=lambda t: -t.data["bf10"] if self._bayesian else t.data["p"])
        seen: dict[tuple[str, str], Row] = {}
        for test in first:
            seen.setdefault((test["term"], test["test"] or test["parameter"]), test)
        leaders = list({test["term"]: test for test in reversed(seen.values())}.values())
        chosen = sorted(seen.values(), key=lambda test: test not in leaders)[:_MOST_IN_ANSWER]
        verdict = (
            "have evidence for an effect" if self._bayesian else "are significant, uncorrected"
        )
        more = f"In all, {len(found)} of {len(planned)} tests {verdict}."
        return " ".join(
            [*(self._sentence(t, brief=True) for t in chosen), *[more] * (len(planned) > 1)]
        )

    @property
    def paragraphs(self) -> list[str]:
        """One for each quantity that was tested, or else one of the estimates."""
        about: dict[str, list[str]] = {}
        for test in self._tests:
            about.setdefault(test.data["parameter"], []).append(self._sentence(test))
        estimates = " ".join(self._estimates(set(about)))
        return [*map(" ".join, about.values()), *filter(None, [estimates])]

    def _has_result(self, test: Row) -> bool:
        return bool(test["bf10" if self._bayesian else "p"])

    def _is_found(self, test: Row) -> bool:
        return bool(test.data["bf10"] >= _EVIDENCE if self._bayesian else test.data["p"] < ALPHA)

    def _nothing_found(self, tests: list[Row]) -> str:
        terms = listed(list(dict.fromkeys(_term(test) for test in tests)))
        if self._bayesian:
            nearest = max(tests, key=lambda test: test.data["bf10"])
            lead = f"No parameter has evidence for an effect of {terms}. The largest Bayes factor:"
        else:
            nearest = min(tests, key=lambda test: test.data["p"])
            lead = f"No effect of {terms} was significant, which does not show that there is none."
        return f"{lead} {self._sentence(nearest, brief=True)}"

    def _sentence(self, test: Row, brief: bool = False) -> str:
        name, term = _name(test), _term(test)
        effect = f"the {term} interaction" if ":" in test.data["term"] else f"the effect of {term}"
        subject = f"{effect} on {name}" + f" ({test['group']})" * bool(test["group"])
        if not self._has_result(test):
            return f"For {subject}: {test['flagged'] or 'no test'}."
        verdict = "was significant" if not self._bayesian and self._is_found(test) else ""
        verdict = verdict or "was not significant"
        opening = f"{subject[0].upper()}{subject[1:]} {verdict}"
        if self._bayesian:
            side = "for" if self._is_found(test) else "against"
            decided = self._is_found(test) or test.data["bf10"] <= 1 / _EVIDENCE
            opening = f"There was evidence {side}" if decided else "The data did not decide on"
            opening += f" {subject}"
        if test.data.get("exploratory"):
            opening = f"In an exploratory test, {opening[0].lower()}{opening[1:]}"
        statistics = ", ".join(self._statistics(test, brief))
        means = self._means_of(test, brief)
        return f"{opening}{f': {means}' * bool(means)}, {statistics}{self._doubt(test, brief)}."

    def _doubt(self, test: Row, brief: bool) -> str:
        if test["parameter"] in self._unlimited:
            return f" (but {test['parameter']} is {WORDS['unlimited']} in at least one condition)"
        if not test["flagged"] or (brief and not self._bayesian and not test.data["left_out"]):
            return ""
        return f" (flagged: {test['flagged']})"

    def _statistics(self, test: Row, brief: bool) -> Iterator[str]:
        if self._bayesian:
            yield from self._difference(test)
            widths = f" ({test['bf10_half_width']} and {test['bf10_double_width']} with a prior "
            shown = not brief and test["bf10_half_width"] and test["bf10_double_width"]
            yield _equals("BF10", test["bf10"]) + f"{widths}half and twice as wide)" * bool(shown)
            return
        if test["size"] and test["parameter"] not in self._unlimited:
            size = f"{test['size']}, {self._interval} {test.detail('size')}"
            yield f"{'difference' if ' − ' in test['contrast'] else 'slope'} = {size}"
        yield test["test"]
        yield _equals("p", test["p"])
        if brief:
            return
        if test["d"]:
            yield f"d = {test['d']}, {self._interval} {test.detail('d')}"
        elif test["eta"]:
            yield _no_zero(f"partial η² = {test['eta']}, {self._interval} {test.detail('eta')}")

    def _own_means(self, test: Row) -> list[Row]:
        own = test.data["parameter"], test.data["term"]
        means = [m for m in self._means if (m.data["parameter"], m.data["term"]) == own]
        untold = test["group"] or own[0] in self._unlimited
        return [] if untold else [mean for mean in means if mean["mean"]]

    def _difference(self, test: Row) -> Iterator[str]:
        """A Bayesian contrast between the two levels of a factor."""
        names = [f"{test.data['parameter']}[{m.data['level']}]" for m in self._own_means(test)]
        for row in rows_of(self._tables.get("contrasts")) if len(names) == 2 else ():
            if row["name"] == f"{names[1]} − {names[0]}":
                yield f"difference = {row['estimate']}, {self._interval} {row['interval']}"
                return

    def _means_of(self, test: Row, brief: bool) -> str:
        """Two levels come in the order of their difference."""
        means = self._own_means(test)
        if not means or ":" in test.data["term"]:
            return ""
        word = "median" if self._bayesian else "mean"
        word = (
            "geometric mean" if means[0].data.get("scale") == "log" and not self._bayesian else word
        )

        def at(mean: Row) -> str:
            interval = f" {mean['interval']}" * (not brief and bool(mean["interval"]))
            return f"{mean['mean']}{interval} for {mean['level'].partition('=')[2]}"

        if len(means) == 2:
            return f"the {word} was {at(means[1])} against {at(means[0])}"
        if len(means) <= _MOST_LISTED:
            return f"the {word} was {listed(list(map(at, means)))}"
        low, high = (pick(means, key=lambda mean: mean.data["estimate"]) for pick in (min, max))
        return f"the {word} ranged from {at(low)} to {at(high)}"

    def _estimates(self, tested: set[str]) -> Iterator[str]:
        over_people = "summary" in self._tables
        about: dict[str, list[Row]] = {}
        for row in rows_of(self._tables.get("summary") or self._tables.get("estimates")):
            if row["parameter"] not in tested:
                about.setdefault(row["parameter"], []).append(row)
        what = "median over participants" if over_people else "estimate"
        for name, rows in about.items():
            if len(rows) <= 2 * _MOST_LISTED:
                values = [
                    re.sub(r"(.+): (.+)", r"\2 (\1)", row["estimate"])  # a flag follows its value
                    + f" ({self._interval} {row['interval']})" * row["interval"].startswith("[")
                    + " (fixed)" * (row["interval"] == "fixed")
                    + f" for {row['condition']}" * bool(row["condition"])
                    for row in rows
                ]
                yield f"For {name}, the {what} was {listed(values)}."


def _name(test: Row) -> str:
    return test["parameter"].replace(" (°)", " (in degrees)")


def _term(test: Row) -> str:
    return str(test.data["term"]).replace(":", " × ")
