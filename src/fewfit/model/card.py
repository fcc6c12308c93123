"""The scale of a scorecard: how whole points stand for log-odds."""

import math
from dataclasses import dataclass

import numpy as np

from fewfit.engine.families import LOGISTIC
from fewfit.engine.families.family import Numbers


@dataclass(frozen=True)
class Card:
    """At `base_score` points, the odds are `base_odds` to 1 on the favoured class."""

    base_score: int
    base_odds: float
    points_to_double: float
    favours_positive: bool

    @property
    def _sign(self) -> int:
        return 1 if self.favours_positive else -1

    @property
    def slope(self) -> float:
        """What one point adds to the log-odds of the positive class."""
        return self._sign * math.log(2) / self.points_to_double

    def log_odds(self, points: Numbers) -> Numbers:
        return self._sign * math.log(self.base_odds) + self.slope * (points - self.base_score)

    def threshold(self, cutoff: float) -> int:
        """The last points at which the probability of the positive class still reaches the cutoff."""
        nearest = int(self.points(LOGISTIC.link(cutoff)))
        return nearest if LOGISTIC.mean(self.log_odds(nearest)) >= cutoff else nearest + self._sign

    def cutoff_in_words(self, cutoff: float) -> str:
        if not 0 < cutoff <= 1:
            return "no points will do" if cutoff else "any points will do"
        return f"{self.threshold(cutoff)} points or {'more' if self.favours_positive else 'fewer'}"

    def points(self, log_odds: Numbers) -> Numbers:
        return np.rint((log_odds - self.log_odds(0)) / self.slope).astype(np.int64)
