"""Questions that only some models need answered. They wait in the report for such a model.

While one is open, the trials simply lack what it is about, so nothing can use a guess.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from imm.errors import InputError
from imm.models.model import Model

SET_SIZE, COLOURS, DISTANCES, TIMES = "set sizes", "non-targets", "distances", "response times"


@contextmanager
def deferred(
    doubts: dict[str, InputError], *needs: str, kind: type[InputError] = InputError
) -> Iterator[None]:
    """Keep an error of this kind for the models with one of these needs. With none, raise it."""
    try:
        yield
    except kind as error:
        if not needs:
            raise
        for need in needs:
            doubts.setdefault(need, error.with_traceback(None))


def needs_of(model: Model, by_set_size: bool = False, swaps: bool = False) -> list[str]:
    """What a model reads beside the errors, in the order in which to ask about it."""
    used = {
        SET_SIZE: model.uses_set_size or model.uses_colours or by_set_size or swaps,
        COLOURS: model.uses_colours or swaps,
        DISTANCES: model.uses_distances,
        TIMES: model.uses_times,
    }
    return [need for need, is_used in used.items() if is_used]
