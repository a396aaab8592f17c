"""Whatever the input, the reader gives sound trials or an InputError."""

import json

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from imm.data.options import CHOICES, LIST_ROLES, ROLES, Question
from imm.data.reader import inspect

NAMES = ["error", "response", "target", "set_size", "rt", "nt1", "nt2", "dist_nt1", "dist_nt2"]
NAMES += ["id", "ID", "", "target_pos", "nt1_pos", "column_2", "file", "#"]
CELLS = ["1", "2", "3", "-2.5", "0.3", "170", "359", "0", "-999", "", "NA", "1,5", "1e999", "inf"]
CELLS += ['"', '"a\nb"', "x", "TRUE", "007", "9" * 30, " ", "Total", "error", "\t", "[1]", "²"]
columns = st.sampled_from(NAMES) | st.integers(-1, 5)
options = st.fixed_dictionaries(
    {},
    optional={name: st.sampled_from(values) for name, values in CHOICES.items()}
    | {"period": st.sampled_from([180, 360, 100])}
    | {"header_line": st.integers(0, 3), "missing": st.sampled_from(["x", -999, 0, []])},
) | st.dictionaries(st.sampled_from([*ROLES, *LIST_ROLES]), columns, max_size=3)


def check(source, **given):
    """Follows the preselected answers, which must lead somewhere."""
    for _ in range(12):
        reading = inspect(source, **given)
        json.dumps(reading.to_dict(), allow_nan=False)
        if not isinstance(reading.error, Question):
            break
        given |= reading.error.choices[reading.error.preselected].options
    assert not isinstance(reading.error, Question)
    if trials := reading.trials:
        colours, sizes = trials.displays.colours, trials.displays.set_size
        assert len(trials.table) == len(colours) == len(trials)
        assert (np.abs(trials.responses.error) <= np.pi).all()
        assert (np.isfinite(colours) == (np.arange(colours.shape[1]) < sizes[:, None] - 1)).all()
        assert trials.responses.rt is None or not (trials.responses.rt <= 0).any()
    return reading


@settings(max_examples=100)
@given(st.binary(max_size=200) | st.text(max_size=100).map(str.encode))
def test_any_bytes(content):
    check([("f", content)])


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=6),
    st.lists(st.lists(st.sampled_from(CELLS[:8]) | st.sampled_from(CELLS), min_size=6), max_size=5),
    st.sampled_from(",;\t "),
    options,
)
def test_tables_of_awkward_cells(header, rows, separator, given):
    rows = [row[: len(header)] for row in rows]
    check([("f", "\n".join(map(separator.join, [header, *rows])).encode())], **given)
    check(pd.DataFrame(rows, columns=header), **given)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 1500), st.sampled_from([*CELLS, ",", "\n"])), max_size=3))
def test_damage_never_loses_a_row_uncounted(inputs, edits):
    text = "\n".join((inputs / "absolute_degrees.csv").read_text().splitlines()[:70])
    for place, inserted in edits:
        text = text[:place] + inserted + text[place + 1 :]
    reading = check([("f", text.encode())])
    if reading.trials and '"' not in text:
        counted = len(reading.trials) + sum(rows.count for rows in reading.report.left_out)
        assert counted >= sum(bool(line.strip(", \t")) for line in text.split("\n")) - 1
