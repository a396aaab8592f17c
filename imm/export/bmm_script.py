"""An R script that gives the same data and model to bmm."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from imm.errors import InputError
from imm.export.bmm_data import RData
from imm.export.bmm_formulas import NotInBmmError, RFormulas
from imm.export.bmm_names import ALONE, BMM, constructor, r_string, r_vector
from imm.export.bmm_priors import RPriors
from imm.models.parameter import BIAS
from imm.results.estimate import Fit
from imm.results.matching import require_same_trials
from imm.results.result import Result

_TAKEN = re.compile(
    r"error|(nt|dist|column|mu|kappa|theta)\d*|[abcs]|thetan?t|Intercept|if|else|repeat|while|for"
    r"|function|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA.*|.*_(centred|number)"
)


def bmm_code(results: Result | Sequence[Result]) -> str:
    """An R script that fits the same models to the same trials with bmm.

    Parameters
    ----------
    results : Result or a sequence of them
        Fits of the same trials.

    Returns
    -------
    str
        The script, with every prior written out. For a model that bmm cannot fit, it has only a
        comment that says why.

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> "library(bmm)" in imm.bmm_code(imm.fit(trials, "mixture2p"))
    True
    """
    results = [results] if isinstance(results, Result) else results
    require_same_trials(results)
    try:
        return "\n".join(_script(results)) + "\n"
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            "This fit's record of which column holds what is damaged. Fit the files again."
        ) from error


def _script(results: Sequence[Result]) -> list[str]:
    known = [result for result in results if result.settings.model in BMM]
    others = dict.fromkeys(r.settings.model for r in results if r.settings.model not in BMM)
    lines = [f"# bmm has no model like {name}." for name in others]
    data = RData(results[0].source)
    named = (column for result in known for column in result.settings.named_columns)
    columns = dict.fromkeys([data.source["set_size_column"], *named])
    names = {column: _r_name(column, place) for place, column in enumerate(columns, 1)}
    fits, items = [], set()
    for number, result in enumerate(known, 1):
        model = result.settings.model
        formulas = RFormulas(result.settings, result.fits, data.source, names)
        try:
            fits += ["", *_Fit(formulas, data).lines("fit" + str(number) * (len(known) > 1))]
        except NotInBmmError as reason:
            lines += _comment(f"bmm cannot fit the same {model} model: {reason}")
        else:
            items |= {"nt"} if BMM[model].non_targets else set()
            items |= {"dist"} if BMM[model].distances else set()
    if not fits:
        return lines
    trials = sum(fit.n for fit in results[0].fits)
    return [*lines, "library(bmm)", "", *data.lines(names, trials, items), *fits]


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(text, 98)]


def _indented(lines: list[str]) -> list[str]:
    return [textwrap.indent(line, "  ") for line in lines]


def _r_name(column: str, place: int) -> str:
    """The column's own name if brms takes it in a formula."""
    plain = re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", column) and not _TAKEN.fullmatch(column)
    return column if plain else f"column{place}"


@dataclass(frozen=True)
class _Fit:
    formulas: RFormulas
    data: RData

    def lines(self, name: str) -> list[str]:
        settings, size = self.formulas.settings, self.formulas.names[self.formulas.size]
        for p in map(settings.definition.parameter, BMM[settings.model].held):
            if settings.constants.get(p.name) != p.fixed or self._is_fixed_in_cells(p.name):
                raise NotInBmmError(f"it holds {p.name} at {p.fixed:g}.")
        if self.data.source.get("coarse_wheel"):
            raise NotInBmmError("it takes the wheel as continuous, and this one has few options.")
        frame = "part" if settings.by else "data"
        lone = [fit for fit in self.formulas.fits if self._lacks_non_targets(fit)]
        several = [fit for fit in self.formulas.fits if not self._lacks_non_targets(fit)]
        if lone and several:
            body = ["if (others == 0) {", *_indented(self._without_non_targets(lone)), "} else {"]
            body += [*_indented(self._with_non_targets(several)), "}"]
        else:
            body = self._without_non_targets(lone) if lone else self._with_non_targets(several)
        if settings.by and several and BMM[settings.model].non_targets:
            body.insert(0, f"others <- max(as.numeric(as.character(part${size}))) - 1")
        columns = [f"{column} = {value}" for column, value in self._columns().items()]
        given = "droplevels(part)" if settings.by else frame
        given = f"transform({', '.join([given, *columns])})" if columns else given
        options = f"prior = prior, seed = {settings.seed % 2**31}, cores = 4"
        call = f"bmm(formula, {given}, model, {options})"
        notes = [line for note in self._notes() for line in _comment(note)]
        if not settings.by:
            return [*notes, *body, f"{name} <- {call}", f"summary({name})"]
        groups = r_vector(r_string(self.formulas.names[column]) for column in settings.by)
        return [
            *notes,
            f"{name} <- lapply(split(data, data[{groups}], drop = TRUE), function(part) {{",
            *_indented([*body, call]),
            "})",
            f"lapply({name}, summary)",
        ]

    def _is_fixed_in_cells(self, name: str) -> bool:
        return any(fix.cell and fix.parameter == name for fix in self.formulas.settings.fixes)

    def _lacks_non_targets(self, fit: Fit) -> bool:
        """Whether a group has only set size 1, under a model that has non-targets."""
        settings, size = self.formulas.settings, self.formulas.size
        if not BMM[settings.model].non_targets:
            return False
        if not self.data.items("nt"):
            return True
        if sizes := [fit.group[size]] if size in fit.group else fit.cells.levels.get(size):
            return set(sizes) == {1}
        swaps = {
            p.name for p in settings.definition.parameters if p.without_non_targets is not None
        }
        statuses = {each.status for each in fit.estimates.values() if each.parameter in swaps}
        return (
            bool(settings.by)
            and statuses == {"not_estimable"}
            and all(
                fit.cells.values[name][0] == settings.definition.parameter(name).without_non_targets
                for name in swaps
            )
        )

    def _with_non_targets(self, fits: list[Fit]) -> list[str]:
        settings, size = self.formulas.settings, self.formulas.names[self.formulas.size]
        # bmm wants just as many columns as the largest set size that it is given has non-targets.
        colours, distances = (
            f'sprintf("{kind}%d", seq_len(others))'
            if settings.by
            else r_vector(map(r_string, self.data.items(kind)))
            for kind in ("nt", "dist")
        )
        model = constructor(settings.model, "error", colours, distances, size)
        return self._model(model, dict(BMM[settings.model].parameters), fits)

    def _without_non_targets(self, fits: list[Fit]) -> list[str]:
        settings = self.formulas.settings
        parameters = dict(BMM[settings.model].alone)
        target = settings.definition.parameter(next(iter(parameters)))
        for name in (p.name for p in settings.definition.parameters if p.absorbed):
            if any(settings.constants.get(name) or any(f.cells.values.get(name, ())) for f in fits):
                raise NotInBmmError(f"at set size 1 it has no {name} beside {target.name}.")
        odds = f", where thetat is log({target.name})" * (target.link == "log")
        return [
            f"# At set size 1 this model is {ALONE}{odds}.",
            *self._model(constructor(ALONE, "error", "", "", ""), parameters, fits),
        ]

    def _model(self, model: str, parameters: dict[str, str], fits: list[Fit]) -> list[str]:
        settings, formulas = self.formulas.settings, replace(self.formulas, fits=fits)
        if not self._turn:
            parameters[BIAS.name] = BMM[settings.model].bias
        priors = RPriors(formulas, parameters)
        for name in parameters:
            if name not in settings.free and self._is_fixed_in_cells(name):
                raise NotInBmmError(f"it cannot hold {name} at two values.")
        lines = [f"{parameters[n]} ~ {formulas.text(n)}" for n in settings.free if n in parameters]
        lines += [
            f"{parameters[fix.parameter]} = {priors.linked(fix):.10g}"
            for fix in settings.fixes
            if fix.parameter in parameters and not fix.cell
        ]
        return [
            f"model <- {model}",
            "formula <- bmf(\n  " + ",\n  ".join(lines) + "\n)",
            "prior <- c(\n  " + ",\n  ".join(priors.calls()) + "\n)",
        ]

    @property
    def _turn(self) -> float:
        """A fixed bias that must move the non-targets' peaks too. Turning the errors does that."""
        settings = self.formulas.settings
        whole = BMM[settings.model].non_targets and not self._is_fixed_in_cells(BIAS.name)
        return settings.constants.get(BIAS.name, 0.0) * whole

    @property
    def _richest(self) -> RFormulas:
        """The formulas of the groups with non-targets, if any have them."""
        fits = self.formulas.fits
        return replace(
            self.formulas, fits=[f for f in fits if not self._lacks_non_targets(f)] or fits
        )

    def _columns(self) -> dict[str, str]:
        turned = {"error": f"wrap(error - {self._turn:.10g})"} if self._turn else {}
        return turned | self._richest.columns()

    def _notes(self) -> list[str]:
        formulas, notes = self._richest, []
        settings, there = formulas.settings, BMM[formulas.settings.model]
        if settings.method == "ml":
            notes.append("bmm samples a posterior, so the priors below will move these estimates.")
            if any((fit.people or 1) > 1 for fit in formulas.fits):
                notes.append(
                    "This fit pools participants, and its intervals allow for them. bmm's will do "
                    "so only if you add participant effects, such as (1 | ID)."
                )
        if formulas.recoded:
            notes.append(
                f"bmm refuses an intercept beside the set size, so {', '.join(formulas.recoded)} "
                "has 0 + here. The likelihood is the same, but coefficients and their priors are "
                "for each level, not for differences from the first."
            )
        if any(column.endswith("_centred") for column in formulas.columns()):
            notes.append("Numeric predictors are centred, so intercepts are at their means.")
        uncentred = [
            name
            for name, formula in formulas.free.items()
            if formula.terms.intercept and any(map(formulas.is_factor, formula.terms.variables))
            if formulas.has_centred_priors(name) and not there.distributional and name != BIAS.name
        ]
        if uncentred:
            notes.append(
                f"bmm puts the intercept's prior for {', '.join(uncentred)} on the first level. "
                "In the original fit it is on the mean over trials."
            )
        if alike := [name for name in formulas.with_equal_priors if name not in formulas.recoded]:
            notes.append(
                f"In the original fit no level of a factor is special in the priors of "
                f"{', '.join(alike)}. Here they are for differences from the first level, which "
                "hardly moves estimates, but gives other Bayes factors."
            )
        if self._turn:
            notes.append("The fixed bias is taken from the errors, so that it moves every peak.")
        if BIAS.name in settings.free:
            notes.append(
                f"The bias is 2 * atan({there.bias}), and its priors are halved to match."
                + " In the original fit it moves every peak; bmm may move only the target's."
                * there.non_targets
            )
        return notes
