"""How the R package bmm names the models that it shares with this one, as pieces of R code."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from imm.models.mixtures.mixture3p import without_swaps


@dataclass(frozen=True)
class InBmm:
    family: str  # the constructor, and the d* and r* functions
    parameters: Mapping[str, str]  # our names to those of bmm's formulas
    bias: str = "mu1"
    version: str = ""
    non_targets: bool = True
    distances: bool = False


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


_TWO = {"p_mem": "thetat", "kappa": "kappa"}
BMM = {
    "imm": InBmm("imm", _same("c", "a", "s", "kappa"), version="full", distances=True),
    "imm_abc": InBmm("imm", _same("c", "a", "kappa"), version="abc"),
    "imm_bsc": InBmm("imm", _same("c", "s", "kappa"), version="bsc", distances=True),
    "mixture2p": InBmm("mixture2p", _TWO, non_targets=False),
    "mixture3p": InBmm("mixture3p", {**_TWO, "p_nt": "thetant"}),
    "sdm": InBmm("sdm", _same("c", "kappa"), bias="mu", non_targets=False),
}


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
    numbers = {name: values[name] for name in there.parameters}
    if there.family == "imm":
        # dimm() is the full model: bsc is a = 0, and abc is its limit for large s.
        numbers = {"a": 0.0, "s": 1000.0} | numbers | {"b": values.get("b", 1.0)}
        dist = dist if there.distances else [0, *[1] * (len(mu) - 1)]
    if "p_nt" in numbers and len(mu) == 1:
        # bmm's fits rescale at set size 1, but its d* and r* functions take the shares as given.
        rest = float(without_swaps(np.asarray(numbers["p_nt"]), np.asarray(1.0)))
        numbers |= {"p_mem": numbers["p_mem"] / rest, "p_nt": 0.0}
    # The bias turns every peak, and these functions take each peak's place.
    bias = values.get("bias", 0.0)
    vectors = {"mu": [math.remainder(x + bias, math.tau) for x in mu]} if there.non_targets else {}
    if bias and not there.non_targets:
        numbers = {"mu": math.remainder(bias, math.tau)} | numbers
    if there.family == "imm":
        vectors["dist"] = list(dist)
    return ", ".join(
        [f"{name} = {r_vector(f'{v:.4g}' for v in vector)}" for name, vector in vectors.items()]
        + [f"{name} = {value:.4g}" for name, value in numbers.items()]
    )
