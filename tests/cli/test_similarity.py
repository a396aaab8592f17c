"""`imm fit --similarity`."""

import json
from pathlib import Path

import pytest

from tests.cli.test_fit_command import imm_fit

__all__ = ["imm_fit"]


@pytest.mark.parametrize("given", ["0=1,20=0.5,180=0", "ratings.csv"])
def test_pairs_or_a_file_take_the_place_of_kappa(imm_fit, given):
    Path("ratings.csv").write_text("degrees,rating\n0,1\n20,0.5\n180,0\n", encoding="utf-8-sig")
    code, out, _ = imm_fit("trials.csv", "--model=tcc", "--similarity", given, "--json")
    saved = json.loads(out)
    assert (code, list(saved["fits"][0]["estimates"])) == (0, ["d"])
    assert saved["settings"]["similarity"] == [[0, 1], [20, 0.5], [180, 0]]


def test_other_models_ignore_it_beside_tcc_and_refuse_it_alone(imm_fit):
    command = "trials.csv", "--model=sdm", "--similarity=0=1,180=0"
    assert imm_fit(*command, "--model=tcc")[0] == 0
    code, _, err = imm_fit(*command)
    assert code == 2
    assert "sdm has no similarity function" in err
