"""ROC curves, and DeLong's intervals and paired test for the area under them (Biometrics 1988)."""

import math
from statistics import NormalDist

import numpy as np

from fewfit.files import Table
from fewfit.metrics import Metrics, Ranking

POINTS_KEPT = 150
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


def auc_interval(shares: Placements) -> Metrics:
    auc, variance = float(shares[0].mean()), _variance(shares)
    margin = NormalDist().inv_cdf(0.975) * math.sqrt(variance)
    return {
        "auc": auc,
        "variance": variance,
        "low": max(auc - margin, 0),
        "high": min(auc + margin, 1),
    }


def paired_test(first: Placements, second: Placements) -> Metrics:
    gaps = (first[0] - second[0], first[1] - second[1])
    difference, variance = float(gaps[0].mean()), _variance(gaps)
    z = (
        difference / math.sqrt(variance)
        if variance > 0
        else difference and math.copysign(math.inf, difference)
    )
    return {"difference": difference, "z": z, "p": math.erfc(abs(z) / math.sqrt(2))}
