"""One HTML file with all that a paper needs of a fit."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from os import PathLike
from pathlib import Path

import imm
from imm.data.trials import Trials
from imm.errors import InputError
from imm.export.methods import methods
from imm.export.python_script import python_code
from imm.export.references import references
from imm.plots.catalogue import Figures
from imm.plots.theme import figure_bytes
from imm.results.comparison import compare
from imm.results.matching import difference
from imm.results.result import Result
from imm.results.sentences import rows_of
from imm.results.tables.table import Entry, Table
from imm.writing import write_whole, writing

_FIGURE_WIDTH, _PIXEL_RATIO, _MOST_ROWS, _MOST_COLUMNS = 680, 2, 200, 14
_MOST_HISTOGRAMS = 4
_GENERATOR = '<meta name="generator" content="imm">'
_STATISTIC = re.compile(r"(?<![\w.])([tF](?=\(\d)|[pd](?= [=<>] ))")
# Word keeps these simple rules when the page is pasted.
_STYLE = """
body { max-width: 50em; margin: 2em auto; padding: 0 1em; color: #111; background: #fff;
  font: 11.5pt/1.5 Georgia, "Times New Roman", serif; overflow-wrap: break-word; }
h1 { font-size: 18pt; line-height: 1.25; }
h2 { font-size: 13.5pt; margin: 1.6em 0 0.4em; break-after: avoid; }
p.title { margin: 1.6em 0 0.4em; break-after: avoid; }
p.note { margin-top: 0.4em; font-size: 9.5pt; break-before: avoid; }
p.answer { padding-left: 1em; border-left: 3px solid #0b62b0; }
p.warning { padding: 0.5em 1em; border: 1px solid #9a4a00; }
p.reference { padding-left: 2em; text-indent: -2em; }
div.table { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; border-bottom: 1px solid #111;
  font-size: 8.5pt; line-height: 1.3; }
th { border-top: 1px solid #111; border-bottom: 1px solid #111; font-weight: normal; }
th, td { padding: 3px 4px; text-align: left; vertical-align: top; }
td span { display: inline-block; }
tr, img { break-inside: avoid; }
img { max-width: 100%; height: auto; }
pre { font-size: 8.5pt; white-space: pre-wrap; }
@page { margin: 20mm; }
@media print { body { max-width: none; margin: 0; padding: 0; } div.table { overflow: visible; } }
"""


def report(
    results: Result | Sequence[Result] | Mapping[str, Result],
    trials: Trials | None = None,
    path: str | PathLike[str] | None = None,
    axis: str | None = None,
) -> str:
    """One self-contained HTML page: methods, results in APA style, tables, figures and checks.

    Parameters
    ----------
    results : Result, or a sequence or dict of them
        Fits of the same trials. The first is reported, and compared with the others.
    trials : Trials, optional
        Those that were fitted. Without them there are no counts of exclusions or checks of fit.
    path : path, optional
        Where to write the page. It replaces no file but another report.
    axis : str, optional
        The factor on the axis of the figure of effects.

    Returns
    -------
    str
        The page.

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> page = imm.report(imm.fit(trials, "mixture2p"), trials, "report.html")
    """
    given = [results] if isinstance(results, Result) else results
    fits = list(given.values() if isinstance(given, Mapping) else given)
    if not fits or not all(isinstance(fit, Result) for fit in fits):
        raise InputError("A report takes a fit, or several, and then the trials.")
    if trials is not None and (reason := difference(fits[0], trials)):
        raise InputError(f"These are not the trials that were fitted: they have other {reason}.")
    ranking = compare(given).to_table() if fits[1:] else None
    page = "\n".join(_Page(fits, trials, ranking, axis).lines()) + "\n"
    if path is not None:
        with writing(file := Path(path)):
            if file.exists() and _GENERATOR.encode() not in file.read_bytes()[:500]:
                raise InputError(f"{file} exists, and is not a report. Choose another name.")
            write_whole(file, page.encode(errors="replace"))
    return page


def _p(text: str, kind: str = "") -> str:
    marked = _STATISTIC.sub(r"<i>\1</i>", escape(text, quote=False).replace("&lt; ", "< "))
    marked = marked.replace("BF10", "BF<sub>10</sub>").replace("< ", "&lt; ")
    return f'<p class="{kind}">{marked}</p>' if kind else f"<p>{marked}</p>"


def _cell(entry: Entry) -> str:
    detail = f" <span>{escape(entry.detail)}</span>" * bool(entry.detail)
    return f"<td>{escape(entry.text)}{detail}</td>"


class _Page:
    def __init__(
        self, results: list[Result], trials: Trials | None, ranking: Table | None, axis: str | None
    ) -> None:
        self.results, self.result, self.trials, self.ranking = results, results[0], trials, ranking
        self.figures = Figures(trials, self.result, seed=self.result.settings.seed, axis=axis)
        self.counts = {"Table": 0, "Figure": 0}
        self.sources = [result.model.source for result in results]

    def lines(self) -> Iterator[str]:
        result = self.result
        title = escape(f"{result.model.title}: report of a fit")
        policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        yield f'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n{_GENERATOR}'
        yield f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        yield f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>"
        if result.incomplete or not all(fit.converged for fit in result.fits):
            problem = "is incomplete" if result.incomplete else "did not converge throughout"
            yield _p(f"This fit {problem}. Read the checks before using any number.", "warning")
        if result.answer:
            yield _p(result.answer, "answer")
        yield "<h2>Method</h2>"
        yield from map(_p, methods(self.results, self.trials))
        yield from self._results()
        yield from self._checks()
        yield "<h2>References</h2>"
        software = f"The imm authors. imm (Version {imm.__version__}) [Computer software]."
        yield from (
            _p(work, "reference") for work in [*references("; ".join(self.sources)), software]
        )
        yield "<h2>The script that repeats this analysis</h2>"
        yield f"<pre>{escape(python_code(self.results))}</pre>\n</body>\n</html>"

    def _results(self) -> Iterator[str]:
        yield "<h2>Results</h2>"
        if self.ranking:
            yield _p(_best(self.ranking))
            yield from self._table(self.ranking)
        yield from map(_p, self.result.paragraphs)
        yield from self._figure(
            "conditions" if "conditions" in self.figures.names else "parameters"
        )
        for name, table in self.result.overview.items():
            if name not in ("coefficients", "priors", "statistics"):
                yield from self._table(table)

    def _checks(self) -> Iterator[str]:
        result, tables = self.result, self.result.overview
        yield "<h2>Checks of fit and convergence</h2>"
        converged = sum(fit.converged for fit in result.fits)
        done = "met the targets for R-hat and ESS" if result.sampled else "converged"
        yield _p(f"{converged:,} of {len(result.fits):,} fit{'s' * (len(result.fits) > 1)} {done}.")
        if result.predictive_check:
            yield _p(result.predictive_check.text)
        doubts = [*result.warnings, *(self.trials.report.warnings if self.trials else ())]
        yield from map(_p, doubts)
        # A histogram for each of many conditions is slow to draw, and too small in print.
        many = _conditions(result) > _MOST_HISTOGRAMS
        yield from self._figure("means" if many else "around_target")
        yield from self._figure("rt_quantiles")
        for name in ("coefficients", "statistics"):
            yield from self._table(tables[name]) if name in tables else ()

    def _title(self, kind: str, caption: str) -> str:
        self.counts[kind] += 1
        return f'<p class="title"><b>{kind} {self.counts[kind]}</b><br><i>{escape(caption)}</i></p>'

    def _table(self, table: Table) -> Iterator[str]:
        yield self._title("Table", table.caption)
        yield '<div class="table"><table><thead><tr>'
        yield "".join(f"<th>{escape(text)}</th>" for text in table.header[:_MOST_COLUMNS])
        yield "</tr></thead><tbody>"
        for row in table.rows[:_MOST_ROWS]:
            yield f"<tr>{''.join(map(_cell, row[:_MOST_COLUMNS]))}</tr>"
        yield "</tbody></table></div>"
        cut = len(table.rows) > _MOST_ROWS or len(table.header) > _MOST_COLUMNS
        if note := table.note + f" This is part of the table: {table.name}.csv has all." * cut:
            yield _p(f"Note. {note}", "note")

    def _figure(self, name: str) -> Iterator[str]:
        figures = self.figures
        if name not in figures.names:
            return
        png = figure_bytes(figures.draw(name, width=_FIGURE_WIDTH), "png", _PIXEL_RATIO)
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        yield self._title("Figure", figures.title(name))
        yield f'<img src="{source}" width="620" alt="{escape(figures.describe(name))}">'
        if caption := figures.caption(name):
            self.sources += re.findall(r"\(Cousineau.*?\)", caption)
            yield _p(f"Note. {caption}", "note")


def _conditions(result: Result) -> int:
    cells = ({**fit.group, **each.cell} for fit in result.fits for each in fit.estimates.values())
    return len({(*(v for k, v in cell.items() if k != result.participant),) for cell in cells})


def _best(ranking: Table) -> str:
    best, second, *_ = rows_of(ranking)
    keys = ("delta", "elpd_diff", "se_diff", "log_bf")
    named = (
        (column.heading, second[column.key]) for column in ranking.columns if column.key in keys
    )
    gap = ", ".join(f"{heading} = {text}" for heading, text in named if text)
    criterion = ranking.caption.rpartition(" by ")[2]
    return f"By {criterion}, {best['model']} ranked first, and {second['model']} second ({gap})."
