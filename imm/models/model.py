"""What every model offers to the explorer, the fitters and the tests."""

import pickle
from abc import ABC
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Flags, Floats, Ints
from imm.errors import InputError
from imm.models.bmm import InBmm
from imm.models.derived import Derived, circular_sd
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.mechanism import Mechanism
from imm.models.numerical import Density, NumericalLikelihood
from imm.models.observations import Displays, Responses
from imm.models.parameter import Parameter
from imm.models.similarity import Points

Values: TypeAlias = Mapping[str, ArrayLike]  # natural scale: a number, or one for each trial

TARGET, GUESS = 0, -1
LARGEST = 1e300  # sums and products of larger values would overflow


@dataclass(frozen=True)
class Components:
    """The peaks that a response may come from: a row per trial, a column per component."""

    weights: Floats  # each row adds up to 1; 0 past the set size
    centres: Floats
    kappas: Floats  # 0 for guessing; else what tells `Model.log_peak` which peak is meant
    items: Ints  # of each column: TARGET, a non-target counted from 1, or GUESS
    drifts: Floats | None = None

    def choose(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Draw a component for each trial, as an index into the arrays above."""
        edges = self.weights.cumsum(axis=1)
        draws = rng.random((len(edges), 1)) * edges[:, -1:]
        return np.arange(len(edges)), (draws >= edges[:, :-1]).sum(axis=1)


class Model(ABC):
    """A model of responses. For your own, subclass it and give `log_density` and these attributes.

    Pass the class or an instance to `fit` or `plan` in place of a name. `gradient` and
    `draw_errors` are optional, and only save time.

    Attributes
    ----------
    name : str
        Of letters, digits and underscores, and not that of a built-in model.
    parameters : tuple of Parameter
        In the order in which tables list them.
    title, summary, source : str, optional
        A heading (by default the name), a sentence, and whom to cite.
    uses_colours, uses_distances : bool, default False
        Whether the density reads the non-targets' colours, and their distances from the cue.

    Examples
    --------
    >>> class Cardioid(imm.Model):
    ...     name = "cardioid"
    ...     parameters = (imm.Parameter("depth", link="logit", start=0.5),)
    ...
    ...     def log_density(self, values, displays, responses):
    ...         return np.log((1 + values["depth"] * np.cos(responses.error)) / (2 * np.pi))
    >>> Cardioid().names
    ('depth',)
    """

    name: str
    title = ""
    summary = ""
    source = ""
    parameters: tuple[Parameter, ...]
    uses_colours = False  # of the non-targets
    uses_distances = False
    uses_set_size = False
    lists_items = False  # whether `mu` of its d* and r* does so, though it may use no colours
    uses_times = False
    takes_similarity = False  # whether `with_similarity` applies
    family = "Other"  # the heading under which lists of models put it
    bmm: InBmm | None = None
    preference = 0  # the Fit page starts with the highest that the data support
    # For a fair comparison: the parameters that follow a power of the set size, and the optional
    # one that gives swaps. A model that explains either by itself needs none.
    fair_by_set_size: tuple[str, ...] = ()
    fair_swaps = ""
    start_label = "start"  # the explorer's name for the curve at the starting values
    mixes = False  # whether responses have several sources, so that weights tell something
    von_mises = True  # else `log_peak` gives the peaks' shape, and may read any value
    corners_apart = 0.0  # in radians, if the density is a broken line
    rest = "guessing"  # what the share parameters leave over
    prepares_again = 3.0  # once a search's batch is this many times larger than it need be
    derived: tuple[Derived, ...] = ()  # probabilities to report beside the parameters
    relative: tuple[str, ...] = ()  # scaling these together changes nothing

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def widths(self) -> Mapping[str, str]:
        """By the height of a curve, the parameter for its width, which has no value at height 0."""
        return {}

    @property
    def strays(self) -> list[str]:
        """The shares of trials outside the model: the default one, and its replacement."""
        return [name for p in self.parameters if p.replaced_by for name in (p.name, p.replaced_by)]

    def parameter(self, name: str) -> Parameter:
        if name not in self.names:
            known = ", ".join(self.names)
            raise InputError(f"{self.name} has no parameter {name!r}. Use one of {known}.")
        return self.parameters[self.names.index(name)]

    @property
    def circular_sds(self) -> tuple[Derived, ...]:
        return tuple(circular_sd(each) for each in self.parameters if each.concentration)

    @property
    def quantities(self) -> tuple[Parameter, ...]:
        """All that a fit can report: the parameters, and what is derived from them."""
        return (*self.parameters, *self.derived, *self.circular_sds)

    def quantity(self, name: str) -> Parameter:
        found = [] if name in self.names else [q for q in self.quantities if q.name == name]
        return found[0] if found else self.parameter(name)

    def derive(self, values: Values, displays: Displays) -> Mapping[str, Floats]:
        """By name, each trial's value of the probabilities in `derived`."""
        parts = self.components(values, displays)
        sources = [parts.items == TARGET, parts.items > TARGET, parts.items == GUESS]
        shares = np.array(sources, dtype=np.float64) @ parts.weights.T
        return dict(zip(("p_target", "p_swap", "p_guess"), shares, strict=True))

    def complete(self, values: Values) -> dict[str, Floats]:
        """Every parameter as an array, with the defaults of those that are usually fixed."""
        given = {p.name: values.get(p.name, p.fixed) for p in self.parameters}
        missing = [name for name, value in given.items() if value is None]
        if missing:
            raise InputError(f"{self.name} needs a value for {', '.join(missing)}.")
        return {name: np.asarray(value, dtype=np.float64) for name, value in given.items()}

    def check(self, values: Values) -> None:
        """Refuse values that have no meaning. Parameters that are left out are not checked."""
        given = {name: np.asarray(value, dtype=np.float64) for name, value in values.items()}
        for name, value in given.items():
            low, high = (min(max(end, -LARGEST), LARGEST) for end in self.parameter(name).valid)
            is_off = value == self.parameter(name).fixed  # which may be at infinity
            if not ((value >= low) & (value <= high) | is_off).all():
                raise InputError(f"{name} must be a number from {low:g} to {high:g}.")
        shares = [name for name in given if self.parameter(name).link == "share"]
        if shares and np.any(sum(given[name] for name in shares) > 1 + 1e-12):
            raise InputError(f"{' and '.join(shares)} must add up to at most 1.")
        if self.relative and np.any(sum(given.get(name, 1) for name in self.relative) == 0):
            raise InputError(f"At least one of {', '.join(self.relative)} must be above 0.")

    def components(self, values: Values, displays: Displays) -> Components:
        """The mixture that each trial's response comes from."""
        raise InputError(f"{self.name} has no components, which without_non_targets needs.")

    def log_peak(self, offset: Floats, kappa: ArrayLike, values: Values) -> Floats:
        """The log-height of one component at an offset from its centre, where it is 0."""
        height: Floats = np.multiply(kappa, -2 * np.sin(offset / 2) ** 2)
        return height

    def simulate(self, values: Values, displays: Displays, rng: np.random.Generator) -> Responses:
        """One response to each display."""
        return Density(self).simulate(self.complete(values), displays, rng)

    def draw_errors(
        self, values: Values, displays: Displays, rng: np.random.Generator
    ) -> Floats | None:
        """Optional: an error for each trial, drawn with `rng`. Else rejection sampling is used."""
        return None

    def gradient(
        self, values: Values, displays: Displays, responses: Responses
    ) -> Mapping[str, Floats]:
        """Optional: by parameter, each trial's derivative of `log_density` in its natural value."""
        return {}

    def likelihood(self, displays: Displays, responses: Responses, cells: CellIndex) -> Likelihood:
        """Prepare these trials for many evaluations."""
        return NumericalLikelihood(self, displays, responses, cells)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A worker process cannot import a class from a notebook, so the class travels too."""
        if type(self).__module__.startswith("imm."):
            return super().__reduce_ex__(protocol)
        import cloudpickle

        return _unpacked, (cloudpickle.dumps(type(self)), cloudpickle.dumps(vars(self)))

    def absorbers(self, free: Collection[str]) -> list[str]:
        """The parameters that shift to explain stray trials. With none, fits are not tested."""
        return []

    def swamped(self, typical: Mapping[str, Floats]) -> Flags:
        """Whether each group's values show more stray trials than the model can take."""
        return np.zeros(len(typical[self.names[0]]), dtype=np.bool_)

    def mechanism(self, values: Mapping[str, float], set_size: int, seed: int) -> Mechanism | None:
        """The explorer's picture of how the model works inside, if it has one."""
        return None

    def with_similarity(self, points: Points) -> "Model":
        """This model with a similarity function that the user measured."""
        raise InputError(f"{self.name} has no similarity function. Leave it out, or fit tcc.")

    def with_collapse_form(self, name: str) -> "Model":
        """This model with a threshold that collapses in another way."""
        raise InputError(f"{self.name} has no threshold to collapse. Leave out the collapse form.")

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        """For each parameter, the rising values at which the likelihood has a corner."""
        return {}

    def log_density(self, values: Values, displays: Displays, responses: Responses) -> Floats:
        """The log-density of each response, per radian.

        Parameters
        ----------
        values : mapping of str to array
            Each parameter's natural value in each trial.
        displays : Displays
            `set_size` has a number per trial. `colours` (radians from the target) and `distances`
            have a row per trial and a column per non-target, with NaN past the set size.
        responses : Responses
            `error` is the response minus the target, in radians from -π to π.

        Returns
        -------
        array
            A number per trial.
        """
        table = np.array(np.broadcast_arrays(*map(np.atleast_1d, self.complete(values).values())))
        count = table.shape[1]
        cells = CellIndex(np.arange(len(responses)) % count, count, free=frozenset())
        return self.likelihood(displays, responses, cells).pointwise(table)


def _unpacked(kind: bytes, attributes: bytes) -> Model:
    model: Model = object.__new__(pickle.loads(kind))
    vars(model).update(pickle.loads(attributes))
    return model
