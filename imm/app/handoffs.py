"""Data that one page passes to another, in memory and never through the link."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from imm.models.observations import Displays, Responses


@dataclass(frozen=True, eq=False)
class Observed:
    """Someone's trials, to be drawn behind the explorer's curve."""

    label: str
    displays: Displays
    responses: Responses
    period: int = 360  # 180 for orientations, whose angles are doubled here


@dataclass(frozen=True)
class ModelSetting:
    """For Explore or Plan: a model with natural-scale values. Missing ones take their start."""

    model: str
    values: Mapping[str, float]
    set_size: int | None = None
    observed: Observed | None = None
    collapse_form: str | None = None
    spread: Mapping[str, float] = field(default_factory=dict)  # between people, if a fit found it


@dataclass(frozen=True)
class TrialFile:
    """For Fit: a file to read, as if the user had dropped it and chosen these options."""

    name: str
    content: bytes
    options: Mapping[str, object] = field(default_factory=dict)
