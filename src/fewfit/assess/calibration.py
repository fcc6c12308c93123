"""Whether predictions mean what they say."""

import math

import numpy as np
from scipy import special

from fewfit.engine.families import Family
from fewfit.engine.metrics import Metrics
from fewfit.engine.small_fits import plain_newton
from fewfit.engine.weighting import Weights, mean_of, quantiles_of, weighted
from fewfit.model.profile import FEWEST_IN_BIN
from fewfit.tabular import Table


def deciles(y: np.ndarray, predictions: np.ndarray, weights: Weights = None) -> Table:
    """Right-closed bins between type 7 deciles, with the minimum included and repeats merged.

    A small table has fewer bins, since a bin of one or two rows would give their outcomes away.
    """
    count = int(np.clip(len(y) // FEWEST_IN_BIN, 1, 10))
    breaks = np.unique(quantiles_of(predictions, np.arange(count + 1) / count, weights))
    bins = np.maximum(breaks.searchsorted(predictions), 1)
    rows = np.bincount(bins, weights)
    observed, expected = (np.bincount(bins, weighted(each, weights)) for each in (y, predictions))
    rows, observed, expected = rows[rows > 0], observed[rows > 0], expected[rows > 0]
    return {
        "n": rows, "observed": observed, "expected": expected,
        "mean_observed": observed / rows, "mean_predicted": expected / rows,
    }  # fmt: skip


def hosmer_lemeshow(y: np.ndarray, p: np.ndarray, weights: Weights = None) -> Metrics:
    bins = deciles(y, p, weights)
    variances = np.maximum(bins["expected"] * (1 - bins["mean_predicted"]), 1e-300)
    statistic = float(((bins["observed"] - bins["expected"]) ** 2 / variances).sum())
    df = len(variances) - 2
    return {
        "statistic": statistic,
        "df": max(df, 0),
        "p": special.chdtrc(df, statistic) if df > 0 else math.nan,
    }


def calibration_slope(
    y: np.ndarray, predictions: np.ndarray, weights: Weights, family: Family
) -> float:
    """The slope of the outcome on the predicted value or log-odds. Below 1 means overconfident."""
    x = family.link(predictions)
    if x.std() <= 1e-9 * max(abs(x.mean()), 1e-300) or y.min() == y.max() or family.separates(y, x):
        return math.nan
    X = np.array([np.ones(len(x)), (x - x.mean()) / x.std()])
    starts = [[family.link(mean_of(y, weights)), 0], [x.mean(), x.std()]]
    beta = min(map(np.array, starts), key=lambda start: family.deviance(y, start @ X, weights))
    return float(plain_newton(X, y, weights, family, beta)[1] / x.std())
