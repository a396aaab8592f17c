"""The package's optimiser against scipy's, on the same likelihoods, starts and bounds.

    python -m benchmarks.optimiser

Only the search from each model's usual starts is timed: no restarts and no intervals.
Times are CPU seconds, the best of three warm runs.
"""

import time
import timeit

import numpy as np
from scipy.optimize import minimize

from benchmarks.synthetic import experiment, random_values
from imm.design.conditions import split
from imm.design.settings import Settings
from imm.fitting.ml.maximise import _tasks
from imm.fitting.ml.newton import minimise
from imm.fitting.ml.objective import Objective, Space
from imm.progress import finish

JOBS = [("mixture2p", 48, 150), ("mixture3p", 48, 150), ("imm", 20, 800), ("imm", 1, 15_000)]


def ours(space, group, starts):
    objective = Objective(space, group, space.low[group], space.high[group])
    return finish(minimise(objective, starts))[0].cost


def scipys(space, group, starts, method):
    each = space.everyone[:, None]
    objectives = [Objective(space, one, space.low[one], space.high[one]) for one in each]

    def search(objective, start):
        def cost_and_gradient(point):
            found = objective(point[None], np.arange(1))
            return found.cost[0], found.gradient[0]

        bounds = np.column_stack([objective.low[0], objective.high[0]])
        return minimize(cost_and_gradient, start, jac=True, bounds=bounds, method=method).fun

    return np.array([search(objectives[g], start) for g, start in zip(group, starts, strict=True)])


def compare(model, people, size):
    values = random_values(model, people, np.random.default_rng(1))
    trials = experiment(model, values, people=people, trials=size)
    (task,) = _tasks(trials, Settings(model, by=("ID",)), split(trials.table, ["ID"]))
    space = Space(task.groups)
    starts = space.points(space.starts)
    problem = space, np.tile(np.arange(people), len(starts)), np.concatenate(starts)
    searches = {
        "ours": lambda: ours(*problem),
        "L-BFGS-B": lambda: scipys(*problem, "L-BFGS-B"),
        "SLSQP": lambda: scipys(*problem, "SLSQP"),
    }
    costs = {name: run().reshape(-1, people).min(axis=0) for name, run in searches.items()}
    best = np.min([*costs.values()], axis=0)
    print(f"{model}, {people} x {size:,} trials")
    for name, run in searches.items():
        missed = np.sum(costs[name] > best + 0.01)
        seconds = min(timeit.repeat(run, timer=time.process_time, number=1, repeat=3))
        print(f"  {name:10}{seconds:7.3f} s, {missed} short of the best by over 0.01")


if __name__ == "__main__":
    for job in JOBS:
        compare(*job)
