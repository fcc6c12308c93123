"""What a family of regressions must say about itself. `eta` is the linear predictor.

SciPy and statsmodels are slow to import, so the methods that need them do that.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from fewfit.engine.metrics import Metrics
from fewfit.engine.weighting import Weights, weighted

Numbers = Any  # a number, or an array of them


class Family(ABC):
    name: ClassVar[str]
    has_classes: ClassVar[bool]
    # If the deviance is exactly quadratic, one Newton step is the fit and rows can be compressed.
    quadratic: ClassVar[bool]
    # The metric that ranks methods, the one that is quoted beside it, and all those compared.
    loss: ClassVar[str]
    merit: ClassVar[str]
    compared: ClassVar[tuple[str, ...]]
    criteria: ClassVar[tuple[str, ...]]
    # The columns of a scored table.
    outputs: ClassVar[tuple[str, ...]]
    # Parameters that R's AIC() counts besides the coefficients.
    scale_parameters: ClassVar[int]
    wald_statistic: ClassVar[str]
    # The columns of a coefficient table that are also shown as ratios, with the names of those.
    ratios: ClassVar[dict[str, str]]

    @abstractmethod
    def mean(self, eta: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def link(self, mean: Numbers) -> Numbers: ...

    @abstractmethod
    def offset(self, y: np.ndarray) -> float:
        """What to take from `y` before fitting, so that no digits are lost."""

    @abstractmethod
    def weights(self, eta: np.ndarray) -> np.ndarray:
        """The W of X'WX."""

    @abstractmethod
    def residuals(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray: ...

    def deviance(self, y: np.ndarray, eta: np.ndarray, mass: Weights = None) -> float:
        return float(weighted(self.row_deviances(y, eta), mass).sum())

    @abstractmethod
    def information(self, X: np.ndarray, eta: np.ndarray, mass: Weights) -> np.ndarray:
        """X'WX."""

    @abstractmethod
    def fewest_rows(
        self, X: np.ndarray, y: np.ndarray, mass: Weights, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, Weights]:
        """Rows with the same deviance at any coefficients. `gram` is X'X, if that is at hand."""

    @abstractmethod
    def least_deviance(self, null: float) -> float:
        """Fits below this differ only by rounding."""

    @abstractmethod
    def unit(self, variance: Numbers) -> Numbers:
        """The natural size of `eta`, for a target with this variance."""

    @abstractmethod
    def least_path_gain(self, explained: float) -> float:
        """glmnet ends a path when the share of deviance explained gains less."""

    @abstractmethod
    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """The classes that samples and folds keep in proportion."""

    @abstractmethod
    def separates(self, y: np.ndarray, values: np.ndarray) -> bool:
        """Whether no slope on these values is steep enough."""

    @abstractmethod
    def null_deviance(self, rows: Numbers, mean: Numbers, variance: Numbers) -> Numbers:
        """Of the intercept alone, from the target's moments."""

    @abstractmethod
    def held_out_deviance(self, y: np.ndarray, eta: np.ndarray, mass: Weights) -> np.ndarray:
        """As glmnet cross-validates it, summed over the last axis. Overwrites `eta`."""

    @abstractmethod
    def misfit(self, deviance: Numbers, rows: float) -> Numbers:
        """Minus twice the log-likelihood, less `misfit_constant`: the scale of R's extractAIC."""

    @abstractmethod
    def deviance_at(self, misfit: Numbers, rows: float) -> Numbers: ...

    @abstractmethod
    def misfit_constant(self, rows: float) -> float: ...

    @abstractmethod
    def dispersion(self, deviance: float, residual_df: float) -> float: ...

    @abstractmethod
    def explained(self, deviance: float, null: float, rows: float, residual_df: float) -> Metrics:
        """R² and its relatives."""

    @abstractmethod
    def wald_test(self, statistic: np.ndarray, residual_df: float) -> tuple[np.ndarray, float]:
        """Two-sided p-values, and the quantile of a 95% interval."""

    def log_p_value(
        self, smaller: Numbers, larger: Numbers, df: Numbers, residual_df: Numbers
    ) -> np.ndarray:
        """Log p of the test between two nested models' deviances, even where p underflows."""
        with np.errstate(all="ignore"):
            p, tail = self._nested_test(smaller, larger, np.maximum(df, 1) / 2, residual_df)
            return np.where(df > 0, np.where(p > 1e-290, np.log(p), tail), 0.0)

    @abstractmethod
    def _nested_test(
        self, smaller: Numbers, larger: Numbers, half_df: Numbers, residual_df: Numbers
    ) -> tuple[Numbers, Numbers]:
        """p, and its logarithm by the leading terms of the tail's continued fraction."""

    @abstractmethod
    def measure(self, y: np.ndarray, predictions: np.ndarray, weights: Weights = None) -> Metrics:
        """Every metric."""

    @abstractmethod
    def association(self, y: np.ndarray, values: np.ndarray) -> tuple[float, bool]:
        """The `merit` of one variable alone, and whether the target rises with it."""

    @abstractmethod
    def in_statsmodels(self) -> Any: ...

    def glm(self, y: np.ndarray, X: np.ndarray, start: np.ndarray | None = None) -> Any:
        """statsmodels' fit on the columns X, the first of which is the intercept."""
        from statsmodels.genmod.generalized_linear_model import GLM

        return GLM(y, X.T, self.in_statsmodels(), hasconst=True).fit(start)
