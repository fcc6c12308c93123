"""Linear regression. The deviance is the residual sum of squares."""

import math
from typing import Any

import numpy as np

from fewfit.engine.families.family import Family, Numbers
from fewfit.engine.metrics import Metrics, ratio


class Gaussian(Family):
    name, has_classes, quadratic = "linear", False, True
    loss, merit, compared = "rmse", "r2", ("mae", "r2")
    criteria, outputs = ("aic", "bic", "cp", "adj_r2"), ("prediction",)
    scale_parameters, wald_statistic = 1, "t"
    ratios = {}

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def link(self, mean: Numbers) -> Numbers:
        return mean

    def offset(self, y: np.ndarray) -> float:
        return float(y.mean())

    def weights(self, eta: np.ndarray) -> np.ndarray:
        return np.ones(len(eta))

    def residuals(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return y - eta

    def row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return (y - eta) ** 2

    def null_deviance(self, rows: Numbers, mean: Numbers, variance: Numbers) -> Numbers:
        return rows * variance

    def held_out_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        eta -= y
        return np.einsum("...i,...i->...", eta, eta)

    def misfit(self, deviance: Numbers, rows: int) -> Numbers:
        return rows * np.log(np.maximum(deviance, 1e-300) / rows)

    def deviance_at(self, misfit: Numbers, rows: int) -> Numbers:
        return rows * np.exp(misfit / rows)

    def misfit_constant(self, rows: int) -> float:
        return rows * (1 + math.log(2 * math.pi))

    def dispersion(self, deviance: float, residual_df: float) -> float:
        return deviance / max(residual_df, 1)

    def explained(self, deviance: float, null: float, rows: int, residual_df: int) -> Metrics:
        found, variance = {"r2": 1 - deviance / null}, self.dispersion(deviance, residual_df)
        if residual_df > 0:
            found |= {"adj_r2": 1 - variance * (rows - 1) / null, "sigma": math.sqrt(variance)}
        return found

    def wald_test(self, statistic: np.ndarray, residual_df: int) -> tuple[np.ndarray, float]:
        from scipy import special

        return 2 * special.stdtr(residual_df, -np.abs(statistic)), special.stdtrit(
            residual_df, 0.975
        )

    def _nested_test(
        self, smaller: Numbers, larger: Numbers, half_df: Numbers, residual_df: Numbers
    ) -> tuple[Numbers, Numbers]:
        from scipy import special

        a, x = residual_df / 2, np.clip(larger / smaller, 1e-300, 1)
        tail = a * np.log(x) + half_df * np.log1p(-x) - np.log(a) - special.betaln(a, half_df)
        return special.betainc(a, half_df, x), tail - np.log1p(-x * (a + half_df) / (a + 1))

    def measure(self, y: np.ndarray, predictions: np.ndarray) -> Metrics:
        errors = y - predictions
        squared = float(errors @ errors) / len(y)
        r2 = 1 - ratio(squared, float(y.var()))
        return {"rmse": math.sqrt(squared), "mae": float(np.abs(errors).mean()), "r2": r2}

    def association(self, y: np.ndarray, values: np.ndarray) -> tuple[float, bool]:
        correlation = float(np.corrcoef(y, values)[0, 1])
        return correlation**2, correlation > 0

    def in_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return families.Gaussian()
