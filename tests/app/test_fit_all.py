"""Compare all, on the page."""

from dataclasses import replace

from imm.app.fit import requests
from imm.app.fit import state as change
from tests.app.fit_driver import answered, ask, input_file, load, only, page_text


def test_the_ranking_leads_and_fills_in():
    state = load(input_file("clean.csv"))
    analyses = {analysis.model: analysis for analysis in state.all_analyses()}
    assert analyses["tcc"].formulas == ("d ~ log(set_size)", "swap ~ 1")
    assert not {"imm", "cdm"} & analyses.keys()
    for name in ("ep", "mixture3p"):
        state = change.receive_fit(state, ask(requests.fit(state, analyses[name]), f"all-{name}"))
    text = page_text(state)
    assert text.index("Comparison, best first") < text.index("Predictive check")
    picture = requests.rivals_picture(answered(state), state.fit)
    assert picture.arguments == (("mixture3p", "ep"),)
    assert "largest misses are: mixture3p" in ask(picture, ("png", "dark", 360, 1))[1]


def test_it_asks_what_any_model_needs():
    state = only(load(input_file("response_relative.csv")), "mixture2p")
    assert state.question is None
    assert "frame" in replace(state, wants_all=True).question.choices[0].options
