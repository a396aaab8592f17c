"""Formulas and fixed values are read as R would, and are never run."""

import contextlib
import random
import subprocess

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imm import InputError
from imm.design.conditions import name_in
from imm.design.fixes import parse_fix
from imm.design.formula import parse_formula, quote
from imm.design.model_matrix import model_matrix

TABLE = pd.DataFrame({"n": [2, 2, 4, 4], "cue": list("abab"), "x": [0.5, 1, 2, 3]})


# The names are those of R's model.matrix, with n as a factor.
@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("1", "Intercept"),
        ("n", "Intercept n4"),
        ("0 + n", "n2 n4"),
        ("n - 1", "n2 n4"),
        ("0 + n + cue", "n2 n4 cueb"),
        ("0 + x + n", "x n2 n4"),
        ("n * cue", "Intercept n4 cueb n4:cueb"),
        ("0 + n:cue", "n2:cuea n4:cuea n2:cueb n4:cueb"),
        ("0 + n + n:cue", "n2 n4 n2:cueb n4:cueb"),
        ("n:x", "Intercept n2:x n4:x"),
        ("(n + cue):x + x", "Intercept x n4:x cueb:x"),
        ("as.numeric(n)", "Intercept as.numericn"),
        ("factor(x)", "Intercept factorx1 factorx2 factorx3"),
    ],
)
def test_columns_are_named_and_coded_as_in_r(right, names):
    found = model_matrix(parse_formula(f"c ~ {right}").terms, TABLE, "n").names
    assert [sorted(name.split(":")) for name in found] == [
        sorted(n.split(":")) for n in names.split()
    ]


def test_an_interaction_multiplies_its_columns():
    found = model_matrix(parse_formula("c ~ n * x").terms, TABLE, "n")
    assert found.matrix.tolist() == [[1, 0, 0.5, 0], [1, 0, 1, 0], [1, 1, 2, 2], [1, 1, 3, 3]]
    assert found.intercepts == (True, False, False, False)


def test_participant_effects_are_set_apart():
    formula = parse_formula("c ~ 0 + n + (0 + n || ID) + (1 + cue | `the id`)")
    assert (formula.terms.intercept, formula.terms.columns) == (False, ["n"])
    found = [(e.terms.intercept, e.terms.columns, e.group, e.correlated) for e in formula.effects]
    assert found == [(False, ["n"], "ID", False), (True, ["cue"], "the id", True)]
    assert parse_formula("c ~ (1|ID)").terms.intercept


@pytest.mark.parametrize(
    "text",
    [
        "c",
        "c ~",
        "~ n",
        "c ~ 0",
        "c ~ n +",
        "c ~ n cue",
        "c ~ (n",
        "c ~ n | ID",
        "c ~ 2",
        "c ~ n ** 9",
        "c ~ exp(x)",
        "c ~ poly(x, 9)",
        "bias ~ serial(x)",
        "bias ~ serial(target):cue",
        "c ~ {1 + 1}",
        "c ~ n - (1|ID)",
        "c ~ n ~ x",
        "c ~ " + "(" * 400 + "n",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="Cannot read the formula"):
        parse_formula(text)


def test_a_formula_cannot_run_python(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(InputError):
        parse_formula(f"c ~ {code}")
    assert parse_formula(f"c ~ `{code}`").terms.columns == [code]
    assert not (tmp_path / "ran").exists()


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_name_can_be_written(column, level):
    assert parse_formula(f"c ~ 0 + {quote(column)}").terms.columns == [column]
    assert parse_fix(name_in("c", {column: level}) + "=2").cell == {column: level}


PIECES = [*"01+-:*()|`~ .=[],", "||", "n", "cue", "x", "factor(", "(1|n)", "c", "é"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        terms = parse_formula("c ~ " + text).terms
        assert terms.intercept or terms.products
    with contextlib.suppress(InputError):
        assert parse_fix("c" + text).parameter.startswith("c")


def right_sides(rng, depth=3):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(list("uvwz"))
    left, right = right_sides(rng, depth - 1), right_sides(rng, depth - 1)
    return rng.choice(["({} + {})", "({} * {})", "{}:{}", "({} + z - {} + u)"]).format(left, right)


def test_terms_expand_as_in_r():
    rng = random.Random(1)
    ends = [("", ""), ("0 + ", ""), ("", " - 1"), ("-1 + ", " + 1"), ("", " + 0")]
    texts = [right_sides(rng).join(rng.choice(ends)) for _ in range(300)]
    script = """for (text in readLines("stdin")) {
      found <- terms(as.formula(paste("~", text)))
      cat(attr(found, "intercept"), attr(found, "term.labels"), "\\n")
    }"""
    answer = subprocess.check_output(["Rscript", "-e", script], input="\n".join(texts), text=True)
    for text, line in zip(texts, answer.splitlines(), strict=True):
        intercept, *labels = line.split()
        terms = parse_formula(f"c ~ {text}").terms
        found = {frozenset(v.column for v in product) for product in terms.products}
        assert found == {frozenset(label.split(":")) for label in labels}, text
        assert terms.intercept == (intercept == "1"), text
