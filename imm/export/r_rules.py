"""The rules of `keep` as R code, built from the parsed rules so that no text of theirs is run."""

from imm.data.cells import BLANKS
from imm.data.rules import Among, Bound, Not, Rule, Value, comparisons, parse_rules
from imm.export.bmm_names import r_string, r_vector

_TEXT = 'text <- function(column) trimws(ifelse(is.na(raw[[column]]), "", raw[[column]]))'


def keeping_lines(text: str, columns: list[str]) -> list[str]:
    """They need `raw` and `number`. A rule may name one of `columns` in another case."""
    rules = parse_rules(text)
    lines = [f"raw <- raw[{_condition(rule)}, , drop = FALSE]" for rule in rules]
    spelt = {name.lower(): name for name in columns}
    aliases = [
        f"raw[[{r_string(name)}]] <- raw[[{r_string(spelt[name.lower()])}]]"
        for name in sorted(columns_in(text))
        if name not in columns and name.lower() in spelt
    ]
    return [_TEXT, *aliases, *lines] if rules else []


def columns_in(text: str) -> set[str]:
    return {part.column for rule in parse_rules(text) for part in comparisons(rule)}


def _condition(rule: Rule) -> str:
    """Never NA: as in Python, an empty cell fails a comparison and passes its negation."""
    if isinstance(rule, Bound):
        return f"(number({r_string(rule.column)}) {rule.sign} {rule.limit!r}) %in% TRUE"
    if isinstance(rule, Among):
        column = r_string(rule.column)
        return f"({' | '.join(_holds(column, value) for value in rule.values) or 'FALSE'})"
    if isinstance(rule, Not):
        return f"(!{_condition(rule.rule)})"
    return "(" + (" & " if rule.word == "and" else " | ").join(map(_condition, rule.rules)) + ")"


def _holds(column: str, value: Value) -> str:
    if value is None:
        return f"tolower(text({column})) %in% {r_vector([r_string(b.lower()) for b in BLANKS])}"
    if isinstance(value, bool):
        return (
            f'tolower(text({column})) == "{str(value).lower()}" | number({column}) %in% {value:d}'
        )
    if isinstance(value, float):
        return f"number({column}) %in% {value!r}"
    return f"text({column}) == {r_string(value.strip())}"
