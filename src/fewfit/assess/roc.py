"""ROC curves, and DeLong's intervals and paired test for the area under them (Biometrics 1988).

Rows in groups, or close in time, get Obuchowski's variance for clusters (Biometrics 1997). A few
events tell little of either variance, so the interval then holds Newcombe's too, which assumes one.
"""

import math
from statistics import NormalDist

import numpy as np
from scipy import special

from fewfit.assess.uncertainty import Estimate, auc_estimate
from fewfit.engine.families.family import Numbers
from fewfit.engine.metrics import Metrics, Ranking
from fewfit.engine.weighting import Weights, effective_rows, mean_of, total_of, weighted, weights_at
from fewfit.tabular import Table

POINTS_KEPT = 150
# With fewer rows than this in a class, DeLong's interval covers under 92% of the time.
FEW_ROWS = 30
# Something about the positive rows, and about the negative ones.
Placements = tuple[np.ndarray, np.ndarray]
ClassWeights = tuple[Weights, Weights]


def roc_curve(y: np.ndarray, p: np.ndarray, weights: Weights = None) -> Table:
    """The curve, thinned to points evenly spaced along its length."""
    fpr, tpr = Ranking.of(y, p, weights).rates()
    kept = np.unique((fpr + tpr).searchsorted(np.linspace(0, 2, POINTS_KEPT)))
    return {"fpr": fpr[kept], "tpr": tpr[kept]}


def placements(y: np.ndarray, p: np.ndarray, weights: Weights = None) -> Placements:
    """For each row, the share of the other class that it is ranked correctly against."""
    position = np.unique(p, return_inverse=True)[1]
    positives, negatives = (np.bincount(position, weighted(own, weights)) for own in (y, 1 - y))
    below = (negatives.cumsum() - negatives / 2) / negatives.sum()
    above = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    return below[position[y == 1]], above[position[y == 0]]


def by_class(
    y: np.ndarray, clusters: np.ndarray | None, weights: Weights
) -> tuple[Placements | None, ClassWeights]:
    """The `units` and `weights` that intervals and tests take."""
    if weights is not None and clusters is None:
        clusters = np.arange(len(y))
    units = None if clusters is None else (clusters[y == 1], clusters[y == 0])
    return units, (weights_at(weights, y == 1), weights_at(weights, y == 0))


def _variance(shares: Placements) -> float:
    return float(sum(part.var(ddof=1) / len(part) for part in shares))


def _clustered(shares: Placements, units: Placements, weights: ClassWeights) -> Estimate:
    count = max(own.max() for own in units) + 1
    positive, negative = (
        np.bincount(own, weighted(part - mean_of(part, mass), mass), count) / total_of(part, mass)
        for part, own, mass in zip(shares, units, weights, strict=True)
    )
    rarer = min(map(effective_rows, shares, weights))
    return auc_estimate(mean_of(shares[0], weights[0]), positive + negative, rarer)


def auc_error(auc: Numbers, positives: float, negatives: float) -> Numbers:
    """Hanley and McNeil's standard error at a true AUC, in Newcombe's symmetric form."""
    spread = ((positives + negatives) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return np.sqrt(auc * (1 - auc) * (1 + spread) / max(positives * negatives, 1))


def _score_interval(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """The true values within 1.96 of their own standard errors of `auc`."""
    true = np.linspace(0, 1, 100_001)
    inside = true[np.abs(true - auc) <= 1.96 * auc_error(true, positives, negatives)]
    return float(inside.min(initial=auc)), float(inside.max(initial=auc))


def auc_interval(
    shares: Placements, units: Placements | None = None, weights: ClassWeights = (None, None)
) -> Metrics:
    """`units` numbers the clusters of the positive and of the negative rows. Weighted rows need them."""
    auc, variance, worth = mean_of(shares[0], weights[0]), _variance(shares), 1.0
    if units is None:
        margin = NormalDist().inv_cdf(0.975) * math.sqrt(variance)
        low, high = max(auc - margin, 0), min(auc + margin, 1)
    else:
        found = _clustered(shares, units, weights)
        # A row in a cluster is worth less than one that stands alone.
        worth = min(1.0, variance / found.error**2) if found.error > 0 else 1.0
        variance, (low, high) = found.error**2, found.interval("auc")
    if math.isnan(variance):  # one cluster says nothing about others
        low = high = math.nan
    elif min(map(len, shares)) < FEW_ROWS:
        ends = _score_interval(auc, *(max(worth * len(own), 1) for own in shares))
        low, high = min(ends[0], low), max(ends[1], high)
    return {"auc": auc, "variance": variance, "low": low, "high": high}


def paired_test(
    first: Placements,
    second: Placements,
    units: Placements | None = None,
    weights: ClassWeights = (None, None),
) -> Metrics:
    gaps = (first[0] - second[0], first[1] - second[1])
    difference, variance, df = mean_of(gaps[0], weights[0]), _variance(gaps), math.inf
    if units is not None:
        found = _clustered(gaps, units, weights)
        variance, df = found.error**2, len(found.influences) - 1
    z = (
        difference / math.sqrt(variance)
        if variance != 0
        else difference and math.copysign(math.inf, difference)
    )
    return {"difference": difference, "z": z, "p": float(2 * special.stdtr(df, -abs(z)))}
