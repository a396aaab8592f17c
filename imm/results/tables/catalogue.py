"""The tables of a result, in order. The page, the commands, `print`, notebooks and CSV show all."""

from collections.abc import Callable

from imm.results.fitted import Fitted
from imm.results.tables import effects, estimates, evidence, posterior
from imm.results.tables.table import Table

# A builder gives None, or no rows, for a result that has no such table.
BUILDERS: list[Callable[[Fitted], Table | None]] = [
    estimates.summary,
    estimates.estimates,
    effects.tests,
    evidence.tests,
    effects.means,
    effects.contrasts,
    posterior.contrasts,
    evidence.correlations,
    evidence.reliability,
    posterior.persons,
    posterior.coefficients,
    posterior.priors,
    estimates.effects,
    estimates.statistics,
]
