"""The columns of layouts that a known tool defines, and that so need no options."""

from collections.abc import Mapping
from typing import Any

from imm.data.lists import items_of

# The names of the error, the set size and the non-targets, and the frame of those.
_TOOLS = {
    "MemToolbox": ("errors", "n", "distractors", "target"),
    "the benchmark of van den Berg et al. (2014)": ("error_vec", "N", "dist_error_vec", "response"),
}


def known_layout(columns: list[str], given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The tool, or "", and the options that its layout implies and `given` lacks."""
    for tool, (error, set_size, non_targets, frame) in _TOOLS.items():
        others = items_of(non_targets, columns) or [non_targets] * (non_targets in columns)
        if error not in columns or not (set_size in columns or others):
            continue
        roles = {
            "error": not given.get("response") and error,
            "set_size": set_size in columns and set_size,
            "non_targets": not given.get("items") and others,
            "frame": bool(others) and frame,
        }
        return tool, {role: name for role, name in roles.items() if name and role not in given}
    return "", {}
