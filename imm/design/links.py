"""Between link-scale predictors and natural values. The last two axes are parameter and cell."""

from collections.abc import Sequence

import numpy as np

from imm.arrays import Floats
from imm.models.model import Model

_LARGEST = 690.0  # its exponential is still a number


class Links:
    """Predictors have a row per free parameter; values have one per parameter of the model."""

    def __init__(self, model: Model, free: Sequence[str], held: Floats) -> None:
        """`held` is shaped like the values, with NaN where a predictor sets the value."""
        self.rows = np.array([model.names.index(name) for name in free], dtype=np.intp)
        self._held, self._is_free = held, np.isnan(held[self.rows])
        self._all_free = bool(self._is_free.all())
        links = np.array([model.parameter(name).link for name in free], dtype=str)
        self._identity, self._logit, self._shares = (
            np.flatnonzero(links == link) for link in ("identity", "logit", "share")
        )
        shares = [parameter.link == "share" for parameter in model.parameters]
        self._room = np.maximum(1 - np.nansum(held[shares], axis=0), 1e-300)

    def values(self, predictors: Floats) -> Floats:
        free = np.exp(np.minimum(predictors, _LARGEST))
        if self._identity.size:
            free[..., self._identity, :] = predictors[..., self._identity, :]
        if self._logit.size:
            free[..., self._logit, :] /= 1 + free[..., self._logit, :]
        if self._shares.size:
            odds = free[..., self._shares, :] * self._is_free[self._shares]
            free[..., self._shares, :] = odds / (1 + odds.sum(-2, keepdims=True)) * self._room
        values = np.empty(predictors.shape[:-2] + self._held.shape)
        values[:] = self._held
        if not self._all_free:
            free = np.where(self._is_free, free, self._held[self.rows])
        values[..., self.rows, :] = free
        return values

    def pull_back(self, values: Floats, gradient: Floats) -> Floats:
        """A gradient in the values, as one in the predictors."""
        free, gradient = values.take(self.rows, axis=-2), gradient.take(self.rows, axis=-2)
        if not self._all_free:
            gradient = np.where(self._is_free, gradient, 0)
        slopes = gradient * free
        if self._identity.size:
            slopes[..., self._identity, :] = gradient[..., self._identity, :]
        if self._logit.size:
            slopes[..., self._logit, :] *= 1 - free[..., self._logit, :]
        if self._shares.size:
            mean = slopes[..., self._shares, :].sum(-2, keepdims=True) / self._room
            slopes[..., self._shares, :] -= (free * self._is_free)[..., self._shares, :] * mean
        return slopes

    @np.errstate(all="ignore")
    def predictors(self, values: Floats) -> Floats:
        """The inverse of `values`, kept finite at the ends of each range."""
        free = values.take(self.rows, axis=-2)
        odds = free.copy()
        odds[..., self._logit, :] /= np.maximum(1 - free[..., self._logit, :], 1e-12)
        taken = (free * self._is_free)[..., self._shares, :].sum(-2, keepdims=True)
        odds[..., self._shares, :] /= np.maximum(1 - taken, 1e-12)
        predictors: Floats = np.log(np.maximum(odds, 1e-12))
        predictors[..., self._identity, :] = free[..., self._identity, :]
        return predictors
