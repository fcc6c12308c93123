"""Row weights. None stands for equal ones, and costs nothing.

Within a fit they are called `mass`, apart from the working weights of Newton's method.
"""

import numpy as np

Weights = np.ndarray | None


def weighted(values: np.ndarray, weights: Weights) -> np.ndarray:
    return values if weights is None else values * weights


def rooted(values: np.ndarray, weights: Weights) -> np.ndarray:
    """Rows whose plain sums of squares are the weighted ones."""
    return values if weights is None else values * np.sqrt(weights)


def weights_at(weights: Weights, rows: np.ndarray | slice | None) -> Weights:
    return weights if weights is None or rows is None else weights[rows]


def for_kernels(weights: Weights) -> np.ndarray:
    return np.empty(0) if weights is None else weights


def total_of(values: np.ndarray, weights: Weights) -> float:
    """How many rows these count as."""
    return len(values) if weights is None else float(weights.sum())


def mean_of(values: np.ndarray, weights: Weights) -> float:
    return float(values.mean() if weights is None else values @ weights / weights.sum())


def variance_of(values: np.ndarray, weights: Weights) -> float:
    return mean_of((values - mean_of(values, weights)) ** 2, weights)


def quantiles_of(values: np.ndarray, levels: np.ndarray, weights: Weights) -> np.ndarray:
    if weights is None:
        return np.quantile(values, levels)
    return np.quantile(values, levels, method="inverted_cdf", weights=weights)


def effective_rows(values: np.ndarray, weights: Weights) -> float:
    """Kish's count of equal rows that would give as good a mean."""
    if weights is None or not len(weights):
        return len(values)
    return float(weights.sum() ** 2 / (weights @ weights))


def as_mass(y: np.ndarray, weights: Weights) -> Weights:
    """Sampling weights, scaled so that a useless column lowers the deviance by 1 on average.

    That is Rao and Scott's first-order correction, at the intercept alone: the score's variance,
    sum(w² r²), then equals the information, sum(w r²). Criteria can take the result as counts.
    """
    if weights is None:
        return None
    information = weights * (y - mean_of(y, weights)) ** 2
    return weights * (information.sum() / (information @ weights))
