"""Each model's default analysis in a comparison. The page's thread imports it: no pandas."""

from dataclasses import dataclass

from imm.design.analysis import Analysis
from imm.design.formula import quote
from imm.models.model import Model


@dataclass(frozen=True)
class FairTerms:
    """What some trials allow a model to account for."""

    set_size_column: str
    set_sizes: tuple[int, ...]
    has_colours: bool

    def power_laws(self, model: Model) -> dict[str, str]:
        """By parameter. Two coefficients each, as the models that explain set size also spend."""
        names = model.fair_by_set_size if len(self.set_sizes) > 1 else ()
        return {name: f"{name} ~ log({quote(self.set_size_column)})" for name in names}

    def swaps(self, model: Model) -> dict[str, str]:
        possible = model.fair_swaps and self.has_colours and max(self.set_sizes) > 1
        return {model.fair_swaps: f"{model.fair_swaps} ~ 1"} if possible else {}

    def analysis(self, model: Model, by: tuple[str, ...]) -> Analysis:
        formulas = self.power_laws(model) | self.swaps(model)
        return Analysis(model.name, tuple(formulas.values()), by)

    def adds_nothing(self, model: Model) -> bool:
        """Without non-targets, a model that is built on swaps repeats a simpler one."""
        return model.uses_colours and max(self.set_sizes) == 1
