"""Criteria that rank subsets. Each is minimised, and grows with the deviance and with the size."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Scores closer than this are tied. Fits are exact to about 1e-10.
TIE = 1e-7


@dataclass(frozen=True)
class Criterion:
    """`name` is aic, bic, penalty, cp or adj_r2. `variance` scales Cp and adjusted R-squared."""

    name: str
    logistic: bool
    rows: int
    penalty: float
    variance: float

    def __call__(self, deviance: Any, size: Any) -> Any:
        if self.logistic:
            return deviance + self.penalty * size
        if self.name == "cp":
            return deviance / self.variance - self.rows + 2 * size
        divisor = self.rows - size if self.name == "adj_r2" else self.rows
        misfit = self.rows * np.log(np.maximum(deviance, 1e-300) / np.maximum(divisor, 1e-9))
        return misfit + self.penalty * size

    def ceiling(self, score: float, sizes: np.ndarray) -> np.ndarray:
        """The deviance at which a model of each size has this score."""
        if self.logistic:
            return score - self.penalty * sizes
        if self.name == "cp":
            return (score + self.rows - 2 * sizes) * self.variance
        divisor = self.rows - sizes if self.name == "adj_r2" else self.rows
        return divisor * np.exp((score - self.penalty * sizes) / self.rows)

    def shown(self, score: Any) -> Any:
        """The score as R prints it. Adjusted R-squared is searched on the scale of a deviance."""
        return 1 - np.exp(score / self.rows) / self.variance if self.name == "adj_r2" else score


def log_p_value(smaller: Any, larger: Any, df: Any, residual_df: Any, logistic: bool) -> np.ndarray:
    """Log p of the likelihood-ratio or partial F test between two nested models' deviances.

    Where p underflows, the leading terms of the tail's continued fraction give its logarithm.
    """
    from scipy import special  # slow to import, and only p-value searches need it

    half = np.maximum(df, 1) / 2
    with np.errstate(all="ignore"):
        if logistic:
            x = np.maximum(smaller - larger, 0) / 2
            p = special.gammaincc(half, x)
            tail = half * np.log(x) - x - special.gammaln(half) - np.log(x + 1 - half)
        else:
            a, x = residual_df / 2, np.clip(larger / smaller, 1e-300, 1)
            p = special.betainc(a, half, x)
            tail = a * np.log(x) + half * np.log1p(-x) - np.log(a) - special.betaln(a, half)
            tail -= np.log1p(-x * (a + half) / (a + 1))
        return np.where(df > 0, np.where(p > 1e-290, np.log(p), tail), 0.0)
