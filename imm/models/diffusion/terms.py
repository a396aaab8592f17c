"""What all trials of a stratum share in a diffusion likelihood: values in, gradient out."""

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU
from imm.models.likelihood import CellIndex, Strata
from imm.models.mixtures.weights import Term, WeightedModel, Weights
from imm.models.numerics.collapse import Form


class Terms:
    """Arrays run over strata. The weights in `table` and `others` are times `unit`."""

    def __init__(
        self, model: WeightedModel, cells: CellIndex, strata: Strata, values: Floats, form: Form
    ) -> None:
        self.model, self.cells, self.form, self._size = model, cells, form, strata.set_size
        self.v = v = dict(zip(model.names, values.take(strata.cell, axis=1), strict=True))
        self._mix = mix = model.mix(v, self._size)
        self.swaps = model.swaps(v)
        self.on = {n for n in ("drift_sd", "ndt_range", "collapse", "p_outlier") if v[n].any()}
        scale = v["threshold"] ** -2.0
        self._total = mix.target + mix.guess + (self._size - 1) * mix.non_target
        self._unit = unit = (1 - v["p_outlier"]) * (1 - v["p_contaminant"]) * scale / self._total
        self.table = np.array(
            [
                v["ndt"],
                scale,
                v["threshold"] * v["drift"],
                v["drift"] ** 2 / 2,
                np.cos(v["drift_angle"]),
                np.sin(v["drift_angle"]),
                mix.target * unit,
                mix.guess * unit,
                (1 - v["p_outlier"]) * v["p_contaminant"],
            ]
        )
        self.floor = TAU * (cells.outlier_density or 0)
        if self.swaps:
            rows = mix.non_target * unit, mix.cued * unit, mix.cued / self._total, mix.decay
            self.others = np.array(np.broadcast_arrays(*rows))
        if "collapse" in self.on:
            self.rate = form.rate(v["threshold"], v["collapse"])

    def derivatives(self, sums: dict[str, Floats]) -> dict[str, Term]:
        """By parameter, from each stratum's sums of the parts that `Evaluation` names."""
        by_weights = self.model.pull_back(self.v, self._size, self._by_weights(sums))
        return {**sums, **self._by_process(sums), **self._by_strays(sums), **by_weights}

    def _by_weights(self, sums: dict[str, Floats]) -> Weights:
        unit, diluted = self._unit, sums.get("diluted", sums["mass"]) / self._total
        by_term = Weights(
            kappa=0.0,
            target=unit * sums["target"] - diluted,
            guess=unit * sums["guess"] - diluted if "guess" in sums else 0.0,
        )
        if self.swaps:
            by_term.non_target = unit * sums["non_target"] - diluted * (self._size - 1)
        if self.model.uses_distances:
            by_term.cued = unit * sums["cued"] - sums["cue"] / self._total
            by_term.decay = self._mix.cued * (sums["far cue"] / self._total - unit * sums["far"])
        return by_term

    def _by_strays(self, sums: dict[str, Floats]) -> dict[str, Floats]:
        outliers, contaminants, genuine = self.v["p_outlier"], self.v["p_contaminant"], sums["mass"]
        early, uniform = sums.get("early", 0.0), sums.get("uniform", 0.0)
        return {
            "p_contaminant": (1 - outliers) * early - genuine / (1 - contaminants),
            "p_outlier": uniform - contaminants * early - genuine / (1 - outliers),
        }

    def _by_process(self, sums: dict[str, Floats]) -> dict[str, Floats]:
        threshold, drift, sd = (self.v[name] for name in ("threshold", "drift", "drift_sd"))
        derivatives = {
            "threshold": drift * sums["cosine"] - 2 * (sums["stretch"] + sums["mass"]) / threshold,
            "drift": threshold * sums["cosine"] - drift * sums["memory * time"],
            "drift_angle": threshold * drift * sums["sine"],
        }
        if "drift_sd" in self.on:
            derivatives["threshold"] += threshold * sd**2 * sums["memory"]
            derivatives["drift_sd"] = sd * (
                threshold**2 * sums["memory"] - 2 * sums["curvature * time"]
            )
        if "collapse" in self.on:
            power, by_rate = self.form.length_power, sums["x * w"] + sums["c"]
            derivatives["threshold"] += self.rate * (2 * sums["c"] - power * by_rate) / threshold
            derivatives["collapse"] = by_rate * threshold ** (2 - power)
        return derivatives
