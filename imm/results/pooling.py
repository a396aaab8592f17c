"""How a result says that its fits hold several participants."""

from collections.abc import Sequence

from imm.design.settings import Settings
from imm.results.estimate import Fit


def pooling(settings: Settings, fits: Sequence[Fit]) -> str:
    """For a result's heading: how it treats several people in one fit, if it has them."""
    counts = sorted({fit.people for fit in fits if fit.people is not None})
    shared = [name for name, formula in settings.free.items() if not formula.effects]
    hierarchical = len(shared) < len(settings.free)
    if counts and counts[-1] > 1:
        people = " to ".join(f"{n:,}" for n in dict.fromkeys([counts[0], counts[-1]]))
        people += " participants" + " a fit" * (len(fits) > 1)
    elif not counts and settings.ignore_participants:
        people = "participants" if hierarchical else "any participants"
    else:
        return ""
    if hierarchical:
        return f"hierarchical over {people}" + f", with {', '.join(shared)} pooled" * bool(shared)
    if settings.method == "bayes" or settings.ignore_participants:
        return f"pooled over {people}, as if they were one person"
    return f"pooled over {people}, with intervals that allow for them"
