"""Linear regression. The deviance is the residual sum of squares."""

import math
from typing import Any

import numpy as np

from fewfit.engine.families.family import Family, Numbers
from fewfit.engine.metrics import Metrics, ratio
from fewfit.engine.rank import compress_rows
from fewfit.engine.weighting import Weights, mean_of, rooted, variance_of, weighted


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

    def information(self, X: np.ndarray, eta: np.ndarray, mass: Weights) -> np.ndarray:
        scaled = rooted(X, mass)
        return scaled @ scaled.T

    def fewest_rows(
        self, X: np.ndarray, y: np.ndarray, mass: Weights, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, Weights]:
        return *compress_rows(
            rooted(X, mass), rooted(y, mass), gram if mass is None else None
        ), None

    def least_deviance(self, null: float) -> float:
        return 1e-20 * null + 1e-300

    def unit(self, variance: Numbers) -> Numbers:
        return np.sqrt(variance)

    def least_path_gain(self, explained: float) -> float:
        return 1e-5 * explained

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        return None

    def separates(self, y: np.ndarray, values: np.ndarray) -> bool:
        return False

    def null_deviance(self, rows: Numbers, mean: Numbers, variance: Numbers) -> Numbers:
        return rows * variance

    def held_out_deviance(self, y: np.ndarray, eta: np.ndarray, mass: Weights) -> np.ndarray:
        eta -= y
        return np.einsum("...i,...i->...", eta, weighted(eta, mass))

    def misfit(self, deviance: Numbers, rows: float) -> Numbers:
        return rows * np.log(np.maximum(deviance, 1e-300) / rows)

    def deviance_at(self, misfit: Numbers, rows: float) -> Numbers:
        return rows * np.exp(misfit / rows)

    def misfit_constant(self, rows: float) -> float:
        return rows * (1 + math.log(2 * math.pi))

    def dispersion(self, deviance: float, residual_df: float) -> float:
        return deviance / max(residual_df, 1)

    def explained(self, deviance: float, null: float, rows: float, residual_df: float) -> Metrics:
        found, variance = {"r2": 1 - deviance / null}, self.dispersion(deviance, residual_df)
        if residual_df > 0:
            found |= {"adj_r2": 1 - variance * (rows - 1) / null, "sigma": math.sqrt(variance)}
        return found

    def wald_test(self, statistic: np.ndarray, residual_df: float) -> tuple[np.ndarray, float]:
        from scipy import special

        return 2 * special.stdtr(residual_df, -np.abs(statistic)), special.stdtrit(
            residual_df, 0.975
        )

    def _nested_test(
        self, smaller: Numbers, larger: Numbers, half_df: Numbers, residual_df: Numbers
    ) -> tuple[Numbers, Numbers]:
        from scipy import special

        a, x = np.maximum(residual_df, 1) / 2, np.clip(larger / smaller, 1e-300, 1)
        tail = a * np.log(x) + half_df * np.log1p(-x) - np.log(a) - special.betaln(a, half_df)
        return special.betainc(a, half_df, x), tail - np.log1p(-x * (a + half_df) / (a + 1))

    def measure(self, y: np.ndarray, predictions: np.ndarray, weights: Weights = None) -> Metrics:
        errors = y - predictions
        squared = mean_of(errors**2, weights)
        r2 = 1 - ratio(squared, variance_of(y, weights))
        return {"rmse": math.sqrt(squared), "mae": mean_of(np.abs(errors), weights), "r2": r2}

    def association(self, y: np.ndarray, values: np.ndarray) -> tuple[float, bool]:
        correlation = float(np.corrcoef(y, values)[0, 1])
        return correlation**2, correlation > 0

    def in_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return families.Gaussian()
