"""R code for R's own files and for lists in cells, and what R cannot read as this package did."""

from collections.abc import Mapping
from typing import Any

from imm.data.lists import list_of
from imm.data.options import LIST_ROLES, as_list
from imm.export.bmm_names import r_string
from imm.export.r_rules import columns_in

READ_R = """\
read_r <- function(file, name) {
  table <- if (is.null(name)) readRDS(file) else mget(load(file))[[name]]
  if (is.matrix(table)) table <- as.data.frame(table)
  list2DF(lapply(table, function(column) {
    if (is.matrix(column)) column <- asplit(column, 1)
    if (is.list(column)) sapply(column, toString) else as.character(column)
  }))
}"""
_ITEM = """\
item <- function(column, place) {
  cells <- trimws(gsub("np[.][a-z0-9]+|^c|[][()'\\"]", " ", raw[[column]]))
  vapply(strsplit(cells, " *[,;] *| +"), `[`, "", place)
}"""
_FORMATS = {"mat": "MATLAB's files", "json": "JSON"}


def beyond_r(source: Mapping[str, Any]) -> str:
    """What the script cannot do, or ""."""
    options = source["options"]
    for layout in source["layouts"]:
        if layout.get("kind") in _FORMATS:
            return f"read {_FORMATS[layout['kind']]}"
        if layout.get("nested"):
            return "read a table that is nested in a list"
    if options.get("join_rows"):
        return "join a trial's rows"
    if options.get("number_in"):
        return "take numbers from texts"
    counted = source["set_size_column"] in columns_in(options.get("keep", ""))
    return "choose trials by a counted set size" * (counted and not options.get("set_size"))


def by_way_of_python(obstacle: str) -> list[str]:
    how = 'Run the Python script, then trials.table.to_csv("trials_read.csv").'
    if_taken = "# If that script selects trials with take, save the table before it does."
    return [
        f"# This script cannot {obstacle}, so it needs the trials as imm read them.",
        if_taken,
        'if (!file.exists("trials_read.csv")) {',
        f"  stop({r_string(f'This script cannot {obstacle}. {how}')})",
        "}",
        'raw <- read.csv("trials_read.csv", colClasses = "character", check.names = FALSE)',
    ]


def list_lines(options: Mapping[str, Any]) -> list[str]:
    """They give `raw` a column for each item of a list that is in use."""
    roles = (*LIST_ROLES, "items", "target")
    names = dict.fromkeys(str(name) for role in roles for name in as_list(options.get(role, [])))
    lines = [
        f"if (!{r_string(name)} %in% names(raw)) "
        f"raw[[{r_string(name)}]] <- item({r_string(found[0])}, {found[1]})"
        for name in names
        if (found := list_of(name))
    ]
    return [_ITEM, *lines] if lines else []
