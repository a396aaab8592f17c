"""How often the 95% intervals hold the true value, over simulated participants.

python -m benchmarks.intervals
"""

import numpy as np

import imm
from benchmarks.synthetic import experiment, random_values


def coverage(name, people, trials, seed=1):
    """Per parameter, the share of intervals that hold the truth. A failed fit counts as a miss."""
    values = random_values(name, people, np.random.default_rng(seed))
    data = experiment(name, values, people=people, trials=trials, set_sizes=(1, 2, 4, 6), seed=seed)
    table = imm.fit(data, name, by="ID").estimates
    table = table[table.parameter.isin(values)]
    table = table[table.parameter.isin(values)]
    truth = [values[row.parameter][row.ID] for row in table.itertuples()]
    held = (table.lower <= truth) & (table.upper >= truth)
    return held.groupby(table.parameter, sort=False).mean(), (table.status == "not_converged").sum()


def main(people=1000):
    print(f"{people} people a row; Monte Carlo error {100 * (0.0475 / people) ** 0.5:.1f} points")
    for name, model in imm.MODELS.items():
        for trials in () if model.uses_times else (100, 400):
            shares, failed = coverage(name, people, trials)
            listed = "  ".join(f"{parameter} {share:.1%}" for parameter, share in shares.items())
            print(f"{name:16}{trials:4} trials  {listed}  (not converged: {failed})")


if __name__ == "__main__":
    main()
