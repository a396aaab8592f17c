"""The same trials in each format: seconds to read them in Python, by `imm describe` and by clicks.

python -m benchmarks.formats [SIZE ...]
"""

import io
import json
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import rdata
from playwright.sync_api import sync_playwright
from scipy.io import savemat

import imm
from benchmarks.fit_page import CHOOSING_SECONDS, measure
from benchmarks.overview import as_csv, cell, child, simulate
from imm.site.build import built_site


def write_files(folder, size):
    table = pd.read_csv(io.BytesIO(as_csv(*simulate("imm", size))))
    table.to_csv(folder / "trials.csv", index=False)
    table.to_json(folder / "trials.json", orient="records")
    table.to_json(folder / "trials.jsonl", orient="records", lines=True)
    savemat(folder / "trials.mat", {"data": {k: v.to_numpy() for k, v in table.items()}})
    rdata.write_rds(folder / "trials.rds", table)
    listed = table[["ID", "set_size", "dev_rad"]].assign(
        **{
            name: [json.dumps(row[row == row].tolist()) for row in table.filter(like=name).values]
            for name in ("col_nt", "dist_nt")
        }
    )
    listed.to_csv(folder / "lists_in_cells.csv", index=False)


def in_python(path):
    began = time.perf_counter()
    imm.read(path)
    return time.perf_counter() - began


def by_clicks(playwright, path):
    def job(tab):
        tab.open("#fit")
        time.sleep(2 * CHOOSING_SECONDS)
        with tab.timed():
            tab.choose(path.name)

    return measure(playwright, built_site(), "", job, path.parent)["s"]


def main(sizes):
    print("| file | trials | Python | command | page |\n|---|--:|--:|--:|--:|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
            write_files(Path(scratch), size)
            for path in sorted(Path(scratch).iterdir()):
                command = child(sys.executable, "-m", "imm", "describe", path)[1]
                seconds = min(in_python(path), in_python(path)), command
                cells = map(cell, (*seconds, by_clicks(playwright, path)))
                print(f"| {path.name} | {size:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or (800, 152_000))
