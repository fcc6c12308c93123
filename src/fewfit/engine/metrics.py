"""Metrics of predictions against outcomes. A row is called positive when p >= cutoff."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewfit.engine.weighting import Weights, weighted, weights_at

Metrics = dict[str, float]


class Scored(NamedTuple):
    """Some rows' outcomes, predictions and weights."""

    y: np.ndarray
    p: np.ndarray
    weights: Weights


def ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.nan


@dataclass(frozen=True, eq=False)
class Ranking:
    """Counts at every cutoff, from one sort. Tied scores stay together.

    `cutoffs` falls from infinity through each distinct score; `tp` and `fp` count the rows at or
    above each.
    """

    cutoffs: np.ndarray
    tp: np.ndarray
    fp: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, scores: np.ndarray, weights: Weights = None) -> "Ranking":
        order = scores.argsort()[::-1]
        return cls.of_sorted(y[order], scores[order], weights_at(weights, order))

    @classmethod
    def of_sorted(cls, y: np.ndarray, scores: np.ndarray, weights: Weights) -> "Ranking":
        ends = np.append(scores[1:] != scores[:-1], True).nonzero()[0]
        tp = weighted(y, weights).cumsum()[ends]
        fp = ends + 1 - tp if weights is None else ((1 - y) * weights).cumsum()[ends]
        return cls(np.append(np.inf, scores[ends]), np.append(0, tp), np.append(0, fp))

    def rates(self) -> tuple[np.ndarray, np.ndarray]:
        """The false and the true positive rates."""
        with np.errstate(invalid="ignore"):
            return self.fp / self.fp[-1], self.tp / self.tp[-1]

    def auc(self) -> float:
        area = np.diff(self.fp) @ (self.tp[1:] + self.tp[:-1]) / 2
        return ratio(float(area), float(self.tp[-1] * self.fp[-1]))


def f1_score(hits: ArrayLike, called: ArrayLike, events: ArrayLike) -> np.ndarray:
    return np.multiply(2, hits) / np.maximum(np.add(called, events), 1e-300)


def rates_of_counts(tn: float, fp: float, fn: float, tp: float) -> Metrics:
    """`bcr` is the geometric mean of TPR and TNR."""
    rows = tn + fp + fn + tp
    tpr, tnr = ratio(tp, tp + fn), ratio(tn, tn + fp)
    f1 = float(f1_score(tp, tp + fp, tp + fn)) if tp + fp + fn else math.nan
    chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / rows**2
    return {
        "tn": tn, "fp": fp, "fn": fn, "tp": tp,
        "tpr": tpr, "precision": ratio(tp, tp + fp), "tnr": tnr, "accuracy": (tp + tn) / rows,
        "bcr": math.sqrt(tpr * tnr), "f1": f1,
        "kappa": ratio((tp + tn) / rows - chance, 1 - chance),
    }  # fmt: skip


def confusion(y: np.ndarray, called: np.ndarray, weights: Weights) -> list[float]:
    """True negatives, false positives, false negatives and true positives."""
    return list(np.bincount(2 * y.astype(np.intp) + called, weights, 4).tolist())


def classify(y: np.ndarray, p: np.ndarray, weights: Weights = None, cutoff: float = 0.5) -> Metrics:
    return rates_of_counts(*confusion(y, p >= cutoff, weights))


def row_log_losses(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(np.where(y == 1, p, 1 - p), 1e-15))
