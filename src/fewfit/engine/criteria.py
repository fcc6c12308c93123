"""Criteria that rank subsets. Each is minimised, and grows with the deviance and with the size."""

from dataclasses import dataclass

import numpy as np

from fewfit.engine.families.family import Family, Numbers

# Scores closer than this are tied. Fits are exact to about 1e-10.
TIE = 1e-7


@dataclass(frozen=True)
class Criterion:
    """The misfit, plus a penalty per coefficient. `name` is aic, bic or penalty."""

    name: str
    family: Family
    rows: float
    penalty: float

    def __call__(self, deviance: Numbers, size: Numbers) -> Numbers:
        return self.family.misfit(deviance, self.rows) + self.penalty * size

    def ceiling(self, score: float, sizes: np.ndarray) -> np.ndarray:
        """The deviance at which a model of each size has this score."""
        return self.family.deviance_at(score - self.penalty * sizes, self.rows)

    def shown(self, score: Numbers) -> Numbers:
        """The score as R prints it."""
        return score


@dataclass(frozen=True)
class Cp(Criterion):
    """`variance` is the full model's residual one."""

    variance: float

    def __call__(self, deviance: Numbers, size: Numbers) -> Numbers:
        return deviance / self.variance - self.rows + self.penalty * size

    def ceiling(self, score: float, sizes: np.ndarray) -> np.ndarray:
        return (score + self.rows - self.penalty * sizes) * self.variance


@dataclass(frozen=True)
class AdjustedR2(Criterion):
    """It is searched on the scale of a misfit. `variance` is the target's."""

    variance: float

    def __call__(self, deviance: Numbers, size: Numbers) -> Numbers:
        return super().__call__(deviance * self.rows / np.maximum(self.rows - size, 1e-9), size)

    def ceiling(self, score: float, sizes: np.ndarray) -> np.ndarray:
        return super().ceiling(score, sizes) * (self.rows - sizes) / self.rows

    def shown(self, score: Numbers) -> Numbers:
        return 1 - np.exp(score / self.rows) / self.variance
