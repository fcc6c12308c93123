"""Logistic regression. The target is 0 or 1."""

import math
from typing import Any

import numpy as np

from fewfit.engine.families.family import Family, Numbers
from fewfit.engine.logistic import margin_deviances, sigmoid
from fewfit.engine.metrics import Metrics, Ranking, classify, row_log_losses
from fewfit.engine.weighting import Weights, mean_of, rooted, weighted

# glmnet clips held-out probabilities to [1e-5, 1 - 1e-5]; this is that limit in log-odds.
CLIP = math.log((1 - 1e-5) / 1e-5)


class Binomial(Family):
    name, has_classes, quadratic = "logistic", True, False
    loss, merit, compared = "log_loss", "auc", ("auc", "accuracy", "kappa", "f1")
    criteria, outputs = ("aic", "bic"), ("probability", "decision")
    scale_parameters, wald_statistic = 0, "z"
    ratios = {"estimate": "odds_ratio", "low": "odds_low", "high": "odds_high"}

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return sigmoid(eta)

    def link(self, mean: Numbers) -> Numbers:
        share = np.clip(mean, 1e-12, 1 - 1e-12)
        return np.log(share / (1 - share))

    def offset(self, y: np.ndarray) -> float:
        return 0.0

    def weights(self, eta: np.ndarray) -> np.ndarray:
        return sigmoid(eta) * sigmoid(-eta)

    def residuals(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return (2 * y - 1) * sigmoid((1 - 2 * y) * eta)

    def row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return margin_deviances((2 * y - 1) * eta)

    def information(self, X: np.ndarray, eta: np.ndarray, mass: Weights) -> np.ndarray:
        scaled = rooted(X, weighted(self.weights(eta), mass))
        return scaled @ scaled.T

    def fewest_rows(
        self, X: np.ndarray, y: np.ndarray, mass: Weights, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, Weights]:
        return X, y, mass

    def least_deviance(self, null: float) -> float:
        return 0.0

    def unit(self, variance: Numbers) -> Numbers:
        return np.ones_like(variance)

    def least_path_gain(self, explained: float) -> float:
        return 1e-5

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        return y

    def separates(self, y: np.ndarray, values: np.ndarray) -> bool:
        negative, positive = values[y == 0], values[y == 1]
        return bool(negative.max() <= positive.min() or positive.max() <= negative.min())

    def null_deviance(self, rows: Numbers, mean: Numbers, variance: Numbers) -> Numbers:
        share = np.clip(mean, 1e-9, 1 - 1e-9)
        return -2 * rows * (share * self.link(share) + np.log1p(-share))

    def held_out_deviance(self, y: np.ndarray, eta: np.ndarray, mass: Weights) -> np.ndarray:
        # Clipped, the exponential cannot overflow, and this is several times quicker than logaddexp.
        eta *= 1 - 2 * y
        np.exp(np.clip(eta, -CLIP, CLIP, out=eta), out=eta)
        eta += 1
        return 2 * weighted(np.log(eta, out=eta), mass).sum(axis=-1)

    def misfit(self, deviance: Numbers, rows: float) -> Numbers:
        return deviance

    def deviance_at(self, misfit: Numbers, rows: float) -> Numbers:
        return misfit

    def misfit_constant(self, rows: float) -> float:
        return 0.0

    def dispersion(self, deviance: float, residual_df: float) -> float:
        return 1.0

    def explained(self, deviance: float, null: float, rows: float, residual_df: float) -> Metrics:
        cox_snell = -math.expm1((deviance - null) / rows)
        nagelkerke = cox_snell / -math.expm1(-null / rows)
        return {"mcfadden": 1 - deviance / null, "cox_snell": cox_snell, "nagelkerke": nagelkerke}

    def wald_test(self, statistic: np.ndarray, residual_df: float) -> tuple[np.ndarray, float]:
        from scipy import special

        return 2 * special.ndtr(-np.abs(statistic)), special.ndtri(0.975)

    def _nested_test(
        self, smaller: Numbers, larger: Numbers, half_df: Numbers, residual_df: Numbers
    ) -> tuple[Numbers, Numbers]:
        from scipy import special

        x = np.maximum(smaller - larger, 0) / 2
        tail = half_df * np.log(x) - x - special.gammaln(half_df) - np.log(x + 1 - half_df)
        return special.gammaincc(half_df, x), tail

    def measure(self, y: np.ndarray, predictions: np.ndarray, weights: Weights = None) -> Metrics:
        ranking, errors = Ranking.of(y, predictions, weights), y - predictions
        fpr, tpr = ranking.rates()
        return {
            **classify(y, predictions, weights),
            "auc": ranking.auc(),
            "log_loss": mean_of(row_log_losses(y, predictions), weights),
            "brier": mean_of(errors**2, weights),
            "ks": float(np.abs(tpr - fpr).max()),
        }

    def association(self, y: np.ndarray, values: np.ndarray) -> tuple[float, bool]:
        auc = Ranking.of(y, values).auc()
        return max(auc, 1 - auc), auc > 0.5

    def in_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return families.Binomial()
