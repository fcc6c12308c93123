"""Whether predictions mean what they say."""

import math
import warnings

import numpy as np
from scipy import special

from fewfit.engine.families import Family
from fewfit.engine.metrics import Metrics
from fewfit.tabular import Table


def deciles(y: np.ndarray, predictions: np.ndarray) -> Table:
    """Right-closed bins between type 7 deciles, with the minimum included and repeats merged."""
    breaks = np.unique(np.quantile(predictions, np.arange(11) / 10))
    bins = np.maximum(breaks.searchsorted(predictions), 1)
    rows, observed, expected = (np.bincount(bins, weights) for weights in (None, y, predictions))
    rows, observed, expected = rows[rows > 0], observed[rows > 0], expected[rows > 0]
    return {
        "n": rows, "observed": observed, "expected": expected,
        "mean_observed": observed / rows, "mean_predicted": expected / rows,
    }  # fmt: skip


def hosmer_lemeshow(y: np.ndarray, p: np.ndarray) -> Metrics:
    bins = deciles(y, p)
    variances = np.maximum(bins["expected"] * (1 - bins["mean_predicted"]), 1e-300)
    statistic, df = (
        float(((bins["observed"] - bins["expected"]) ** 2 / variances).sum()),
        len(variances) - 2,
    )
    return {
        "statistic": statistic,
        "df": max(df, 0),
        "p": special.chdtrc(df, statistic) if df > 0 else math.nan,
    }


def calibration_slope(y: np.ndarray, predictions: np.ndarray, family: Family) -> float:
    """The slope of the outcome on the predicted value or log-odds. Below 1 means overconfident."""
    x = family.link(predictions)
    if x.std() <= 1e-9 * max(abs(x.mean()), 1e-300) or y.min() == y.max():
        return math.nan
    if family.has_classes and (
        x[y == 0].max() <= x[y == 1].min() or x[y == 1].max() <= x[y == 0].min()
    ):
        return math.nan  # the classes are separated, so no slope is steep enough
    with warnings.catch_warnings(action="ignore"):
        return float(family.glm(y, np.array([np.ones(len(x)), x - x.mean()])).params[1])
