"""Running a plan: its batches, in this process or on an executor."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import closing
from functools import partial
from itertools import accumulate

import pandas as pd

from imm.models.registry import model_named
from imm.planning.experiment import Experiment
from imm.planning.findings import Plan
from imm.planning.portions import Portion, Refits, closest_values, run_batch
from imm.planning.simulation import People, draw_people
from imm.progress import Progress, Steps, restated

_BATCH_TRIALS = 24_000
_WORTH_A_POOL_SECONDS = 4.0  # starting one takes over a second


def plan_steps(
    design: Experiment, executor: Executor | None = None, pool: Callable[[], Executor] | None = None
) -> Steps[Plan]:
    """Without an executor the work stays here, unless it proves long and there is a `pool`."""
    batches = yield from _batches(design)
    work = list(accumulate((batch.work for batch in batches), initial=0))
    done: list[Refits] = []
    progress, fits = Progress(0, f"0 of {design.fits:,} fits"), 0
    with closing(_in_order(deque(batches), executor, pool)) as outcomes:
        for outcome in outcomes:
            if outcome:
                done.append(outcome)
                fits += outcome.fits
                fraction, message = work[len(done)] / work[-1], f"{fits:,} of {design.fits:,} fits"
                progress = Progress(fraction, message, partial(_assemble, design, done, len(done)))
            yield progress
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


def _in_order(
    waiting: deque[Portion], executor: Executor | None, pool: Callable[[], Executor] | None
) -> Generator[Refits | None, None, None]:
    """Each batch's outcome in turn, with a None now and then while there is none to give."""
    left, paces = sum(batch.work for batch in waiting), []
    while waiting and executor is None:
        batch, started = waiting.popleft(), time.perf_counter()
        yield (yield from restated(batch.steps(), lambda _: None))
        paces.append((time.perf_counter() - started) / batch.work)
        left -= batch.work
        # The first batch also pays for imports, so it cannot tell the pace alone.
        if pool and len(paces) > 1 and min(paces[-2:]) * left > _WORTH_A_POOL_SECONDS:
            executor = pool()
    futures: deque[Future[Refits]] = deque()
    try:
        futures.extend(executor.submit(run_batch, batch) for batch in waiting if executor)
        while futures:
            yield futures.popleft().result() if wait([futures[0]], timeout=0.2).done else None
    finally:
        for future in futures:
            future.cancel()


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
