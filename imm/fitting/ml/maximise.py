"""Maximum-likelihood fits of every group, with their intervals."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.data.trials import Trials
from imm.design.cell_design import Design
from imm.design.conditions import Cell, combinations, split
from imm.design.participants import person_of
from imm.design.sensitivity import shared_distances
from imm.design.settings import Settings
from imm.errors import InputError
from imm.fitting.batch import Groups
from imm.fitting.contamination import contamination
from imm.fitting.ml import estimates as report
from imm.fitting.ml.derived import DerivedEstimates
from imm.fitting.ml.free_width import allowing_for_widths
from imm.fitting.ml.jackknife import Jackknife, blocks_of
from imm.fitting.ml.objective import Space
from imm.fitting.ml.profile import Contour, Profile
from imm.fitting.ml.quantities import Quantities
from imm.fitting.ml.search import GAIN, Optima, Search
from imm.progress import Progress, Steps, Ticks, restated, share_out
from imm.results.baselines import explained
from imm.results.estimate import Estimate, Fit, Repeats
from imm.results.result import Result

MOST_GROUPS = 20_000
_TASK_TRIALS = 25_000  # the same with any executor, so that the numbers are too
_TYPICAL_TICKS = 60


@dataclass(frozen=True)
class Task:
    """Groups that are fitted together, and where their fits go in the result."""

    groups: Groups
    labels: Sequence[Cell]
    places: Sequence[int]
    persons: Sequence[Ints]  # for each group, the participant of each trial
    participant: str | None
    blocks: Ints  # of each participant: a jackknife leaves out the same people in every group


def ml_steps(trials: Trials, settings: Settings, executor: Executor | None = None) -> Steps[Result]:
    parts = split(trials.table, settings.by)
    if len(parts) > MOST_GROUPS:
        raise InputError(
            f"by makes {len(parts):,} groups, and the limit is {MOST_GROUPS:,}. "
            "Group by participant or condition, not by trial."
        )
    done: list[dict[int, Fit]] = []

    def progress(running: float | None) -> Progress:
        fitted = sum(map(len, done))
        return Progress((fitted + (running or 0)) / len(parts), f"Fitted {fitted} of {len(parts)}")

    yield progress(None)
    yield from share_out(_paced, _tasks(trials, settings, parts), done, progress, executor)
    fits = {place: fit for some in done for place, fit in some.items()}
    return Result.of(trials, settings, [fits[place] for place in range(len(parts))])


def _tasks(trials: Trials, settings: Settings, parts: list[tuple[Cell, Ints]]) -> Iterator[Task]:
    """Groups with the same cells share a design, and so can share numpy calls."""
    cell = combinations(trials.table, settings.columns)[0]
    # What is estimable depends on which cells have non-targets, and for a power on the set sizes.
    powers = any(p.set_size_power_of for p in settings.definition.parameters)
    size = trials.displays.set_size if powers else np.minimum(trials.displays.set_size, 2)
    kind = cell.astype(np.int64) << 20 | size
    person = person_of(trials)
    is_pooled = trials.participant not in (None, *settings.by)
    columns = [*settings.by, *settings.columns] * is_pooled
    blocks = blocks_of(person, combinations(trials.table, columns)[0])
    alike: dict[tuple[bytes, bytes], list[int]] = {}
    for place, (_, rows) in enumerate(parts):
        layout = shared_distances(settings.definition, trials.displays, cell, rows)
        alike.setdefault((np.unique(kind[rows]).tobytes(), layout), []).append(place)
    for places in alike.values():
        first = parts[places[0]][1]
        design, present = Design(trials.subset(first), settings), np.unique(cell[first])
        sizes = np.array([len(parts[place][1]) for place in places])
        task = (sizes + 10 * len(design.coefficients)).cumsum() // _TASK_TRIALS
        for each in np.unique(task):
            chosen = [places[i] for i in np.flatnonzero(task == each)]
            rows = np.concatenate([parts[place][1] for place in chosen])
            observed = trials.displays.take(rows), trials.responses.take(rows)
            cells = np.searchsorted(present, cell[rows])
            groups = Groups(design, *observed, cells, sizes[task == each])
            labels, persons = [parts[p][0] for p in chosen], [person[parts[p][1]] for p in chosen]
            yield Task(groups, labels, chosen, persons, trials.participant, blocks)


def _paced(task: Task) -> Generator[float, None, dict[int, Fit]]:
    """Yields how many groups' worth is done. The steps needed are unknown, so this is a guess."""
    shares = (ticks / (ticks + _TYPICAL_TICKS) for ticks in count(1))
    return restated(_fit_task(task), lambda _: len(task.places) * next(shares))


def _fit_task(task: Task) -> Ticks[dict[int, Fit]]:
    space, design = Space(task.groups), task.groups.design
    points, converged = space.low, np.ones(len(task.places), bool)
    found: list[tuple[dict[str, Estimate], dict[str, Estimate]]] = [({}, {})] * len(converged)
    people = [len(np.unique(person)) for person in task.persons]
    notes = [design.notes] * len(people)
    derived: list[dict[str, Estimate]] = [{}] * len(people)
    repeats = [Repeats()] * len(people)
    if design.coefficients:
        quantities = Quantities(space)
        optima, intervals, settled, contour = yield from _solve(space, quantities)
        points, converged = optima.found.point[optima.best], optima.converged[optima.best]
        intervals = allowing_for_widths(space, quantities, points, intervals)
        derivation = DerivedEstimates(space, points, contour) if design.model.derived else None
        pooled = (np.array(people) > 1) & converged & (not design.settings.ignore_participants)
        for i in np.flatnonzero(pooled).tolist():
            blocks = task.blocks[task.persons[i]]
            jackknife = Jackknife(space, quantities, i, blocks, str(task.participant))
            intervals[i], sure = yield from jackknife.widen(points[i], intervals[i])
            settled[i] &= sure
            notes[i] += jackknife.notes
            if derivation:
                jackknife.widen_derived(derivation)
            repeats[i] = jackknife.repeats(len(task.blocks))
        found = _estimates(space, quantities, points, intervals, settled & converged[:, None])
        if derivation:
            read = [
                i for i, e in enumerate(quantities.lines) if e.parameter in derivation.lines.reads
            ]
            read += quantities.sums
            derived = derivation.estimates(settled[:, read].all(axis=1) & converged)
    values = space.values(points, space.everyone)
    logliks = space.batch(space.predictors(points, space.everyone))[0]
    fits = [
        Fit(
            group=task.labels[i],
            n=int(task.groups.sizes[i]),
            loglik=float(logliks[i]),
            k=design.rank,
            estimates={
                line.name: found[i][0].get(line.name) or report.held(line, design)
                for line in design.reported
            },
            derived=derived[i],
            effects=found[i][1],
            repeats=repeats[i],
            cells=design.cell_values(values[i]),
            converged=bool(converged[i] and np.isfinite(logliks[i])),
            people=people[i],
            warnings=notes[i],
        )
        for i in range(len(task.places))
    ]
    chances = space.batch.likelihood.outliers(space.batch.flat(values))
    if chances is not None:
        counts = np.bincount(space.everyone.repeat(task.groups.sizes), chances > 0.5)
        doubts = contamination(space.batch, space.batch.flat(values), task.groups.sizes)
        fits = [
            replace(fit, outliers=int(n), warnings=(*doubt, *fit.warnings))
            for fit, n, doubt in zip(fits, counts, doubts, strict=True)
        ]
    return {place: explained(design, fit) for place, fit in zip(task.places, fits, strict=True)}


def _solve(space: Space, quantities: Quantities) -> Ticks[tuple[Optima, Floats, Flags, Contour]]:
    """The walks to the intervals' ends double as a check: one may pass a better fit."""
    search = Search(space)
    optima = yield from search.run()
    intervals = np.full((len(space.everyone), quantities.count, 2), np.nan)
    settled = np.zeros(intervals.shape[:2], bool)
    groups = np.flatnonzero(np.isfinite(optima.found.cost[optima.best]))
    contour = Profile(search, quantities, optima).contour
    for _ in range(5):
        if not len(groups):
            break
        profile = Profile(search, quantities, optima)
        yield from profile.run(groups)
        intervals[groups], settled[groups] = profile.ends[groups], profile.settled[groups]
        for kept, found in zip(contour, profile.contour, strict=True):
            kept[groups] = found[groups]
        groups = np.flatnonzero(profile.best.cost < optima.found.cost[optima.best] - GAIN)
        if len(groups):
            optima += yield from search.polish(groups, profile.best.point[groups])
    settled[groups] = False
    return optima, intervals, settled, contour


def _estimates(
    space: Space, quantities: Quantities, points: Floats, intervals: Floats, settled: Flags
) -> list[tuple[dict[str, Estimate], dict[str, Estimate]]]:
    """Each group's natural-scale estimates and its effects."""
    design, lines = space.design, quantities.lines
    values, at_end = quantities.all_at(points, space.everyone)
    names = [line.name for line in lines] + [design.coefficients[i] for i in quantities.effects]
    owners = quantities.owners[len(lines) : len(names)]
    parameters = [design.model.parameter(line.parameter) for line in lines]
    found = []
    for g, row in enumerate(values.T.tolist()):
        made = [
            report.natural(line, parameters[i], row[i], intervals[g, i], at_end[i, :, g])
            for i, line in enumerate(lines)
        ]
        made += [
            report.effect(p, row[i], intervals[g, i]) for i, p in enumerate(owners, len(lines))
        ]
        made = [each if settled[g, i] else report.unsettled(each) for i, each in enumerate(made)]
        named = list(zip(names, made, strict=True))
        found.append((dict(named[: len(lines)]), dict(named[len(lines) :])))
    return found
