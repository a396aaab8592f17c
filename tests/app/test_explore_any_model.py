"""The explorer knows a model only by what the model says of itself."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from imm.app.explore.figures import figures_of
from imm.app.explore.scene import Scene
from imm.app.explore.state import State, edited, pressed
from imm.app.explore.view import view
from imm.app.html import text_of, to_html
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Weights
from imm.models.parameter import BIAS, KAPPA, Parameter
from imm.models.registry import MODELS
from imm.plots.theme import LIGHT


class Lapses(Mixture):
    """Its b is the odds of a guess, and its s and a mean nothing."""

    name, title = "lapses", "Lapses"
    parameters = (
        *(Parameter(n, help="Made up.", link="log", start=0.25, slider=(0.0, 4.0)) for n in "bsa"),
        KAPPA,
        BIAS,
    )

    def mix(self, v, n):
        return Weights(kappa=v["kappa"], target=1.0, guess=v["b"])

    def pull_back(self, v, n, gradient):
        return {"b": gradient.guess, "s": 0.0, "a": 0.0, "kappa": gradient.kappa}


def shown(state):
    """All the page's words, with those in its figures."""
    scene, words = Scene(state), []
    for drawn in figures_of(scene).values():
        panel = drawn.kind(LIGHT, 600, 1, drawn.series)
        panel.show(drawn.data())
        words += [
            each.get_text() for each in panel.figure.findobj(lambda a: hasattr(a, "get_text"))
        ]
    return " ".join([text_of(view(scene)), *words])


def test_a_model_with_b_and_no_c_is_described_truly(monkeypatch):
    monkeypatch.setitem(MODELS, "lapses", Lapses())
    state = edited(edited(State(), "model", "lapses"), "kappa", "1e6")
    words = shown(replace(state, simulate=True))
    assert "80.0% of responses aim at the target" in words
    # Each of its own three sliders: 0.8 + 0.2 * 40 / 360.
    assert words.count("82.2% of errors are within ±20°") == 3
    assert not [w for w in ("Total activation", "of c is left", "Non-targets have") if w in words]
    assert "bmm does not have this model" in words


def test_a_model_without_guesses_never_speaks_of_them():
    assert "guess" in shown(edited(State(), "model", "cdm_mixture"))
    words = shown(edited(State(), "model", "cdm")).replace(MODELS["cdm_mixture"].title, "")
    assert "guess" not in words.lower()


def test_a_flat_sdm_gives_the_target_no_weight():
    state = edited(edited(State(), "model", "sdm"), "c", "0")
    words = shown(state) + to_html(view(Scene(state)))
    assert f"{40 / 360:.1%} of responses land in the shaded band" in words
    assert "aim at" not in words
    assert "weight" not in words.lower()


@pytest.mark.parametrize("first, second", [("imm", "sdm"), ("cdm", "imm_cdm")])
def test_a_pinned_model_may_differ_in_having_weights(first, second):
    pinned = pressed(edited(State(), "model", first), "pin", np.random.default_rng(0))
    assert f"Pinned: {first} at" in shown(edited(pinned, "model", second))


def scene_of(model, **numbers):
    state = edited(State(), "model", model)
    for name, value in numbers.items():
        state = edited(state, name, str(value))
    return Scene(state)


@pytest.mark.parametrize(("j1", "tau"), [(30, 12), (4, 150), (5, 0.1), (1, 1)])
def test_the_share_of_poor_precision_is_that_of_the_gamma_distribution(j1, tau):
    told = re.search(r"([\d.]+)% get less than 1", scene_of("vp", J1=j1, tau=tau).mechanism.caption)
    assert float(told[1]) == pytest.approx(100 * stats.gamma.cdf(1, j1 / 4 / tau, 0, tau), abs=0.1)


def test_the_pictured_trial_is_decoded_by_the_models_rule():
    signals, spikes = scene_of("tcc").mechanism, scene_of("neural_resource", gain=60).mechanism
    assert signals.pointer[1] == signals.dots[1][signals.dots[2].argmax()]
    assert spikes.pointer[1] == pytest.approx(stats.circmean(spikes.dots[1], np.pi, -np.pi))
    assert "none fires" in scene_of("neural_resource", gain=0).mechanism.caption


@pytest.mark.parametrize("model", ["vp", "ep", "tcc", "neural_resource"])
@pytest.mark.parametrize("value", [0, 1e-300, 15, 1e300])
def test_a_mechanism_is_drawn_at_any_value(model, value):
    for name in MODELS[model].names[:3]:
        scene = scene_of(model, **{name: value})
        assert not re.search(r"\bnan", text_of(view(scene)))
    assert figures_of(scene)["mechanism"].file("png", LIGHT, 400, 1).startswith(b"\x89PNG")
