"""The sentences, the figure of conditions and the report, against independent computations."""

import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import imm
from imm.plots.condition_means import ConditionMeans, half_widths
from imm.plots.theme import figure_bytes

HOSTILE = '<script>alert("x")</script>'


@pytest.fixture(scope="module")
def study():
    rng, rows = np.random.default_rng(2), []
    for person in range(10):
        for cue, p_mem in ((HOSTILE, 0.55), ("valid", 0.8)):
            errors = imm.rmixture2p(120, kappa=9, p_mem=p_mem + 0.01 * person, rng=rng)
            rows += [(person, "ab"[person % 2], cue, n, e) for n, e in enumerate(errors)]
    table = pd.DataFrame(rows, columns=["id", "site", "cue", "trial", "error"])
    trials = imm.read(table.drop(columns="site"), keep="trial >= 5")
    result = imm.fit(trials, "mixture2p", by=["id", "cue"])
    own = result.estimates.query("parameter == 'p_mem'")
    return trials, result, own.pivot(index="id", columns="cue", values="estimate"), table


def test_the_answer_is_the_paired_t_test(study):
    _, result, wide, _ = study
    t = stats.ttest_rel(wide["valid"], wide[HOSTILE]).statistic
    means = f"{wide['valid'].mean():.3f} for valid against {wide[HOSTILE].mean():.3f}"
    assert f"The effect of cue on p_mem was significant: the mean was {means}" in result.answer
    assert f"t(9) = {t:.2f}, p < .001" in result.answer


def test_every_decimal_in_a_sentence_stands_in_a_table(study):
    result = study[1]
    cells = " ".join(
        f"{e.text} {e.detail}" for t in result.tables.values() for r in t.rows for e in r
    )
    found = re.findall(r"\d*\.\d+", " ".join([result.answer, *result.paragraphs]))
    assert len(found) > 30
    assert [number for number in found if number not in cells] == []


def test_two_within_participant_bars_are_the_paired_interval_over_root_two(study):
    _, result, wide, _ = study
    panel = next(p for p in ConditionMeans(result).panels() if p.quantity.name == "p_mem")
    paired = stats.ttest_rel(wide["valid"], wide[HOSTILE]).confidence_interval()
    point = panel.means["valid",]
    assert point.value == pytest.approx(wide["valid"].mean())
    assert point.upper - point.lower == pytest.approx((paired.high - paired.low) / np.sqrt(2))


def test_groups_get_ordinary_intervals():
    values = np.random.default_rng(1).normal(size=9)
    table = np.full((9, 2), np.nan)
    table[:4, 0], table[4:, 1] = values[:4], values[4:]
    widths, within = half_widths(table)
    expected = [
        np.ptp(stats.ttest_1samp(v, 0).confidence_interval()) / 2 for v in np.split(values, [4])
    ]
    assert not within
    np.testing.assert_allclose(widths, expected)


def test_the_axis_the_width_and_pdf(study):
    result = imm.fit(imm.read(study[3]), "mixture2p", by=["id", "cue"])
    figure = imm.Figures(result=result, axis="site").draw("conditions", width_mm=85)
    assert figure.get_figwidth() * 25.4 == pytest.approx(85)
    assert [tick.get_text() for tick in figure.axes[0].get_xticklabels()] == ["a", "b"]
    assert figure.legends[0].get_texts()[1].get_text() == "cue valid"
    assert b"/Type3" not in figure_bytes(figure, "pdf")
    with pytest.raises(imm.InputError, match="cannot go on the axis"):
        imm.Figures(result=result, axis="trial").draw("conditions")


def test_the_report_is_whole_and_keeps_text_as_text(study, tmp_path):
    trials, result, *_ = study
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    imm.report(result, trials, tmp_path / "r.html")
    parser.feed((tmp_path / "r.html").read_text("utf-8"))
    text = "".join(texts)
    assert not {tag for tag, _ in tags} & {"script", "link", "a", "iframe"}
    assert [more["src"][:14] for tag, more in tags if tag == "img"] == ["data:image/png"] * 2
    for part in (result.answer, *result.paragraphs, imm.python_code(result), "Nature, 453"):
        assert part in text
    assert "2,300 trials from 10 participants" in text
    assert "100 (not meeting trial >= 5)" in text


def test_the_report_refuses_other_trials_and_spares_other_files(study, tmp_path):
    trials, result, *_ = study
    with pytest.raises(imm.InputError, match="not the trials"):
        imm.report(result, trials.take(slice(100)))
    (tmp_path / "t.csv").write_text("error")
    with pytest.raises(imm.InputError, match="not a report"):
        imm.report(result, path=tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "error"
