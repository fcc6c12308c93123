"""Standard errors and 95% intervals from each scored row's influence on a metric.

The spread between folds misses much of the variance: stratified folds all hold the same share of
events, which a new sample would not. Per-row losses carry it (Bayle, Bayle, Janson and Mackey,
2020). Rows of one unit, such as a group, are not independent, so their influences are summed first.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from fewfit.data.dataset import Dataset, renumbered
from fewfit.engine.weighting import Weights, effective_rows, weights_at
from fewfit.lazy import cached_property

# Rows that are close in time may be alike, so they count in this many consecutive blocks.
TIME_BLOCKS = 10
LOSSES = ("log_loss", "brier", "rmse", "mae", "cost")


def units_of(dataset: Dataset, rows: np.ndarray) -> np.ndarray | None:
    """The group or block of time of some rows, counted from 0. None if each row stands alone."""
    if dataset.times is not None:
        times = dataset.times[rows]
        names = np.sort(times).searchsorted(times) * TIME_BLOCKS // len(times)
    elif dataset.groups is not None:
        names = dataset.groups[rows]
    else:
        return None
    return renumbered(names)


def class_rows(y: np.ndarray, weights: Weights) -> list[float]:
    """The effective number of negative rows, and of positive ones."""
    return [effective_rows(y[y == each], weights_at(weights, y == each)) for each in (0, 1)]


@dataclass(frozen=True, eq=False)
class Estimate:
    """`influences` holds each unit's share of the error in `value`.

    They vanish when a count is zero, so a share's interval also holds the values in `plausible`.
    """

    value: float
    influences: np.ndarray
    plausible: tuple[float, ...] = ()

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influences - other.influences)

    @cached_property
    def _squares(self) -> np.ndarray:
        return (self.influences - self.influences.mean()) ** 2

    @property
    def error(self) -> float:
        count = len(self.influences)
        return math.sqrt(count * (self._squares.sum() / (count - 1))) if count > 1 else math.nan

    @property
    def df(self) -> float:
        """Student's degrees of freedom, which are fewer when a few units make most of the variance."""
        count, total = len(self.influences), self._squares.sum()
        spread = count * (self._squares / total).var() if total else 0
        return min(count - 1, 2 / spread if spread else math.inf)

    def p_value(self, above: float) -> float:
        """The one-sided p-value of a true value no higher than `above`."""
        if not self.error > 0:
            return float(not (self.error == 0 and self.value > above))
        return float(special.stdtr(self.df, (above - self.value) / self.error))

    def interval(self, metric: str = "", further_error: float = 0.0) -> tuple[float, float]:
        """On a scale where the metric is roughly normal. Differences need no `metric`."""
        value, quantile = self.value, float(special.stdtrit(self.df, 0.975))
        margin = quantile * math.hypot(self.error, further_error)
        if metric == "r2" and value < 1:
            low, high = Estimate(1 - value, self.influences).interval("rmse", further_error)
            return 1 - high, 1 - low
        if metric in LOSSES and value > 0:
            factor = math.exp(min(margin / value, 50))
            return value / factor, value * factor
        if metric in ("", "r2", *LOSSES):
            return value - margin, value + margin
        ends = [value - margin, value + margin] if metric == "kappa" else _wilson(value, margin)
        ends += self.plausible
        return max(min(ends), -1 if metric == "kappa" else 0), min(max(ends), 1)


def _wilson(share: float, margin: float) -> list[float]:
    """Wilson's interval, for as many trials as would give this margin."""
    spread = share * (1 - share)
    if spread <= 0:
        return [share]
    pull = margin**2 / spread
    middle, half = share + pull / 2, math.sqrt(pull * spread + pull**2 / 4)
    return [(middle - half) / (1 + pull), (middle + half) / (1 + pull)]


def auc_estimate(auc: float, influences: np.ndarray, rarer_rows: float) -> Estimate:
    """Even a perfect ranking leaves room for one row of the rarer class to fall anywhere."""
    room = 1 / max(rarer_rows, 1)
    return Estimate(auc, influences, (auc - room, auc + room))
