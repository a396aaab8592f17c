"""How the R package bmm names the models that it shares with this one, as pieces of R code."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from imm.models.mixtures.mixture2p import Mixture2p
from imm.models.mixtures.mixture3p import without_swaps
from imm.models.parameter import BIAS
from imm.models.registry import MODELS

BMM = {name: model.bmm for name, model in MODELS.items() if model.bmm}
ALONE = Mixture2p.name  # what every model with non-targets is at set size 1

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\t": "\\t"}


def r_string(text: str) -> str:
    """An R string of plain ASCII that holds exactly this text, in any locale."""

    def escaped(character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        return character if " " <= character <= "~" else f"\\U{{{ord(character):x}}}"

    # R has no string that holds a NUL or half a surrogate pair.
    whole = text.replace("\0", "").encode(errors="replace").decode()
    return '"' + "".join(map(escaped, whole)) + '"'


def r_vector(items: Iterable[str]) -> str:
    return f"c({', '.join(items)})"


def constructor(model: str, error: str, non_targets: str, distances: str, set_size: str) -> str:
    """The call that makes bmm's model. `non_targets` and `distances` are R code for their names."""
    there = BMM[model]
    arguments = [f"resp_error = {r_string(error)}"]
    if there.non_targets:
        arguments.append(f"nt_features = {non_targets}")
        if there.distances:
            arguments.append(f"nt_distances = {distances}")
        arguments.append(f"set_size = {r_string(set_size)}")
    if there.version:
        arguments.append(f"version = {r_string(there.version)}")
    if len(arguments) == 1:
        return f"{there.family}({arguments[0]})"
    return f"{there.family}(\n  " + ",\n  ".join(arguments) + "\n)"


def distribution_arguments(
    model: str, values: Mapping[str, float], mu: Sequence[float], dist: Sequence[float]
) -> str:
    """What bmm's d* and r* functions take after x or n. `mu` and `dist` have the target first."""
    there = BMM[model]
    ours = {name: values[name] for name in (*there.parameters, *there.held)}
    numbers = dict(there.padding) | ours
    shares = [p for p in MODELS[model].parameters if p.link == "share" and len(mu) == 1]
    for swap in (p.name for p in shares if p.is_swap_share):
        # bmm's fits rescale at set size 1, but its d* and r* functions take the shares as given.
        rest = float(without_swaps(np.asarray(numbers[swap]), np.asarray(1.0)))
        numbers |= {p.name: numbers[p.name] / rest for p in shares} | {swap: 0.0}
    # The bias turns every peak, and these functions take each peak's place.
    bias = values.get(BIAS.name, 0.0)
    vectors = {"mu": [math.remainder(x + bias, math.tau) for x in mu]} if there.non_targets else {}
    if bias and not there.non_targets:
        numbers = {"mu": math.remainder(bias, math.tau)} | numbers
    if there.version:  # one function serves all versions, so it always takes distances
        vectors["dist"] = list(dist) if there.distances else [0, *[1] * (len(mu) - 1)]
    return ", ".join(
        [f"{name} = {r_vector(f'{v:.4g}' for v in vector)}" for name, vector in vectors.items()]
        + [f"{name} = {value:.4g}" for name, value in numbers.items()]
    )
