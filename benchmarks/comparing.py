"""Compare all: its speed, model recovery, the predictive check's false alarms, and the benchmark.

Run `python -m benchmarks.comparing PART FOLDER`. PART is speed, recovery, alarms or experiments,
and FOLDER holds oberauer_lin_2017.csv and van den Berg, Awh & Ma's (2014) files in benchmark/.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import imm
from imm.data.trials import Trials
from imm.fitting.all_models import compare_all, fair_settings
from imm.fitting.fit import fit_steps
from imm.progress import finish
from imm.results.adequacy import predictive_check

EXPERIMENTS = (1, 2, 3, 7, 8, 9, 10)


def first_people(folder: Path, count: int) -> Trials:
    trials = imm.read(folder / "oberauer_lin_2017.csv")
    return trials.take((trials.table["ID"] <= count).to_numpy())


def with_times(trials: Trials) -> Trials:
    """The same displays, answered by an ordinary diffusion process."""
    values = {"c": 5, "a": 0.4, "s": 2, "threshold": 1.5, "ndt": 0.3, "drift": 2.5}
    responses = imm.MODELS["imm_cdm"].simulate(values, trials.displays, np.random.default_rng(1))
    return replace(trials, responses=responses)


def both_kinds(folder: Path, people: int) -> list[tuple[Trials, list[str]]]:
    """Trials and models without response times, then with them."""
    trials = first_people(folder, people)
    names = [[n for n, m in imm.MODELS.items() if m.uses_times == kind] for kind in (False, True)]
    return list(zip((trials, with_times(trials)), names, strict=True))


def timed(path: str) -> str:
    trials = imm.read(path)
    imm.fit(trials.take(slice(800)), "imm", "c ~ log(set_size)")  # loads the modules
    marks = [time.process_time()]
    plain = imm.fit(trials, "imm", by="ID")
    marks.append(time.process_time())
    compare_all(trials)
    marks.append(time.process_time())
    predictive_check(plain, trials)
    marks.append(time.process_time())
    alone, everything, check = np.diff(marks)
    return f"19 IMM fits {alone:.2f} s; all models {everything:.1f} s; one check {check:.3f} s"


def speed(folder: Path) -> None:
    from benchmarks.browser import chromium_worker

    path = folder / "oberauer_lin_2017.csv"
    print("Natively:", timed(str(path)))
    with chromium_worker(path) as worker:
        print("In Chromium:", worker.call("benchmarks.comparing:timed", path.name))


def recovery(folder: Path, people: int = 6) -> None:
    """Each model's fit to real people is the truth. A cell is the ΔAIC per person."""
    for trials, models in both_kinds(folder, people):
        for name, truth in compare_all(trials, models=models).results.items():
            own = replace(trials, responses=imm.simulate(truth, trials)[0])
            ranking = compare_all(own, models=models).ranking.set_index("model")
            behind = (ranking["aic"] - ranking["aic"][name]) / people
            rivals = behind.drop(name).nsmallest(3).round(1).to_dict()
            print(name, f"wins {ranking['wins'][name]:.1f} of {people}; next: {rivals}", flush=True)


def alarms(folder: Path, repeats: int = 100) -> None:
    """How often the check speaks for one person's data, simulated from the model and refitted."""
    for trials, models in both_kinds(folder, 1):
        for settings in fair_settings(trials, by=(), models=models)[0]:
            truth, count = finish(fit_steps(trials, settings)), 0
            for responses in imm.simulate(truth, trials, repeats, seed=2):
                own = replace(trials, responses=responses)
                count += predictive_check(finish(fit_steps(own, settings)), own).misses
            print(f"{settings.model}: {count} of {repeats}", flush=True)


def experiments(folder: Path) -> None:
    for number in EXPERIMENTS:
        trials = imm.read(sorted(folder.glob(f"benchmark/E{number}_*.mat")))
        ranking = pd.DataFrame(compare_all(trials).ranking)
        print(f"E{number}: {len(trials.report.files)} people, {len(trials):,} trials")
        columns = ["model", "mean_delta", "sd_delta", "wins", "pxp", "not_converged"]
        print(ranking[columns].round(2).to_string(index=False), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, recovery, alarms, experiments)}
    parts[sys.argv[1]](Path(sys.argv[2]))
