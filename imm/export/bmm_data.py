"""R code that reads the user's files as this package did, and prepares the trials for bmm."""

import json
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from imm.data.cells import is_number
from imm.data.layout import SEPARATORS
from imm.data.selection import ranges_in
from imm.export.bmm_names import r_string, r_vector

_LINE = 72
_ENCODINGS = {"utf_16": "UTF-16", "utf_16_le": "UTF-16LE", "cp1252": "CP1252"}
_COLOURS = {
    "target": "wrap({})",
    "absolute": "wrap({} - {target})",
    "response": "wrap(data$error - {})",
    "reversed": "wrap(-{})",
}
_READ_TEXT = """\
read_file <- function(file, columns, ...) {
  cells <- scan(file, rep(list(""), length(columns)), quote = "\\"", na.strings = "",
                fill = TRUE, flush = TRUE, strip.white = TRUE, quiet = TRUE, ...)
  list2DF(setNames(cells, columns))
}"""
_READ_SHEET = """\
read_sheet <- function(file, columns, sheet, skip) {
  area <- readxl::cell_limits(c(skip + 1, 1), c(NA, length(columns)))
  cells <- readxl::read_excel(file, sheet, area, col_names = FALSE, col_types = "text")
  list2DF(setNames(as.list(cells), columns))
}"""


def _strings(names: Iterable[str]) -> str:
    lines = [""]
    for text in map(r_string, names):
        if len(lines[-1]) + len(text) > _LINE:
            lines.append("")
        lines[-1] += f" {text},"
    return "c(" + "\n   ".join(lines).strip(" ,") + ")"


@dataclass(frozen=True)
class RData:
    """`source` is `Trials.source`. The code makes `data`, with error, nt1... and dist1...."""

    source: Mapping[str, Any]

    @property
    def options(self) -> Mapping[str, Any]:
        options: Mapping[str, Any] = self.source["options"]
        return options

    def items(self, prefix: str) -> list[str]:
        """bmm wants a column for each non-target of the largest set size, and no more."""
        return [f"{prefix}{item}" for item in range(1, int(self.source["largest_set_size"]))]

    def lines(self, conditions: Mapping[str, str], trials: int, items: set[str]) -> list[str]:
        """`conditions` maps columns to their names in R; `items` may hold "nt" and "dist"."""
        return [
            *self._read(),
            "",
            *self._helpers(),
            "",
            "# bmm takes radians, with the non-targets relative to the target.",
            *self._rows(trials),
            *(f"data${name} <- {self._condition(column)}" for column, name in conditions.items()),
            *(self._per_item("nt", self._colours()) if "nt" in items else []),
            *(self._per_item("dist", self._distances()) if "dist" in items else []),
        ]

    def _read(self) -> list[str]:
        files, paths, layouts = (self.source[key] for key in ("files", "paths", "layouts"))
        if not files:
            return [
                "# The trials came from a data frame. Save it as trials.csv.",
                'raw <- read.csv("trials.csv", colClasses = "character", check.names = FALSE)',
            ]
        helpers = dict.fromkeys(_READ_SHEET if one["sheet"] else _READ_TEXT for one in layouts)
        if len(files) == 1:
            reader, arguments = _reader(layouts[0])
            return [*helpers, f"raw <- {reader}({r_string(paths[0])}, {arguments})"]
        alike: dict[str, list[str]] = {}
        for file, path, layout in zip(files, paths, layouts, strict=True):
            alike.setdefault(json.dumps(layout), []).append(f"{r_string(file)} = {r_string(path)}")
        calls = [
            f"sapply({r_vector(names)}, {', '.join(_reader(json.loads(key)))}, simplify = FALSE)"
            for key, names in alike.items()
        ]
        return [
            *helpers,
            f"parts <- {r_vector(calls)}",
            "columns <- unique(unlist(lapply(parts, names)))",
            "raw <- do.call(rbind, lapply(names(parts), function(file) {",
            "  part <- parts[[file]]",
            "  part[setdiff(columns, names(part))] <- NA",
            f"  part[[{r_string(self.source['file_column'])}]] <- file",
            "  part",
            "}))",
        ]

    def _helpers(self) -> list[str]:
        options = self.options
        codes = [float(c.replace(",", ".")) for c in options.get("missing", []) if is_number(c)]
        factor = " * pi / 180" * (options.get("unit") == "degrees")
        factor += " * 2" * (options.get("period") == 180)
        value = "number(column)"
        if blank := [f"{code:g}" for code in codes if code]:
            value = f"replace({value}, {value} %in% {r_vector(blank)}, NA)"
        return [
            "number <- function(column) {",
            '  suppressWarnings(as.numeric(chartr(",[]", ".  ", raw[[column]])))',
            "}",
            f"angle <- function(column) {value}{factor}",
            "wrap <- function(x) (x + pi) %% (2 * pi) - pi",
        ]

    def _rows(self, trials: int) -> list[str]:
        options = self.options
        if options.get("response"):
            error = f"{_angle(options['response'])} - {_angle(options['target'])}"
        else:
            error = _angle(options.get("error") or "error")
        keep = [f"is.finite({error})"]
        if options.get("rt") and options.get("drop_bad_times"):
            keep.append(f"{_number(options['rt'])} > 0")
        count = int(self.source.get("responses", trials))
        return [
            f"raw <- raw[which({' & '.join(keep)}), , drop = FALSE]",
            f"stopifnot(nrow(raw) == {count})  # as in the original reading",
            *self._selection(),
            f"data <- data.frame(error = wrap({error}))",
            f"size <- {self._set_size()}",
        ]

    def _selection(self) -> list[str]:
        if "taken_responses" not in self.source:
            return []
        ranges = (f"{a + 1}:{b}" for a, b in ranges_in(self.source["taken_responses"]))
        rows = "\n  ".join(textwrap.wrap(", ".join(ranges), _LINE))
        return [f"selected <- c({rows})", "raw <- raw[selected, , drop = FALSE]"]

    def _set_size(self) -> str:
        options = self.options
        if options.get("set_size") or not options:
            return _number(self.source["set_size_column"])
        zero_is_blank = any(is_number(c) and not c.strip("0.,") for c in options.get("missing", []))
        blank = "c(NA, NaN, 0)" if zero_is_blank else "c(NA, NaN)"
        shown = [f"(!{_angle(name)} %in% {blank})" for name in options["non_targets"]]
        return " +\n  ".join(["1", *shown])

    def _condition(self, column: str) -> str:
        if column == self.source["set_size_column"]:
            return "factor(size)"
        if column in self.source["text_columns"]:
            return f"factor(raw[[{r_string(column)}]])"
        return _number(column)

    def _per_item(self, prefix: str, values: list[str]) -> list[str]:
        return [
            f"data${name} <- ifelse(size > {item}, {value}, NA)"
            for item, (name, value) in enumerate(zip(self.items(prefix), values, strict=False), 1)
        ]

    def _colours(self) -> list[str]:
        options = self.options
        form, target = _COLOURS[options.get("frame", "target")], _angle(options.get("target", ""))
        columns = options.get("non_targets") or self.items("nt")
        return [form.format(_angle(name), target=target) for name in columns]

    def _distances(self) -> list[str]:
        options = self.options

        def from_target(role: str) -> list[str]:
            places = list(map(_number, options[role]))
            if len(places) == len(options["non_targets"]):
                return places
            return [f"({place} - {places[0]})" for place in places[1:]]

        if options.get("distances") or not options:
            factor = " * pi / 180" * (options.get("distance_unit") == "degrees")
            return [_number(name) + factor for name in options.get("distances", self.items("dist"))]
        if options.get("positions"):
            circle = float(options.get("position_period", 360))
            return [f"abs(wrap({p} * 2 * pi / {circle!r}))" for p in from_target("positions")]
        pairs = zip(from_target("x"), from_target("y"), strict=True)
        return [f"sqrt({x}^2 + {y}^2)" for x, y in pairs]


def _angle(column: str) -> str:
    return f"angle({r_string(column)})"


def _number(column: str) -> str:
    return f"number({r_string(column)})"


def _reader(layout: Mapping[str, Any]) -> tuple[str, str]:
    """The function that reads a file of this layout, and its arguments after the file."""
    common = f"skip = {int(layout['skipped'])},\n  columns = {_strings(layout['columns'])}"
    if layout["sheet"]:
        return "read_sheet", f"sheet = {r_string(layout['sheet'])}, {common}"
    separator = r_string(SEPARATORS[layout["separator"]].strip(" "))
    encoding = _ENCODINGS.get(layout["encoding"])
    decoding = f'fileEncoding = "{encoding}"' if encoding else 'encoding = "UTF-8"'
    return "read_file", f"sep = {separator}, {decoding}, {common}"
