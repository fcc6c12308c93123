"""Metrics of predictions against outcomes. A row is called positive when p >= cutoff."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Metrics = dict[str, float]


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
    def of(cls, y: np.ndarray, scores: np.ndarray) -> "Ranking":
        order = scores.argsort()[::-1]
        return cls.of_sorted(y[order], scores[order])

    @classmethod
    def of_sorted(cls, y: np.ndarray, scores: np.ndarray) -> "Ranking":
        ends = np.append(scores[1:] != scores[:-1], True).nonzero()[0]
        tp = np.append(0, y.cumsum()[ends])
        return cls(np.append(np.inf, scores[ends]), tp, np.append(0, ends + 1) - tp)

    def rates(self) -> tuple[np.ndarray, np.ndarray]:
        """The false and the true positive rates."""
        with np.errstate(invalid="ignore"):
            return self.fp / self.fp[-1], self.tp / self.tp[-1]

    def auc(self) -> float:
        area = np.diff(self.fp) @ (self.tp[1:] + self.tp[:-1]) / 2
        return ratio(float(area), float(self.tp[-1] * self.fp[-1]))


def f1_score(hits: ArrayLike, called: ArrayLike, events: ArrayLike) -> np.ndarray:
    return np.multiply(2, hits) / np.maximum(np.add(called, events), 1)


def rates_of_counts(tn: int, fp: int, fn: int, tp: int) -> Metrics:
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


def confusion(y: np.ndarray, called: np.ndarray) -> tuple[int, int, int, int]:
    """True negatives, false positives, false negatives and true positives."""
    tp, events, calls = int(y @ called), int(y.sum()), int(called.sum())
    return len(y) - events - calls + tp, calls - tp, events - tp, tp


def classify(y: np.ndarray, p: np.ndarray, cutoff: float = 0.5) -> Metrics:
    return rates_of_counts(*confusion(y, p >= cutoff))


def row_log_losses(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(np.where(y == 1, p, 1 - p), 1e-15))
