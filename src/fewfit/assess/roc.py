"""ROC curves, and DeLong's intervals and paired test for the area under them (Biometrics 1988).

Rows in groups, or close in time, get Obuchowski's variance for clusters (Biometrics 1997). A few
events tell little of either variance, so the interval then holds Newcombe's too, which assumes one.
"""

import math
from statistics import NormalDist

import numpy as np
from scipy import special

from fewfit.assess.uncertainty import Estimate, auc_estimate
from fewfit.engine.metrics import Metrics, Ranking
from fewfit.tabular import Table

POINTS_KEPT = 150
# With fewer rows than this in a class, DeLong's interval covers under 92% of the time.
FEW_ROWS = 30
Placements = tuple[np.ndarray, np.ndarray]


def roc_curve(y: np.ndarray, p: np.ndarray) -> Table:
    """The curve, thinned to points evenly spaced along its length."""
    fpr, tpr = Ranking.of(y, p).rates()
    kept = np.unique((fpr + tpr).searchsorted(np.linspace(0, 2, POINTS_KEPT)))
    return {"fpr": fpr[kept], "tpr": tpr[kept]}


def placements(y: np.ndarray, p: np.ndarray) -> Placements:
    """For each row, the share of the other class that it is ranked correctly against."""
    position = np.unique(p, return_inverse=True)[1]
    positives, negatives = np.bincount(position, y), np.bincount(position, 1 - y)
    below = (negatives.cumsum() - negatives / 2) / negatives.sum()
    above = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    return below[position[y == 1]], above[position[y == 0]]


def _variance(shares: Placements) -> float:
    return float(sum(part.var(ddof=1) / len(part) for part in shares))


def _clustered(shares: Placements, units: Placements) -> Estimate:
    count = max(own.max() for own in units) + 1
    positive, negative = (
        np.bincount(own, part - part.mean(), count) / len(part)
        for part, own in zip(shares, units, strict=True)
    )
    return auc_estimate(float(shares[0].mean()), positive + negative, min(map(len, shares)))


def _score_interval(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """The true values within 1.96 standard errors of `auc`, by Hanley and McNeil's variance at each."""
    true = np.linspace(0, 1, 100_001)
    spread = ((positives + negatives) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variances = true * (1 - true) * (1 + spread) / (positives * negatives)
    inside = true[(true - auc) ** 2 <= 1.96**2 * variances]
    return float(inside.min(initial=auc)), float(inside.max(initial=auc))


def auc_interval(shares: Placements, units: Placements | None = None) -> Metrics:
    """`units` numbers the clusters of the positive and of the negative rows."""
    auc, variance, worth = float(shares[0].mean()), _variance(shares), 1.0
    if units is None:
        margin = NormalDist().inv_cdf(0.975) * math.sqrt(variance)
        low, high = max(auc - margin, 0), min(auc + margin, 1)
    else:
        found = _clustered(shares, units)
        # A row in a cluster is worth less than one that stands alone.
        worth = min(1.0, variance / found.error**2) if found.error > 0 else 1.0
        variance, (low, high) = found.error**2, found.interval("auc")
    if math.isnan(variance):  # one cluster says nothing about others
        low = high = math.nan
    elif min(map(len, shares)) < FEW_ROWS:
        ends = _score_interval(auc, *(max(worth * len(own), 1) for own in shares))
        low, high = min(ends[0], low), max(ends[1], high)
    return {"auc": auc, "variance": variance, "low": low, "high": high}


def paired_test(first: Placements, second: Placements, units: Placements | None = None) -> Metrics:
    gaps = (first[0] - second[0], first[1] - second[1])
    difference, variance, df = float(gaps[0].mean()), _variance(gaps), math.inf
    if units is not None:
        found = _clustered(gaps, units)
        variance, df = found.error**2, len(found.influences) - 1
    z = (
        difference / math.sqrt(variance)
        if variance != 0
        else difference and math.copysign(math.inf, difference)
    )
    return {"difference": difference, "z": z, "p": float(2 * special.stdtr(df, -abs(z)))}
