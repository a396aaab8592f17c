"""The fits that the page will ask for next, on offer to other workers meanwhile."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from imm.data.trials import Trials
from imm.design.analysis import Analysis
from imm.design.settings import Settings
from imm.fitting.fit import fit_steps
from imm.offers import BOARD, Offer
from imm.progress import Progress, Steps
from imm.results.result import Result

_standing = ExitStack()
_offers: dict[tuple[int, Analysis], Offer[Progress, Result]] = {}


def expect(trials: Trials | None, analyses: Sequence[Analysis]) -> None:
    """Offer these fits, in place of any earlier ones."""
    _standing.close()
    _offers.clear()
    if trials is not None:
        # Helpers begin at the far end, and meet this worker on its way there.
        backwards = analyses[::-1]
        offers = _standing.enter_context(BOARD.offering(partial(_fit, trials), backwards))
        _offers.update(zip(((id(trials), each) for each in backwards), offers, strict=True))


def fitted(trials: Trials, analysis: Analysis) -> Steps[Result]:
    offer = _offers.pop((id(trials), analysis), None)
    return offer.steps() if offer else _fit(trials, analysis)


def _fit(trials: Trials, analysis: Analysis) -> Steps[Result]:
    return fit_steps(trials, Settings.of(analysis))
