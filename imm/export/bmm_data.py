"""R code that reads the user's files as this package did, and prepares the trials for bmm."""

import json
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from imm.data.cells import is_number
from imm.data.layout import SEPARATORS
from imm.data.scale import to_radians
from imm.data.selection import ranges_in
from imm.export.bmm_names import r_string, r_vector
from imm.export.r_rules import keeping_lines
from imm.export.r_sources import READ_R, beyond_r, by_way_of_python, list_lines

_LINE = 72
_ENCODINGS = {"utf_16": "UTF-16", "utf_16_le": "UTF-16LE", "cp1252": "CP1252"}
_COLOURS = {
    "target": "wrap({})",
    "absolute": "wrap({} - {target})",
    "response": "wrap(data$error - {})",
    "reversed": "wrap(-{})",
}
_READ_TEXT = """\
read_file <- function(file, columns, cut = FALSE, ...) {
  cells <- scan(file, rep(list(""), length(columns)), quote = "\\"", na.strings = "",
                fill = TRUE, flush = TRUE, strip.white = TRUE, quiet = TRUE, skipNul = TRUE, ...)
  rows <- list2DF(setNames(cells, columns))
  if (cut) head(rows, -1) else rows
}"""
_PERSON = """\
person <- function(id) {
  value <- suppressWarnings(as.numeric(id))
  ifelse(is.na(value), tolower(trimws(id)), sprintf("%.15g", value))
}"""
_READ_SHEET = """\
read_sheet <- function(file, columns, sheet, skip) {
  area <- readxl::cell_limits(c(skip + 1, 1), c(NA, length(columns)))
  cells <- readxl::read_excel(file, sheet, area, col_names = FALSE, col_types = "text")
  list2DF(setNames(as.list(cells), columns))
}"""
_READERS = {"read_file": _READ_TEXT, "read_sheet": _READ_SHEET, "read_r": READ_R}
_ITEM_HELPERS = """\
by_item <- function(read, columns) do.call(cbind, lapply(columns, read))
probed <- function(block, column) {
  block[cbind(seq_len(nrow(block)), match(column, seq_len(ncol(block))))]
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
            *list_lines(self.options),
            "",
            *self._helpers(),
            "",
            *self._keeping(),
            "# bmm takes radians, with the non-targets relative to the target.",
            *self._rows(trials),
            *self._people(),
            *(f"data${name} <- {self._condition(column)}" for column, name in conditions.items()),
            *(self._per_item("nt", self._colours()) if "nt" in items else []),
            *(self._per_item("dist", self._distances()) if "dist" in items else []),
        ]

    def _keeping(self) -> list[str]:
        columns = [name for layout in self.source["layouts"] for name in layout["columns"]]
        return [] if beyond_r(self.source) else keeping_lines(self.options.get("keep", ""), columns)

    def _read(self) -> list[str]:
        files, paths, layouts = (self.source[key] for key in ("files", "paths", "layouts"))
        if obstacle := beyond_r(self.source):
            return by_way_of_python(obstacle)
        if not files:
            return [
                "# The trials came from a data frame. Save it as trials.csv.",
                'raw <- read.csv("trials.csv", colClasses = "character", check.names = FALSE)',
            ]
        helpers = dict.fromkeys(_READERS[_reader(one)[0]] for one in layouts)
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
        if (period := float(options.get("period", 360))) not in (180, 360):
            factor = f" * 2 * pi / {period!r}"
        value = "number(column)"
        if blank := [f"{code:g}" for code in codes if code]:
            value = f"replace({value}, {value} %in% {r_vector(blank)}, NA)"
        return [
            "number <- function(column) {",
            '  suppressWarnings(as.numeric(chartr(",[]", ".  ", raw[[column]])))',
            "}",
            f"angle <- function(column) {value}{factor}",
            "wrap <- function(x) (x + pi) %% (2 * pi) - pi",
            *([_ITEM_HELPERS] if options.get("items") else []),
        ]

    def _rows(self, trials: int) -> list[str]:
        options = self.options
        if options.get("response"):
            error = f"{_angle(options['response'])} - {self._target()}"
        else:
            error = _angle(options.get("error") or "error")
        keep = [f"is.finite({error})"]
        if options.get("rt") and options.get("drop_bad_times"):
            keep.append(f"{_number(options['rt'])} > 0")
        if (person := options.get("participant")) and person != self.source["file_column"]:
            cells = f"raw[[{r_string(person)}]]"
            named = f'!{cells} %in% c(NA, "")'
            keep.append(
                named if person in self.source["text_columns"] else f"!is.na({_number(person)})"
            )
        count = int(self.source.get("responses", trials))
        return [
            f"raw <- raw[which({' & '.join(keep)}), , drop = FALSE]",
            f"stopifnot(nrow(raw) == {count})  # as in the original reading",
            *self._selection(),
            f"data <- data.frame(error = wrap({error}))",
            f"size <- {self._set_size()}",
            *self._items(),
        ]

    def _people(self) -> list[str]:
        if not (people := self.source.get("people")):
            return []
        path, layout = r_string(self.options["people"]), people["layout"]
        if layout and layout["kind"] in ("text", "xlsx"):
            reader, arguments = _reader(layout)
            helper = _READ_SHEET if layout["sheet"] else _READ_TEXT
            lines = [helper] * (helper not in self._read())
            lines.append(f"people <- {reader}({path}, {arguments})")
        else:
            lines = [
                "# Save the table of people as people.csv.",
                'people <- read.csv("people.csv", colClasses = "character", check.names = FALSE)',
            ]
        ours = f"raw[[{r_string(people['by'] or self.source['file_column'])}]]"
        theirs = f"people[[{r_string(people['key'])}]]"
        if not people["by"]:
            ours, theirs = (f'sub("(.)[.][^.]*$", "\\\\1", {each})' for each in (ours, theirs))
        columns = _strings(people["columns"])
        return [
            *lines,
            _PERSON,
            f"rows <- match(person({ours}), person({theirs}))",
            f"raw[{columns}] <- people[rows, {columns}, drop = FALSE]",
        ]

    def _target(self) -> str:
        options = self.options
        if options.get("probed"):
            return f"probed({_block('angle', options['items'])}, {self._probed()})"
        return _angle(options["target"]) if options.get("target") else "0"

    def _probed(self) -> str:
        return _number(self.options["probed"]) + " + 1" * bool(self.options["probed_from"] == 0)

    def _items(self) -> list[str]:
        """`own` is the target's column among the items, and `rest` has those of the others."""
        if not self.options.get("items"):
            return []
        nearest = f"apply(abs(wrap(items - {self._target()})), 1, which.min)"
        return [
            f"items <- {_block('angle', self.options['items'])}",
            "items[col(items) > size & rowSums(!is.na(items)) != size] <- NA",
            f"own <- {self._probed() if self.options.get('probed') else nearest}",
            "rest <- t(apply(2 * (col(items) == own) + is.na(items), 1, order))",
        ]

    def _others(self, block: str) -> list[str]:
        return [f"probed({block}, rest[, {n}])" for n in range(1, len(self.options["items"]))]

    def _selection(self) -> list[str]:
        if "taken_responses" not in self.source:
            return []
        ranges = (f"{a + 1}:{b}" for a, b in ranges_in(self.source["taken_responses"]))
        rows = "\n  ".join(textwrap.wrap(", ".join(ranges), _LINE))
        return [f"selected <- c({rows})", "raw <- raw[selected, , drop = FALSE]"]

    def _set_size(self) -> str:
        options = self.options
        if options.get("constant_set_size"):
            return f"rep({int(options['constant_set_size'])}, nrow(raw))"
        if options.get("set_size") or not options:
            return _number(self.source["set_size_column"])
        if options.get("items"):
            return f"rowSums(!is.na({_block('angle', options['items'])}))"
        zero_is_blank = any(is_number(c) and not c.strip("0.,") for c in options.get("missing", []))
        blank = "c(NA, NaN, 0)" if zero_is_blank else "c(NA, NaN)"
        shown = [f"(!{_angle(name)} %in% {blank})" for name in options.get("non_targets", [])]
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
        form = _COLOURS[options.get("frame", "target")]
        columns = list(map(_angle, options.get("non_targets") or self.items("nt")))
        if options.get("items"):
            columns = self._others("items")
        elif own := options.get("non_target_period"):
            ratio = to_radians(options.get("unit"), own) / to_radians(
                options.get("unit"), options["period"]
            )
            columns = [f"{column} * {ratio!r}" for column in columns]
        target = "probed(items, own)" if options.get("items") else self._target()
        return [form.format(column, target=target) for column in columns]

    def _distances(self) -> list[str]:
        options = self.options

        def from_target(role: str) -> list[str]:
            if options.get("items"):
                block = _block("number", options[role])
                return [f"({place} - probed({block}, own))" for place in self._others(block)]
            places = list(map(_number, options[role]))
            if len(places) == len(options["non_targets"]):
                return places
            return [f"({place} - {places[0]})" for place in places[1:]]

        if options.get("distances") or not options:
            factor = " * pi / 180" * (options.get("distance_unit") == "degrees")
            if options.get("items"):
                return [
                    each + factor for each in self._others(_block("number", options["distances"]))
                ]
            return [_number(name) + factor for name in options.get("distances", self.items("dist"))]
        if options.get("positions"):
            circle = float(options.get("position_period", 360))
            return [f"abs(wrap({p} * 2 * pi / {circle!r}))" for p in from_target("positions")]
        pairs = zip(from_target("x"), from_target("y"), strict=True)
        return [f"sqrt({x}^2 + {y}^2)" for x, y in pairs]


def _block(function: str, columns: Iterable[str]) -> str:
    return f"by_item({function}, {_strings(columns)})"


def _angle(column: str) -> str:
    return f"angle({r_string(column)})"


def _number(column: str) -> str:
    return f"number({r_string(column)})"


def _reader(layout: Mapping[str, Any]) -> tuple[str, str]:
    """The function that reads a file of this layout, and its arguments after the file."""
    if layout.get("kind") in ("rda", "rds"):
        return (
            "read_r",
            f"name = {r_string(layout['sheet']) if layout['kind'] == 'rda' else 'NULL'}",
        )
    common = f"skip = {int(layout['skipped'])},\n  columns = {_strings(layout['columns'])}"
    if layout["sheet"]:
        return "read_sheet", f"sheet = {r_string(layout['sheet'])}, {common}"
    separator = r_string(SEPARATORS[layout["separator"]].strip(" "))
    encoding = _ENCODINGS.get(layout["encoding"])
    decoding = f'fileEncoding = "{encoding}"' if encoding else 'encoding = "UTF-8"'
    cut = "cut = TRUE, " * bool(layout.get("cut"))
    return "read_file", f"sep = {separator}, {cut}{decoding}, {common}"
