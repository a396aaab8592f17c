"""The methods paragraph of a report."""

from collections.abc import Iterator, Sequence

import imm
from imm.data.trials import Trials
from imm.results.result import Result
from imm.results.sentences import listed, rows_of


def methods(results: Sequence[Result], trials: Trials | None) -> list[str]:
    """Paragraphs on the trials, on the first result's model, and on any others."""
    first, *others = results
    paragraphs = [_trials(first, trials), _model(first), _inference(first)]
    if others:
        rivals = "; ".join(_short(result) for result in others)
        paragraphs.append(iter([f"These models were fitted to the same trials: {rivals}."]))
    return [" ".join(filter(None, sentences)) for sentences in paragraphs]


def _trials(result: Result, trials: Trials | None) -> Iterator[str]:
    count = sum(fit.n for fit in result.fits)
    if trials is None:
        yield f"The analysis used {count:,} trials."
        if rules := result.source["options"].get("keep"):
            yield f"Trials were kept if {rules}."
        yield "[Exclusions are counted only in a report that is made with the trials.]"
        return
    used = trials.seen_by(result.model.uses_times)
    people = used.table[used.participant].nunique() if used.participant else 0
    sizes = [str(size) for size in sorted(set(used.displays.set_size.tolist()))]
    who = f" from {people:,} participant{'s' * (people > 1)}" * bool(people)
    known = any(
        trials.report.options.get(k)
        for k in ("set_size", "constant_set_size", "non_targets", "items")
    )
    shown = f", at set size{'s' * (len(sizes) > 1)} {listed(sizes)}" * known
    yield f"The analysis used {count:,} trials{who}{shown}."
    reasons = [f"{rows.count:,} ({rows.reason})" for rows in trials.report.left_out]
    reasons += [f"{len(trials) - len(used):,} (no response)"] * (len(used) < len(trials))
    yield f"Rows left out of the data: {'; '.join(reasons)}." if reasons else "No row was left out."
    if deadline := trials.responses.deadline if result.model.uses_times else None:
        yield f"Trials without a response by the deadline of {deadline:g} s were censored there."
    if result.period == 180:
        yield "The angles repeat after 180°, and were doubled for the model."


def _stated(result: Result) -> list[str]:
    settings = result.settings
    return [*settings.variants, *settings.formulas, *settings.fix]


def _short(result: Result) -> str:
    stated = ", ".join(_stated(result))
    source = f", after {result.model.source}" * bool(result.model.source)
    return f"{result.model.title}{source}" + f" ({stated})" * bool(stated)


def _model(result: Result) -> Iterator[str]:
    settings, model = result.settings, result.model
    how = "by Bayesian sampling" if result.sampled else "by maximum likelihood"
    each = f", separately for each {' × '.join(settings.by)}" * bool(settings.by)
    source = f", after {model.source}," * bool(model.source)
    yield f"The model “{model.title}”{source} was fitted {how}{each}."
    if result.pooling:
        yield f"The fit was {result.pooling}."
    yield f"Its free parameters were {listed(list(settings.free))}." * bool(settings.free)
    if stated := _stated(result):
        yield f"It was specified as: {'; '.join(stated)}."
    if settings.outlier_density is not None:
        yield f"Outliers had a constant density of {settings.outlier_density:g}."
    priors = [f"{r['prior']} for {r['coefficients']}" for r in rows_of(result.tables.get("priors"))]
    if priors:
        yield f"On the link scale, the priors were: {'; '.join(priors)}."
        yield f"Hamiltonian Monte Carlo drew {len(result.draws):,} samples (seed {settings.seed})."


def _inference(result: Result) -> Iterator[str]:
    if result.sampled:
        yield result.intervals
    if tests := result.tables.get("tests"):
        bayes = "Each term has a Savage–Dickey Bayes factor, BF10, on the link scale."
        yield bayes if result.sampled else f"Effects were tested as follows. {tests.note}"
    yield f"The software was imm {imm.__version__}."
