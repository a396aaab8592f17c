"""How often the default search misses the best optimum that brute force finds.

    python -m benchmarks.optima

Brute force scores thousands of random points and polishes the best with scipy, so it shares
only the likelihood with the search under test.
"""

import numpy as np
from scipy.optimize import minimize

import imm
from benchmarks.synthetic import experiment, random_values
from imm.models.likelihood import CellIndex

WIDE = {"kappa": (0.1, 300), "c": (0.03, 300), "a": (0.003, 30), "s": (0.03, 50), "K": (0.2, 15)}


def brute_force(model, trials, rng, points=1000, polished=6):
    """The best log-likelihood of an intercept-only model."""
    free = [p.name for p in model.parameters if p.fixed is None]
    shares = [i for i, name in enumerate(free) if name.startswith("p_")]
    rows = [model.names.index(name) for name in free]
    ranges = np.log([WIDE.get(name, (0.005, 200)) for name in free])

    def likelihood(copies):
        repeated = trials.take(np.tile(np.arange(len(trials)), copies))
        cells = CellIndex(np.arange(copies).repeat(len(trials)), copies, free=frozenset(free))
        return model.likelihood(repeated.displays, repeated.responses, cells)

    def natural(logs):
        values = np.outer([p.fixed or 0.0 for p in model.parameters], np.ones(len(logs)))
        odds = np.exp(logs.T)
        odds[shares] /= 1 + odds[shares].sum(axis=0)
        values[rows] = odds
        return values

    def cost(logs):
        values = natural(logs[None])
        loglik, gradient = one(values)
        slope = gradient[rows, 0] * values[rows, 0]
        slope[shares] -= values[rows, 0][shares] * slope[shares].sum()
        return -loglik[0], -slope

    one, tried = likelihood(1), rng.uniform(*ranges.T, (points, len(free)))
    scores = likelihood(points)(natural(tried))[0]
    # The best of each batch, so that the starts do not all lie on one hill.
    starts = [
        batch[scores[batch].argmax()] for batch in np.array_split(np.argsort(tried[:, 0]), polished)
    ]
    starts += [b[scores[b].argmax()] for b in np.array_split(np.argsort(tried[:, -1]), polished)]
    bounds = ranges + np.array([-8, 4])
    bounds[:, 0] = np.maximum(bounds[:, 0], np.log([model.parameter(n).bounds[0] for n in free]))
    bounds[:, 1] = np.where([n in ("kappa", "K") for n in free], ranges[:, 1], bounds[:, 1])
    return max(-minimize(cost, tried[i], jac=True, bounds=bounds).fun for i in set(starts))


def shortfalls(name, people, trials, seed=1):
    """For each simulated person, how far the default fit is below brute force."""
    rng = np.random.default_rng(seed)
    values = random_values(name, people, rng)
    data = experiment(name, values, people=people, trials=trials, set_sizes=(1, 2, 4, 6), seed=seed)
    fits = imm.fit(data, name, by="ID").fits
    ids = data.table["ID"].to_numpy()
    best = [brute_force(imm.MODELS[name], data.take(ids == i), rng) for i in range(people)]
    return np.array(best) - [fit.loglik for fit in fits]


def main(people=100):
    print(f"{'model':16}{'trials':>7}{'missed by > 0.01':>18}{'worst':>8}")
    for name, model in imm.MODELS.items():
        for trials in () if model.uses_times else (40, 200):
            gaps = shortfalls(name, people, trials)
            print(f"{name:16}{trials:7}{f'{(gaps > 0.01).sum()} of {people}':>18}{gaps.max():8.3f}")


if __name__ == "__main__":
    main()
