"""The view of the Explore page."""

from functools import lru_cache

from imm.app.explore import code, controls, sentences
from imm.app.explore.arrangement import WIDE, Arrangement, bench
from imm.app.explore.scene import Scene
from imm.app.explore.state import Setting, State
from imm.app.html import Node, h
from imm.app.widgets import button, code_block, figure, message

_INTRO = h(
    "div.intro",
    h("h1", "What colour was there?", tabindex=-1),
    h("p", "Drag an item or move a slider, and see the errors that a model of memory predicts."),
    h("a.full-page", "Open the full explorer", href="./", target="_blank"),
)
_PIN = button("Pin this curve", "pin")
_ANOTHER = button("Another trial", "new-sample")


def start_view() -> Node:
    return view(Scene(State()))


def view(scene: Scene, listed: State | None = None, arrangement: Arrangement = WIDE) -> Node:
    """`listed` is the state that the code panel shows, if it is to lag behind."""
    state = scene.state
    told = [state.notice, " ", button("Dismiss", "dismiss")]
    notice = message(told, "warning") if state.notice else None
    cards = {
        "trial": controls.trial_card(scene),
        "data": controls.data_card(scene),
        "errors": _errors(scene),
        "times": _times(scene),
        "mechanism": _mechanism(scene),
        "across": _across(scene),
        "model": controls.model_card(scene),
        "simulation": controls.simulation_card(scene),
    }
    listed = listed or state
    return h("div", _INTRO, notice, bench(cards, arrangement), _code(listed.setting, listed.trials))


def _errors(scene: Scene) -> Node:
    pinned = scene.state.pinned
    pinning = h(
        "div.row",
        _PIN,
        button("Unpin", "unpin") if pinned else None,
        h("span.hint", f"Pinned: {sentences.describe(pinned)}") if pinned else None,
    )
    return h(
        "div.card.errors",
        figure("errors", "Error distribution", sentences.errors_alternative(scene)),
        h("div.below", h("p.caption", sentences.errors_caption(scene)), pinning),
    )


def _times(scene: Scene) -> Node | None:
    if not scene.state.setting.model.uses_times:
        return None
    caption = sentences.times_caption(scene)
    return h(
        "div.card.times",
        h(
            "div.panels",
            figure("paths", "Evidence", f"Ten paths from the centre to the threshold. {caption}"),
            figure("times", "Time", f"Density of the response time. {caption}"),
            figure("joint", "Both", f"Joint density of error and time. {caption}"),
        ),
        h("p.caption", caption),
    )


def _mechanism(scene: Scene) -> Node | None:
    if not (picture := scene.mechanism):
        return None
    again = h("div.row", _ANOTHER) if picture.dots else None
    return h(
        "div.card.mechanism",
        figure("mechanism", picture.title, picture.caption),
        h("div.below", h("p.caption", picture.caption), again),
    )


def _across(scene: Scene) -> Node:
    setting = scene.state.setting
    return h(
        "div.card.across",
        figure("across", "Across set size", sentences.across_alternative(setting)),
        h("p.caption", sentences.across_caption(setting)),
    )


@lru_cache(maxsize=1)
def _code(setting: Setting, trials: int) -> Node:
    r_code = code.r_code(setting, trials)
    in_python = code_block("In Python", code.python_code(setting, trials))
    if r_code is None:
        lacking = h("p.hint", "bmm does not have this model.")
        return h("section.card.stack.listings", in_python, lacking, aria_label="Code")
    in_bmm = code_block("In bmm", r_code)
    return h("section.card.columns.listings", in_bmm, in_python, aria_label="Code")
