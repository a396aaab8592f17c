"""Running a plan: its batches, in this process or on an executor."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import accumulate

import pandas as pd

from imm.models.registry import model_named
from imm.planning.experiment import Experiment
from imm.planning.findings import Plan
from imm.planning.portions import Portion, Refits, closest_values
from imm.planning.simulation import People, draw_people
from imm.progress import Progress, Steps, share_out

_BATCH_TRIALS = 24_000
_WORTH_A_POOL_SECONDS = 4.0  # starting one takes over a second


def plan_steps(
    design: Experiment, executor: Executor | None = None, pool: Callable[[], Executor] | None = None
) -> Steps[Plan]:
    """Without an executor the work stays here, unless it proves long and there is a `pool`."""
    batches = yield from _batches(design)
    work = list(accumulate((batch.work for batch in batches), initial=0))
    done: list[Refits] = []

    def report(_: object) -> Progress:
        count, fits = len(done), sum(each.fits for each in done)
        so_far = partial(_assemble, design, done, count) if done else None
        return Progress(work[count] / work[-1], f"{fits:,} of {design.fits:,} fits", so_far)

    if executor is None:
        yield from share_out(
            Portion.steps, _while_quick(batches) if pool else batches, done, report
        )
    if rest := batches[len(done) :]:
        yield from share_out(
            Portion.steps, rest, done, report, executor or (pool() if pool else None)
        )
    return _assemble(design, done, len(done))


def _batches(design: Experiment) -> Steps[list[Portion]]:
    """The design alone decides the batches and their seeds, so who runs them changes nothing."""
    people = draw_people(design, design.true_model, [*design.typical_by_condition], design.rng(0))
    batches = [*_split(design, people, None)]
    for index, name in enumerate(design.candidates):
        values = (
            design.typical if name == design.model else (yield from closest_values(design, name))
        )
        people = draw_people(design, model_named(name), [values], design.rng(1, index))
        batches += _split(design, people, name)
    # Taking turns lets every table and curve build up together.
    return sorted(batches, key=lambda batch: batch.first)


def _split(design: Experiment, people: People, generator: str | None) -> Iterator[Portion]:
    for trials in sorted(design.trials, reverse=True):
        size = max(_BATCH_TRIALS // (trials * len(design.conditions)), 1)
        for first in range(0, design.people, size):
            some = {name: values[first : first + size] for name, values in people.items()}
            yield Portion(design, generator, trials, first, some)


def _while_quick(batches: list[Portion]) -> Iterator[Portion]:
    """The first batches, until the time that they take shows the rest to be worth a pool."""
    left, paces = sum(batch.work for batch in batches), []
    for batch in batches:
        started = time.perf_counter()
        yield batch
        paces.append((time.perf_counter() - started) / batch.work)
        left -= batch.work
        # The first batch also pays for imports, so it cannot tell the pace alone.
        if len(paces) > 1 and min(paces[-2:]) * left > _WORTH_A_POOL_SECONDS:
            return


def _assemble(design: Experiment, every: list[Refits], count: int) -> Plan:
    done = every[:count]

    def joined(tables: list[pd.DataFrame], *keys: str) -> pd.DataFrame:
        if not tables:
            return pd.DataFrame(columns=["trials", "generator", "aic", "bic"])
        order = ["trials", *keys, "experiment", "participant"]
        return pd.concat(tables).sort_values(order, kind="stable", ignore_index=True)

    return Plan(
        design,
        estimates=joined([each.table for each in done if "parameter" in each.table]),
        choices=joined([each.table for each in done if "generator" in each.table], "generator"),
        fits=sum(each.fits for each in done),
        failures=sum(each.failures for each in done),
    )
