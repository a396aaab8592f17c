"""Every model through every interface, at three sizes. Prints a Markdown table as it goes.

python -m benchmarks.overview [MODEL ...] [SIZE ...] [python] [cli] [page]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from imm.models.registry import MODELS

SIZES = (100, 15_200, 152_000)
PATIENCE = 100  # seconds, for one cell of the table
TIMED_OUT = 124  # the exit code of `timeout`
STAGES = ("simulate", "read", "ml", "plot", "report", "bayes")


def simulate(name, size):
    """People with up to 800 trials each, at set sizes 1, 3, 5 and 7."""
    import numpy as np

    from benchmarks.synthetic import random_displays, random_values, usual_values

    rng, model = np.random.default_rng(size), MODELS[name]
    sizes = np.resize(np.array([1, 3, 5, 7]), size)
    displays = random_displays(sizes, rng)
    # The medians of plausible values.
    values = {key: np.median(each) for key, each in random_values(name, 99, rng).items()}
    return displays, model.simulate(usual_values(name) | values, displays, rng)


def as_csv(displays, responses):
    import numpy as np
    import pandas as pd

    columns = {"ID": np.arange(len(displays)) // 800, "set_size": displays.set_size}
    columns |= {"dev_rad": responses.error} | ({} if responses.rt is None else {"rt": responses.rt})
    for kind, values in (("col", displays.colours), ("dist", displays.distances)):
        columns |= {f"{kind}_nt{item}": column for item, column in enumerate(values.T, 1)}
    return pd.DataFrame(columns).round(5).to_csv(index=False).encode()


def patiently(steps):
    """Whether the job ended in time."""
    until = time.perf_counter() + PATIENCE
    return all(time.perf_counter() < until for _ in steps)


def stages(name, size):
    """Seconds for each stage, by the functions that the page calls, with libraries loaded."""
    from imm.app.fit.worker import tasks
    from imm.design.analysis import Analysis

    seconds = {}

    def timed(stage, job):
        began = time.perf_counter()
        result = job()
        seconds[stage] = None if result is False else time.perf_counter() - began
        return result

    def fit(method, by):
        return patiently(tasks.fit("data", (), Analysis(model=name, method=method, by=by), method))

    def plot():
        for figure in tasks.plots("data", ("ml",), None):
            tasks.picture("data", ("ml",), figure, None, ("png", "light", 720, 2))

    patiently(tasks.warm_up())
    simulate(name, 4)
    files = (("trials.csv", as_csv(*timed("simulate", lambda: simulate(name, size)))),)
    timed("read", lambda: tasks.read("data", files, {}))
    if timed("ml", lambda: fit("ml", ("ID",))):
        timed("plot", plot)
        timed("report", lambda: tasks.report("data", ("ml",), (name,), None))
    timed("bayes", lambda: fit("bayes", ()))
    tasks.forget(["data", "ml", "bayes"])
    return [seconds.get(stage) for stage in STAGES]


def child(*arguments):
    """A new process's output, seconds and peak megabytes."""
    began = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, TIMED_OUT):
        sys.exit(f"Failed: {arguments}")
    return output, None if status else time.perf_counter() - began, usage.ru_maxrss / 1000


def in_python(name, size):
    code = f"from benchmarks.overview import *; print(json.dumps(stages({name!r}, {size})))"
    output, _, megabytes = child(sys.executable, "-c", code)
    return [*json.loads(output), megabytes]


def in_cli(name, size):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "trials.csv"
        # Written by another process, since a child's peak memory starts from its parent's.
        write = f"Path({str(file)!r}).write_bytes(as_csv(*simulate({name!r}, {size})))"
        child(sys.executable, "-c", f"from benchmarks.overview import *; {write}")
        fit = ["timeout", str(PATIENCE), sys.executable, "-m", "imm", "fit", file, "--model", name]
        jobs = (["--by=ID"], ["--by=ID", f"--out={scratch}/out"], ["--method=bayes"])
        _, seconds, megabytes = zip(*(child(*fit, *job) for job in jobs), strict=True)
    return [*seconds, max(megabytes)]


def in_page(name, size):
    from benchmarks.browser import chromium_worker

    with chromium_worker() as worker:
        return [*worker.call("benchmarks.overview:stages", name, size), worker.peak_megabytes()]


INTERFACES = {
    "python": (in_python, STAGES),
    "cli": (in_cli, ("read + ml", "with figures", "read + bayes")),
    "page": (in_page, STAGES),
}


def cell(value):
    if value is None:
        return f"> {PATIENCE}"
    return f"{value:.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def main(asked):
    def chosen(options):
        return [option for option in options if str(option) in asked] or options

    interfaces = chosen(list(INTERFACES))
    header = [f"{i}: {stage}" for i in interfaces for stage in (*INTERFACES[i][1], "MB")]
    print("| model | trials |", " | ".join(header), "|\n|---|" + "--:|" * (len(header) + 1))
    for size in chosen(SIZES):
        for name in chosen(list(MODELS)):
            values = [value for i in interfaces for value in INTERFACES[i][0](name, size)]
            print(f"| {name} | {size:,} |", " | ".join(map(cell, values)), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
