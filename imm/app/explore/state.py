"""What the explorer shows, and how each control changes it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from random import Random

from imm.app.explore.game import OWN_TRIALS, Game, as_observed
from imm.app.handoffs import ModelSetting, Observed
from imm.display import MAX_SET_SIZE, Display, equidistant, widest_spacing
from imm.errors import InputError
from imm.models.diffusion.time_curves import NOT_DRAWN, check_drawable
from imm.models.model import Model
from imm.models.parameter import Parameter
from imm.models.registry import MODELS, model_named

TRIALS = (50, 10_000)
SEEDS = 1_000_000
SHOWN_DIGITS = 4

_NEGLIGIBLE = 0.002
_OTHER_UNIT = (
    "This {} is per unit of your file's distances, which are not radians as the display's are. "
    "Only the line “model for data” uses your distances."
)


@dataclass(frozen=True)
class Setting:
    """All that one curve depends on."""

    model_name: str
    numbers: tuple[float, ...]  # one for each of the model's parameters
    display: Display
    collapse_form: str | None = None  # linear unless told

    @property
    def model(self) -> Model:
        return model_named(self.model_name, self.collapse_form)

    @property
    def values(self) -> dict[str, float]:
        return dict(zip(self.model.names, self.numbers, strict=True))

    def with_values(self, changes: Mapping[str, float]) -> "Setting":
        values = self.values | dict(changes)
        self.model.check(values)
        if self.model.uses_times:
            check_drawable(values)
        return replace(self, numbers=tuple(values.values()))

    def with_collapse_form(self, name: str | None) -> "Setting":
        model_named(self.model_name, name)  # refuses a form that it does not have
        return replace(self, collapse_form=None if name == "linear" else name)


def resting_value(parameter: Parameter) -> float:
    """The start of a slider. A parameter without one is switched off."""
    return parameter.start if parameter.slider else parameter.fixed or 0.0


def start_setting(model_name: str, display: Display) -> Setting:
    return Setting(model_name, tuple(map(resting_value, MODELS[model_name].parameters)), display)


@dataclass(frozen=True)
class Typed:
    """A field's text as the user left it, and what is wrong with it."""

    text: str
    problem: str = ""
    # While the user is still typing: the state before the first key, and the curve since the last.
    under_way: "tuple[State, Setting] | None" = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class State:
    setting: Setting = field(default_factory=lambda: start_setting("imm", equidistant(4)))
    pinned: Setting | None = None
    simulate: bool = False
    trials: int = 200
    seed: int = 1
    # The rest stays out of the link.
    typed: Mapping[str, Typed] = field(default_factory=dict)
    set_aside: Mapping[object, float] = field(default_factory=dict)  # of other models
    notice: str = ""
    observed: Observed | None = None
    game: Game | None = None

    @property
    def shows_answers(self) -> bool:
        """Whether the trials behind the curve are the visitor's own, and not a fit's."""
        return self.observed is not None and self.observed.label == OWN_TRIALS


def with_answers(state: State, game: Game | None) -> State:
    """Carry the visitor's answers into a new state. They show, unless a fit's trials do."""
    if game is None or not game.answers:
        return replace(state, game=None)
    observed = state.observed or as_observed(game)
    return replace(state, game=replace(game, playing=False), observed=observed)


def with_display(state: State, display: Display) -> State:
    typed = {
        name: text for name, text in state.typed.items() if name not in ("set size", "spacing")
    }
    return replace(state, setting=replace(state.setting, display=display), typed=typed)


def _kind(parameter: Parameter) -> object:
    """Models share a value where they declare a parameter alike."""
    return parameter.name, parameter.start, parameter.slider


def with_model(state: State, model_name: str) -> State:
    old, fresh = state.setting, start_setting(model_name, state.setting.display)
    if fresh.model.uses_times:
        fresh = fresh.with_collapse_form(old.collapse_form)
    known = {
        **state.set_aside,
        **dict(zip(map(_kind, old.model.parameters), old.numbers, strict=True)),
    }
    kept = {p.name: known[_kind(p)] for p in fresh.model.parameters if _kind(p) in known}
    try:
        fresh = fresh.with_values(kept)
    except InputError:  # such as c = b = 0, which only a made valid
        return replace(state, setting=fresh, typed={})
    return replace(state, setting=fresh, set_aside=known, typed={})


def with_number(state: State, name: str, number: float) -> State:
    """Set one of the numeric controls. Raises `InputError` for a value that has no meaning."""
    display = state.setting.display
    if name == "set size":
        size = _whole(name, number, 1, MAX_SET_SIZE)
        return state if size == display.set_size else with_display(state, equidistant(size))
    if name == "trials":
        return replace(state, trials=_whole(name, number, *TRIALS))
    if name == "spacing":
        widest = widest_spacing(display.set_size)
        shown = rounded(widest)
        if not 0 <= number <= max(widest, shown):
            raise InputError(f"spacing must be a number from 0 to {shown:g} radians.")
        spacing = widest if number >= min(widest, shown) else number
        return with_display(state, display.with_spacing(spacing))
    return replace(state, setting=state.setting.with_values({name: number}))


def _whole(name: str, number: float, low: int, high: int) -> int:
    if not (low <= number <= high and number == int(number)):
        raise InputError(f"{name} must be a whole number from {low} to {high:,}.")
    return int(number)


def rounded(number: float) -> float:
    return float(f"{number:.{SHOWN_DIGITS}g}")


def typed_in(state: State, name: str, text: str) -> State:
    """Use a typed number. Each key starts from the state before the first, so "10" is never 1."""
    start = settled(state)
    if (last := state.typed.get(name)) and last.under_way and _one_key_apart(last.text, text):
        before, since = last.under_way
        if since is state.setting:
            start = replace(state, setting=before.setting, trials=before.trials, typed=before.typed)
    changed = _retried(_tried(start, name, text))
    typed = replace(changed.typed[name], under_way=(start, changed.setting))
    return replace(changed, typed={**changed.typed, name: typed})


def _one_key_apart(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return any(long[:at] + long[at + 1 :] == short for at in range(len(long))) or one == other


def settled(state: State) -> State:
    """The user has left the field, so its value is no longer half typed."""
    if not any(typed.under_way for typed in state.typed.values()):
        return state
    return replace(state, typed={n: replace(t, under_way=None) for n, t in state.typed.items()})


def _retried(state: State) -> State:
    """A refused value may have a meaning now that another has changed."""
    for name, typed in state.typed.items():
        if typed.problem:
            state = _tried(state, name, typed.text)
    return state


def _tried(state: State, name: str, text: str) -> State:
    """If the text cannot be used, say why and keep the last good picture."""
    try:
        number = float(text) + 0.0  # so that -0 is 0
    except ValueError:
        number = math.nan
    try:
        changed, typed = with_number(state, name, number), Typed(text)
    except InputError as error:
        changed, typed = state, Typed(text, str(error))
    return replace(changed, typed={**changed.typed, name: typed})


def slid_to(state: State, name: str, position: float) -> State:
    model, number = state.setting.model, position
    if name in model.names:
        parameter = model.parameter(name)
        number = rounded(math.exp(position) if parameter.log_slider else position)
        if parameter.link == "share":
            state = _make_room(state, name, number)
    changed = _retried(_tried(state, name, str(number)))
    if changed.typed[name].problem:
        return changed
    return replace(changed, typed={key: text for key, text in changed.typed.items() if key != name})


def _make_room(state: State, name: str, share: float) -> State:
    """A sliding probability pushes the others down, so that they add up to at most 1."""
    setting = state.setting
    others = {
        p.name: setting.values[p.name]
        for p in setting.model.parameters
        if p.link == "share" and p.name != name
    }
    total = sum(others.values())
    if total + share <= 1:
        return state
    shrunk = {other: value * (1 - share) / total for other, value in others.items()}
    typed = {key: text for key, text in state.typed.items() if key not in others}
    return replace(state, setting=setting.with_values(shrunk), typed=typed)


def edited(state: State, name: str, value: str) -> State:
    if name in ("model", "version"):
        return with_model(state, value)
    if name == "collapse_form":
        return replace(state, setting=state.setting.with_collapse_form(value))
    if name == "layout":
        layout = state.setting.display.with_layout("square" if value == "square" else "circle")
        return with_display(state, layout)
    if name == "simulate":
        return replace(state, simulate=bool(value))
    if name.endswith(" slider"):
        return slid_to(state, name.removesuffix(" slider"), float(value))
    return typed_in(state, name, value)


def pressed(state: State, action: str, rng: Random) -> State:
    display = state.setting.display
    even = display.with_spacing(widest_spacing(display.set_size))
    outcomes: dict[str, Callable[[], State]] = {
        "scatter": lambda: with_display(state, display.scattered(rng)),
        "equidistant": lambda: with_display(state, even),
        "even-colours": lambda: with_display(state, display.with_even_colours()),
        "reset": lambda: with_answers(State(), state.game),
        "new-sample": lambda: replace(state, seed=(state.seed + rng.randrange(1, SEEDS)) % SEEDS),
        "pin": lambda: replace(state, pinned=state.setting),
        "unpin": lambda: replace(state, pinned=None),
        "hide-data": lambda: with_answers(
            replace(state, observed=None), None if state.shows_answers else state.game
        ),
        "show-answers": lambda: with_answers(replace(state, observed=None), state.game),
        "dismiss": lambda: replace(state, notice=""),
    }
    return outcomes[action]()


def from_fit(gift: ModelSetting) -> State:
    size = min(gift.set_size or _typical_set_size(gift.observed), MAX_SET_SIZE)
    setting = start_setting(gift.model, equidistant(size)).with_collapse_form(gift.collapse_form)
    known = (name for name in setting.model.names if math.isfinite(gift.values.get(name, math.nan)))
    values = {name: float(gift.values[name]) for name in known}
    notices = []
    if left_out := [name for name in NOT_DRAWN if values.pop(name, 0) > _NEGLIGIBLE]:
        notices.append(f"The explorer draws this fit without its {' and '.join(left_out)}.")
    distances = gift.observed.displays.distances if gift.observed else None
    if distances is not None and (distances > 3.15).any():
        notices += [_OTHER_UNIT.format(p.name) for p in setting.model.parameters if p.per_distance]
    return State(setting.with_values(values), notice=" ".join(notices), observed=gift.observed)


def _typical_set_size(observed: Observed | None) -> int:
    sizes = sorted(observed.displays.set_size.tolist()) if observed else [4]
    return int(sizes[(len(sizes) - 1) // 2])
