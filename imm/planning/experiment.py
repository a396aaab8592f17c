"""An experiment to be planned: the truth, the trials and people, and the questions to answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral

import numpy as np

from imm.display import MAX_SET_SIZE, widest_spacing
from imm.errors import InputError
from imm.models.model import Model
from imm.models.registry import model_named, name_of
from imm.models.usual import ANALYSES

LAYOUTS = ("even", "random", "square")
CONDITIONS = ("A", "B")
TRIALS = (10, 50_000)  # of one participant in one condition
MOST_FITS = 500_000
MOST_FITTED_TRIALS = 1_000_000_000
USUAL_SPREAD, MOST_SPREAD = 0.3, 3.0


def in_condition(name: str, condition: str) -> str:
    return f"{name}[condition={condition}]"


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """docs/planning.md explains each field. A design that exists has been checked."""

    model: str
    truth: Mapping[str, float] = field(default_factory=dict)
    set_sizes: Sequence[int] = (2, 4, 6)
    layout: str | None = None
    spacing: float | None = None
    trials: Sequence[int] = (100, 200, 400)
    participants: int | Sequence[int] = 20
    spread: float | Mapping[str, float] = USUAL_SPREAD
    experiments: int = 20
    condition_b: Mapping[str, float] = field(default_factory=dict)
    between: bool = False
    effect_spread: float = 0.0
    analysis: str = "usual"
    rivals: Sequence[str] = ()
    seed: int = 1
    collapse_form: str | None = None

    def __post_init__(self) -> None:
        for name in ("set_sizes", "trials"):  # one value may stand for a list
            object.__setattr__(self, name, np.ravel(getattr(self, name)).tolist())
        object.__setattr__(self, "participants", np.asarray(self.participants).tolist())
        rivals = np.array(self.rivals, dtype=object).ravel()
        object.__setattr__(self, "rivals", list(map(name_of, rivals)))
        if self.layout is None:
            object.__setattr__(self, "layout", "random" if self.spacing is None else "even")
        self._check_truth()
        self._check_counts()
        self._check_layout()
        self._check_spread()
        self._check_difference()
        self._check_rivals()

    @property
    def true_model(self) -> Model:
        return model_named(self.model, self.collapse_form)

    @cached_property
    def typical(self) -> dict[str, float]:
        """The median participant's values. Those not given are the explorer's."""
        return {p.name: float(self.truth.get(p.name, p.start)) for p in self.true_model.parameters}

    @property
    def typical_by_condition(self) -> list[dict[str, float]]:
        return [self.typical, self.typical | dict(self.condition_b)][: len(self.conditions)]

    @cached_property
    def held(self) -> dict[str, float]:
        """What the fits do not estimate: the scale, and options that the truth leaves off."""
        model, values = self.true_model, self.typical
        return {
            p.name: values[p.name]
            for p in model.parameters
            if p.fixed is not None and (p.name in model.relative or values[p.name] == p.fixed)
        }

    @cached_property
    def reported(self) -> tuple[str, ...]:
        parameters = self.true_model.parameters
        return tuple(p.name for p in parameters if not (p.nuisance or p.name in self.held))

    @cached_property
    def by_condition(self) -> tuple[str, ...]:
        """What is estimated in each condition. Shares of one whole can only move together."""
        if not self.condition_b:
            return ()
        if self.between:
            return self.reported
        usual = tuple(p.name for p in self.true_model.parameters if p.usually_varies)
        others = {"usual": usual, "separate": self.reported, "shared": ()}[self.analysis]
        varying = {*self.condition_b, *others}
        shares = {n for n in self.reported if self.true_model.parameter(n).link == "share"}
        varying |= shares if shares & varying else set()
        return tuple(name for name in self.reported if name in varying)

    @property
    def formulas(self) -> tuple[str, ...]:
        """Those with which each simulated participant is fitted."""
        varying = () if self.between else self.by_condition
        return tuple(f"{n} ~ {'0 + condition' if n in varying else 1}" for n in self.reported)

    @property
    def conditions(self) -> tuple[str, ...]:
        return CONDITIONS[: 1 + len(self.condition_b)]

    @property
    def candidates(self) -> tuple[str, ...]:
        return (self.model, *self.rivals) if self.rivals else ()

    @property
    def sample_sizes(self) -> list[int]:
        """Rising. The largest is simulated, and its people are dealt out again for the others."""
        return sorted(np.ravel(self.participants).tolist())

    @property
    def groups(self) -> int:
        return 1 + bool(self.between)

    @property
    def people(self) -> int:
        """The simulated participants of one group at each number of trials."""
        return self.experiments * self.sample_sizes[-1]

    @property
    def fits(self) -> int:
        return self.people * len(self.trials) * (self.groups + len(self.candidates) ** 2)

    def rng(self, *stream: int) -> np.random.Generator:
        """Random numbers that depend only on the seed and on what they are for."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=stream))

    def _check_truth(self) -> None:
        self.true_model.check(self.truth)
        self.true_model.check(self.typical)
        if self.collapse_form and not self.typical["collapse"]:
            raise InputError("A collapse form needs a true collapse above 0, such as collapse=0.5.")
        for name in filter(self.typical.get, self.true_model.strays):
            raise InputError(f"A plan simulates no outliers. Leave {name} out of the truth.")
        for name in set(self.held) & set(self.true_model.relative):
            if not self.held[name]:
                raise InputError(f"{name} sets the scale of the fits. Give it a value above 0.")

    def _check_counts(self) -> None:
        _check_whole("set sizes", self.set_sizes, 1, MAX_SET_SIZE)
        _check_whole("trials", self.trials, *TRIALS)
        _check_whole("participants", np.ravel(self.participants).tolist(), 1, MOST_FITS)
        _check_whole("experiments", [self.experiments], 1, MOST_FITS)
        _check_whole("the seed", [self.seed], 0, 2**63)
        fitted = self.people * sum(self.trials) * (len(self.conditions) + len(self.candidates) ** 2)
        if self.fits > MOST_FITS or fitted > MOST_FITTED_TRIALS:
            raise InputError(
                f"This plan needs {self.fits:,} fits of {fitted:,} trials in all, and the limit is "
                f"{MOST_FITS:,} fits or {MOST_FITTED_TRIALS:,} trials. "
                "Use fewer experiments, participants, numbers of trials or rivals."
            )

    def _check_layout(self) -> None:
        if self.layout not in LAYOUTS:
            raise InputError(f"The layout must be one of {', '.join(LAYOUTS)}.")
        if self.spacing is None:
            return
        if self.layout != "even":
            raise InputError("A spacing needs the even layout. Choose it, or drop the spacing.")
        widest = widest_spacing(max(self.set_sizes))
        if not 0 < self.spacing <= widest + 0.005:
            raise InputError(
                f"The spacing must be above 0 and at most {widest:.2f} radians, "
                f"so that {max(self.set_sizes)} items fit on the circle."
            )

    def _check_spread(self) -> None:
        named = self.spread if isinstance(self.spread, Mapping) else {}
        self._check_estimated(named, "A spread")
        spreads = named.values() if isinstance(self.spread, Mapping) else [self.spread]
        if not all(0 <= spread <= MOST_SPREAD for spread in (*spreads, self.effect_spread)):
            raise InputError(f"A spread is an SD on the link scale, from 0 to {MOST_SPREAD:g}.")

    def _check_difference(self) -> None:
        if self.analysis not in ANALYSES:
            raise InputError(f"The analysis must be one of {', '.join(ANALYSES)}.")
        if len(self.condition_b) > 1:
            raise InputError("Let the conditions differ in one parameter. Plan others in turn.")
        self._check_estimated(self.condition_b, "A difference")
        self.true_model.check({**self.typical, **self.condition_b})
        if self.condition_b and self.sample_sizes[0] < 2:
            raise InputError("Power is for a test over participants: give at least 2.")
        if self.between and not self.condition_b:
            raise InputError("Two groups need a difference. Give a value for condition B.")
        if self.between and self.effect_spread:
            raise InputError(
                "Between participants nobody has an effect of their own. Leave out its spread."
            )
        if self.effect_spread and not self.condition_b:
            raise InputError("The spread of an effect needs a value for condition B.")

    def _check_estimated(self, names: Mapping[str, float], what: str) -> None:
        for name in names:
            if name not in self.reported:
                known = ", ".join(self.reported)
                raise InputError(f"{what} needs an estimated parameter ({known}), not {name!r}.")

    def _check_rivals(self) -> None:
        if len(set(self.candidates)) < len(self.candidates):
            raise InputError("List each rival once, and leave out the true model.")
        for rival in self.rivals:
            if model_named(rival).uses_times != self.true_model.uses_times:
                raise InputError(
                    f"Only one of {self.model} and {rival} models response times, so their "
                    "likelihoods cannot be compared. Choose another rival."
                )


def _check_whole(what: str, values: Sequence[int], least: int, most: int) -> None:
    if not len(values) or not all(isinstance(v, Integral) and least <= v <= most for v in values):
        raise InputError(f"Give {what} in whole numbers from {least:,} to {most:,}.")
    if len(set(values)) < len(values):
        raise InputError(f"List each value of {what} once.")
