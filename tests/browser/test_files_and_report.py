"""Other formats, choosing trials, and the files for a paper: all with the server gone."""

import io
import json
import re
import subprocess

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from scipy.io import savemat


def choose(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("#fit-files").set_input_files(file)
    expect(page.locator("#fit-report .headline")).to_have_text(name)


def downloaded(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name, exact=True).click()
    return started.value.path().read_bytes()


def test_from_other_formats_to_a_paper_offline(visit, host, tmp_path, axe_violations):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"id": np.repeat(range(1, 7), 80), "cue": ["valid", "none"] * 240})
    table["error"] = rng.vonmises(0, np.where(table["cue"] == "valid", 16, 3)).round(4)
    table["rt"] = rng.uniform(0.3, 4, 480).round(2)
    table.to_csv(tmp_path / "t.csv", index=False)
    code = "d <- read.csv('t.csv'); for (k in c('xz', 'bzip2')) save(d, file = k, compress = k)"
    subprocess.run(["Rscript", "-e", code], cwd=tmp_path, check=True)
    savemat(matlab := io.BytesIO(), {"data": table.to_dict("list")}, do_compression=True)

    page = visit("#fit", offline=True)
    page.wait_for_function("navigator.serviceWorker.controller !== null")
    host.stop()
    for name, content in {
        "t.mat": matlab.getvalue(),
        "xz.rda": (tmp_path / "xz").read_bytes(),
        "bzip2.rda": (tmp_path / "bzip2").read_bytes(),
        "t.json": json.dumps(table.to_dict("records")).encode(),
    }.items():
        choose(page, name, content)
        expect(page.locator("#fit-report")).to_contain_text("480 trials · 6 participants")

    page.get_by_text("Choose trials and people").click()
    page.get_by_role("group", name="id", exact=True).get_by_label("6").uncheck()
    page.get_by_label("rt to").press_sequentially("3.05")
    count = len(table.query("id != 6 and rt <= 3.05"))
    expect(page.locator("#fold-keep")).to_contain_text(f"{count} of 480 trials.")
    assert axe_violations(page) == []
    page.get_by_role("button", name="Keep these trials").click()
    expect(page.locator("#fit-report")).to_contain_text(f"{count} trials · 5 participants")

    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.locator("#fit-answer")).to_contain_text(
        "The effect of cue on kappa was significant"
    )
    page.get_by_text("Effects of the conditions").click()
    page.get_by_label("Width of downloads").fill("127")
    pdf = downloaded(page, "Download Effects of the conditions as PDF")
    assert re.search(rb"/MediaBox \[ 0 0 (360|359\.99\d*) ", pdf)  # 5 inches
    report = downloaded(page, "Download report").decode()
    assert f"{count} trials from 5 participants" in report
    assert "data:image/png" in report
